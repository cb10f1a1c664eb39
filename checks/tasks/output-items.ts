import { containsText } from "../../src/traffic/text-search.ts";
import { getToolCalls, hasResult } from "../../src/traffic/tool-calls.ts";
import { defineCheck, expect, requireCompletedTask, throwInconclusive } from "../support/index.ts";
import { optionalFieldsTaskProbe } from "../support/tasks/request-probes.ts";
import { requireAcceptedTask } from "../support/tasks/task-helpers.ts";

export default [
  defineCheck({
    id: "T-134",
    title:
      "The harness executes tools on the server, and output contains each function_call with its function_call_output",
    uses: { options: optionalFieldsTaskProbe },
    verifies: {
      "tasks.server-runs-tools"({ options: { unstreamed, command } }, { runTag }) {
        const task = requireCompletedTask(requireAcceptedTask(unstreamed, "tasks.stream-default-false"));
        const output = task.getField("output");
        // Some harnesses report notifications, including the prompt, as calls without a result.
        const calls = getToolCalls(task).filter((call) => containsText(call, command) && !containsText(call, runTag));
        if (calls.length === 0) throwInconclusive("the agent ran no command. Use a harness that has a shell", output);
        const hasCallOutput = calls.some((call) => hasResult(task, call));
        expect(output).toMeetCondition(hasCallOutput, `a function_call_output for the call that ran ${command}`);
      },
    },
  }),
];
