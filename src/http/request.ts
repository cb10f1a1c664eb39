import { findEndpoint } from "../protocol/endpoints.ts";
import { SUITE_VERSION } from "../protocol/package.ts";
import type { SentRequest } from "../traffic/exchange.ts";
import type { RequestBody } from "../traffic/segmented-body.ts";
import { ACCEPT_ENCODING } from "./content-coding.ts";

/** What every request of a run has in common. */
export interface RequestDefaults {
  /** With no trailing slash. */
  baseUrl: string;
  apiKey: string | undefined;
  secondApiKey: string | undefined;
  /** The user's own headers, in lower case. */
  headers: Record<string, string>;
  /** Sent as `UHP-Version`, once it is negotiated. */
  version?: string;
}

export interface RequestOptions {
  /** The run's first key by default. */
  key?: "first" | "second" | "none";
  /** Override all others; null leaves a header out. With `Transfer-Encoding: chunked`, the body is sent in chunks. */
  headers?: Record<string, string | null>;
  /** For downloads and shared views. Credentials never follow to another origin. */
  followRedirects?: boolean;
  /** If false, a 429 or 503 is returned without a retry. */
  retry?: boolean;
  /** Set by `sendConcurrently`. Called once the connection is open; the request is written when it resolves. */
  waitForRelease?: () => Promise<void>;
  /** Pads a `json` body with whitespace to this size. */
  minBodyBytes?: number;
  /** Sends `Content-Type` instead of `content-type`, and so on. */
  capitalizesHeaderNames?: boolean;
  /** Requests with the same name share one connection. Their error responses are not attributed, and so not audited. */
  connectionName?: string;
  /** A proxy may reject this form of request. That still throws, but is not reported as a problem of the run. */
  allowsProxyRejection?: boolean;
}

export interface ApiRequest extends RequestOptions {
  method: string;
  /** A path below the base URL, or a link that the server gave. */
  path: string | URL;
  json?: unknown;
  /** A raw body, sent instead of `json`. */
  body?: RequestBody;
}

/** Keys and the user's headers go only to the target's own origin. */
export function prepareRequest(request: ApiRequest, defaults: RequestDefaults, sentAt: number): SentRequest {
  const { method, json, key = "first" } = request;
  const isLink = request.path instanceof URL;
  const path = String(request.path);
  const url = isLink ? path : defaults.baseUrl + path;
  const isTargetOrigin = !isLink || new URL(url).origin === new URL(defaults.baseUrl).origin;
  const token = { first: defaults.apiKey, second: defaults.secondApiKey, none: undefined }[key];
  const overrideEntries = Object.entries(request.headers ?? {}).map(
    ([name, value]) => [name.toLowerCase(), value] as const,
  );
  const overrides = Object.fromEntries(overrideEntries);
  const mergedHeaders: Record<string, string | null | undefined> = {
    "user-agent": `uhp-conformance/${SUITE_VERSION}`,
    "accept-encoding": ACCEPT_ENCODING,
    "content-type": json === undefined ? undefined : "application/json",
    ...(isTargetOrigin && {
      "uhp-version": defaults.version,
      authorization: token && `Bearer ${token}`,
      ...defaults.headers,
      // An Authorization header from --header must not be sent when the request needs no key or the second key.
      ...(key !== "first" && { authorization: token && `Bearer ${token}` }),
      ...overrides,
    }),
  };
  const headers = Object.fromEntries(
    Object.entries(mergedHeaders).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
  return {
    method,
    url,
    path,
    endpoint: isLink ? undefined : findEndpoint(method, path),
    isLink,
    credential: !headers.authorization ? "none" : overrides.authorization ? "other" : key,
    headers,
    body: json === undefined ? request.body : serializeJson(json, request.minBodyBytes),
    json,
    sentAt,
  };
}

/** The padding precedes the last character, so that a truncated body is not valid JSON. */
function serializeJson(json: unknown, minBytes = 0): string {
  const text = JSON.stringify(json);
  return minBytes > text.length ? text.slice(0, -1).padEnd(minBytes - 1) + text.slice(-1) : text;
}

/** Encodes a form as a request's `body` and `headers`. */
export async function encodeMultipart(form: FormData): Promise<{ body: Buffer } & Pick<ApiRequest, "headers">> {
  const encodedForm = new Response(form);
  const body = Buffer.from(await encodedForm.arrayBuffer());
  return { body, headers: { "content-type": encodedForm.headers.get("content-type") } };
}
