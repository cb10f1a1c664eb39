import { SPEC_DEADLINES } from "../../src/common/limits.ts";
import { getToolCalls } from "../../src/traffic/tool-calls.ts";
import {
  defineCheck,
  expect,
  markOptional,
  skipAssertion,
  type Task,
  TIMEOUTS_MS,
  throwInconclusive,
} from "../support/index.ts";
import { TIME_BUDGET_SECONDS, timeLimitedTaskProbe } from "../support/tasks/budget-probes.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";
import { LARGE_BUDGET, optionalFieldsTaskProbe } from "../support/tasks/request-probes.ts";
import {
  getIncompleteReason,
  getMaxRunTimeMs,
  hasFailedWithTimeout,
  requireAcceptedTask,
  requireFieldApplied,
  wasStopped,
} from "../support/tasks/task-helpers.ts";

function requireTimeBudgetApplied(task: Task): Task {
  requireFieldApplied(task, "timeout_seconds");
  return requireAcceptedTask(task, "tasks.timeout-seconds-accepted");
}

/** A lower bound on the run time: from the first output event to the last event, which excludes queue time. */
function getMinRunTimeMs({ events }: Task): number {
  const firstOutputEvent = events.find((event) => /^response\.(output|reasoning)/.test(event.type));
  return firstOutputEvent ? (events.at(-1) ?? firstOutputEvent).arrivedAt - firstOutputEvent.arrivedAt : 0;
}

export default [
  defineCheck({
    id: "T-115",
    title: "A task that exceeds timeout_seconds is stopped with status incomplete and reason timeout",
    uses: { run: timeLimitedTaskProbe, control: markOptional(blockingTaskProbe) },
    verifies: {
      "tasks.time-budget-stops"({ run, control }) {
        const task = requireTimeBudgetApplied(run.timeLimited);
        const exceededBudget =
          task.status === "completed" &&
          run.outlastedBudget &&
          getMinRunTimeMs(task) > TIMEOUTS_MS.taskBudget + TIMEOUTS_MS.stopIgnored;
        const stopsWithoutBudget = control?.status === "incomplete" && getIncompleteReason(task) !== "timeout";
        if (!exceededBudget && (!wasStopped(task) || stopsWithoutBudget)) {
          throwInconclusive(
            "the task ended before timeout_seconds could take effect. Select a slower model with --model",
            task,
          );
        }
        const actual = `a task that completed after ${Math.round(getMinRunTimeMs(task) / 1000)} s of work`;
        expect(task).toMeetCondition(!exceededBudget, `a stop soon after ${TIME_BUDGET_SECONDS} s`, actual);
      },
      "tasks.budget-reports-incomplete": ({ run }) => {
        if (wasStopped(requireTimeBudgetApplied(run.timeLimited)))
          expect(run.timeLimited).atField("status").toEqual("incomplete");
        else skipAssertion("the task was not stopped by timeout_seconds");
      },
      "lifecycle.incomplete-reason": ({ run: { timeLimited }, control }) => {
        if (timeLimited.status === "incomplete" && control?.status === "completed")
          expect(timeLimited).atField("incomplete_details.reason").toEqual("timeout");
        else skipAssertion("the task with timeout_seconds is not incomplete, or the control task is not completed");
      },
      "errors.timeout": ({ run: { timeLimited } }) =>
        hasFailedWithTimeout(timeLimited) && expect(timeLimited).atField("error.code").toEqual("timeout"),
    },
  }),
  defineCheck({
    id: "T-116",
    title: "No task is stopped before it reaches timeout_seconds or max_step",
    uses: { run: timeLimitedTaskProbe, options: optionalFieldsTaskProbe, control: blockingTaskProbe },
    verifies: {
      "tasks.budget-not-early"({ run: { timeLimited }, options: { maxStep, timeout }, control }, { harness }) {
        if (control.status !== "completed") {
          throwInconclusive(
            "the control task without a budget did not complete either. Use a harness that completes a short task",
            control,
          );
        }
        const expectMinRunTime = (task: Task, minRunTimeMs: number): unknown =>
          expect(task).toMeetCondition(
            getMaxRunTimeMs(task) >= minRunTimeMs,
            "no stop before timeout_seconds",
            `one within ${getMaxRunTimeMs(task)} ms`,
          );
        const hasTimedOut = (task: Task): boolean =>
          task.status === "incomplete" && (getIncompleteReason(task) ?? "timeout") === "timeout";
        if (hasTimedOut(timeLimited))
          expectMinRunTime(timeLimited, TIMEOUTS_MS.taskBudget - SPEC_DEADLINES.timeBudget.tolerance);
        else skipAssertion("the task was not stopped by timeout_seconds");
        if (hasTimedOut(timeout)) expectMinRunTime(timeout, SPEC_DEADLINES.timeBudget.minCap);
        else skipAssertion("the task was not stopped by timeout_seconds");

        const callCount = getToolCalls(maxStep).length;
        const limit = Math.min(LARGE_BUDGET.steps, harness?.object.getField("maxStep").number ?? LARGE_BUDGET.steps);
        const isEarly = getIncompleteReason(maxStep) === "max_steps" && callCount < limit;
        if (maxStep.createExchange.ok)
          expect(maxStep).toMeetCondition(!isEarly, `no stop before step ${limit}`, `one after ${callCount} calls`);
        else skipAssertion("the task request did not return 2xx");
      },
    },
  }),
];
