import { auditTraffic } from "../../src/index.ts";

export const VERSION = "2026-10-19";
export const TOKEN = "sk-live-7f3a9c1d2e4b6a8c";
export const PRIVATE_TEXT = "Grüße, patient 4711 has the flu";

export function buildResponse(fields = {}) {
  return {
    id: "resp_1",
    object: "response",
    created_at: 1_790_000_000,
    status: "completed",
    error: null,
    incomplete_details: null,
    previous_response_id: null,
    model: "model-1",
    output: [],
    store: true,
    usage: null,
    metadata: { session_id: "hsess1" },
    ...fields,
  };
}

export function buildEvents(id = "resp_1") {
  const part = { type: "output_text", text: PRIVATE_TEXT, annotations: [] };
  const item = { id: "msg_1", type: "message", role: "assistant", status: "completed", content: [part] };
  const locator = { item_id: "msg_1", output_index: 0, content_index: 0 };
  const metadata = { session_id: `hsess${id}` };
  return [
    { type: "response.created", response: buildResponse({ id, metadata, status: "in_progress" }) },
    { type: "response.output_item.added", output_index: 0, item: { ...item, status: "in_progress", content: [] } },
    { type: "response.output_text.delta", ...locator, delta: PRIVATE_TEXT.slice(0, 9) },
    { type: "response.output_text.delta", ...locator, delta: PRIVATE_TEXT.slice(9) },
    { type: "response.output_item.done", output_index: 0, item },
    { type: "response.completed", response: buildResponse({ id, metadata, output: [item] }) },
  ].map((event, index) => ({ ...event, sequence_number: index }));
}

export function formatStream(events = buildEvents()) {
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
}

/** A stream whose third event skips a sequence number. */
export function formatStreamWithGap() {
  return formatStream(buildEvents().map((event, index) => ({ ...event, sequence_number: index + Number(index > 1) })));
}

export const STREAM_HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-cache",
  "uhp-version": VERSION,
};

export function buildError(code, type = "invalid_request_error", message = "The request failed.") {
  return { error: { type, code, message, param: null, detail: null } };
}

/** A HAR entry. A string `body` is a stream, and `atMs` is the time of the request. */
export function buildEntry({ method = "POST", path = "/v1/responses", json, status = 200, body, atMs = 0, ...rest }) {
  const listFields = (headers) => Object.entries(headers).map(([name, value]) => ({ name, value }));
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const headers =
    typeof body === "string" ? STREAM_HEADERS : { "content-type": "application/json", "uhp-version": VERSION };
  return {
    startedDateTime: new Date(1_790_000_000_000 + atMs).toISOString(),
    time: 10,
    request: {
      method,
      url: `${rest.baseUrl ?? "https://uhp.example/api"}${path}`,
      headers: listFields({
        ":authority": "uhp.example",
        Authorization: `Bearer ${TOKEN}`,
        "Content-Type": "application/json",
        ...rest.requestHeaders,
      }),
      ...(json !== undefined && { postData: { text: typeof json === "string" ? json : JSON.stringify(json) } }),
    },
    response: { status, headers: listFields(rest.headers ?? headers), content: { size: text?.length ?? 500, text } },
  };
}

export function auditText(text, options) {
  return auditTraffic({ name: "capture", text }, options);
}

export function auditEntries(entries, options) {
  return auditText(JSON.stringify({ log: { entries } }), options);
}

export function getFailedIds({ checks }) {
  return checks.filter(({ outcome }) => outcome === "fail" || outcome === "error").map(({ id }) => id);
}

export function getCheck({ checks }, id) {
  return checks.find((check) => check.id === id);
}
