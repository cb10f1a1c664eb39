import { isUtf8 } from "node:buffer";
import { truncateText } from "../common/truncate.ts";
import type { Exchange } from "../traffic/exchange.ts";
import type { ValueLocation } from "../traffic/observed-value.ts";
import { SegmentedBody } from "../traffic/segmented-body.ts";
import { buildCurlCommand } from "./curl.ts";
import type { ExchangeRecord } from "./model.ts";
import { type RedactionContext, redactExchange } from "./redact.ts";

const MAX_BODY_LENGTH = 8_000;
const MAX_EVENT_LENGTH = 1_000;
const MAX_HEADER_LENGTH = 500;
const MAX_EVENT_COUNT = 100;

interface RecordContext extends RedactionContext {
  startedAt: number;
  /** The offending fields of all findings. */
  locations?: ValueLocation[];
}

/** The redacted exchange, truncated to the size of a report. */
export function buildExchangeRecord(exchange: Exchange, context: RecordContext): ExchangeRecord {
  const { secrets, startedAt } = context;
  const { method, sentAt } = exchange.request;
  const { events } = exchange;
  const { request, headers, body, getEventData } = redactExchange(exchange, context, context.locations);
  // The last 10 events are retained too, because they include the terminal event.
  const retainedEvents =
    events.length > MAX_EVENT_COUNT ? [...events.slice(0, MAX_EVENT_COUNT - 10), ...events.slice(-10)] : events;
  return {
    id: exchange.id,
    request: {
      method,
      url: request.url,
      headers: request.headers,
      body: request.body === undefined ? null : truncateText(formatRequestBody(request.body), MAX_BODY_LENGTH),
    },
    response: {
      status: exchange.status,
      headers: Object.fromEntries(
        Object.entries(headers).map(([name, value]) => [name, truncateText(value, MAX_HEADER_LENGTH)]),
      ),
      body: truncateText(body, MAX_BODY_LENGTH),
      ...(exchange.stream && {
        events: retainedEvents.map((event) => ({
          at_ms: Math.round(event.arrivedAt - sentAt),
          type: truncateText(secrets.maskServerKeys(event.type), MAX_HEADER_LENGTH),
          data: truncateText(getEventData(event.index), MAX_EVENT_LENGTH),
        })),
      }),
      truncated: body.length > MAX_BODY_LENGTH || retainedEvents.length < events.length,
    },
    curl: buildCurlCommand(method, request),
    started_ms: Math.round(sentAt - startedAt),
    duration_ms: Math.round(exchange.endedAt - sentAt),
  };
}

function formatRequestBody(body: string | Buffer | SegmentedBody): string {
  if (body instanceof SegmentedBody) return `(${body.length} bytes, not kept)`;
  return typeof body === "string" || isUtf8(body) ? body.toString() : `(${body.length} bytes that are not text)`;
}
