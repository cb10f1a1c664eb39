/** Filters that select the exchanges which the audits evaluate. */

import { isObject } from "../common/json.ts";
import { isErrorCode } from "../protocol/error-codes.ts";
import type { SchemaName } from "../protocol/validate.ts";
import type { Exchange } from "./exchange.ts";

const GATEWAY_STATUSES = [429, 502, 503, 504];
const PATH_TRAVERSAL_PATTERN = /\.\.|%2e|%2f|%5c|%00/i;

/** A proxy may redirect, or reject a path that looks like a traversal, and the deployment still conforms. */
export function isPermittedProxyResponse({ status, request }: Exchange): boolean {
  return (status >= 300 && status < 400) || (status >= 400 && PATH_TRAVERSAL_PATTERN.test(request.path));
}

/** A proxy may redirect, shed load or reject a suspicious path, with its own response body. */
export function isFromProxy(exchange: Exchange): boolean {
  const { status, headers } = exchange;
  if (status >= 400 && headers["uhp-version"] !== undefined) return false;
  return GATEWAY_STATUSES.includes(status) || isPermittedProxyResponse(exchange);
}

/** The API exchanges whose HTTP response came from the server, not from a proxy. */
export function filterApiExchanges(exchanges: readonly Exchange[]): Exchange[] {
  return exchanges.filter(
    (exchange) =>
      exchange.request.path.startsWith("/v1/") && exchange.request.method !== "HEAD" && !isFromProxy(exchange),
  );
}

export function filterErrorResponses(exchanges: readonly Exchange[]): Exchange[] {
  return discardIfOnlyDiscovery(filterApiExchanges(exchanges).filter((exchange) => !exchange.ok));
}

/** The error responses that have an envelope, so that a missing envelope is reported once and not per field. */
export function filterErrorEnvelopes(exchanges: readonly Exchange[]): Exchange[] {
  return discardIfOnlyDiscovery(
    filterErrorResponses(exchanges).filter((exchange) => isObject(exchange.getField("error").value)),
  );
}

/** Discovery's error responses alone are no evidence of the API's error format. */
function discardIfOnlyDiscovery(exchanges: Exchange[]): Exchange[] {
  return exchanges.some((exchange) => !exchange.request.endpoint?.public) ? exchanges : [];
}

/** The 2xx exchanges whose endpoint has a JSON response schema. */
export function filterJsonSuccesses(exchanges: readonly Exchange[]): Exchange[] {
  return filterApiExchanges(exchanges).filter(
    (exchange) =>
      exchange.ok &&
      exchange.status !== 204 &&
      exchange.request.endpoint?.schema &&
      !exchange.stream &&
      exchange.mediaType !== "text/event-stream",
  );
}

/** Returns an audit filter that selects the 2xx exchanges whose endpoint returns `schema`. */
export function buildSchemaFilter(schema: SchemaName): (exchanges: readonly Exchange[]) => Exchange[] {
  return (exchanges) => exchanges.filter(({ ok, request }) => ok && request.endpoint?.schema === schema);
}

/** Whether the server treats the endpoint as it does a route that does not exist. */
export function isUnrouted(exchange: Exchange, unknownRoute: Exchange): boolean {
  if (exchange.status === 405 || exchange.status === 501) return true;
  const normalizeBodyText = ({ text, request }: Exchange): string =>
    text.replaceAll(request.path, "").replaceAll(request.method, "");
  return (
    exchange.status === 404 &&
    !isErrorCode(exchange.errorCode) &&
    normalizeBodyText(exchange) === normalizeBodyText(unknownRoute)
  );
}

/** Whether the request was rejected for a cause other than its content: a proxy, a key scope or a backend. */
export function isRejectedForUnrelatedCause(exchange: Exchange): boolean {
  const unrelatedCodePattern = /^(insufficient_scope|memory_unsupported|(memory|environment|preview)_unavailable)$/;
  return isFromProxy(exchange) || unrelatedCodePattern.test(exchange.errorCode ?? "");
}
