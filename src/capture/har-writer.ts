import { isUtf8 } from "node:buffer";
import { STATUS_CODES } from "node:http";
import { isObject, parseJson } from "../common/json.ts";
import { SUITE_VERSION } from "../protocol/package.ts";
import { type RedactedExchange, type RedactionContext, redactExchange } from "../report/redact.ts";
import type { RunTraffic } from "../runner/connection.ts";
import { type Evidence, MASKED_PLACEHOLDER, WITHHELD_PLACEHOLDER } from "../traffic/evidence.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { getByteLength, SegmentedBody } from "../traffic/segmented-body.ts";
import type { Har, HarEntry, HarField } from "./har-format.ts";
import { CursorAliases, restoreTextLengths } from "./har-masks.ts";

const MAX_REQUEST_BODY_BYTES = 1024 * 1024;

export function buildHar({ exchanges, controlExchanges, redaction }: RunTraffic): Har {
  const controlExchangeSet = new Set(controlExchanges);
  const cursors = new CursorAliases();
  const entries = [...exchanges, ...controlExchangeSet]
    .sort((a, b) => a.request.sentAt - b.request.sentAt)
    .map((exchange) =>
      buildEntry(exchange, !exchange.isTruncated && !controlExchangeSet.has(exchange), redaction, cursors),
    );
  return { log: { version: "1.2", creator: { name: "uhp-conformance", version: SUITE_VERSION }, entries } };
}

function buildEntry(
  exchange: Exchange,
  isEvidence: boolean,
  context: RedactionContext,
  cursors: CursorAliases,
): HarEntry {
  const { request, stream, events, status } = exchange;
  const { secrets } = context;
  const redactedExchange = redactExchange(exchange, context, secrets.offendingLocations);
  const nextCursor = exchange.getField("next_cursor").string;
  const page = nextCursor && parseJson(redactedExchange.body);
  if (nextCursor && isObject(page))
    redactedExchange.body = JSON.stringify({ ...page, next_cursor: cursors.getAlias(nextCursor) });
  const redactedEvents = events.map(({ index }) => JSON.parse(redactedExchange.getEventData(index)));
  restoreTextLengths(events, redactedEvents);
  const messages = events.map((event) => ({
    time: event.arrivedAt / 1000,
    eventName: secrets.maskServerKeys(event.type).replace(/[\r\n]/g, " "),
    eventId: "",
    data: JSON.stringify(redactedEvents[event.index]),
  }));
  const url = buildUrl(exchange, redactedExchange, context, cursors);
  const requestText = getRequestText(redactedExchange);
  const bodyPairs = stream
    ? events.map((event, index) => [JSON.stringify(event.value), messages[index]?.data ?? ""] as const)
    : [
        [
          exchange.isPresent && redactedExchange.body !== exchange.text
            ? JSON.stringify(exchange.value)
            : exchange.text,
          redactedExchange.body,
        ] as const,
      ];
  const changedPairs = bodyPairs.filter(([original, masked]) => original !== masked);
  const isMasked =
    changedPairs.length > 0 || url !== request.url || (request.json !== undefined && requestText !== request.body);
  const missingEvidence: (Evidence | false)[] = [
    isMasked && "unmaskedContent",
    changedPairs.some(([original, masked]) => removeStrings(original) !== removeStrings(masked)) && "values",
    request.body !== undefined && requestText === undefined && "requestBody",
    // A short key is masked wherever that word occurs, which would read as an echo of it.
    secrets.keys.hasAmbiguousKey && "credential",
  ];
  // A HAR timestamp has whole milliseconds. The remainder counts as blocked.
  const startedAt = Math.floor(request.sentAt);
  const blockedMs = roundMs(request.sentAt - startedAt);
  const waitMs = roundMs(exchange.headersReceivedAt - request.sentAt);
  const receiveMs = roundMs(exchange.endedAt - exchange.headersReceivedAt);
  const message = { httpVersion: "HTTP/1.1", cookies: [], headersSize: -1 };
  return {
    startedDateTime: new Date(startedAt).toISOString(),
    time: roundMs(blockedMs + waitMs + receiveMs),
    request: {
      method: request.method,
      url,
      ...message,
      headers: listFields(Object.entries(redactedExchange.request.headers)),
      queryString: listFields(URL.parse(url)?.searchParams ?? []),
      ...(requestText !== undefined && {
        postData: { mimeType: redactedExchange.request.headers["content-type"] ?? "", text: requestText },
      }),
      bodySize: getByteLength(requestText ?? request.body),
    },
    response: {
      status,
      statusText: STATUS_CODES[status] ?? "",
      ...message,
      headers: listFields(Object.entries(redactedExchange.headers)),
      content: {
        mimeType: redactedExchange.headers["content-type"] ?? "",
        ...buildContent(exchange, stream ? formatStream(exchange, messages) : redactedExchange.body),
      },
      redirectURL: redactedExchange.headers.location ?? "",
      bodySize: -1,
    },
    cache: {},
    timings: { blocked: blockedMs, send: 0, wait: waitMs, receive: receiveMs },
    ...(stream && { _eventSourceMessages: messages }),
    _uhp: {
      probe: exchange.probeId,
      isEvidence,
      isLink: request.isLink,
      waitedMs: exchange.waitedMs,
      missingEvidence: missingEvidence.filter((evidence) => evidence !== false),
      ...(stream && { stream: { closeReason: stream.closeReason, longestSilenceMs: stream.longestSilenceMs } }),
    },
  };
}

/** Redaction may withhold a whole URL that a withheld object held. A HAR needs a valid one, with its route and query. */
function buildUrl(
  { request }: Exchange,
  redacted: RedactedExchange,
  { secrets }: RedactionContext,
  cursors: CursorAliases,
): string {
  const { origin, pathname, searchParams } = new URL(request.url);
  const { url } = redacted.request;
  const isUsable = url.startsWith(`${origin}/`) && !url.includes(WITHHELD_PLACEHOLDER);
  if (request.isLink) return isUsable ? url : `${origin}/${MASKED_PLACEHOLDER}`;
  if (isUsable && !searchParams.has("cursor")) return url;
  const parameters = Array.from(searchParams, ([name, value]) => {
    if (name === "cursor") return `cursor=${cursors.getAlias(value)}`;
    return secrets.maskSuiteText(`/?${new URLSearchParams([[name, value]])}`).replace("/?", "");
  });
  const path = pathname.replace(/[^/]+/g, (segment) => secrets.maskSuiteText(segment));
  return `${origin}${path}${parameters.length > 0 ? "?" : ""}${parameters.join("&")}`;
}

/** What remains of JSON text differs after redaction only if its numbers were withheld. */
function removeStrings(json: string): string {
  return json.replace(/\\./g, "").replace(/"[^"]*"|\s/g, "");
}

function getRequestText({ request: { body } }: RedactedExchange): string | undefined {
  if (body === undefined || body instanceof SegmentedBody || body.length > MAX_REQUEST_BODY_BYTES) return undefined;
  return typeof body === "string" || isUtf8(body) ? body.toString() : undefined;
}

function buildContent(exchange: Exchange, text: string): Omit<HarEntry["response"]["content"], "mimeType"> {
  if (!exchange.isPresent || isUtf8(exchange.bytes)) return { size: Buffer.byteLength(text), text };
  // JSON in another encoding violates a requirement, so each undecodable byte stays one.
  const binaryText = Buffer.from(text).toString("latin1").replaceAll("\xef\xbf\xbd", "\xff");
  return { size: binaryText.length, text: btoa(binaryText), encoding: "base64" };
}

/** The stream is rebuilt from its messages, because an exchange retains only the first bytes of one. */
function formatStream({ stream }: Exchange, messages: NonNullable<HarEntry["_eventSourceMessages"]>): string {
  const redactData = (data: string): string => (data === "" || data === "[DONE]" ? data : WITHHELD_PLACEHOLDER);
  const text = [
    ...messages.map(({ eventName, data }) => `event: ${eventName}\ndata: ${data}\n\n`),
    ...(stream?.nonJsonMessages ?? []).map((data) => `data: ${redactData(data.trim())}\n\n`),
  ].join("");
  return stream?.isUnterminated ? text.slice(0, -1) : text;
}

function listFields(pairs: Iterable<[string, string]>): HarField[] {
  return Array.from(pairs, ([name, value]) => ({ name, value }));
}

function roundMs(durationMs: number): number {
  return Math.max(0, Math.round(durationMs * 1000) / 1000);
}
