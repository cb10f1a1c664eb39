import { skipWithCapability, skipWithoutCapability, skipWithoutHarnessCreation } from "../../src/definition/gates.ts";
import {
  CREATE_RESPONSE_ROUTE,
  collectResponseSnapshots,
  collectTerminalResponses,
} from "../../src/traffic/response-snapshots.ts";
import { getToolCalls } from "../../src/traffic/tool-calls.ts";
import { harnessStepLimitProbe } from "../support/harnesses/task-probes.ts";
import {
  defineCheck,
  defineProbe,
  defineTrafficProbe,
  type Exchange,
  encodePath,
  expect,
  hasTerminalStatus,
  markOptional,
  type ObservedValue,
  type Probe,
  requireSuccess,
  skipAssertion,
  type Target,
  type Task,
  throwInconclusive,
  throwNotApplicable,
} from "../support/index.ts";
import { cancelledTaskProbe } from "../support/sessions/probes.ts";
import { isInterrupted } from "../support/tasks/interruption.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";
import { getInputRequests } from "../support/tasks/question-helpers.ts";
import { choiceQuestionProbe } from "../support/tasks/question-probes.ts";

const RESUME_ITEM = { type: "resume" };

/** Returns the terminal responses that asked a question or exhausted `max_step` or `timeout_seconds`. */
function collectBudgetOrQuestionStops(exchanges: readonly Exchange[]): ObservedValue[] {
  const stoppedSnapshots = collectResponseSnapshots(exchanges).filter(({ response, exchange, observedAt }) => {
    if (
      exchange.route !== CREATE_RESPONSE_ROUTE ||
      !hasTerminalStatus(response) ||
      response.getField("status").value === "completed"
    )
      return false;
    const getBudget = (field: string): number =>
      exchange.requestJson.getField(field).number ?? Number.POSITIVE_INFINITY;
    const stepCount = getToolCalls(response).length;
    const elapsedSeconds = (observedAt - exchange.request.sentAt) / 1000;
    return (
      getInputRequests(response).length > 0 ||
      stepCount >= getBudget("max_step") ||
      elapsedSeconds >= getBudget("timeout_seconds")
    );
  });
  return stoppedSnapshots.map(({ response }) => response);
}

/** Resume requests that the server must reject, because the referenced task was not interrupted. */
const rejectedResumesProbe = defineProbe({
  changes: { task: blockingTaskProbe },
  notApplicableIf: skipWithoutCapability("resume"),
  async run(server, { task }) {
    if (isInterrupted(task))
      throwInconclusive("the baseline task was interrupted. Run again when the server is stable", task);
    const message = { role: "user", content: server.buildPrompt({ do: "say", text: "ok" }) };
    const sendFollowUp = (...input: object[]): Promise<Exchange> =>
      server.sendFollowUpExpectingRejection(task.id, { input });
    return {
      task,
      finished: [await sendFollowUp(RESUME_ITEM), await sendFollowUp({ ...RESUME_ITEM, note: "Carry on." })],
      withoutPreviousId: await server.sendTaskExpectingRejection({ input: [RESUME_ITEM] }),
      withOtherItems: [await sendFollowUp(RESUME_ITEM, message), await sendFollowUp(message, RESUME_ITEM)],
      duplicated: await sendFollowUp(RESUME_ITEM, RESUME_ITEM),
      after: await server.get(encodePath`/v1/responses/${task.id}`),
    };
  },
});

/**
 * Resumes a task that stopped without an interruption. Declared in `reads` so that it runs before any continuation,
 * after which a server would reject the resume regardless of why the task stopped.
 */
function defineResumeProbe(stop: Probe<{ task: Task }>, isPossible: (target: Target) => boolean): Probe<Exchange> {
  return defineProbe({
    reads: { stop },
    notApplicableIf: (target) =>
      skipWithoutCapability("resume")(target) ||
      (!isPossible(target) && "this target cannot stop a task by the required method (cancellation or max_step)"),
    async run(server, { stop: { task } }) {
      if (!hasTerminalStatus(task) || isInterrupted(task))
        throwInconclusive(
          "the task was not stopped by the cancel request or by its step or time limit, so resuming it cannot be tested. Run the check again",
          task,
        );
      // The session may be on a harness other than the run's.
      return server.sendFollowUpExpectingRejection(task.id, {
        input: [RESUME_ITEM],
        metadata: { harness_id: undefined },
      });
    },
  });
}

const resumeAfterCancelProbe = defineResumeProbe(cancelledTaskProbe, ({ capabilities }) =>
  capabilities.has("cancellation"),
);
const resumeAfterBudgetProbe = defineResumeProbe(
  harnessStepLimitProbe,
  (target) => !skipWithoutHarnessCreation(target),
);

/** A server may run this request as a task. It depends on a task probe, so a run that allows no tasks skips it. */
const unsupportedResumeProbe = defineProbe({
  reads: { blockingTask: blockingTaskProbe },
  notApplicableIf: skipWithCapability("resume"),
  run: (server) => server.sendTaskExpectingRejection({ input: [RESUME_ITEM] }),
});

export default [
  defineCheck({
    id: "T-15",
    title:
      "POST /v1/responses with a `resume` item returns 409 if the previous task was not interrupted, and 400 with other items or no previous_response_id",
    uses: { resumes: rejectedResumesProbe },
    verifies: {
      "tasks.resume-not-interrupted"({ resumes: { task, finished, after } }) {
        for (const exchange of finished) expect(exchange).toHaveError(409, "resume_not_pending");
        if (hasTerminalStatus(task))
          expect(requireSuccess(after, "tasks.get-stored")).atField("status").toEqualSameField(task);
        else skipAssertion("the task has no terminal status");
      },
      "tasks.resume-needs-previous": ({ resumes }) =>
        expect(resumes.withoutPreviousId).toHaveError(400, "invalid_input"),
      "tasks.resume-alone"({ resumes }) {
        for (const exchange of resumes.withOtherItems) expect(exchange).toHaveError(400, "invalid_input");
      },
      "tasks.resume-at-most-one": ({ resumes }) => expect(resumes.duplicated).toHaveError(400, "invalid_input"),
    },
  }),
  defineCheck({
    id: "T-230",
    title: "A server without the resume capability rejects a resume item with 400 invalid_input",
    uses: { exchange: unsupportedResumeProbe },
    verifies: {
      "tasks.resume-refused-without-capability": ({ exchange }) => expect(exchange).toHaveError(400, "invalid_input"),
    },
  }),
  defineCheck({
    id: "T-231",
    title:
      "An interrupted task has status failed, and a task that stopped at a step or time limit or for a question is not reported as interrupted",
    uses: { question: markOptional(choiceQuestionProbe), exchanges: defineTrafficProbe(blockingTaskProbe) },
    verifies: {
      "tasks.interrupted-not-for-budgets"({ exchanges }) {
        const stoppedSnapshots = collectBudgetOrQuestionStops(exchanges);
        if (stoppedSnapshots.length === 0)
          throwNotApplicable("no task in this run stopped because of max_step, timeout_seconds or an input_request");
        for (const response of stoppedSnapshots) {
          expect(response).toMeetCondition(
            !isInterrupted(response),
            "the reason of the budget or question",
            "interrupted",
          );
        }
      },
      "lifecycle.interrupted-is-failed"({ exchanges }) {
        // The lifecycle chapter also lists interrupted among the reasons for incomplete.
        for (const response of collectTerminalResponses(exchanges).filter(isInterrupted)) {
          const isIncomplete = response.getField("incomplete_details.reason").value === "interrupted";
          expect(response.getField("status")).toEqual(isIncomplete ? "incomplete" : "failed");
        }
      },
    },
  }),
  defineCheck({
    id: "T-233",
    title:
      "POST /v1/responses with a `resume` item returns 409 resume_not_pending if the previous task was cancelled or reached a step or time limit",
    uses: { cancelled: resumeAfterCancelProbe, limited: markOptional(resumeAfterBudgetProbe) },
    verifies: {
      "tasks.resume-not-interrupted"({ cancelled, limited }) {
        for (const exchange of limited ? [cancelled, limited] : [cancelled])
          expect(exchange).toHaveError(409, "resume_not_pending");
      },
    },
  }),
];
