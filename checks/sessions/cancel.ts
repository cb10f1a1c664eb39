import { SPEC_DEADLINES } from "../../src/common/limits.ts";
import { expectUnchanged } from "../support/contracts/unchanged.ts";
import {
  defineCheck,
  defineTrafficProbe,
  type Exchange,
  expect,
  hasTerminalStatus,
  isFailedWithoutError,
  markOptional,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
  type Task,
  TERMINAL_STATUSES,
  throwBlocked,
  throwInconclusive,
} from "../support/index.ts";
import { cancelledTaskProbe } from "../support/sessions/probes.ts";
import { cancelledStreamProbe } from "../support/sessions/running-probes.ts";
import {
  type LateCancel,
  lateCancelProbe,
  repeatedCancelsProbe,
  unknownIdCancelsProbe,
  unsuccessfulTaskCancelsProbe,
} from "../support/sessions/terminal-task-probes.ts";
import { findTerminalEvent, getAssistantText, hasOutput, normalizeOutput } from "../support/streaming/output.ts";
import { streamedTaskProbe } from "../support/streaming/probes.ts";
import { expectCancellationError } from "../support/tasks/response-assertions.ts";
import { endedWithoutCancel } from "../support/tasks/task-helpers.ts";
import { expectOtherTasksUnaffected } from "./unaffected-tasks.ts";

/** The task as read just before the cancel, the cancel exchange, and the task as last read. */
interface Cancellation {
  running: Exchange;
  cancel: Exchange;
  outlastedCancel: boolean;
  task: Task;
}

function throwEndedBeforeCancel(task: ObservedValue): never {
  if (isFailedWithoutError(task))
    throwBlocked("lifecycle.status-failed", task.getField("error"), "the error of a failed task");
  return throwInconclusive("the task ended before it could be cancelled. Select a slower model with --model", task);
}

function expectTerminalStatus({ task }: Cancellation): void {
  requireSuccess(task.location.exchange, "sessions.cancel-keeps-session");
  expect(task.getField("status")).toBeOneOf(...TERMINAL_STATUSES);
}

function expectCancelled({ running, task }: Cancellation): void {
  if (hasTerminalStatus(running) || endedWithoutCancel(task)) throwEndedBeforeCancel(task);
  if (hasTerminalStatus(task)) expect(task).atField("status").toEqual("cancelled");
  else skipAssertion("the task has no terminal status");
}

function expectStopped({ running, cancel, outlastedCancel, task }: Cancellation): void {
  const runTimeAfterCancelMs = Math.round(task.location.exchange.endedAt - cancel.endedAt);
  const ranToCompletion = endedWithoutCancel(task);
  const reportedCancelled =
    cancel.getField("object").value === "response" && cancel.getField("status").value === "cancelled";
  if (hasTerminalStatus(running) || (ranToCompletion && !reportedCancelled && !outlastedCancel))
    throwEndedBeforeCancel(task);
  const actual = `a task that kept running for ${runTimeAfterCancelMs} ms and ended with status ${task.status}`;
  if (hasTerminalStatus(task))
    expect(task.getField("status")).toMeetCondition(!ranToCompletion, "the task to stop", actual);
  else skipAssertion("the task has no terminal status");
}

function expectTaskUnchanged({ before, cancel, after }: LateCancel): void {
  if (!hasTerminalStatus(before)) {
    skipAssertion("the task had no terminal status before the cancel request");
    return;
  }
  expect(after).toHaveStatus(200);
  expectUnchanged(before, after, ["status"]);
  if (cancel.ok && cancel.getField("status").isPresent) expect(cancel).atField("status").toEqualSameField(before);
  else skipAssertion("the cancel request did not return 2xx with a status field");
  // The output of a task that has just ended may be stored with a delay.
  if (!hasOutput(before)) {
    skipAssertion("the task had no output before the cancel request");
    return;
  }
  expect(normalizeOutput(after.getField("output"))).toEqual(normalizeOutput(before.getField("output")));
}

export default [
  defineCheck({
    id: "C-02",
    title: "POST /v1/responses/{id}/cancel on a finished task returns 200 and does not change it",
    uses: { lateCancel: lateCancelProbe },
    verifies: {
      "sessions.cancel-terminal-succeeds": ({ lateCancel }) => {
        if (hasTerminalStatus(lateCancel.before)) expect(lateCancel.cancel).toHaveStatus(200);
        else skipAssertion("the task had no terminal status before the cancel request");
      },
      "sessions.cancel-terminal-no-change": ({ lateCancel }) => expectTaskUnchanged(lateCancel),
    },
  }),
  defineCheck({
    id: "C-03",
    title: "POST /v1/responses/{id}/cancel on a running task returns 200, and the task ends with status cancelled",
    uses: { cancelled: cancelledTaskProbe },
    verifies: {
      "sessions.cancel-response": ({ cancelled }) => expect(cancelled.cancel).toHaveStatus(200),
      "sessions.cancel-reaches-terminal": ({ cancelled }) => {
        if (cancelled.cancel.ok) expectTerminalStatus(cancelled);
        else skipAssertion("the cancel request did not return 2xx");
      },
      "sessions.cancel-status-cancelled": ({ cancelled }) => {
        if (cancelled.cancel.ok) expectCancelled(cancelled);
        else skipAssertion("the cancel request did not return 2xx");
      },
    },
  }),
  defineCheck({
    id: "C-110",
    title: "POST /v1/responses/{id}/cancel returns the response object within one second and stops the task",
    uses: { cancelled: cancelledTaskProbe },
    verifies: {
      "sessions.cancel-response"({ cancelled: { cancel, task } }) {
        if (cancel.ok) expect(cancel).toMatchSchema("Response").atField("id").toEqual(task.id);
        else skipAssertion("the cancel request did not return 2xx");
      },
      "sessions.cancel-stops-work"({ cancelled }) {
        requireSuccess(cancelled.cancel, "sessions.cancel-response");
        expectStopped(cancelled);
      },
      "sessions.cancel-within-one-second"({ cancelled: { running, cancel } }) {
        // The preceding GET gives an estimate of the network latency.
        const getDurationMs = ({ request, endedAt }: Exchange): number => Math.round(endedAt - request.sentAt);
        expect(cancel.deriveValue("ms to answer", getDurationMs(cancel))).toBeBetween(
          0,
          SPEC_DEADLINES.cancelResponse.limit + getDurationMs(running),
        );
      },
      "errors.cancelled"({ cancelled: { task } }) {
        if (task.status !== "cancelled") return skipAssertion("the task status is not cancelled");
        expectCancellationError(task);
      },
    },
  }),
  defineCheck({
    id: "C-111",
    title: "POST /v1/sessions/{id}/cancel stops that session's running task and no other task",
    uses: { cancelledStream: cancelledStreamProbe, exchanges: defineTrafficProbe(streamedTaskProbe) },
    verifies: {
      "sessions.cancel-session"({ cancelledStream, exchanges }) {
        expect(cancelledStream.cancel).toHaveStatus(200).toMatchSchema("SessionCancelled");
        expectOtherTasksUnaffected(exchanges);
      },
      "sessions.cancel-reaches-terminal": ({ cancelledStream }) => {
        if (cancelledStream.cancel.ok) expectTerminalStatus(cancelledStream);
        else skipAssertion("the cancel request did not return 2xx");
      },
      "sessions.cancel-stops-work": ({ cancelledStream }) => {
        if (cancelledStream.cancel.ok) expectStopped(cancelledStream);
        else skipAssertion("the cancel request did not return 2xx");
      },
      "sessions.cancel-status-cancelled": ({ cancelledStream }) => {
        if (cancelledStream.cancel.ok) expectCancelled(cancelledStream);
        else skipAssertion("the cancel request did not return 2xx");
      },
    },
  }),
  defineCheck({
    id: "C-112",
    title: "A cancelled task keeps its partial output, and its stream ends with response.failed",
    uses: { cancelledStream: cancelledStreamProbe },
    verifies: {
      "sessions.cancel-keeps-output"({ cancelledStream: { task, streamedText, readAfterCancel } }) {
        if (task.status !== "cancelled" || !streamedText || !readAfterCancel.ok)
          return skipAssertion("the task is not cancelled, streamed no text, or could not be read");
        expect(readAfterCancel.getField("output").deriveValue("text", getAssistantText(readAfterCancel))).toContain(
          streamedText,
        );
      },
      "streaming.cancelled-terminal"({ cancelledStream: { task, stream } }) {
        if (task.status !== "cancelled") throwInconclusive("the streamed task did not end with status cancelled", task);
        const terminalEvent = findTerminalEvent(stream);
        if (!terminalEvent && (!stream.stream || stream.stream.closeReason === "reset"))
          return skipAssertion("the stream was absent or reset before a terminal event");
        expect(stream.deriveValue("terminal event", terminalEvent?.type)).toEqual("response.failed");
        if (terminalEvent) expect(terminalEvent).atField("response.status").toEqual("cancelled");
        else skipAssertion("the stream has no terminal event");
      },
    },
  }),
  defineCheck({
    id: "C-113",
    title: "Cancelling a cancelled, incomplete or failed task succeeds, changes nothing and keeps the session",
    uses: {
      cancelledStream: cancelledStreamProbe,
      repeated: repeatedCancelsProbe,
      unsuccessfulTaskCancels: markOptional(unsuccessfulTaskCancelsProbe),
    },
    verifies: {
      "sessions.cancel-terminal-succeeds"({ cancelledStream, repeated, unsuccessfulTaskCancels = [] }) {
        for (const { cancel } of [repeated.responseCancel, ...unsuccessfulTaskCancels])
          expect(cancel).toHaveStatus(200);
        if (cancelledStream.cancel.ok) expect(repeated.sessionCancel).toHaveSuccessStatus();
        else skipAssertion("the cancel request did not return 2xx");
      },
      "sessions.cancel-terminal-no-change"({
        cancelledStream: { staleCancel, running, task },
        repeated,
        unsuccessfulTaskCancels = [],
      }) {
        for (const lateCancel of [repeated.responseCancel, ...unsuccessfulTaskCancels]) expectTaskUnchanged(lateCancel);
        expect(repeated.responseCancel.after).atField("status").toEqualSameField(task);
        if (!staleCancel) return skipAssertion("no cancel request was sent for the earlier task");
        const expected = "a task that keeps running when an earlier task of its session is cancelled again";
        expect(running.getField("status")).toSatisfy(expected, (status) => status !== "cancelled");
      },
      "sessions.cancel-keeps-session": ({ repeated: { session, responseCancel } }) =>
        expect(session ?? responseCancel.after).toHaveStatus(200),
    },
  }),
  defineCheck({
    id: "C-114",
    title: "Cancelling an unknown response or session returns 404 response_not_found or session_not_found",
    uses: { unknown: unknownIdCancelsProbe },
    verifies: {
      "sessions.cancel-response-not-found": ({ unknown }) =>
        expect(unknown.response).toHaveError(404, "response_not_found"),
      "sessions.cancel-session-not-found": ({ unknown }) =>
        expect(unknown.session).toHaveError(404, "session_not_found"),
    },
  }),
];
