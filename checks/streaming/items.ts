import { defineCheck, expect, skipAssertion } from "../support/index.ts";
import { contextSetupTaskProbe } from "../support/sessions/conversation-context-probes.ts";
import { normalizeOutput } from "../support/streaming/output.ts";
import { findFinalResponse } from "../support/streaming/streams.ts";

export default [
  defineCheck({
    id: "S-112",
    title: "GET /v1/responses/{id} returns the same status, output, model and session_id as the terminal event",
    uses: { contextSetup: contextSetupTaskProbe },
    verifies: {
      "streaming.paths-agree"({ contextSetup: { task, stored } }) {
        const finalResponse = findFinalResponse(task.createExchange);
        if (!finalResponse?.isPresent) return skipAssertion("the stream has no terminal event with a response");
        expect(stored).atField("status").toEqualSameField(finalResponse);
        expect(normalizeOutput(stored.getField("output"))).toEqual(normalizeOutput(finalResponse.getField("output")));
      },
      "streaming.terminal-has-full-response"({ contextSetup: { task, stored } }) {
        const finalResponse = findFinalResponse(task.createExchange);
        if (!finalResponse?.isPresent) return skipAssertion("the stream has no terminal event with a response");
        for (const field of ["model", "metadata.session_id"]) {
          if (stored.getField(field).isPresent) expect(finalResponse).atField(field).toEqualSameField(stored);
        }
        if (stored.getField("usage").value) expect(finalResponse).atField("usage").toBeDefined();
        else skipAssertion("the stored response has no usage");
      },
    },
  }),
];
