import { CHAIN_LENGTH, TOOL_NAMES } from "../../fixture/mcp/contract.ts";
import { countToolRounds, getToolCalls } from "../../src/traffic/tool-calls.ts";
import { throwPromptNotFollowed } from "../support/agent-reply.ts";
import { defineCheck, expect, skipAssertion, type Task, throwInconclusive } from "../support/index.ts";
import { throwToolNotCalled } from "../support/plugins/fixture-traffic.ts";
import { stepBudgetTaskProbe } from "../support/tasks/step-probes.ts";
import {
  getIncompleteReason,
  hasOtherStopCause,
  IGNORED_FIELDS_PATH,
  isFieldIgnored,
} from "../support/tasks/task-helpers.ts";

/** A base may prefix the tool name with the MCP server name and a separator. */
const CHAIN_TOOL_PATTERN = new RegExp(`(^|[_.:/-])${TOOL_NAMES.steps}$`);

function countChainRounds(task: Task): number {
  const calls = getToolCalls(task);
  return countToolRounds(
    task,
    calls.filter((call) => CHAIN_TOOL_PATTERN.test(call.getField("name").string ?? "")),
  );
}

/** Counts calls of any tool: an agent may spend its single step on another one, such as a tool search. */
function hasExhaustedSteps(task: Task): boolean {
  const reason = getIncompleteReason(task);
  const isBudgetStop = reason === undefined ? task.status === "incomplete" : reason === "max_steps";
  return isBudgetStop && countToolRounds(task, getToolCalls(task)) > 0;
}

/** Whether the step budget stopped the task: the budget was reached and a tool chain is unfinished. */
function wasStoppedByBudget(task: Task): boolean {
  const roundCount = countChainRounds(task);
  const isMidChain = roundCount > 1 && roundCount !== CHAIN_LENGTH && roundCount < 2 * CHAIN_LENGTH;
  return hasExhaustedSteps(task) || (task.status === "incomplete" ? roundCount > 0 : isMidChain);
}

export default [
  defineCheck({
    id: "T-12",
    title: "A task that needs more steps than max_step is stopped with status incomplete",
    uses: { traffic: stepBudgetTaskProbe },
    verifies: {
      "tasks.max-step-accepted": ({ traffic }) => expect(traffic.task.createExchange).toHaveStatus(200),
      "tasks.step-budget-stops"({ traffic }) {
        const { task } = traffic;
        if (isFieldIgnored(task, "max_step")) return expect(task).atField(IGNORED_FIELDS_PATH).toContain("max_step");
        if (hasOtherStopCause(task))
          throwInconclusive(
            "the task was cancelled or had a provider_error before max_step applied. Run the check again",
            task,
          );
        const roundCount = countChainRounds(task);
        if (!wasStoppedByBudget(task) && roundCount === 0) throwToolNotCalled(traffic);
        if (!wasStoppedByBudget(task) && roundCount <= CHAIN_LENGTH)
          throwPromptNotFollowed(task, "make enough tool calls to exceed max_step");
        return expect(task).toMeetCondition(
          wasStoppedByBudget(task),
          "a stop, since max_step is 1",
          `${task.status} after ${roundCount} steps`,
        );
      },
      "tasks.budget-reports-incomplete": ({ traffic: { task } }) => {
        if (!isFieldIgnored(task, "max_step") && !hasOtherStopCause(task) && wasStoppedByBudget(task))
          expect(task).atField("status").toEqual("incomplete");
        else skipAssertion("the task was not stopped by max_step");
      },
    },
  }),
];
