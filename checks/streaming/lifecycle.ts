import { defineCheck, expect, skipAssertion } from "../support/index.ts";
import { expectFinalResponse } from "../support/streaming/final-response.ts";
import { streamedTaskProbe } from "../support/streaming/probes.ts";
import { defineFirstStreamCheck, findFinalResponse } from "../support/streaming/streams.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";
import { expectTerminalStatus } from "../support/tasks/response-assertions.ts";

export default [
  defineFirstStreamCheck({
    id: "S-07",
    title: "The terminal event contains a valid response with a terminal status",
    verifies: { "streaming.terminal-has-full-response": expectFinalResponse },
  }),
  defineCheck({
    id: "S-08",
    title: "Streamed and blocking tasks both return a response object with a status",
    uses: { blocking: blockingTaskProbe, streamed: streamedTaskProbe },
    verifies: {
      "streaming.paths-agree"({ blocking, streamed }) {
        const finalResponse = findFinalResponse(streamed.createExchange);
        if (!finalResponse?.isPresent) return skipAssertion("the stream has no terminal event with a response");
        for (const response of [blocking, finalResponse]) {
          expect(response).atField("object").toEqual("response");
          expect(response).atField("status").toBeDefined();
        }
      },
    },
  }),
  defineCheck({
    id: "S-109",
    title: "POST /v1/responses without stream returns only after the task has a terminal status",
    uses: { task: blockingTaskProbe },
    verifies: {
      "streaming.blocking-returns-terminal": ({ task }) => expectTerminalStatus(task.createExchange),
    },
  }),
];
