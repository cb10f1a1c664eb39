/** Builds an `Exchange` from recorded HTTP messages, and marks what the recording lacks. */
import { InfrastructureError } from "../common/infrastructure-error.ts";
import { findEndpoint } from "../protocol/endpoints.ts";
import type { Evidence } from "../traffic/evidence.ts";
import { Exchange } from "../traffic/exchange.ts";
import { parseCapturedJson } from "./captured-body.ts";

const UTF8 = new TextDecoder();
/** What tools write instead of a token, and so also wherever else a secret was. */
const REDACTED_TOKEN = /redacted|masked|removed|\*{3}|x{6}/i;

/** A request and the head of its HTTP response. */
export interface CapturedHead {
  method: string;
  url: string;
  requestHeaders: Record<string, string>;
  requestBody: Uint8Array | undefined;
  sentAt: number;
  /** 0 if no HTTP response arrived. */
  status: number;
  headers: Record<string, string>;
  headersReceivedAt: number;
  missingEvidence: Evidence[];
  /** By default, whether the request is not one to the API. */
  isLink?: boolean;
}

/** Lower-cases the names, joins repeated headers, and omits the pseudo-headers of HTTP/2. */
export function normalizeHeaders(pairs: Iterable<readonly [string, string]>): Record<string, string> {
  const headers = new Map<string, string>();
  for (const [rawName, rawValue] of pairs) {
    // Chromium joins repeated headers with a line feed.
    const [name, value] = [rawName.toLowerCase(), rawValue.trim().replaceAll("\n", ", ")];
    if (!name.startsWith(":")) headers.set(name, headers.has(name) ? `${headers.get(name)}, ${value}` : value);
  }
  return Object.fromEntries(headers);
}

export function createCapturedExchange(id: number, head: CapturedHead): Exchange {
  const { requestHeaders: headers, requestBody, sentAt } = head;
  const [method, url] = [head.method.toUpperCase(), head.url.replace(/#.*/s, "")];
  const apiPath = findApiPath(method, url);
  const endpoint = apiPath === undefined ? undefined : findEndpoint(method, apiPath);
  // A share link may be below /v1/ too, and is opened without a key.
  const isLink = head.isLink ?? (apiPath === undefined || (!endpoint && !headers.authorization));
  const missingEvidence = new Set(head.missingEvidence);
  if (REDACTED_TOKEN.test(headers.authorization ?? "")) missingEvidence.add("credential");
  const body = requestBody?.length ? UTF8.decode(requestBody) : undefined;
  let json: unknown;
  try {
    json = body === undefined ? undefined : parseCapturedJson(body);
  } catch (error) {
    if (!(error instanceof InfrastructureError)) throw error;
    missingEvidence.add("requestBody");
  }
  const request = {
    method,
    url,
    path: isLink ? url : (apiPath ?? url),
    endpoint: isLink ? undefined : endpoint,
    isLink,
    // A capture does not show whether a token is valid.
    credential: headers.authorization ? ("other" as const) : ("none" as const),
    headers,
    body,
    json,
    sentAt,
  };
  const exchange = new Exchange(id, request, head.status, head.headers, head.headersReceivedAt);
  exchange.missingEvidence = missingEvidence;
  return exchange;
}

/** An exchange whose request was not recorded. `head` has the parts that are known. */
export function createPartialExchange(
  id: number,
  head: Pick<CapturedHead, "method" | "url"> & Partial<CapturedHead>,
): Exchange {
  const request = { requestHeaders: {}, requestBody: undefined, sentAt: 0 };
  return createCapturedExchange(id, {
    ...request,
    status: 0,
    headers: {},
    headersReceivedAt: 0,
    missingEvidence: [],
    ...head,
  });
}

/** The server's URL with its path prefix. Of a link, only the origin. */
export function getBaseUrl({ request: { url, path } }: Exchange): string {
  return path === url ? (URL.parse(url)?.origin ?? "") : url.slice(0, -path.length);
}

/** The part of `url` from `/v1/` on. The path prefix may contain `/v1/` too. */
function findApiPath(method: string, url: string): string | undefined {
  const pathStart = /^\w+:\/\/[^/?]*/.exec(url)?.[0].length ?? 0;
  const candidates = url
    .slice(pathStart)
    .replace(/\?.*/s, "")
    .matchAll(/\/v1(?=\/)/g)
    .take(8)
    .map(({ index }) => url.slice(pathStart + index))
    .toArray();
  return candidates.find((path) => findEndpoint(method, path)) ?? candidates[0];
}
