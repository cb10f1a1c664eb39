import {
  defineCheck,
  expect,
  hasTerminalStatus,
  markOptional,
  skipAssertion,
  type Task,
  throwInconclusive,
} from "../support/index.ts";
import {
  abandonedTaskProbe,
  disconnectedStreamProbe,
  disconnectRetryProbe,
} from "../support/streaming/disconnect-probes.ts";
import { findTerminalEvent, hasOutput } from "../support/streaming/output.ts";

function expectNotCancelled(task: Task): void {
  expect(task.getField("status")).toMeetCondition(
    task.status !== "cancelled",
    "a status other than cancelled, because no cancel was sent",
  );
}

function throwUnknownFailureCause(task: Task): never {
  return throwInconclusive(
    "the task did not complete, and the disconnect may not be the cause. Run the check again",
    task,
  );
}

export default [
  defineCheck({
    id: "S-118",
    title: "A streamed task keeps running after the client disconnects, and GET /v1/responses/{id} returns it",
    uses: { contextRecall: disconnectedStreamProbe, retry: markOptional(disconnectRetryProbe) },
    verifies: {
      "streaming.disconnect-does-not-abort errors.abandoned-task-continues"({ contextRecall: { task }, retry }) {
        if (findTerminalEvent(task.createExchange) || !task.createExchange.stream) {
          throwInconclusive("the task ended before the client disconnected. Select a slower model with --model", task);
        }
        if (!hasTerminalStatus(task)) return skipAssertion("the task has no terminal status");
        expectNotCancelled(task);
        if (task.status !== "failed" && task.status !== "incomplete") return;
        if (retry?.connected.status !== "completed" || retry.dropped.status !== task.status)
          throwUnknownFailureCause(task);
        expect(retry.dropped).atField("status").toEqualSameField(retry.connected);
      },
      "streaming.reread-after-disconnect"({ contextRecall: { task, reread }, retry }) {
        expect(reread).toHaveStatus(200).atField("id").toEqual(task.id);
        expect(reread).atField("output").toHaveType("array");
        const bothCompleted = task.status === "completed" && retry?.dropped.status === "completed";
        if (bothCompleted && hasOutput(retry.connected)) expect(retry.dropped).atField("output").toBeNonEmpty("array");
        else skipAssertion("the two tasks did not both complete, or the connected one has no output");
      },
    },
  }),
  defineCheck({
    id: "S-119",
    title: "A blocking task keeps running after the client disconnects",
    uses: { task: abandonedTaskProbe },
    verifies: {
      "errors.abandoned-task-continues"({ task }) {
        if (!hasTerminalStatus(task) || task.status === "failed") throwUnknownFailureCause(task);
        expectNotCancelled(task);
      },
    },
  }),
];
