/** The allow-list: which parts of an exchange may be printed. Of all other parts, only the shape may. */
import { decodeSegment } from "../common/address.ts";
import { isObject } from "../common/json.ts";
import { isUnknownId } from "../common/unknown-id.ts";
import type { Exchange } from "./exchange.ts";
import { parseObjectPath } from "./object-references.ts";
import type { ValueLocation } from "./observed-value.ts";

export type IsCreatedByRun = (id: string) => boolean;

/** These describe the server, and hold nothing of its users. */
const PUBLIC_ROUTES = new Set<string | undefined>([
  "GET /v1/uhp",
  "GET /v1/models",
  "GET /v1/harnesses/{harness_id}/models",
  "GET /v1/environments/runtimes",
  "GET /v1/environments/packages/check",
  "GET /v1/memories/providers",
  "GET /v1/memories/types",
]);
const ERROR_ENVELOPE_FIELDS = ["error", "detail", "message", "code"];
const ERROR_CLASSIFIER_FIELDS = ["type", "code", "param"];
/** A longer error body may be a debug page, with a stack trace or environment variables. */
const MAX_VISIBLE_ERROR_BYTES = 200;
const RESOURCE_TYPES: unknown[] = ["harness", "environment", "memory", "session", "response"];
const RESOURCE_ID = /^(chrn|henv|hmem|resp|sess)_/;

const PUBLIC_HEADERS = new Set(
  `accept accept-encoding accept-ranges access-control-allow-headers access-control-allow-methods
  access-control-allow-origin access-control-expose-headers age allow cache-control connection content-encoding
  content-length content-range content-security-policy content-type date etag expires if-match keep-alive last-modified
  location pragma referrer-policy retry-after server strict-transport-security transfer-encoding uhp-version user-agent
  vary via www-authenticate x-accel-buffering x-content-type-options x-frame-options`.split(/\s+/),
);

export function isPublicHeader(name: string): boolean {
  return PUBLIC_HEADERS.has(name);
}

export function isHeaderVisible(name: string, exchange: Exchange, isCreatedByRun: IsCreatedByRun): boolean {
  return name === "content-disposition" ? isBodyVisible(exchange, isCreatedByRun) : isPublicHeader(name);
}

/** The visibility of the body as a whole, which `isValueVisible` may override for any part. */
export function isBodyVisible(exchange: Exchange, isCreatedByRun: IsCreatedByRun): boolean {
  const { route, request } = exchange;
  if (!exchange.ok)
    return exchange.bytes.length <= MAX_VISIBLE_ERROR_BYTES && !mayQuoteUserData(exchange, isCreatedByRun);
  if (PUBLIC_ROUTES.has(route)) return true;
  if (!route) return false;
  const [, , collection, id, subresource, fileId] = request.path.replace(/\?.*/s, "").split("/").map(decodeSegment);
  const returnedId = (exchange.responseEvents[0]?.getField("response") ?? exchange).getField("id").string;
  if (returnedId && subresource === undefined) return isCreatedByRun(returnedId);
  const subjectId = collection === "containers" ? fileId : id;
  return subjectId !== undefined && isCreatedByRun(subjectId);
}

/** An object that names a resource is visible if the run created that resource. Any other value inherits. */
export function isValueVisible(value: unknown, isParentVisible: boolean, isCreatedByRun: IsCreatedByRun): boolean {
  if (!isObject(value)) return isParentVisible;
  const { id, object, memory_id: memoryId } = value;
  if (typeof id !== "string") return isParentVisible;
  // A record's id need be unique only within its memory.
  if (typeof memoryId === "string") return isCreatedByRun(memoryId);
  if (RESOURCE_ID.test(id) || RESOURCE_TYPES.includes(object)) return isCreatedByRun(id);
  return isParentVisible || isCreatedByRun(id);
}

/** Whether `key`, a member of the body or of an event, is an error envelope. */
export function isErrorEnvelope(key: string | number, exchange: Exchange): boolean {
  return exchange.ok
    ? key === "error" && exchange.route === "POST /v1/responses"
    : ERROR_ENVELOPE_FIELDS.includes(`${key}`);
}

/** Whether the member `key` at `depth` of a body or event is a visible part of an error envelope. */
export function isErrorFieldVisible(
  key: string | number,
  depth: number,
  exchange: Exchange,
  isCreatedByRun: IsCreatedByRun,
): boolean {
  if (depth <= 1 && !exchange.ok && ERROR_CLASSIFIER_FIELDS.includes(`${key}`)) return true;
  return depth === 0 && isErrorEnvelope(key, exchange) && !mayQuoteUserData(exchange, isCreatedByRun);
}

/** Whether the server may have read a user's object for this request: it is a listing, or its path names one. */
function mayQuoteUserData(exchange: Exchange, isCreatedByRun: IsCreatedByRun): boolean {
  const { route, request, status, errorCode, missingEvidence } = exchange;
  // In a capture, the request is a user's too.
  if (missingEvidence) return true;
  const isRejectedBeforeRead = status === 401 || errorCode === "unsupported_protocol_version";
  if (!route || PUBLIC_ROUTES.has(route) || isRejectedBeforeRead) return false;
  const { id } = parseObjectPath(request.path);
  if (id === undefined) return request.method === "GET";
  const subjectId = route.includes("{container_id}") ? (request.path.split("/")[5] ?? id) : id;
  return status !== 404 && !isCreatedByRun(decodeSegment(subjectId)) && !isUnknownId(subjectId);
}

/** Whether the value at `location`, or the nearest one that it was derived from, is visible. */
export function isLocationVisible({ exchange, within, path }: ValueLocation, isCreatedByRun: IsCreatedByRun): boolean {
  if (within === "request") return true;
  if (within?.startsWith("header ")) return isHeaderVisible(within.slice(7).toLowerCase(), exchange, isCreatedByRun);
  let observedValue =
    exchange.events.find((event) => within && event.location.within === within) ?? exchange.getField([]);
  let isVisible = isValueVisible(observedValue.value, isBodyVisible(exchange, isCreatedByRun), isCreatedByRun);
  for (const [depth, key] of path.entries()) {
    observedValue = observedValue.getField([key]);
    isVisible ||= isErrorFieldVisible(key, depth, exchange, isCreatedByRun);
    isVisible = isValueVisible(observedValue.value, isVisible, isCreatedByRun);
  }
  return isVisible;
}
