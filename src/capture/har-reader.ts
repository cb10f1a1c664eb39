import { isUtf8 } from "node:buffer";
import { isObject, type JsonObject } from "../common/json.ts";
import { UserError } from "../common/user-error.ts";
import { isStreamExpected } from "../traffic/body-parser.ts";
import { EVIDENCE_NAMES, type Evidence } from "../traffic/evidence.ts";
import type { EventStream, Exchange } from "../traffic/exchange.ts";
import { CREATE_RESPONSE_ROUTE } from "../traffic/response-snapshots.ts";
import { CapturedBody, isEventStreamText } from "./captured-body.ts";
import { createCapturedExchange, normalizeHeaders } from "./captured-exchange.ts";

const CLOSE_REASONS: EventStream["closeReason"][] = [
  "open",
  "closed",
  "reset",
  "left_open",
  "not_awaited",
  "abandoned",
];
const ALL_BYTES = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
const BYTE_BY_LEGACY_CHARACTER = new Map(
  [new TextDecoder("windows-1252").decode(ALL_BYTES), ALL_BYTES.toString("latin1")].flatMap((characters) =>
    Array.from(characters, (character, byte) => [character, byte] as const),
  ),
);

/** The exchange of each entry of a HAR document. One that is no evidence about a server has `isTruncated` set. */
export function parseHar(document: unknown, firstId: number): Exchange[] {
  const { entries } = getObject(getObject(document).log);
  if (!Array.isArray(entries)) throw new UserError("it is JSON, but not a HAR file: it has no log.entries array");
  return entries.map((entry, index) => parseEntry(getObject(entry), firstId + index));
}

function parseEntry(entry: JsonObject, id: number): Exchange {
  const [request, response, extension] = [getObject(entry.request), getObject(entry.response), getObject(entry._uhp)];
  const [requestHeaders, headers] = [parseHeaders(request.headers), parseHeaders(response.headers)];
  const requestBody = readRequestBody(request, requestHeaders);
  const startedAt = Date.parse(getString(entry.startedDateTime));
  const durationMs = getDuration(entry.time);
  const { blocked, receive } = getObject(entry.timings);
  const getTime = (offsetMs = 0): number => roundTime((Number.isNaN(startedAt) ? 0 : startedAt) + offsetMs);
  const [sentAt, endedAt] = [getTime(Math.min(getDuration(blocked) ?? 0, durationMs ?? 0)), getTime(durationMs)];
  const missingEvidence: (Evidence | false)[] = [
    ...(Object.keys(EVIDENCE_NAMES) as Evidence[]).filter((name) => getArray(extension.missingEvidence).includes(name)),
    (Number.isNaN(startedAt) || durationMs === undefined) && "timing",
    Object.keys(requestHeaders).length === 0 && "request",
    requestBody === undefined && "requestBody",
    Object.keys(headers).length === 0 && "headers",
  ];
  const exchange = createCapturedExchange(id, {
    method: getString(request.method),
    url: getString(request.url),
    requestHeaders,
    requestBody,
    sentAt,
    status: Number.isInteger(response.status) && Number(response.status) >= 200 ? Number(response.status) : 0,
    headers,
    headersReceivedAt: Math.max(sentAt, endedAt - (getDuration(receive) ?? 0)),
    missingEvidence: missingEvidence.filter((evidence) => evidence !== false),
    isLink: typeof extension.isLink === "boolean" ? extension.isLink : undefined,
  });
  // A cache or a service worker responded instead of the server.
  const isLocal = entry._fromCache || response._fetchedViaServiceWorker || response._transferSize === 0;
  exchange.isTruncated = exchange.status === 0 || Boolean(isLocal) || extension.isEvidence === false;
  // A body that the server accepted, and that is not JSON, is likelier one that a sanitizer replaced.
  if (!isObject(entry._uhp) && exchange.ok && exchange.request.body && exchange.request.json === undefined)
    exchange.missingEvidence?.add("requestBody");
  exchange.waitedMs = getDuration(extension.waitedMs);
  readResponseBody(exchange, entry, endedAt);
  return exchange;
}

/** Undefined if the recorder omitted or cut the body. */
function readRequestBody(request: JsonObject, headers: Record<string, string>): Buffer | undefined {
  const postData = getObject(request.postData);
  const bytes = Buffer.from(getString(postData.text), postData.encoding === "base64" ? "base64" : "utf8");
  const declaredSize = Number(headers["content-length"] ?? request.bodySize);
  const isKnownEmpty = declaredSize === 0 || /^(GET|HEAD|DELETE|OPTIONS)$/i.test(getString(request.method));
  if (bytes.length === 0) return isKnownEmpty && !(declaredSize > 0) ? bytes : undefined;
  return bytes.length < declaredSize || headers["content-encoding"] ? undefined : bytes;
}

function readResponseBody(exchange: Exchange, entry: JsonObject, endedAt: number): void {
  const response = getObject(entry.response);
  const content = getObject(response.content);
  const isSuiteEntry = isObject(entry._uhp);
  const text = getString(content.text);
  const messages = getArray(entry._eventSourceMessages).map(getObject);
  const bytes = Buffer.from(text, content.encoding === "base64" ? "base64" : "utf8");
  const isStream =
    exchange.route === CREATE_RESPONSE_ROUTE && exchange.ok && bytes.length > 0
      ? isEventStreamText(bytes.subarray(0, 64 * 1024).toString()) || exchange.mediaType === "text/event-stream"
      : isStreamExpected(exchange);
  const body = new CapturedBody(exchange, isStream);
  const streamExtension = getObject(getObject(entry._uhp).stream);
  const closeReason = CLOSE_REASONS.find((reason) => reason === streamExtension.closeReason);

  if (isStream && (isSuiteEntry || bytes.length === 0) && messages.length > 0) {
    // This suite's text has one chunk for each message, and may have more that are not JSON.
    const chunks = text ? text.split(/(?<=\n\n)/) : messages.map(({ data }) => formatMessage(getString(data)));
    for (const [index, chunk] of chunks.entries()) {
      const eventTime = isSuiteEntry ? getDuration(messages[index]?.time) : undefined;
      body.write(Buffer.from(chunk), eventTime === undefined ? endedAt : roundTime(eventTime * 1000));
    }
  } else body.write(isStream && !isSuiteEntry && !content.encoding ? repairEncoding(text) : bytes, endedAt);
  body.end(closeReason ?? (isSuiteEntry ? "closed" : "unknown"), endedAt);

  if (exchange.stream && closeReason)
    exchange.stream.longestSilenceMs = getDuration(streamExtension.longestSilenceMs) ?? 0;
  // No other recorder shows when a keep-alive comment arrived.
  else if (exchange.stream) exchange.missingEvidence?.add("eventTiming");
  else if (!isSuiteEntry && !exchange.isPresent && !isBodyComplete(exchange, response, bytes)) body.discard();
}

/** For a body that is not JSON: whether the server sent exactly `bytes`. */
function isBodyComplete({ status, headers, request }: Exchange, response: JsonObject, bytes: Buffer): boolean {
  if (status === 204 || request.method === "HEAD") return true;
  if (response._error || response._failureText) return false;
  const { size } = getObject(response.content);
  const contentLength = headers["content-encoding"] ? undefined : headers["content-length"];
  if (bytes.length === 0) return contentLength === "0";
  // Some recorders store a body still compressed.
  if (headers["content-encoding"] && !isUtf8(bytes)) return false;
  // Without a length, the start of a JSON text is a body that the recorder cut.
  if (contentLength === undefined && /^\s*[[{]/.test(bytes.toString("utf8", 0, 100))) return false;
  return contentLength === undefined ? !(bytes.length < Number(size)) : bytes.length === Number(contentLength);
}

function formatMessage(data: string): string {
  return `data: ${data.replaceAll("\n", "\ndata: ")}\n\n`;
}

/** Chromium decodes a stream whose media type has no charset as windows-1252, and mitmproxy as Latin-1. */
function repairEncoding(text: string): Buffer {
  if (!/[\xc2-\xf4][^\0-\x7f]/.test(text)) return Buffer.from(text);
  const bytes = Buffer.alloc(text.length);
  for (let index = 0; index < text.length; index++)
    bytes[index] = BYTE_BY_LEGACY_CHARACTER.get(text.charAt(index)) ?? 0xff;
  return isUtf8(bytes) ? bytes : Buffer.from(text);
}

function parseHeaders(fields: unknown): Record<string, string> {
  return normalizeHeaders(
    getArray(fields)
      .map(getObject)
      .map(({ name, value }) => [getString(name), typeof value === "number" ? `${value}` : getString(value)] as const),
  );
}

function getObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

function getArray(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function getString(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** To a tenth of a millisecond, so that a rounding error does not order two equal times. */
function roundTime(timeMs: number): number {
  return Math.round(timeMs * 10) / 10;
}

/** HAR writes -1 for an unknown time. */
function getDuration(value: unknown): number | undefined {
  return typeof value === "number" && value >= 0 && value <= 1e12 ? value : undefined;
}
