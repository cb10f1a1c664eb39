import { containsText } from "../../src/traffic/text-search.ts";
import { hasResult } from "../../src/traffic/tool-calls.ts";
import {
  defineCheck,
  expect,
  requireCompletedTask,
  skipAssertion,
  type Task,
  throwInconclusive,
} from "../support/index.ts";
import { followUpTaskProbe } from "../support/tasks/follow-up-probes.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";
import { DECLARED_TOOL, reservedFieldsTaskProbe } from "../support/tasks/request-probes.ts";
import { expectIgnoredField, expectIgnoredFieldsShape } from "../support/tasks/response-assertions.ts";
import { IGNORED_FIELDS_PATH, isFieldIgnored, requireAcceptedTask } from "../support/tasks/task-helpers.ts";

/** The JSON fragments that the `include` values add to an OpenAI response's output, by item type. */
const INCLUDED_KEYS = { reasoning: '"encrypted_content":"', message: '"logprobs":[{' };

function expectEmptyFieldReported(task: Task, name: string): void {
  requireAcceptedTask(task, `tasks.${name}-accepted`);
  if (task.status === "failed") throwInconclusive("the task failed. Use a model that completes a short task", task);
  expectIgnoredField(task, name);
}

export default [
  defineCheck({
    id: "T-08",
    title: "POST /v1/responses accepts the reserved `tools` and `include` fields",
    uses: { reserved: reservedFieldsTaskProbe },
    verifies: {
      "tasks.tools-accepted": ({ reserved }) => expect(reserved.tools.createExchange).toHaveStatus(200),
      "tasks.include-accepted"({ reserved: { tools, include } }) {
        expect(include.createExchange).toHaveStatus(200);
        for (const task of [tools, include])
          if (task.createExchange.ok && task.status !== "incomplete") requireCompletedTask(task);
      },
    },
  }),
  defineCheck({
    id: "T-09",
    title: 'metadata.ignored_fields lists "tools" and "include" when POST /v1/responses contains those fields',
    uses: { reserved: reservedFieldsTaskProbe },
    verifies: {
      "tasks.tools-reported-ignored": ({ reserved }) =>
        expectIgnoredField(requireAcceptedTask(reserved.tools, "tasks.tools-accepted"), "tools"),
      "tasks.include-reported-ignored": ({ reserved }) =>
        expectIgnoredField(requireAcceptedTask(reserved.include, "tasks.include-accepted"), "include"),
      "tasks.ignored-fields-shape": ({ reserved }) => expectIgnoredFieldsShape(reserved.tools),
    },
  }),
  defineCheck({
    id: "T-10",
    title: 'metadata.ignored_fields does not list "tools" or "include" when POST /v1/responses omits those fields',
    uses: { task: blockingTaskProbe },
    verifies: {
      "tasks.ignored-fields-only-sent"({ task }) {
        const isReported = isFieldIgnored(task, "tools") || isFieldIgnored(task, "include");
        expect(task).atField(IGNORED_FIELDS_PATH).toMeetCondition(!isReported, "neither tools nor include");
      },
    },
  }),
  defineCheck({
    id: "T-108",
    title: "The reserved `tools` and `include` fields of POST /v1/responses do not change the response's output",
    uses: { reserved: reservedFieldsTaskProbe, baseline: blockingTaskProbe },
    verifies: {
      "tasks.tools-no-effect"({ reserved }) {
        const task = requireAcceptedTask(reserved.tools, "tasks.tools-accepted");
        if (task.status === "failed")
          throwInconclusive(
            "the task with the `tools` and `include` fields failed, so its output cannot be checked. Use a model that completes a short task",
            task,
          );
        const output = task.getField("output");
        const hasPendingCall = output.filterItems("name", DECLARED_TOOL).some((call) => !hasResult(task, call));
        expect(output).toMeetCondition(
          !hasPendingCall,
          `no pending call of ${DECLARED_TOOL} for the client to execute`,
        );
      },
      "tasks.include-no-effect"({ reserved, baseline }) {
        const output = requireAcceptedTask(reserved.include, "tasks.include-accepted").getField("output");
        const baselineOutput = baseline.getField("output");
        const addedKeys = Object.entries(INCLUDED_KEYS).filter(
          ([, key]) => containsText(output, key) && !containsText(baselineOutput, key),
        );
        // The comparison needs an item of the same type in the baseline task, which was sent without `include`.
        if (addedKeys.length > 0 && !addedKeys.some(([type]) => baselineOutput.findItem("type", type).isPresent))
          return skipAssertion("the control task has no output item of the same type");
        expect(output).toMeetCondition(
          addedKeys.length === 0,
          "no encrypted_content or logprobs that a task without include lacks",
        );
      },
    },
  }),
  defineCheck({
    id: "T-800",
    title: "metadata.ignored_fields of a background task lists tools and include when they are empty arrays",
    uses: { followUp: followUpTaskProbe },
    verifies: {
      "tasks.tools-reported-ignored": ({ followUp }) => expectEmptyFieldReported(followUp.emptyReserved, "tools"),
      "tasks.include-reported-ignored": ({ followUp }) => expectEmptyFieldReported(followUp.emptyReserved, "include"),
    },
  }),
];
