import { ERROR_CODES, ERROR_TYPES, getErrorType, isErrorCode } from "../../src/protocol/error-codes.ts";
import { filterErrorEnvelopes, filterErrorResponses } from "../../src/traffic/exchange-filters.ts";
import { isUnprefixedCustomCode } from "../support/errors/codes.ts";
import { collectErrorObjects, errorTrafficProbe } from "../support/errors/traffic.ts";
import { defineCheck, type Exchange, expect } from "../support/index.ts";

interface AuditData {
  exchanges: readonly Exchange[];
}

function filterErrorsByStatus({ exchanges }: AuditData, ...statuses: number[]): Exchange[] {
  return filterErrorEnvelopes(exchanges).filter(({ status }) => statuses.includes(status));
}

function buildErrorTypeAssertion(...statuses: number[]): (data: AuditData) => void {
  return (data) => {
    for (const exchange of filterErrorsByStatus(data, ...statuses))
      expect(exchange.getField("error.type")).toEqual(getErrorType(exchange.status));
  };
}

/** A vendor-prefixed code may denote a condition that no standard code covers. An unprefixed custom code may not. */
function expectNoUnprefixedCode(errorExchanges: Exchange[], expected: string): void {
  for (const exchange of errorExchanges)
    expect(exchange.getField("error.code")).toMeetCondition(
      !isUnprefixedCustomCode(exchange.errorCode ?? ""),
      expected,
    );
}

/** A harness write may require 422, as for an unknown field, where the specification names no code. */
function isRejectedHarnessWrite({ route, status, errorCode }: Exchange): boolean {
  const isHarnessWrite = route === "POST /v1/harnesses" || route === "PUT /v1/harnesses/{harness_id}";
  return isHarnessWrite && status === 422 && errorCode === "invalid_input";
}

export default [
  defineCheck({
    id: "E-101",
    title: "Every error response has an error object with a valid type, code and message",
    uses: { exchanges: errorTrafficProbe },
    verifies: {
      "errors.envelope"({ exchanges }) {
        for (const exchange of filterErrorResponses(exchanges)) expect(exchange).atField("error").toHaveType("object");
      },
      "errors.field-type"({ exchanges }) {
        for (const error of collectErrorObjects(exchanges)) expect(error.getField("type")).toBeOneOf(...ERROR_TYPES);
      },
      "errors.field-code"({ exchanges }) {
        for (const error of collectErrorObjects(exchanges)) expect(error.getField("code")).toBeNonEmpty();
      },
      "errors.field-message"({ exchanges }) {
        for (const error of collectErrorObjects(exchanges)) expect(error.getField("message")).toBeNonEmpty();
      },
      "schema.error-valid"({ exchanges }) {
        for (const error of collectErrorObjects(exchanges)) expect(error).toMatchSchema("Error");
      },
    },
  }),
  defineCheck({
    id: "E-104",
    title: "error.type matches the HTTP status of every error response",
    uses: { exchanges: errorTrafficProbe },
    verifies: {
      "errors.type-invalid-request": buildErrorTypeAssertion(400, 404, 409, 413, 422),
      "errors.type-invalid-request-410": buildErrorTypeAssertion(410),
      "errors.type-authentication": buildErrorTypeAssertion(401),
      "errors.type-permission": buildErrorTypeAssertion(403),
      "errors.type-rate-limit": buildErrorTypeAssertion(429),
      "errors.type-server": buildErrorTypeAssertion(500, 502, 503, 504),
    },
  }),
  defineCheck({
    id: "E-105",
    title:
      "Every standard error.code comes with its specified HTTP status, and every 403, 429 or 500 has the specified error.code and error.detail",
    uses: { exchanges: errorTrafficProbe },
    verifies: {
      "errors.standard-code-used"({ exchanges }, { version }) {
        for (const exchange of filterErrorEnvelopes(exchanges)) {
          if (!isErrorCode(exchange.errorCode) || isRejectedHarnessWrite(exchange)) continue;
          const { statuses, since } = ERROR_CODES[exchange.errorCode];
          if (statuses.length > 0 && since <= version) expect(exchange).toHaveStatus(...statuses);
        }
      },
      "errors.insufficient-scope"(data) {
        const authenticatedExchanges = filterErrorsByStatus(data, 403).filter(
          // A capture does not show whether a token is valid.
          ({ route, request, missingEvidence }) =>
            route && (missingEvidence ? /other/ : /first|second/).test(request.credential),
        );
        expectNoUnprefixedCode(authenticatedExchanges, "insufficient_scope");
      },
      "errors.rate-limited": (data) =>
        expectNoUnprefixedCode(filterErrorsByStatus(data, 429), "rate_limited or quota_exhausted"),
      "errors.rate-limited-retry-after"(data) {
        const rateLimited = filterErrorsByStatus(data, 429).filter(({ errorCode }) => errorCode === "rate_limited");
        for (const exchange of rateLimited) expect(exchange).atHeader("Retry-After").toBeNonEmpty();
      },
      "security.correlation-id"(data) {
        for (const exchange of filterErrorsByStatus(data, 500))
          expect(exchange).atField("error.detail").toBeNonEmpty("object");
      },
    },
  }),
];
