/** Tells a UHP server's exchanges from the rest of a capture. */
import { detectGatewayResponse, findProxyProduct, isDiscovery, lacksUhpIndicators } from "../http/gateway-detection.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { getBaseUrl } from "./captured-exchange.ts";

/** The base URLs that show UHP. Other APIs have `/v1/responses` and `/v1/models` too. */
export function findUhpBaseUrls(exchanges: readonly Exchange[]): Set<string> {
  return new Set(exchanges.filter(hasUhpIndicator).map(getBaseUrl));
}

function hasUhpIndicator(exchange: Exchange): boolean {
  if (hasVersionHeader(exchange)) return true;
  const { route, missingEvidence, events } = exchange;
  if (!route || !exchange.ok) return false;
  // A raw capture has no request, so its stream is assumed to be UHP.
  if (missingEvidence?.has("request") && events.some(({ type }) => type.startsWith("response."))) return true;
  return (
    isDiscovery(exchange) ||
    (exchange.isPresent && route.includes(" /v1/harnesses")) ||
    exchange.requestJson.getField("metadata.harness_id").isPresent ||
    exchange.responses.some((response) => response.getField("metadata.session_id").string?.startsWith("hsess"))
  );
}

function hasVersionHeader({ headers, request }: Exchange): boolean {
  return headers["uhp-version"] !== undefined || request.headers["uhp-version"] !== undefined;
}

/** Whether a request to a UHP server's base URL belongs to UHP. A CORS preflight does not. */
export function isUhpRequest(exchange: Exchange): boolean {
  const { method, endpoint, headers } = exchange.request;
  if (method === "OPTIONS" && headers["uhp-version"] === undefined) return false;
  return endpoint !== undefined || hasVersionHeader(exchange);
}

/** No control request can be sent, so a page that looks like a gateway's counts as one. */
export function isServerResponse(exchange: Exchange): boolean {
  if (exchange.isTruncated || detectGatewayResponse(exchange)) return false;
  if (exchange.ok || !lacksUhpIndicators(exchange)) return true;
  // Without its body, an error that lacks UHP-Version may be anyone's.
  if (exchange.missingEvidence?.has("body")) return false;
  const isBlocked = [401, 403, 408, 413, 414, 431].includes(exchange.status) && exchange.mediaType === "text/html";
  return !isBlocked && !findProxyProduct(exchange.text);
}
