import { buildSleepStep } from "../../src/driver/sleep-step.ts";
import { containsText } from "../../src/traffic/text-search.ts";
import { expectReplay } from "../support/contracts/idempotency.ts";
import {
  defineCheck,
  defineProbe,
  type Exchange,
  expect,
  hasTerminalStatus,
  markOptional,
  requireSuccess,
  skipAssertion,
  TIMEOUTS_MS,
  throwBlocked,
  throwInconclusive,
} from "../support/index.ts";
import { contextRecallTaskProbe } from "../support/sessions/conversation-context-probes.ts";
import { modelSwitchTaskProbe } from "../support/sessions/terminal-task-probes.ts";
import { getReturnedId } from "../support/streaming/streams.ts";
import { runTaskWithRepeats } from "../support/tasks/idempotent-requests.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";
import { optionalFieldsTaskProbe } from "../support/tasks/request-probes.ts";

const repeatedTaskProbe = defineProbe({
  reads: { options: optionalFieldsTaskProbe },
  run: async (_, { options: { repeats, tokens, metadata } }) => ({
    ...(repeats ??
      throwBlocked("tasks.idempotent-replay", metadata.createExchange, "a task accepted under an Idempotency-Key")),
    token: tokens.echo,
  }),
});

/** The switched task or, if that ended before it could be repeated, a continuation that sleeps. */
const repeatedContinuationProbe = defineProbe({
  reads: { continuation: modelSwitchTaskProbe },
  async run(server, { continuation: { next, repeats } }) {
    if (repeats || !next.createExchange.ok) return { next, repeats };
    const { id } = await server.runTask();
    const steps = [buildSleepStep(TIMEOUTS_MS.agentSleep)];
    const retry = await runTaskWithRepeats(server, { stream: true, previous_response_id: id, steps });
    return { next: retry.task, repeats: retry.repeats };
  },
});

/** Repeats a streamed continuation whose client disconnected while it ran. */
const repeatAfterDisconnectProbe = defineProbe({
  changes: { disconnected: contextRecallTaskProbe },
  async run(server, { disconnected: { task, keyedRequest } }) {
    if (!keyedRequest || !hasTerminalStatus(task)) return undefined;
    return { task, repeat: await server.sendTaskExpectingRejection(keyedRequest.fields, keyedRequest.options) };
  },
});

/** Any of the concurrent requests may be the one that executed the task. */
function requireOriginalResult(exchanges: Exchange[]): Exchange {
  const [first] = exchanges.toSorted(
    (a, b) => Number(b.ok && hasTerminalStatus(b)) - Number(a.ok && hasTerminalStatus(a)),
  );
  return first
    ? requireSuccess(first, "tasks.idempotent-replay")
    : throwInconclusive(
        "none of the POST /v1/responses requests with the same Idempotency-Key received an HTTP response",
      );
}

function expectSameResult(repeat: Exchange, result: Exchange): void {
  expectReplay(repeat, result, { statuses: [200], fields: ["id", "status", "output"] });
}

export default [
  defineCheck({
    id: "T-118",
    title:
      "POST /v1/responses with a repeated Idempotency-Key returns the first result and does not run the task again",
    uses: { control: blockingTaskProbe, repeated: repeatedTaskProbe },
    verifies: {
      "tasks.idempotent-replay": ({ repeated }) =>
        expectSameResult(repeated.after, requireOriginalResult(repeated.concurrent)),
      "tasks.idempotent-single-execution"({ repeated: { concurrent, after, sessions, token } }) {
        const result = requireOriginalResult(concurrent);
        for (const exchange of [...concurrent, after].filter(({ ok }) => ok))
          expect(exchange).atField("id").toEqualSameField(result);
        // If session entries quote the prompt, a second execution is detectable even when the result was replayed.
        const matchingSessions =
          sessions
            ?.getField("sessions")
            .getItems()
            .filter((session) => containsText(session, token)) ?? [];
        expect(after).toMeetCondition(
          matchingSessions.length <= 1,
          "one session for the key",
          `${matchingSessions.length} in GET /v1/sessions`,
        );
      },
    },
  }),
  defineCheck({
    id: "T-119",
    title: "A request that repeats the Idempotency-Key of a running task waits for that task's result",
    uses: { control: blockingTaskProbe, repeated: repeatedTaskProbe },
    verifies: {
      "tasks.idempotent-waits-for-first"({ repeated: { concurrent } }) {
        const result = requireOriginalResult(concurrent);
        if (!hasTerminalStatus(result))
          throwBlocked("streaming.blocking-returns-terminal", result.getField("status"), "a terminal status");
        for (const exchange of concurrent) expectSameResult(exchange, result);
        const endedAt = Math.min(...concurrent.map(({ headersReceivedAt }) => headersReceivedAt));
        if (concurrent.filter(({ request }) => request.sentAt <= endedAt).length < 2) {
          throwInconclusive(
            "the task ended before the repeated request was sent. Select a slower model with --model",
            result,
          );
        }
      },
    },
  }),
  defineCheck({
    id: "T-140",
    title:
      "A streamed continuation repeated with the same Idempotency-Key returns the same response, also after a disconnect",
    uses: { continuation: repeatedContinuationProbe, disconnected: markOptional(repeatAfterDisconnectProbe) },
    verifies: {
      "tasks.idempotent-waits-for-first"({ continuation: { next, repeats } }) {
        requireSuccess(next.createExchange, "sessions.cancel-then-continue");
        if (!repeats)
          throwInconclusive(
            "the task ended before its Idempotency-Key could be repeated. Select a slower model with --model",
            next,
          );
        // A repeated request that was throttled and retried may have arrived after the task ended.
        if (repeats.during.request.sentAt <= next.createExchange.endedAt) expect(repeats.during).toHaveSuccessStatus();
        else skipAssertion("the repeated request was sent after the task ended");
      },
      "tasks.idempotent-single-execution"({ continuation: { next, repeats }, disconnected }) {
        if (disconnected?.repeat.ok) expect(getReturnedId(disconnected.repeat)).toEqual(disconnected.task.id);
        else skipAssertion("no request that was repeated after a disconnect returned 2xx");
        for (const repeat of Object.values(repeats ?? {}))
          if (repeat.ok) expect(getReturnedId(repeat)).toEqual(next.id);
          else skipAssertion("the repeated request did not return 2xx");
      },
    },
  }),
];
