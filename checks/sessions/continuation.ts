import { getCallResults, getToolCalls } from "../../src/traffic/tool-calls.ts";
import { expectReplyHasToken, reportsMissingValue } from "../support/agent-reply.ts";
import {
  defineCheck,
  expect,
  type ObservedValue,
  requireCompletedTask,
  skipAssertion,
  type Task,
  throwInconclusive,
} from "../support/index.ts";
import {
  contextRecallTaskProbe,
  contextSetupTaskProbe,
  mismatchedContinuationProbe,
  unknownContinuationsProbe,
} from "../support/sessions/conversation-context-probes.ts";
import { continuedTaskProbe } from "../support/sessions/probes.ts";
import { cancelledStreamProbe } from "../support/sessions/running-probes.ts";
import { modelSwitchTaskProbe } from "../support/sessions/terminal-task-probes.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";
import { FILE_NOT_FOUND_PATTERN } from "../support/tool-errors.ts";

/** Returns each tool result of `task`, with its call serialised for comparison. */
function getToolUses(task: Task): { call: string; result: ObservedValue }[] {
  return getToolCalls(task).flatMap((call) =>
    getCallResults(task, call).map((result) => ({
      call: `${call.getField("name").string} ${call.getField("arguments").string}`,
      result: result.getField("output"),
    })),
  );
}

function expectSameSession(next: Task, previous: Task): void {
  expect(next.createExchange).toHaveSuccessStatus();
  expect(next).atField("metadata.session_id").toEqual(previous.sessionId);
}

export default [
  defineCheck({
    id: "C-01",
    title: "A task with previous_response_id runs in the same session",
    uses: { first: blockingTaskProbe, next: continuedTaskProbe },
    verifies: {
      "sessions.continue": ({ next }) => expect(next.createExchange).toHaveStatus(200),
      "sessions.continue-same-session-id": ({ first, next }) =>
        expect(next).atField("metadata.session_id").toEqual(first.sessionId),
      "tasks.response-previous-id": ({ first, next }) => expect(next).atField("previous_response_id").toEqual(first.id),
    },
  }),
  defineCheck({
    id: "C-101",
    title: "A continuation receives the conversation context of earlier tasks",
    uses: { contextSetup: contextSetupTaskProbe, contextRecall: contextRecallTaskProbe },
    verifies: {
      "sessions.continue-context"({ contextSetup, contextRecall: { task, fallbackToken, firstFallbackToken } }) {
        requireCompletedTask(contextSetup.task);
        const reply = task.deriveValue("reply", requireCompletedTask(task).outputText);
        if (!task.outputText.includes(contextSetup.fact) && !reportsMissingValue(task, fallbackToken)) {
          throwInconclusive(
            "the agent neither returned the earlier token nor reported it missing. Select another model with --model",
            task,
          );
        }
        expectReplyHasToken(task, contextSetup.fact, fallbackToken, "the previous task's prompt");
        if (!contextSetup.firstFact || !task.outputText.includes(contextSetup.fact))
          return skipAssertion("the reply does not contain the fact from the previous turn");
        expect(reply).toMeetCondition(
          task.outputText.includes(contextSetup.firstFact) || !reportsMissingValue(task, firstFallbackToken),
          `${contextSetup.firstFact}, from the prompt two tasks earlier`,
          `${firstFallbackToken}, the agent's token for "not received"`,
        );
      },
    },
  }),
  defineCheck({
    id: "C-102",
    title: "A continuation can read the files written by earlier tasks",
    uses: { contextSetup: contextSetupTaskProbe, contextRecall: contextRecallTaskProbe },
    verifies: {
      "sessions.continue-same-files"({ contextSetup: { task: first, fileText }, contextRecall: { task } }) {
        // A reply could come from the conversation context, so only a tool result is evidence.
        const containsFileText = ({ result }: { result: ObservedValue }): boolean =>
          result.string?.includes(fileText) === true;
        const previouslySuccessfulCalls = getToolUses(first)
          .filter(containsFileText)
          .map(({ call }) => call);
        const toolUses = getToolUses(task);
        const fileReadToolUse =
          toolUses.find(containsFileText) ??
          toolUses.find(
            ({ call, result }) =>
              previouslySuccessfulCalls.includes(call) && FILE_NOT_FOUND_PATTERN.test(result.string ?? ""),
          );
        if (!fileReadToolUse)
          throwInconclusive(
            "no tool result contained the file's text or a file-not-found error. Use a harness that reads files",
            task,
          );
        expect(fileReadToolUse.result).toContain(fileText);
      },
    },
  }),
  defineCheck({
    id: "C-103",
    title: "A continuation without metadata.harness_id stays in its session and on that session's harness",
    uses: { contextSetup: contextSetupTaskProbe, contextRecall: contextRecallTaskProbe },
    verifies: {
      "sessions.continue-same-session-id": ({ contextSetup, contextRecall }) =>
        expectSameSession(contextRecall.task, contextSetup.task),
      "sessions.continue-same-harness"({ contextSetup, contextRecall: { task, session } }) {
        const reportedIds = [task.getField("metadata.harness_id"), session?.getField("harness_id")];
        for (const reportedId of reportedIds)
          if (reportedId?.string && contextSetup.harnessId) expect(reportedId).toEqual(contextSetup.harnessId);
          else skipAssertion("the harness id is absent from the request or the response");
      },
    },
  }),
  defineCheck({
    id: "C-104",
    title: "A session can be continued after a cancel, and with a different model",
    uses: { cancelledStream: cancelledStreamProbe, resumed: modelSwitchTaskProbe },
    verifies: {
      "sessions.cancel-then-continue"({ cancelledStream: { earlier, continuation }, resumed }) {
        if (earlier && continuation) expectSameSession(continuation, earlier);
        else skipAssertion("the earlier task or its continuation is missing");
        if (resumed.previous.status !== "cancelled") return skipAssertion("the task status is not cancelled");
        expectSameSession(resumed.next, resumed.previous);
        expect(resumed.next)
          .atField("status")
          .toMeetCondition(
            resumed.next.status !== "cancelled",
            "a status other than cancelled, because all cancels preceded this task",
          );
      },
      "sessions.continue-model-change"({ resumed: { model, switched, next } }) {
        // If the continuation without `model` was also rejected, the model is not the cause.
        if (!switched || !next.createExchange.ok)
          return skipAssertion("the model switch was not sent, or the continuation did not return 2xx");
        expect(switched.createExchange).toHaveSuccessStatus();
        expect(switched).atField("model").toEqual(model);
      },
    },
  }),
  defineCheck({
    id: "C-105",
    title: "An unknown previous_response_id returns 404 response_not_found",
    uses: { rejections: unknownContinuationsProbe },
    verifies: {
      "sessions.continue-unknown-response": ({ rejections }) =>
        rejections.map((rejection) => expect(rejection).toHaveError(404, "response_not_found")),
    },
  }),
  defineCheck({
    id: "C-106",
    title: "A continuation with a different metadata.harness_id returns 409 harness_mismatch and adds no turn",
    uses: { mismatch: mismatchedContinuationProbe },
    verifies: {
      "lifecycle.harness-mismatch": ({ mismatch }) => expect(mismatch.rejection).toHaveError(409, "harness_mismatch"),
      "lifecycle.harness-mismatch-no-effect"({ mismatch: { rejection, before, after } }) {
        if (rejection.ok || !after || !before?.getField("turns").getItems().length)
          return skipAssertion("the request was not rejected, or no turns were read before and after it");
        expect(after.getField("turns").pluckField("id")).toEqual(before.getField("turns").pluckField("id"));
      },
    },
  }),
];
