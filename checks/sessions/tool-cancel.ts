import { SPEC_DEADLINES } from "../../src/common/limits.ts";
import { hasSlept } from "../../src/driver/sleep-step.ts";
import { findResultsContaining, getToolCalls } from "../../src/traffic/tool-calls.ts";
import { expectReplyHasToken, reportsMissingValue } from "../support/agent-reply.ts";
import {
  defineCheck,
  type Exchange,
  expect,
  hasTerminalStatus,
  skipAssertion,
  Task,
  TERMINAL_STATUSES,
  TIMEOUTS_MS,
  throwNotApplicable,
} from "../support/index.ts";
import { TOOL_SLEEP_MS, toolCancelProbe } from "../support/sessions/tool-cancel-probes.ts";
import { findTerminalEvent } from "../support/streaming/output.ts";
import { exhaustedBudgetsProbe } from "../support/tasks/budget-probes.ts";

function expectContinued(post: Exchange, next: Exchange | Task, previous: Task): void {
  expect(post).toHaveSuccessStatus();
  expect(next).atField("metadata.session_id").toEqualSameField(previous);
}

/** A request that was delayed until `acceptedExchange` had ended is rightly accepted. No delay can make this true of it. */
function reachedBusySession(exchange: Exchange, acceptedExchange: Exchange): boolean {
  if (exchange.errorCode === "session_busy") return true;
  if (!hasSlept(acceptedExchange)) return false;
  if (!exchange.ok) return exchange.endedAt < acceptedExchange.request.sentAt + TOOL_SLEEP_MS;
  const getCreatedAtMs = (response: Exchange): number => (response.getField("created_at").number ?? Number.NaN) * 1000;
  const maxGapMs = Math.abs(getCreatedAtMs(exchange) - getCreatedAtMs(acceptedExchange)) + TIMEOUTS_MS.wholeSecondTick;
  return hasSlept(exchange) && maxGapMs < TOOL_SLEEP_MS;
}

export default [
  defineCheck({
    id: "C-451",
    title:
      "A task that is cancelled during a tool call ends with status cancelled, and its command has no later effect",
    uses: { run: toolCancelProbe },
    verifies: {
      "sessions.cancel-response"({ run: { callEvent, cancel } }) {
        if (!callEvent || !cancel) throwNotApplicable("the stream showed no shell command while the task was running");
        expect(cancel).toHaveStatus(200);
      },
      "sessions.cancel-reaches-terminal": ({ run: { callEvent, cancel, task } }) =>
        callEvent && cancel?.ok && expect(task.getField("status")).toBeOneOf(...TERMINAL_STATUSES),
      "sessions.cancel-status-cancelled"({ run: { callEvent, cancel, task } }) {
        // A cancel may take effect late, and a task may then complete first.
        const endedAt = findTerminalEvent(task.createExchange)?.arrivedAt ?? 0;
        const hasOwnCause = task.status === "completed" || task.getField("error.code").value === "provider_error";
        if (!callEvent || !cancel?.ok || !hasTerminalStatus(task) || hasOwnCause || endedAt < cancel.request.sentAt)
          return skipAssertion("the task was not stopped by the cancel");
        expect(task).atField("status").toEqual("cancelled");
      },
      "sessions.cancel-stops-tool"({ run: { callEvent, cancel, task, lateToken, racingExchanges } }) {
        const nextTurn = racingExchanges.find((exchange) => exchange.ok && hasSlept(exchange));
        const wasCancelPrompt = callEvent && cancel?.ok && cancel.endedAt - callEvent.arrivedAt < TOOL_SLEEP_MS / 4;
        // A server that reports a call only with its result shows that the command had already ended.
        const wasResultStreamed = task.events.some(
          (event) =>
            event.getField("item.type").value === "function_call_output" && event.arrivedAt < (cancel?.endedAt ?? 0),
        );
        // A killed command has a result too, but none can have slept to its end by then.
        const wasCancelEarly =
          callEvent && cancel?.ok && cancel.endedAt < task.createExchange.request.sentAt + TOOL_SLEEP_MS;
        const wasCommandRunning = wasCancelEarly || (wasCancelPrompt && !wasResultStreamed);
        if (!nextTurn || !wasCommandRunning || getToolCalls(nextTurn).length < 2)
          return skipAssertion("the cancel did not arrive during the command, or the next turn did not read its file");
        expect(nextTurn.getField("output")).toMeetCondition(
          findResultsContaining(nextTurn, lateToken).length === 0,
          "no effect of the cancelled command",
          "the file that it wrote after the cancel",
        );
      },
    },
  }),
  defineCheck({
    id: "C-452",
    title:
      "After a task is stopped by max_step, timeout_seconds or a cancel, the next task keeps the conversation and does not inherit those limits",
    uses: { budgets: exhaustedBudgetsProbe, run: toolCancelProbe },
    verifies: {
      "sessions.continue"({ budgets: { stepLimited, timeLimited }, run: { continuation } }) {
        const turns = [
          [stepLimited, timeLimited],
          [timeLimited, continuation],
        ].filter(
          (pair): pair is [Task, Task] =>
            pair[1]?.createExchange.requestJson.getField("previous_response_id").isPresent === true,
        );
        if (turns.length === 0)
          throwNotApplicable("no task with max_step or timeout_seconds ended in a state that can be continued");
        // A 400 or 422 may concern another field of the request, which other checks report.
        for (const [previous, next] of turns.filter(
          ([, { createExchange }]) => ![400, 422].includes(createExchange.status),
        ))
          expectContinued(next.createExchange, next, previous);
      },
      "sessions.continue-context"({ budgets: { stepLimited, fact }, run: { racingExchanges, fallbackToken } }) {
        const acceptedRequest = racingExchanges.find(({ ok }) => ok);
        const nextTurn = acceptedRequest && new Task(acceptedRequest, acceptedRequest);
        const sessionId = stepLimited.getField("metadata.session_id").string;
        const isSameSession = sessionId && nextTurn?.getField("metadata.session_id").value === sessionId;
        // A task with a tool call has certainly given its message to the harness.
        if (!nextTurn || !isSameSession || getToolCalls(stepLimited).length === 0)
          return skipAssertion("the first turn made no tool call, or the last one is not in its session");
        if (!nextTurn.outputText.includes(fact) && !reportsMissingValue(nextTurn, fallbackToken))
          return skipAssertion("the agent neither returned the earlier token nor reported it missing");
        expectReplyHasToken(nextTurn, fact, fallbackToken, "the prompt of the task that ran out of steps");
      },
      "tasks.budget-not-early"({ run: { racingExchanges } }, { harness }) {
        const nextTurn = racingExchanges.find(({ ok }) => ok);
        if (!nextTurn || harness?.object.getField("timeoutSeconds").number)
          return skipAssertion("the last turn was rejected, or the harness has its own time budget");
        const hasTimedOut = nextTurn.getField("incomplete_details.reason").value === "timeout";
        expect(nextTurn.getField("status")).toMeetCondition(
          !hasTimedOut || nextTurn.endedAt - nextTurn.request.sentAt >= SPEC_DEADLINES.timeBudget.minCap,
          "no stop by the timeout_seconds of an earlier task",
        );
      },
      "sessions.cancel-then-continue"({ run: { task, racingExchanges } }) {
        const nextTurn =
          racingExchanges.find(({ ok }) => ok) ??
          racingExchanges.find(({ errorCode }) => errorCode !== "session_busy") ??
          racingExchanges[0];
        if (nextTurn && task.status === "cancelled") expectContinued(nextTurn, nextTurn, task);
        else skipAssertion("the task status is not cancelled");
      },
    },
  }),
  defineCheck({
    id: "C-453",
    title:
      "When concurrent POST /v1/responses requests continue the same session, one runs and the others return 409 session_busy",
    uses: { run: toolCancelProbe },
    verifies: {
      "lifecycle.one-task-per-session lifecycle.session-busy"({ run: { racingExchanges } }) {
        const [acceptedExchange] = racingExchanges.filter(({ ok }) => ok).sort((a, b) => a.endedAt - b.endedAt);
        const rejectedExchanges = racingExchanges.filter(
          (exchange) =>
            exchange !== acceptedExchange && acceptedExchange && reachedBusySession(exchange, acceptedExchange),
        );
        if (!acceptedExchange || rejectedExchanges.length === 0)
          throwNotApplicable(
            "none of the concurrent POST /v1/responses requests is known to have arrived while another task was running",
          );
        for (const exchange of rejectedExchanges) expect(exchange).toHaveError(409, "session_busy");
      },
    },
  }),
];
