import { type Markup, type MarkupContent, markup } from "../markup.ts";
import type { ExchangeRecord } from "../model.ts";
import { formatCount, formatDuration } from "../text.ts";
import { indentJson } from "./json.ts";

type StreamEvents = NonNullable<ExchangeRecord["response"]["events"]>;

const AXIS_LENGTH = 1000;
/** A finding's `where`: the request, then a header or an event, then a JSON pointer. */
const LOCATION_PATTERN = /^\S+ \S+?(?:, header ([\w-]+)|, event (\d+) \([^)]*\))?(?:, (\/.*))?$/;

/** Each exchange once, however many checks cite it. */
export function renderExchangeList(exchanges: ExchangeRecord[]): MarkupContent {
  if (exchanges.length === 0) return false;
  return markup`<section><h2>Exchanges</h2><details class="card recorded">
<summary>${formatCount(exchanges.length, "request")} that checks cite, with the HTTP responses</summary>
${exchanges.map(renderExchangeDetails)}</details></section>`;
}

/** A link to the exchange. When it is expanded, page.js replaces it with a copy, and marks the field at `where`. */
export function renderExchangeReference(exchange: ExchangeRecord, where = ""): Markup {
  const [, header, eventIndex, pointer] = LOCATION_PATTERN.exec(where) ?? [];
  const location = JSON.stringify({ header, eventIndex, pointer });
  return markup`<details class="exchange${exchange.response.events && " stream"}" data-location="${location}" data-copy-of="exchange-${exchange.id}">${renderExchangeSummary(exchange)}
<a href="#exchange-${exchange.id}">Go to this exchange</a></details>`;
}

export function renderCurlCommand(curl: string): Markup {
  return markup`<div class="command"><pre>${curl}</pre><button type="button" class="scripted">Copy</button></div>`;
}

function renderExchangeSummary({ request, response, duration_ms }: ExchangeRecord): Markup {
  const events = response.events && ` · ${formatCount(response.events.length, "event")}`;
  const path = URL.parse(request.url)?.pathname ?? request.url;
  return markup`<summary><code>${request.method} ${path}</code> <span>${response.status} · ${formatDuration(duration_ms)}${events}</span></summary>`;
}

function renderExchangeDetails(exchange: ExchangeRecord): Markup {
  const { request, response } = exchange;
  const events = response.events ?? [];
  const body = events.length > 0 ? events.map(formatEventLine).join("\n") : indentJson(response.body);
  return markup`
<details class="exchange" id="exchange-${exchange.id}">${renderExchangeSummary(exchange)}<div class="wire">
${events.length > 0 && renderTimeline(events, exchange)}
<div><b>Request</b>${renderHttpMessage(`${request.method} ${request.url}`, request.headers, indentJson(request.body ?? ""))}</div>
<div class="response"><b>Response${response.truncated && " (truncated in this report)"}</b>${renderHttpMessage(`HTTP ${response.status}`, response.headers, body)}</div>
${renderCurlCommand(exchange.curl)}</div></details>`;
}

function renderHttpMessage(firstLine: string, headers: Record<string, string>, body: string): Markup {
  const headText = [firstLine, ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`)].join("\n");
  return markup`<pre tabindex="0"><span>${headText}</span>${body ? "\n\n" : ""}<samp>${body}</samp></pre>`;
}

function formatEventLine({ at_ms, type, data }: StreamEvents[number]): string {
  return `+${Math.round(at_ms)} ms ${type} ${data}`;
}

/** One row per event type and one tick per arrival time. A buffered stream's ticks all align. */
function renderTimeline(events: StreamEvents, { duration_ms, response }: ExchangeRecord): Markup {
  const firstEventMs = events[0]?.at_ms ?? 0;
  const lastEventMs = events.at(-1)?.at_ms ?? 0;
  const spanMs = Math.max(duration_ms, lastEventMs, 1);
  const timelineRows = [...Map.groupBy(events, (event) => event.type)].map(([type, eventsOfType]) => {
    const ticks = eventsOfType.map(({ at_ms }) => `M${Math.round((at_ms / spanMs) * AXIS_LENGTH)} 0v1`).join("");
    return markup`<code>${type}${eventsOfType.length > 1 && ` ×${eventsOfType.length}`}</code>
<svg viewBox="0 0 ${AXIS_LENGTH} 1" preserveAspectRatio="none" aria-hidden="true"><path d="${ticks}"/></svg>`;
  });
  return markup`<figure class="timeline">
<figcaption>${formatCount(events.length, "event")}: the first after ${formatDuration(firstEventMs)}, the last ${formatDuration(lastEventMs - firstEventMs)} later${response.truncated && ". The record is truncated, so some may be missing"}</figcaption>
${timelineRows}<p><span>request sent</span><span>${formatDuration(spanMs)}</span></p></figure>`;
}
