import { SPEC_DEADLINES } from "../../src/common/limits.ts";
import { buildSleepStep, hasSlept } from "../../src/driver/sleep-step.ts";
import { countToolRounds, findCallsContaining } from "../../src/traffic/tool-calls.ts";
import { hasReplyLine } from "../support/agent-reply.ts";
import { defineCheck, expect, TIMEOUTS_MS } from "../support/index.ts";
import { ECHO_CHAIN_LENGTH } from "../support/tasks/budget-probes.ts";
import { getAskUserArguments, getInputRequests } from "../support/tasks/question-helpers.ts";
import {
  endedWithoutCancel,
  getMaxRunTimeMs,
  hasOtherStopCause,
  isCutMidChain,
  isFieldIgnored,
  wasStopped,
} from "../support/tasks/task-helpers.ts";
import { buildScenarioClause, buildScenarioUses, CELL_PROBES } from "./cells.ts";
import {
  defineTaskScenario,
  hasEnded,
  MAX_STEP,
  OVER_BUDGET_MS,
  SCENARIO_TOKENS,
  type ScenarioResult,
  TIME_BUDGET_MS,
} from "./scenario.ts";

const SILENCE_MS = SPEC_DEADLINES.keepAlive.limit + SPEC_DEADLINES.keepAlive.tolerance + TIMEOUTS_MS.agentSleep;

/** A stream with no event for longer than the keep-alive interval, which S-102 evaluates. */
const silentStreamProbe = defineTaskScenario({
  mode: "streamed",
  turn: "first",
  ending: "completed",
  payload: {
    label: "a long silent command",
    steps: [buildSleepStep(SILENCE_MS)],
    needsScriptedModel: false,
    durationMs: SILENCE_MS,
  },
});

function wasCancelledWhileRunning({ task, cancellation }: ScenarioResult): boolean {
  return (
    hasEnded(task) && cancellation?.exchange.ok === true && (cancellation.wasRunning || task.status === "cancelled")
  );
}

export function wasStoppedByTimeBudget({ task }: ScenarioResult): boolean {
  return hasEnded(task) && !isFieldIgnored(task, "timeout_seconds") && wasStopped(task);
}

function hasOverrunTimeBudget({ task }: ScenarioResult): boolean {
  const hasOverrun = task.status === "completed" && hasSlept(task) && getMaxRunTimeMs(task) >= OVER_BUDGET_MS;
  return hasOverrun && !isFieldIgnored(task, "timeout_seconds");
}

function wasStoppedByStepBudget({ task }: ScenarioResult): boolean {
  const isStopped =
    (task.status === "incomplete" && findCallsContaining(task, SCENARIO_TOKENS.chainEnd).length > 0) ||
    isCutMidChain(task, SCENARIO_TOKENS.chainEnd, MAX_STEP);
  return isStopped && hasEnded(task) && !isFieldIgnored(task, "max_step") && !hasOtherStopCause(task);
}

function hasOverrunStepBudget({ task }: ScenarioResult): boolean {
  const roundCount = countToolRounds(task, findCallsContaining(task, SCENARIO_TOKENS.chainEnd));
  return roundCount >= ECHO_CHAIN_LENGTH && !isFieldIgnored(task, "max_step");
}

function hasAskedQuestion({ task }: ScenarioResult): boolean {
  const hasValidCall = getAskUserArguments(task).length > 0 && task.status !== "failed" && task.status !== "cancelled";
  return hasEnded(task) && (getInputRequests(task).length > 0 || hasValidCall);
}

function expectIncomplete({ task }: ScenarioResult): void {
  expect(task).atField("status").toEqual("incomplete");
}

export default [
  defineCheck({
    id: "T-700",
    title:
      "A blocking, streamed or background task that the agent finishes has status completed, in a new or continued session",
    isThorough: true,
    uses: buildScenarioUses([...CELL_PROBES.completed, silentStreamProbe]),
    verifies: {
      "lifecycle.status-completed": buildScenarioClause({
        appliesTo: ({ task }) =>
          hasEnded(task) && hasReplyLine(task, SCENARIO_TOKENS.replyEnd) && !hasOtherStopCause(task),
        skipReason: "the output lacks the agent's final reply",
        assert: ({ task }) => expect(task).atField("status").toEqual("completed"),
      }),
    },
  }),
  defineCheck({
    id: "T-701",
    title:
      "A blocking, streamed or background task that is cancelled stops with status cancelled, in a new or continued session",
    isThorough: true,
    uses: buildScenarioUses(CELL_PROBES.cancelled),
    verifies: {
      "sessions.cancel-stops-work": buildScenarioClause({
        appliesTo: (result) =>
          wasCancelledWhileRunning(result) &&
          (!endedWithoutCancel(result.task) || result.cancellation?.outlastedCancel),
        skipReason: "the task was not cancelled while it was observed to run",
        assert: ({ task }) =>
          expect(task.getField("status")).toMeetCondition(!endedWithoutCancel(task), "the task to stop"),
      }),
      "sessions.cancel-status-cancelled": buildScenarioClause({
        appliesTo: (result) => wasCancelledWhileRunning(result) && !endedWithoutCancel(result.task),
        skipReason: "the task was not stopped by a cancel",
        assert: ({ task }) => expect(task).atField("status").toEqual("cancelled"),
      }),
    },
  }),
  defineCheck({
    id: "T-702",
    title:
      "A blocking, streamed or background task that exceeds timeout_seconds stops with status incomplete, in a new or continued session",
    isThorough: true,
    uses: buildScenarioUses(CELL_PROBES.timeout),
    verifies: {
      "tasks.time-budget-stops": buildScenarioClause({
        appliesTo: (result) => wasStoppedByTimeBudget(result) || hasOverrunTimeBudget(result),
        skipReason: "timeout_seconds is in metadata.ignored_fields, or no shell command outlasted it",
        assert: ({ task }) =>
          expect(task.getField("status")).toMeetCondition(
            wasStopped(task),
            `a stop, since timeout_seconds is ${TIME_BUDGET_MS / 1000}`,
            `a task that completed after a command of ${OVER_BUDGET_MS / 1000} s`,
          ),
      }),
      "tasks.budget-reports-incomplete": buildScenarioClause({
        appliesTo: wasStoppedByTimeBudget,
        skipReason: "the task was not stopped by timeout_seconds",
        assert: expectIncomplete,
      }),
    },
  }),
  defineCheck({
    id: "T-703",
    title:
      "A blocking, streamed or background task that exceeds max_step stops with status incomplete, in a new or continued session",
    isThorough: true,
    uses: buildScenarioUses(CELL_PROBES.max_steps),
    verifies: {
      "tasks.step-budget-stops": buildScenarioClause({
        appliesTo: (result) => wasStoppedByStepBudget(result) || hasOverrunStepBudget(result),
        skipReason: "max_step is in metadata.ignored_fields, or no chain of shell commands exceeded it",
        assert: (result) =>
          expect(result.task.getField("status")).toMeetCondition(
            wasStoppedByStepBudget(result),
            `a stop, since max_step is ${MAX_STEP}`,
            `${result.task.status} after all ${ECHO_CHAIN_LENGTH} commands of a chain`,
          ),
      }),
      "tasks.budget-reports-incomplete": buildScenarioClause({
        appliesTo: wasStoppedByStepBudget,
        skipReason: "the task was not stopped by max_step",
        assert: expectIncomplete,
      }),
    },
  }),
  defineCheck({
    id: "T-704",
    title:
      "A blocking, streamed or background task that asks the user a question ends with status incomplete and reason input_required",
    isThorough: true,
    uses: buildScenarioUses(CELL_PROBES.input_required),
    verifies: {
      "tasks.ask-ends-incomplete": buildScenarioClause({
        appliesTo: hasAskedQuestion,
        skipReason: "the agent did not call ask_user",
        assert(result) {
          expectIncomplete(result);
          if (result.task.status === "incomplete")
            expect(result.task).atField("incomplete_details.reason").toEqual("input_required");
        },
      }),
    },
  }),
];
