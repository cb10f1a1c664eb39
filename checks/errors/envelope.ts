import { filterApiExchanges, filterErrorEnvelopes, filterJsonSuccesses } from "../../src/traffic/exchange-filters.ts";
import { isUnprefixedCustomCode } from "../support/errors/codes.ts";
import {
  basicReadsProbe,
  taskOnUnknownHarnessProbe,
  unknownHarnessProbe,
  unknownRouteProbe,
  unroutedRequestsProbe,
} from "../support/errors/probes.ts";
import { collectErrorObjects, errorTrafficProbe } from "../support/errors/traffic.ts";
import {
  defineCheck,
  defineTrafficProbe,
  type Exchange,
  expect,
  markOptional,
  type ObservedValue,
  skipAssertion,
} from "../support/index.ts";
import { expectValidParam } from "./error-param.ts";

/** Codes that occur only in a rejected request, never in a task that ran. */
const REQUEST_ERROR_CODES = ["harness_not_found", "response_not_found", "unsupported_protocol_version"];

/** A paraphrase may differ from `error.message` by this many words without adding information. */
const MAX_NEW_TOKEN_COUNT = 3;

function hasErrorBody(exchange: Exchange): boolean {
  const isOnlyAnError =
    exchange.getField("error").isPresent && exchange.getEntries().every(([key]) => /^(error|detail)$/.test(key));
  return isOnlyAnError || REQUEST_ERROR_CODES.includes(exchange.errorCode ?? "");
}

/** A capture does not show whether a route is a vendor's, but an error envelope is an error on any route. */
function isErrorOfUnknownRoute(exchange: Exchange): boolean {
  return exchange.ok && !exchange.route && exchange.errorCode !== undefined && hasErrorBody(exchange);
}

function tokenizeText(text: ObservedValue): Set<string> {
  return new Set(text.string?.toLowerCase().match(/[\p{L}\d]+/gu));
}

export default [
  defineCheck({
    id: "E-01",
    title: "An error response matches the ErrorEnvelope schema, with error.code and error.message",
    uses: { exchange: unknownHarnessProbe },
    verifies: {
      "errors.envelope": ({ exchange }) => expect(exchange).toHaveStatus(404).atField("error").toHaveType("object"),
      "schema.error-valid": ({ exchange }) => expect(exchange).toMatchSchema("ErrorEnvelope"),
      "errors.field-code": ({ exchange }) => expect(exchange).atField("error.code").toBeNonEmpty(),
      "errors.field-message": ({ exchange }) => expect(exchange).atField("error.message").toBeNonEmpty(),
    },
  }),
  defineCheck({
    id: "E-102",
    title:
      "In error responses, error.param and error.detail are valid, a custom error.code has a vendor prefix, and no data is only in a top-level `detail`",
    uses: { exchanges: errorTrafficProbe, task: markOptional(taskOnUnknownHarnessProbe) },
    verifies: {
      "errors.field-param"({ exchanges }) {
        for (const error of collectErrorObjects(exchanges))
          expect(error.getField("param")).toHaveType("string", "null");
      },
      "errors.field-detail"({ exchanges }) {
        for (const error of collectErrorObjects(exchanges))
          expect(error.getField("detail")).toHaveType("object", "null");
      },
      "errors.param-dotted-path"({ exchanges, task }) {
        filterErrorEnvelopes(exchanges).forEach(expectValidParam);
        if (task?.errorCode === "harness_not_found") expect(task).atField("error.param").toEqual("metadata.harness_id");
        else skipAssertion("the task was not rejected with harness_not_found");
      },
      "errors.vendor-code-prefix"({ exchanges }) {
        for (const code of collectErrorObjects(exchanges).map((error) => error.getField("code"))) {
          if (code.string)
            expect(code).toMeetCondition(
              !isUnprefixedCustomCode(code.string),
              "a standard code, or a vendor-prefixed code such as acme_name",
            );
        }
      },
      "errors.legacy-detail-adds-nothing"({ exchanges }) {
        for (const exchange of filterErrorEnvelopes(exchanges).filter(
          (envelope) => envelope.getField("detail").isPresent,
        )) {
          const messageTokens = tokenizeText(exchange.getField("error.message"));
          const newTokens = [...tokenizeText(exchange.getField("detail"))].filter((word) => !messageTokens.has(word));
          expect(exchange.getField("detail"))
            .toHaveType("string")
            .toMeetCondition(newTokens.length <= MAX_NEW_TOKEN_COUNT, "no information beyond error.message");
        }
      },
    },
  }),
  defineCheck({
    id: "E-103",
    title: "No HTTP response with an error body, and no request to an unknown route, has a 2xx status",
    uses: {
      route: unknownRouteProbe,
      unrouted: unroutedRequestsProbe,
      exchanges: defineTrafficProbe(basicReadsProbe, unknownHarnessProbe, taskOnUnknownHarnessProbe),
    },
    verifies: {
      "errors.no-error-in-200"({ route, unrouted, exchanges }) {
        // A capture has no probe data.
        const unknownRouteSuccesses = (route ? [route, ...unrouted.routes] : []).filter((exchange) => exchange.ok);
        for (const exchange of [
          ...unknownRouteSuccesses,
          ...filterJsonSuccesses(exchanges).filter(hasErrorBody),
          ...(route ? [] : filterApiExchanges(exchanges).filter(isErrorOfUnknownRoute)),
          ...filterErrorEnvelopes(exchanges),
        ]) {
          expect(exchange).toHaveStatusMatching("an error status", () => !exchange.ok);
        }
      },
    },
  }),
];
