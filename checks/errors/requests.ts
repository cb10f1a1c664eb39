import { isRejectedForUnrelatedCause, isUnrouted } from "../../src/traffic/exchange-filters.ts";
import {
  malformedBodiesProbe,
  malformedTasksProbe,
  unknownHarnessProbe,
  unknownIdsProbe,
  unknownRouteProbe,
} from "../support/errors/probes.ts";
import { defineCheck, type Exchange, expect } from "../support/index.ts";

/** Keyed by the collection at the start of the path. A container belongs to a session. */
const NOT_FOUND_CODES: Record<string, string[]> = {
  harnesses: ["harness_not_found"],
  responses: ["response_not_found"],
  sessions: ["session_not_found"],
  traces: ["session_not_found"],
  containers: ["file_not_found", "session_not_found"],
  environments: ["environment_not_found"],
  memories: ["memory_not_found"],
};

/** Environments and memories have their own validation codes. With no harness listed, no valid base is known. */
const ALTERNATIVE_VALIDATION_CODES = ["environment_invalid", "memory_invalid", "unsupported_base"];

/** An unimplemented optional endpoint may return a 404 with any body. */
function isEndpointMissing(exchange: Exchange, route: Exchange): boolean {
  return isUnrouted(exchange, route) || (exchange.request.endpoint?.optional === true && exchange.status === 404);
}

/** Keeps the exchanges attributable to the malformed body. A 404 concerns an object that the run could not create. */
function filterBodyRejections(exchanges: Exchange[], route: Exchange): Exchange[] {
  return exchanges.filter(
    (exchange) =>
      exchange.status !== 404 && !isRejectedForUnrelatedCause(exchange) && !isEndpointMissing(exchange, route),
  );
}

export default [
  defineCheck({
    id: "E-02",
    title: "GET /v1/harnesses/{id} with an unknown id returns error.code harness_not_found",
    uses: { exchange: unknownHarnessProbe },
    verifies: {
      "harnesses.get-not-found": ({ exchange }) => expect(exchange).atField("error.code").toEqual("harness_not_found"),
    },
  }),
  defineCheck({
    id: "E-107",
    title: "Every endpoint returns 404 with the resource's not-found code for an unknown id",
    uses: { exchanges: unknownIdsProbe, route: unknownRouteProbe },
    verifies: {
      "errors.standard-code-used"({ exchanges, route }, { harness }) {
        // Without a harness to copy a base from, an update has two errors.
        const applicableExchanges = exchanges.filter(
          (exchange) => harness || exchange.errorCode !== "unsupported_base",
        );
        for (const exchange of applicableExchanges.filter(
          (candidate) => !isRejectedForUnrelatedCause(candidate) && !isEndpointMissing(candidate, route),
        )) {
          const [, , collection = ""] = exchange.request.path.split("/");
          expect(exchange).toHaveError(404, ...(NOT_FOUND_CODES[collection] ?? []));
        }
      },
    },
  }),
  defineCheck({
    id: "E-108",
    title: "POST /v1/responses with invalid JSON or a wrongly typed field returns 400 invalid_input",
    uses: { tasks: malformedTasksProbe },
    verifies: {
      "errors.invalid-input-unparsable"({ tasks }) {
        for (const exchange of tasks.unparsable) expect(exchange).toHaveError(400, "invalid_input");
      },
      "errors.invalid-input-wrong-type"({ tasks }, { harness }) {
        // Without a harness id to send, the task has two errors.
        const applicableExchanges = tasks.mistyped.filter(
          (exchange) => harness || exchange.errorCode !== "harness_not_found",
        );
        for (const exchange of applicableExchanges) expect(exchange).toHaveError(400, "invalid_input");
      },
    },
  }),
  defineCheck({
    id: "E-109",
    title:
      "Every endpoint with a body, other than POST /v1/responses, returns 400 invalid_input for invalid JSON or a wrongly typed field",
    uses: { bodies: malformedBodiesProbe, route: unknownRouteProbe },
    verifies: {
      "errors.invalid-input-unparsable"({ bodies, route }) {
        for (const exchange of filterBodyRejections(bodies.unparsable, route))
          expect(exchange).toHaveError(400, "invalid_input");
      },
      "errors.invalid-input-wrong-type"({ bodies, route }) {
        for (const exchange of filterBodyRejections(bodies.mistyped, route)) {
          if (!ALTERNATIVE_VALIDATION_CODES.includes(exchange.errorCode ?? ""))
            expect(exchange).toHaveError(400, "invalid_input");
        }
      },
    },
  }),
];
