import { defineCheck, expect, isObject, throwInconclusive } from "../support/index.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";

export default [
  defineCheck({
    id: "T-136",
    title: "A task that finishes its work has status completed",
    uses: { task: blockingTaskProbe },
    verifies: {
      "lifecycle.status-completed"({ task }) {
        const hasStopReason =
          isObject(task.getField("error").value) || task.getField("incomplete_details.reason").isPresent;
        if (task.status !== "completed" && (hasStopReason || task.outputText.trim() !== "ok")) {
          throwInconclusive(
            "the agent did not finish its work. Use a harness and a model that complete a short task",
            task,
          );
        }
        expect(task).atField("status").toEqual("completed");
      },
    },
  }),
];
