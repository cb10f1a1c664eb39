import { defineCheck, expect, skipAssertion } from "../support/index.ts";
import { followUpTaskProbe } from "../support/tasks/follow-up-probes.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";
import {
  expectFallbackFlag,
  expectModel,
  expectResponseId,
  expectTerminalStatus,
} from "../support/tasks/response-assertions.ts";
import { requireAcceptedTask } from "../support/tasks/task-helpers.ts";

export default [
  defineCheck({
    id: "T-01",
    title: "A blocking POST /v1/responses returns 200 with a body that matches the Response schema",
    uses: { task: blockingTaskProbe },
    verifies: {
      "tasks.create": ({ task }) => expect(task.createExchange).toHaveStatus(200),
      "schema.response-valid": ({ task }) => expect(task.createExchange).toMatchSchema("Response"),
    },
  }),
  defineCheck({
    id: "T-02",
    title: "A blocking POST /v1/responses returns a terminal status",
    uses: { task: blockingTaskProbe },
    verifies: {
      "streaming.blocking-returns-terminal": ({ task }) => expectTerminalStatus(task.createExchange),
    },
  }),
  defineCheck({
    id: "T-03",
    title: "response.model is the model that ran, with metadata.model_fallback: true if it is not the requested one",
    uses: { task: blockingTaskProbe },
    verifies: {
      "tasks.response-model": ({ task }) => expectModel(task),
      "tasks.substitution-flag": ({ task }) => expectFallbackFlag(task),
    },
  }),
  defineCheck({
    id: "T-04",
    title: "A response has a non-empty metadata.session_id",
    uses: { task: blockingTaskProbe },
    verifies: {
      "lifecycle.session-id-reported": ({ task }) => expect(task).atField("metadata.session_id").toBeNonEmpty(),
    },
  }),
  defineCheck({
    id: "T-05",
    title: "response.usage is an object or null",
    uses: { task: blockingTaskProbe },
    verifies: { "tasks.response-usage-key": ({ task }) => expect(task).atField("usage").toHaveType("object", "null") },
  }),
  defineCheck({
    id: "T-07",
    title: "response.id starts with resp_",
    uses: { task: blockingTaskProbe },
    verifies: { "tasks.response-id": ({ task }) => expectResponseId(task) },
  }),
  defineCheck({
    id: "T-130",
    title: "previous_response_id is the id of the continued response, and null in a session's first response",
    uses: { first: blockingTaskProbe, followUp: followUpTaskProbe },
    verifies: {
      "tasks.response-previous-id"({ first, followUp: { continuation, previous } }) {
        expect(first).atField("previous_response_id").toBeEmptyOrAbsent();
        if (previous)
          expect(requireAcceptedTask(continuation, "sessions.continue"))
            .atField("previous_response_id")
            .toEqual(previous);
        else skipAssertion("the previous task is missing");
      },
      "tasks.response-previous-id-null": ({ first }) => expect(first).atField("previous_response_id").toEqual(null),
    },
  }),
];
