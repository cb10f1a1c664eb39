import { type ModelFault, STALL_MS } from "../../src/common/scripted-model.ts";
import { TASK_MODES, type TaskEnding } from "../../src/traffic/task-cells.ts";
import { defineCheck, expect, type Probe, type Task, TIMEOUTS_MS } from "../support/index.ts";
import { getIncompleteReason, getMaxRunTimeMs, isFieldIgnored, wasStopped } from "../support/tasks/task-helpers.ts";
import { buildScenarioClause, buildScenarioUses, CELL_PROBES } from "./cells.ts";
import { wasStoppedByTimeBudget } from "./endings.ts";
import { defineTaskScenario, hasEnded, SCENARIO_TOKENS, type ScenarioResult, TIME_BUDGET_MS } from "./scenario.ts";

/** An agent that retries gets past the fault after this many requests, however long its retry policy. */
const RETRYABLE_FAULT_COUNT = 3;

function defineFaultScenarios(
  fault: ModelFault,
  label: string,
  ending: TaskEnding = "failed",
  count = RETRYABLE_FAULT_COUNT,
): Probe<ScenarioResult>[] {
  const steps = [{ do: "injectFault", fault, count: String(count) } as const];
  return TASK_MODES.map((mode) => defineTaskScenario({ mode, turn: "first", ending, payload: { label, steps } }));
}

const statusProbes = ([401, 429, 500] as const).flatMap((status) =>
  defineFaultScenarios(`status${status}`, `status ${status} from the model`),
);
const stallProbes = defineFaultScenarios("stall", "a stalled model", "timeout", 1);
const badOutputProbes = [
  ...defineFaultScenarios("cutStream", "a cut model stream"),
  ...defineFaultScenarios("malformedArguments", "malformed tool arguments"),
  ...defineFaultScenarios("outputLimit", "a reply cut at the model's output limit", "failed", 1),
];

export const FAULT_PROBES = [...statusProbes, ...stallProbes, ...badOutputProbes];

/** The model sends its final reply only to a request that follows the fault. A harness may prepend its retry notices. */
function hasRecovered(task: Task): boolean {
  return task.outputText.includes(SCENARIO_TOKENS.replyEnd);
}

/** A polled task may show its status before its output, and so before the reply that shows a recovery. */
function mayLackOutput(task: Task): boolean {
  const isPolled = task.location.exchange !== task.createExchange;
  return isPolled && task.status === "completed" && task.getField("output").getItems().length === 0;
}

/** An agent may still be retrying when a budget ends the task. Older versions give no reason. */
function hasExhaustedBudget(task: Task): boolean {
  const reason = getIncompleteReason(task);
  const mayHaveTimedOut = getMaxRunTimeMs(task) >= TIMEOUTS_MS.modelFaultBudget;
  return task.status === "incomplete" && (mayHaveTimedOut || /time|step/.test(reason ?? ""));
}

/** The same request without the fault was accepted, so only the model's error explains a rejection. */
const acceptedClause = buildScenarioClause({
  assert: ({ task }) => expect(task.createExchange).toHaveSuccessStatus(),
});

/** Both codes describe a harness that could not finish because of its model. */
const errorCodeClause = buildScenarioClause({
  appliesTo: ({ task }) => hasEnded(task) && task.status === "failed",
  skipReason: "the task did not fail",
  assert: ({ task }) => {
    const mayHaveTimedOut = getMaxRunTimeMs(task) >= TIMEOUTS_MS.modelFaultBudget;
    const timeoutCodes = mayHaveTimedOut ? ["timeout"] : [];
    expect(task)
      .atField("error.code")
      .toBeOneOf("provider_error", "harness_error", ...timeoutCodes);
  },
});

export default [
  defineCheck({
    id: "T-705",
    title:
      "If the model provider returns 400, 401, 429 or 500, the task either recovers or returns HTTP 200 with status failed",
    isThorough: true,
    uses: buildScenarioUses([...CELL_PROBES.failed, ...statusProbes]),
    verifies: {
      "errors.task-failure-is-200": acceptedClause,
      "lifecycle.status-failed": buildScenarioClause({
        appliesTo: ({ task }) =>
          hasEnded(task) && !hasRecovered(task) && !mayLackOutput(task) && !hasExhaustedBudget(task),
        skipReason: "the agent retried until it recovered or a budget ended the task, or the output is not stored yet",
        assert: ({ task }) =>
          expect(task.getField("status")).toMeetCondition(
            task.status === "failed",
            '"failed", since the model returned an error and no reply',
          ),
      }),
      "errors.provider-error": errorCodeClause,
    },
  }),
  defineCheck({
    id: "T-706",
    title:
      "A task reaches a terminal status if its model disconnects mid-stream, sends malformed tool arguments or reaches its output token limit",
    isThorough: true,
    uses: buildScenarioUses(badOutputProbes),
    verifies: {
      "errors.task-failure-is-200": acceptedClause,
      // A harness may fail, retry, or take what it has received for the result.
      "lifecycle.status-vocabulary": buildScenarioClause({
        appliesTo: ({ task }) => task.createExchange.ok && task.status,
        skipReason: "the HTTP response has no response object",
        assert: ({ task }) => expect(task).atField("status").toBeOneOf("completed", "incomplete", "failed"),
      }),
    },
  }),
  defineCheck({
    id: "T-707",
    title:
      "If the model stops responding, a blocking, streamed or background task ends after timeout_seconds with status incomplete",
    isThorough: true,
    uses: buildScenarioUses(stallProbes),
    verifies: {
      "tasks.time-budget-stops": buildScenarioClause({
        appliesTo: ({ task }) =>
          hasEnded(task) &&
          !isFieldIgnored(task, "timeout_seconds") &&
          (wasStopped(task) || (hasRecovered(task) && getMaxRunTimeMs(task) >= STALL_MS)),
        skipReason: "timeout_seconds is in metadata.ignored_fields, or the agent did not wait for the model",
        assert: ({ task }) =>
          expect(task.getField("status")).toMeetCondition(
            wasStopped(task),
            `a stop, since timeout_seconds is ${TIME_BUDGET_MS / 1000}`,
            `a task that completed after a stall of ${STALL_MS / 1000} s`,
          ),
      }),
      "tasks.budget-reports-incomplete": buildScenarioClause({
        // A harness may have a shorter timeout of its own for the model, which fails the task.
        appliesTo: (result) => wasStoppedByTimeBudget(result) && getMaxRunTimeMs(result.task) >= TIME_BUDGET_MS,
        skipReason: "the task was not stopped by timeout_seconds",
        assert: ({ task }) => expect(task).atField("status").toEqual("incomplete"),
      }),
    },
  }),
];
