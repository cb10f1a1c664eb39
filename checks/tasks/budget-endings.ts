import { hasSlept } from "../../src/driver/sleep-step.ts";
import { countToolRounds, findCallsContaining, getToolCalls } from "../../src/traffic/tool-calls.ts";
import { defineCheck, expect, skipAssertion, type Task, throwNotApplicable } from "../support/index.ts";
import {
  ECHO_CHAIN_LENGTH,
  exhaustedBudgetsProbe,
  OVER_BUDGET_SLEEP_MS,
  TIME_BUDGET_SECONDS,
} from "../support/tasks/budget-probes.ts";
import { followUpTaskProbe, TEXT_OVER_TOKEN_LIMIT } from "../support/tasks/follow-up-probes.ts";
import {
  getIncompleteReason,
  getMaxRunTimeMs,
  hasOtherStopCause,
  isCutMidChain,
  isFieldIgnored,
  requireAcceptedTask,
  requireFieldApplied,
  wasStopped,
} from "../support/tasks/task-helpers.ts";

function requireStepBudgetApplied(task: Task): Task {
  requireFieldApplied(task, "max_step");
  return requireAcceptedTask(
    task,
    task.createExchange.status === 400 ? "tasks.max-step-accepted" : "tasks.stream-true",
  );
}

export default [
  defineCheck({
    id: "T-453",
    title:
      "A streamed task whose shell commands need more than max_step steps ends with status incomplete, and not before it reaches max_step",
    uses: { budgets: exhaustedBudgetsProbe },
    verifies: {
      "tasks.step-budget-stops"({ budgets: { stepLimited, maxStep, chainEnd } }) {
        const task = requireStepBudgetApplied(stepLimited);
        const roundCount = countToolRounds(task, findCallsContaining(task, chainEnd));
        const isStopped =
          (task.status === "incomplete" && getToolCalls(task).length > 0) || isCutMidChain(task, chainEnd, maxStep);
        if (!isStopped && roundCount < ECHO_CHAIN_LENGTH)
          throwNotApplicable("the output shows no chain of shell commands that exceeds max_step");
        const actual = `${task.status} after ${countToolRounds(task, getToolCalls(task))} steps`;
        expect(task.getField("status")).toMeetCondition(isStopped, `a stop, since max_step is ${maxStep}`, actual);
      },
      "tasks.budget-reports-incomplete"({ budgets: { stepLimited: task, maxStep, chainEnd } }) {
        if (hasOtherStopCause(task) || !isCutMidChain(task, chainEnd, maxStep))
          return skipAssertion("the task was not stopped by max_step");
        expect(task).atField("status").toEqual("incomplete");
      },
      "tasks.budget-not-early"({ budgets: { stepLimited: task, maxStep } }, { harness }) {
        const limit = Math.min(maxStep, harness?.object.getField("maxStep").number || maxStep);
        const callCount = getToolCalls(task).length;
        const isStepStop = task.status === "incomplete" && /step/.test(getIncompleteReason(task) ?? "");
        if (!isStepStop || callCount === 0) return skipAssertion("the task does not report a stop by max_step");
        expect(task).toMeetCondition(
          callCount >= limit,
          `no stop before step ${limit}`,
          `one after ${callCount} calls`,
        );
      },
    },
  }),
  defineCheck({
    id: "T-454",
    title: "A background continuation that exceeds timeout_seconds during a tool call ends with status incomplete",
    uses: { budgets: exhaustedBudgetsProbe },
    verifies: {
      "tasks.time-budget-stops"({ budgets: { timeLimited: task } }) {
        requireFieldApplied(task, "timeout_seconds");
        const hasOverrun = hasSlept(task) && getMaxRunTimeMs(task) >= OVER_BUDGET_SLEEP_MS;
        if (!wasStopped(task) && !(hasOverrun && task.status === "completed"))
          throwNotApplicable("the output shows no shell command that outlasted timeout_seconds");
        expect(task.getField("status")).toMeetCondition(
          wasStopped(task),
          `a stop, since timeout_seconds is ${TIME_BUDGET_SECONDS}`,
          `a task that completed after a command of ${OVER_BUDGET_SLEEP_MS / 1000} s`,
        );
      },
      "tasks.budget-reports-incomplete"({ budgets: { timeLimited: task } }) {
        if (wasStopped(task) && !isFieldIgnored(task, "timeout_seconds"))
          expect(task).atField("status").toEqual("incomplete");
        else skipAssertion("the task was not stopped by timeout_seconds");
      },
    },
  }),
  defineCheck({
    id: "T-456",
    title: "A task whose reply is cut off at max_output_tokens does not have status completed",
    uses: { followUp: followUpTaskProbe },
    verifies: {
      "tasks.max-output-tokens-applied"({ followUp: { tokenLimited } }) {
        const reply = tokenLimited.outputText.trim();
        const isPrefix = reply !== "" && reply !== TEXT_OVER_TOKEN_LIMIT && TEXT_OVER_TOKEN_LIMIT.startsWith(reply);
        const isCutOff = isPrefix && !isFieldIgnored(tokenLimited, "max_output_tokens");
        expect(requireAcceptedTask(tokenLimited, "tasks.max-output-tokens").getField("status")).toMeetCondition(
          !isCutOff || tokenLimited.status !== "completed",
          "incomplete, since the reply stops at max_output_tokens",
        );
      },
    },
  }),
];
