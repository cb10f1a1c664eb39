import { findRequestError, type RequestError } from "../../src/assert/request-errors.ts";
import { isErrorCode } from "../../src/protocol/error-codes.ts";
import { filterErrorEnvelopes } from "../../src/traffic/exchange-filters.ts";
import { createExchangeIndex } from "../../src/traffic/exchange-index.ts";
import { CREATE_RESPONSE_ROUTE } from "../../src/traffic/response-snapshots.ts";
import { isUnprefixedCustomCode } from "../support/errors/codes.ts";
import { malformedTasksProbe, unknownHarnessProbe, unknownIdsProbe } from "../support/errors/probes.ts";
import { expectMissingInputError } from "../support/errors/rejections.ts";
import { defineTrafficAudit, type Exchange, expect } from "../support/index.ts";
import { getPathId } from "./selectors.ts";

/** By requirement id, the route and the `error.code` of its 404. */
const NOT_FOUND_CODES: Record<string, [route: string, code: string]> = {
  "tasks.get-unknown": ["GET /v1/responses/{response_id}", "response_not_found"],
  "tasks.input-items-unknown": ["GET /v1/responses/{response_id}/input_items", "response_not_found"],
  "tasks.delete-unknown": ["DELETE /v1/responses/{response_id}", "response_not_found"],
  "sessions.cancel-response-not-found": ["POST /v1/responses/{response_id}/cancel", "response_not_found"],
  "sessions.cancel-session-not-found": ["POST /v1/sessions/{session_id}/cancel", "session_not_found"],
  "sessions.get-not-found": ["GET /v1/sessions/{session_id}", "session_not_found"],
  "sessions.turns-not-found": ["GET /v1/sessions/{session_id}/turns", "session_not_found"],
  "files.list-not-found": ["GET /v1/sessions/{session_id}/files", "session_not_found"],
  "harnesses.get-not-found": ["GET /v1/harnesses/{harness_id}", "harness_not_found"],
  "harnesses.delete-not-found": ["DELETE /v1/harnesses/{harness_id}", "harness_not_found"],
};

const findExchangesByPathId = createExchangeIndex(getPathId);

/** A router may reject any other id before it looks for the object. */
const WELL_FORMED_ID = /^(resp_|hsess|chrn_)[\w-]+$/;

/** Whether the same key could read the object, so that this 404 is about its subresource alone. */
function isSubresourceOfExistingObject(notFound: Exchange, exchanges: readonly Exchange[]): boolean {
  if (notFound.route?.endsWith("}")) return false;
  const objectExchanges = findExchangesByPathId(exchanges, getPathId(notFound));
  const deletions = objectExchanges.filter(({ request, route }) => request.method === "DELETE" && route?.endsWith("}"));
  const isDeleted = deletions.some(({ request }) => request.sentAt <= notFound.endedAt);
  return objectExchanges.some(
    ({ request, ok }) =>
      ok &&
      request.method === "GET" &&
      request.credential === notFound.request.credential &&
      (!isDeleted || request.sentAt >= notFound.endedAt),
  );
}

/** The traffic does not show why an object is missing: its session may have expired, or a vendor's code may say why. */
function expectNotFoundCode(exchanges: readonly Exchange[], route: string, code: string): void {
  for (const exchange of filterErrorEnvelopes(exchanges)) {
    if (exchange.status !== 404 || exchange.route !== route || !WELL_FORMED_ID.test(getPathId(exchange))) continue;
    if (isSubresourceOfExistingObject(exchange, exchanges)) continue;
    const { errorCode = "" } = exchange;
    if (errorCode !== "session_expired" && (isErrorCode(errorCode) || (errorCode && isUnprefixedCustomCode(errorCode))))
      expect(exchange).toHaveError(404, code);
  }
}

/** The task requests with this error, except those that the server rejected for another cause first. */
function filterInvalidTasks(exchanges: readonly Exchange[], requirementId: RequestError["requirementId"]): Exchange[] {
  return exchanges.filter((exchange) => {
    const { route, ok, status, errorCode } = exchange;
    const error = route === CREATE_RESPONSE_ROUTE ? findRequestError(exchange) : undefined;
    if (error?.requirementId !== requirementId) return false;
    // A server may coerce an optional field, or reject its value with that field's own code.
    if (error.field !== undefined && error.field !== "input") return false;
    const isOtherCause = isErrorCode(errorCode) && errorCode !== "invalid_input";
    return !isOtherCause && (ok || status === 400 || status === 422);
  });
}

function buildInvalidInputAssertion(id: RequestError["requirementId"]): (exchanges: readonly Exchange[]) => void {
  return (exchanges) => {
    for (const exchange of filterInvalidTasks(exchanges, id)) expect(exchange).toHaveError(400, "invalid_input");
  };
}

export default [
  defineTrafficAudit({
    id: "E-401",
    title:
      "Every 404 for a response, session or harness has error.code response_not_found, session_not_found or harness_not_found, respectively",
    minimalProbes: [unknownHarnessProbe, unknownIdsProbe],
    verifies: Object.fromEntries(
      Object.entries(NOT_FOUND_CODES).map(([requirementId, [route, code]]) => [
        requirementId,
        (exchanges: readonly Exchange[]) => expectNotFoundCode(exchanges, route, code),
      ]),
    ),
  }),
  defineTrafficAudit({
    id: "E-402",
    title:
      "Every POST /v1/responses with invalid JSON, or with a missing or wrongly typed `input` field, returns 400 invalid_input",
    minimalProbes: [malformedTasksProbe],
    verifies: {
      "errors.invalid-input-unparsable": buildInvalidInputAssertion("errors.invalid-input-unparsable"),
      "errors.invalid-input-wrong-type": buildInvalidInputAssertion("errors.invalid-input-wrong-type"),
      "tasks.input-required": (exchanges) =>
        filterInvalidTasks(exchanges, "tasks.input-required").forEach(expectMissingInputError),
    },
  }),
];
