import { parseHttpDate } from "../common/http-date.ts";
import { TIMEOUTS_MS } from "../common/limits.ts";
import type { Exchange } from "../traffic/exchange.ts";

/** A 503 with one of these error codes is a final result, not throttling. */
const NON_RETRYABLE_503_CODE = /^(memory|environment)_/;

/** Whether the server asks the client to retry later, which is valid for any request. */
export function isThrottled(exchange: Exchange): boolean {
  return exchange.status === 429 || (exchange.status === 503 && !NON_RETRYABLE_503_CODE.test(exchange.errorCode ?? ""));
}

/** A 503 without an error code may come from a proxy after the server accepted the request, so only a GET is retried. */
export function isSafeToRepeat(exchange: Exchange): boolean {
  return exchange.status === 429 || exchange.errorCode === "harness_unavailable" || exchange.request.method === "GET";
}

/** The `Retry-After` delay, given in seconds or as a date. Undefined unless it is positive. */
export function parseRetryAfterMs(exchange: Exchange, now: number): number | undefined {
  const header = exchange.headers["retry-after"] ?? "";
  const retryAfterMs = /^\d+$/.test(header) ? Number(header) * 1000 : parseHttpDate(header) - now;
  return retryAfterMs > 0 ? retryAfterMs : undefined;
}

/** The `Retry-After` delay, or else exponential backoff. */
export function computeRetryDelayMs(exchange: Exchange, attempt: number, now: number): number {
  return (
    parseRetryAfterMs(exchange, now) ?? Math.min(TIMEOUTS_MS.minRetryDelay * 2 ** attempt, TIMEOUTS_MS.maxRetryDelay)
  );
}
