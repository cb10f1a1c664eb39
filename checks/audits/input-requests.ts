import { collectTerminalResponses } from "../../src/traffic/response-snapshots.ts";
import { defineCheck, defineTrafficProbe, expect, throwNotApplicable } from "../support/index.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";
import { getInputRequests } from "../support/tasks/question-helpers.ts";

export default [
  defineCheck({
    id: "T-215",
    title: "A server without the input_requests capability returns no input_request item",
    uses: { exchanges: defineTrafficProbe(blockingTaskProbe) },
    verifies: {
      "tasks.no-input-request-without-capability"({ exchanges }, { capabilities }) {
        if (capabilities.has("input_requests"))
          throwNotApplicable(
            "the server reports the capability input_requests, and this check applies only without it",
          );
        for (const response of collectTerminalResponses(exchanges)) {
          expect(response.deriveValue("input_request items", getInputRequests(response).length)).toEqual(0);
        }
      },
    },
  }),
];
