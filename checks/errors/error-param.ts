/** Determines from a rejected request which field `error.param` should name. */

import { findRequestError } from "../../src/assert/request-errors.ts";
import { isObject, parseJson } from "../../src/common/json.ts";
import { CREATE_RESPONSE_ROUTE } from "../../src/traffic/response-snapshots.ts";
import { type Exchange, expect } from "../support/index.ts";

/** By `error.code`, the only request field that can cause it. */
const OFFENDING_TASK_FIELDS: Record<string, string> = {
  harness_not_found: "metadata.harness_id",
  harness_mismatch: "metadata.harness_id",
  response_not_found: "previous_response_id",
  model_unavailable: "model",
  environment_not_found: "metadata.environment",
};
const OFFENDING_HARNESS_FIELDS: Record<string, string> = {
  unsupported_base: "base",
  model_not_available: "default_model",
  environment_not_found: "environment",
};
const OFFENDING_FIELDS_BY_ROUTE: Record<string, Record<string, string>> = {
  [CREATE_RESPONSE_ROUTE]: OFFENDING_TASK_FIELDS,
  "POST /v1/harnesses": OFFENDING_HARNESS_FIELDS,
  "PUT /v1/harnesses/{harness_id}": OFFENDING_HARNESS_FIELDS,
};

/** Accepts an index in brackets, as in `input[0].content`. */
function splitPath(param: string): string[] {
  return param.replace(/\[(\d+)\]/g, ".$1").split(".");
}

function hasPath(value: unknown, [key, ...rest]: string[]): boolean {
  if (key === undefined) return true;
  return (
    (isObject(value) || Array.isArray(value)) && Object.hasOwn(value, key) && hasPath(Reflect.get(value, key), rest)
  );
}

function getRequestJson({ request }: Exchange): unknown {
  return request.json ?? (typeof request.body === "string" ? parseJson(request.body) : undefined);
}

function findOffendingField(exchange: Exchange): string | undefined {
  const { route = "", errorCode = "" } = exchange;
  if (errorCode === "invalid_input") return findRequestError(exchange)?.field;
  const field = new Map(Object.entries(OFFENDING_FIELDS_BY_ROUTE[route] ?? {})).get(errorCode);
  // A repeated Idempotency-Key may name a response that is gone, whatever the body names.
  const isReplay = errorCode === "response_not_found" && exchange.request.headers["idempotency-key"] !== undefined;
  return field && !isReplay && hasPath(getRequestJson(exchange), splitPath(field)) ? field : undefined;
}

/** `error.param` may also name an object that contains `field`, or a member of `field`. */
export function expectParamNamesField(exchange: Exchange, field: string): void {
  const param = exchange.getField("error.param");
  const [actualPath, expectedPath] = [splitPath(param.string ?? ""), splitPath(field)];
  const isSameBranch = actualPath.slice(0, expectedPath.length).every((key, index) => key === expectedPath[index]);
  expect(param).toMeetCondition(isSameBranch && !actualPath.includes(""), `"${field}"`);
}

/** Where the offending field is unknown, `error.param` is null, or a member that the request has or could have had. */
export function expectValidParam(exchange: Exchange): void {
  const [field, param] = [findOffendingField(exchange), exchange.getField("error.param")];
  if (field) expectParamNamesField(exchange, field);
  else if (param.string !== undefined) {
    const path = splitPath(param.string);
    expect(param).toMeetCondition(
      !path.includes("") && hasPath(getRequestJson(exchange), path.slice(0, -1)),
      "null, or the dotted path of a field of the request",
    );
  }
}
