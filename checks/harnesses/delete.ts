import { parseHttpDate } from "../../src/common/http-date.ts";
import { getEndpointsUnderTest, sendMinimalRequest } from "../support/errors/endpoints.ts";
import {
  configuredDeletionsProbe,
  deletionWithHistoryProbe,
  type HistoryReads,
  harnessToRetireProbe,
  historyDeletionProbe,
  type StreamOutcome,
  supportsRetirement,
} from "../support/harnesses/delete-probes.ts";
import { expectListedCount } from "../support/harnesses/settings-assertions.ts";
import { buildSkill } from "../support/harnesses/skill-bundles.ts";
import { createHarness } from "../support/harnesses/test-harness.ts";
import { harnessLifecycleProbe } from "../support/harnesses/write-probes.ts";
import { deleteResource, readTestHarness } from "../support/harnesses/writes.ts";
import {
  defineCheck,
  defineProbe,
  type Exchange,
  expect,
  markOptional,
  requireSuccess,
  skipAssertion,
  throwBlocked,
  throwInconclusive,
  throwNotApplicable,
} from "../support/index.ts";
import { deleteRunningResponseProbe } from "../support/tasks/delete-probes.ts";

/** A larger value would be thousands of years away in seconds, so it must be in milliseconds. */
const MAX_UNIX_SECONDS = 1e11;

function reportsRetired(deleted: Exchange): boolean {
  return deleted.getField("sessions").value === "retired";
}

function expectSessionKept({ before, after }: HistoryReads): void {
  requireSuccess(before.session, "sessions.get");
  expect(after.session).toHaveStatus(200);
}

function expectHistoryKept(history: HistoryReads): void {
  const { before, after } = history;
  expectSessionKept(history);
  if (before.response.ok) expect(after.response).toHaveStatus(200).atField("output").toEqualSameField(before.response);
  else skipAssertion("GET of the response before the deletion did not return 2xx");
  const turnCount = before.turns.getField("turns").getItems().length;
  if (turnCount > 0)
    expect(after.turns).toHaveStatus(200).atField("turns.length").toBeBetween(turnCount, Number.POSITIVE_INFINITY);
  else skipAssertion("the session had no turns before the deletion");
}

/** Uses the earlier of the server's Date header and the local clock, to tolerate clock skew. */
function getRequestTimeSeconds({ headers, request: { sentAt } }: Exchange): number {
  return Math.floor(Math.min(parseHttpDate(headers.date) || sentAt, sentAt) / 1000);
}

function expectCancelledByDeletion(
  deleted: Exchange,
  { terminalEvent, keptRunning, isStreaming, waitedMs }: StreamOutcome,
): void {
  if (!terminalEvent) {
    if (!isStreaming)
      throwInconclusive("the task's stream closed with no terminal event. Run the check again", deleted);
    const actual = `a task still running ${Math.floor(waitedMs / 1000)} s later`;
    expect(deleted).toMeetCondition(false, "every task to be cancelled before the DELETE returns", actual);
    return;
  }
  const status = terminalEvent.getField("response.status");
  if (status.value !== "cancelled" && !keptRunning) {
    throwInconclusive(
      "the task finished too close to DELETE /v1/harnesses/{id} to tell which came first. Select a slower model with --model",
      terminalEvent,
    );
  }
  expect(status).toEqual("cancelled");
}

const busyHarnessDeletionProbe = defineProbe({
  reads: { harness: harnessToRetireProbe, run: deleteRunningResponseProbe },
  run: async (_, { run }) =>
    run.retirement ??
    throwInconclusive("the task ended before its harness was deleted. Select a slower model with --model", run.stream),
});

/** Reads the subresources of a harness and updates it after its deletion. The reads before it populate any server-side cache. */
const deletedHarnessRequestsProbe = defineProbe({
  reads: { control: harnessLifecycleProbe },
  async run(server) {
    const harness = await createHarness(server, "gone", { skills: [buildSkill("gone")] }, "harnesses.skill-round-trip");
    const ids = { harness_id: harness.id, skill_name: "gone" };
    await readTestHarness(server, harness);
    const endpoints = getEndpointsUnderTest(server.target).filter(({ route }) =>
      /^GET .*\{harness_id\}\/(models|skills)/.test(route),
    );
    const readsBefore = await Promise.all(endpoints.map((endpoint) => sendMinimalRequest(server, endpoint, ids)));
    const readablePaths = readsBefore.filter(({ ok }) => ok).map(({ request }) => request.path);
    const { exchange, read } = await deleteResource(server, harness.path);
    requireSuccess(exchange, "harnesses.delete");
    if (read.ok) throwBlocked("harnesses.deleted-is-gone", read, "status 404");
    const readsAfterDelete = await Promise.all(readablePaths.map((path) => server.pollUntilNotFound(path)));
    return { reads: readsAfterDelete, update: await server.put(harness.path, harness.body) };
  },
});

export default [
  defineCheck({
    id: "F-07",
    title: "DELETE /v1/harnesses/{id} deletes a harness that has skills or tools",
    uses: { deletions: configuredDeletionsProbe },
    verifies: {
      "harnesses.delete": ({ deletions }) => deletions.map(({ exchange }) => expect(exchange).toHaveSuccessStatus()),
      "harnesses.deleted-is-gone": ({ deletions }) => {
        for (const { exchange, read } of deletions) {
          if (exchange.ok) expect(read).toHaveStatus(404);
          else skipAssertion("the DELETE did not return 2xx");
        }
      },
    },
  }),
  defineCheck({
    id: "F-09",
    title:
      'DELETE /v1/harnesses/{id} either keeps the harness\'s sessions, or returns `sessions: "retired"` with a restorableUntil timestamp',
    uses: { history: deletionWithHistoryProbe },
    verifies: {
      "harnesses.delete-always-keeps-history harnesses.delete-keeps-history": ({ history }, target) =>
        supportsRetirement(target) || expectSessionKept(history),
      "harnesses.delete-rule-declared": ({ history: { deleted } }, target) => {
        const sessions = deleted.getField("sessions");
        if (sessions.value) expect(sessions).toBeOneOf("kept", ...(supportsRetirement(target) ? ["retired"] : []));
        else skipAssertion("the DELETE response has no sessions field");
      },
      "harnesses.retire-response-marker": ({ history: { before, deleted, after } }) => {
        requireSuccess(before.session, "sessions.get");
        // Retirement is optional: a server that keeps the session and sends no restorableUntil has not retired it.
        if (after.session.ok && !deleted.getField("restorableUntil").value) expect(after.session).toHaveStatus(200);
        else expect(deleted).atField("sessions").toEqual("retired");
      },
      "harnesses.retire-restorable-until": ({ history: { deleted } }) =>
        reportsRetired(deleted) &&
        expect(deleted)
          .atField("restorableUntil")
          .toHaveType("integer")
          .toBeBetween(getRequestTimeSeconds(deleted) + 1, MAX_UNIX_SECONDS),
    },
  }),
  defineCheck({
    id: "F-170",
    title: "A deleted harness returns 404 harness_not_found and is absent from GET /v1/harnesses",
    uses: { lifecycle: harnessLifecycleProbe },
    verifies: {
      "harnesses.deleted-is-gone": ({ lifecycle: { harness, deleted, unlisted } }) => {
        requireSuccess(deleted.exchange, "harnesses.delete");
        expect(deleted.read).toHaveError(404, "harness_not_found");
        expectListedCount(unlisted, "id", harness.id, 0);
      },
      "harnesses.delete-answer-body": ({ lifecycle: { deleted } }) =>
        expect(requireSuccess(deleted.exchange, "harnesses.delete")).toHaveStatus(200).toMatchSchema("HarnessDeleted"),
    },
  }),
  defineCheck({
    id: "F-171",
    title:
      'After DELETE /v1/harnesses/{id}, its responses and sessions can still be read and deleted, unless it returned `sessions: "retired"`',
    uses: { history: deletionWithHistoryProbe, removed: markOptional(historyDeletionProbe) },
    verifies: {
      "harnesses.delete-always-keeps-history harnesses.delete-keeps-history": ({ history }, target) =>
        supportsRetirement(target) || expectHistoryKept(history),
      "harnesses.no-removal-without-window": ({ history }) =>
        reportsRetired(history.deleted)
          ? throwNotApplicable(
              "DELETE /v1/harnesses/{id} returned `sessions: retired`, so the sessions need not stay readable",
            )
          : expectHistoryKept(history),
      "harnesses.kept-history-deletable": ({ history, removed }) => {
        if (!removed) return skipAssertion("the DELETE requests for the response and the session were not sent");
        for (const kind of ["response", "session"] as const) {
          if (!history.after[kind].ok) {
            skipAssertion("GET of the response or session after the harness deletion did not return 2xx");
            continue;
          }
          expect(removed[kind].exchange).toHaveSuccessStatus();
          if (removed[kind].exchange.ok) expect(removed[kind].read).toHaveStatus(404, 410);
          else skipAssertion("the DELETE did not return 2xx");
        }
      },
    },
  }),
  defineCheck({
    id: "F-172",
    title:
      "DELETE /v1/harnesses/{id} that also removes the harness's sessions either cancels their running tasks first or returns 409 harness_busy",
    uses: { busy: busyHarnessDeletionProbe },
    verifies: {
      "harnesses.retire-never-mid-task": ({ busy: { deleted, read, outcomes } }) => {
        if (!deleted.ok) return expect(read).toHaveSuccessStatus();
        if (!reportsRetired(deleted))
          throwNotApplicable(
            "DELETE /v1/harnesses/{id} did not return `sessions: retired`, so running tasks need not be cancelled",
          );
        return outcomes.map((outcome) => expectCancelledByDeletion(deleted, outcome));
      },
      "harnesses.retire-harness-busy": ({ busy: { deleted } }) =>
        deleted.ok || expect(deleted).toHaveError(409, "harness_busy").atField("error.message").toBeNonEmpty(),
    },
  }),
  defineCheck({
    id: "F-528",
    title:
      "After DELETE /v1/harnesses/{id}, GET of the harness's models or skill files returns 404, and PUT returns 4xx",
    uses: { deleted: deletedHarnessRequestsProbe },
    verifies: {
      "harnesses.deleted-is-gone"({ deleted }) {
        for (const readExchange of deleted.reads) expect(readExchange).toHaveStatus(404);
      },
      // A server may keep a retired harness, and reject its update as a conflict.
      "harnesses.update-not-found": ({ deleted: { update } }) => expect(update).toHaveClientErrorStatus(),
    },
  }),
];
