/** Reads what `curl -N` saved: event streams, each with or without the headers of `-i`. */

import { UserError } from "../common/user-error.ts";
import { isDiscovery } from "../http/gateway-detection.ts";
import type { Evidence } from "../traffic/evidence.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { CapturedBody, isEventStreamText } from "./captured-body.ts";
import { createPartialExchange, normalizeHeaders } from "./captured-exchange.ts";
import { normalizeCurlOutput } from "./curl-output.ts";

/** A raw capture does not name its server. */
export const UNKNOWN_BASE_URL = "http://server.invalid";

const STATUS_LINE = /^HTTP\/\d(?:\.\d)? (\d{3})\b/;
/** `curl -i` writes a status line directly after the previous body, which may lack a final line break, or be cut. */
const RESPONSE_START = /(?=HTTP\/\d(?:\.\d)? \d{3}\b[^\n"]{0,100}\n(?:[\w-]{1,100}:|\n))/;
/** A capture that was appended to a cut one starts within its last line. */
const DATA_LINE = /(?:^data:|data: ?\{").*?(?=data: ?\{"|$)/gm;
const CREATED_EVENT_TYPE = /"type": ?"response\.created"/;
const RESPONSE_ID = /"id": ?"([^"]*)"/;

/** Empty if `rawText` has neither an HTTP response nor an event. */
export function parseRawCapture(rawText: string, firstId: number): Exchange[] {
  const text = normalizeCurlOutput(rawText);
  const exchanges: Exchange[] = [];
  for (const message of text.split(RESPONSE_START)) {
    const status = Number(STATUS_LINE.exec(message)?.[1]);
    if (!status) {
      for (const stream of isEventStreamText(message) ? splitStreams(message) : [])
        exchanges.push(parseResponse(firstId + exchanges.length, 200, undefined, stream));
      continue;
    }
    const headEnd = message.indexOf("\n\n");
    const body = message.slice(headEnd + 2);
    // 100 Continue, a proxy's reply to CONNECT, a redirect that curl followed, or a capture cut within the headers.
    if (headEnd < 0 || status < 200 || body.trim() === "") continue;
    const headerPairs = message
      .slice(0, headEnd)
      .matchAll(/^([^\s:]+):(.*)$/gm)
      .map(([, name = "", value = ""]) => [name, value] as const);
    exchanges.push(parseResponse(firstId + exchanges.length, status, normalizeHeaders(headerPairs), body));
  }
  return exchanges;
}

/** Splits appended captures where a response is created: another one, or the same one in a replay. */
function splitStreams(text: string): string[] {
  const startOffsets = [0];
  const createdIds = new Set<string>();
  let currentId: string | undefined;
  let eventCount = 0;
  for (const { 0: line, index } of text.matchAll(DATA_LINE)) {
    const id = RESPONSE_ID.exec(line)?.[1];
    const isCreated = id !== undefined && CREATED_EVENT_TYPE.test(line);
    // An immediate repeat is the server's.
    if (isCreated && eventCount > Number(id === currentId) && /"sequence_number": ?0\b/.test(line)) {
      startOffsets.push(index);
      eventCount = 0;
    }
    if (isCreated) createdIds.add(id);
    else if (id !== undefined && id !== currentId && createdIds.has(id))
      throw new UserError("it interleaves the events of several responses. Save each stream to its own file");
    if (isCreated) currentId = id;
    eventCount++;
  }
  return startOffsets.map((start, index) => text.slice(start, startOffsets[index + 1]));
}

function parseResponse(
  id: number,
  status: number,
  headers: Record<string, string> | undefined,
  text: string,
): Exchange {
  const isStream = status < 300 && isEventStreamText(text);
  const missingEvidence: Evidence[] = ["request", "requestBody", "credential", "timing"];
  const parseAs = (method: string, path: string): Exchange => {
    const exchange = createPartialExchange(id, {
      method,
      url: UNKNOWN_BASE_URL + path,
      status,
      headers: headers ?? {},
      missingEvidence: [...missingEvidence, ...(headers ? [] : ["headers" as const])],
    });
    const body = new CapturedBody(exchange, isStream);
    body.write(Buffer.from(text), 0);
    body.end("unknown", 0);
    if (!exchange.stream && !exchange.isPresent && exchange.mediaType !== "text/plain") body.discard();
    return exchange;
  };
  const exchange = parseAs("POST", "/v1/responses");
  if (isDiscovery(exchange)) return parseAs("GET", "/v1/uhp");
  // Without its request, any other success body has no known endpoint.
  if (exchange.ok && !isStream) exchange.isTruncated = exchange.getField("object").value !== "response";
  if (exchange.stream) exchange.missingEvidence?.add("eventTiming");

  const [first] = exchange.events;
  if (!headers && first && first.type !== "response.created" && first.value.sequence_number !== 0) {
    exchange.missingEvidence?.add("streamStart");
    // The capture may begin within a message of several lines.
    const { nonJsonMessages = [] } = exchange.stream ?? {};
    if (!/^data: ?\{"/.test(/^data:.*/m.exec(text)?.[0] ?? "")) nonJsonMessages.shift();
  }
  return exchange;
}
