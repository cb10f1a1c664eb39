import { defineCheck, expect, markOptional, skipAssertion } from "../support/index.ts";
import { acceptHeaderReadsProbe, charsetTasksProbe } from "../support/lifecycle/probes.ts";

export default [
  defineCheck({
    id: "D-105",
    title:
      "A request without an Accept header, or with charset=utf-8 in Content-Type, is handled the same as any other request",
    uses: { reads: acceptHeaderReadsProbe, tasks: markOptional(charsetTasksProbe) },
    verifies: {
      "architecture.accept-optional"({ reads }) {
        for (const exchange of reads.without) {
          const controlExchange = reads.withAccept.find(({ route }) => route === exchange.route);
          if (controlExchange?.ok && controlExchange.isPresent)
            expect(exchange)
              .toHaveStatus(200)
              .atHeader("Content-Type")
              .toEqual(controlExchange.getHeader("Content-Type"));
          else skipAssertion("the control request did not return 2xx with a comparable body");
        }
      },
      "architecture.json-request-bodies"({ tasks }) {
        if (tasks) expect(tasks.withCharset).toHaveError(tasks.plain.status, "harness_not_found");
        else skipAssertion("POST /v1/responses with a charset parameter was not sent");
      },
    },
  }),
];
