import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { captureRun } from "../../scripts/prove-capture/trial.ts";
import { renderReport } from "../../src/index.ts";
import { DEFAULT_API_KEY } from "../../stubs/server/options.ts";
import {
  auditEntries,
  buildEntry,
  buildError,
  buildEvents,
  buildResponse,
  formatStream,
  formatStreamWithGap,
  getCheck,
  getFailedIds,
  PRIVATE_TEXT,
  TOKEN,
  VERSION,
} from "./samples.ts";

const TASK = { input: PRIVATE_TEXT };
const STREAMED_TASK = { ...TASK, stream: true };
const JSON_HEADERS = { "content-type": "application/json", "uhp-version": VERSION };
const buildTask = (fields = {}) => buildEntry({ json: TASK, body: buildResponse(), ...fields });
const buildRead = (body, atMs, fields = {}) =>
  buildEntry({ method: "GET", path: "/v1/responses/resp_1", body, atMs, ...fields });
const buildDelete = (atMs) => buildRead({ id: "resp_1", deleted: true }, atMs, { method: "DELETE" });

test("other entries are ignored and counted, and the path prefix is recognised", async () => {
  const report = await auditEntries([
    buildTask(),
    buildEntry({ method: "OPTIONS", status: 204, headers: { allow: "POST" } }),
    buildEntry({ method: "GET", path: "/app.js", body: "x", headers: { "content-type": "text/javascript" } }),
    buildEntry({ baseUrl: "https://other.example", json: TASK, body: { id: "resp_9" }, headers: { server: "other" } }),
    buildEntry({ json: { input: "other" }, status: 0, headers: {} }),
    buildEntry({ json: { input: "third" }, status: 502, body: "<html>", headers: { "content-type": "text/html" } }),
    { ...buildRead({}, 50), _fromCache: "disk" },
    // Playwright marks a cached response only by its size.
    { ...buildRead({}, 50), response: { ...buildRead({}, 50).response, _transferSize: 0 } },
    null,
  ]);
  expect(report).toMatchObject({
    verdict: "partial",
    target: "https://uhp.example/api",
    requests: 1,
    ignored_entries: 8,
  });
});

test("a stream is read from base64 content, and from _eventSourceMessages", async () => {
  const encoded = buildEntry({ json: STREAMED_TASK, body: "" });
  encoded.response.content = { encoding: "base64", text: Buffer.from(formatStreamWithGap()).toString("base64") };
  const messages = buildEvents()
    .toSpliced(2, 0, buildEvents()[1])
    .map((event) => ({ time: 1, data: JSON.stringify(event) }));
  expect(getFailedIds(await auditEntries([encoded]))).toEqual(["S-104"]);
  expect(
    getFailedIds(
      await auditEntries([{ ...buildEntry({ json: STREAMED_TASK, body: "" }), _eventSourceMessages: messages }]),
    ),
  ).toContain("S-104");
});

test.each([
  ["Chromium", (bytes) => new TextDecoder("windows-1252").decode(bytes)],
  ["mitmproxy", (bytes) => bytes.toString("latin1")],
])("a stream in the legacy encoding of %s equals its stored response", async (_, decodeBytes) => {
  const stream = buildEntry({ json: STREAMED_TASK, body: decodeBytes(Buffer.from(formatStream())) });
  const report = await auditEntries([stream, buildRead(buildEvents().at(-1).response, 100)]);
  expect(getFailedIds(report)).toEqual([]);
  expect(getCheck(report, "T-455").outcome).toBe("pass");
});

test("a missing or cut body leaves its requirements unverified", async () => {
  const cut = buildTask();
  cut.response.content.text = cut.response.content.text.slice(0, 40);
  const report = await auditEntries([cut, buildTask({ body: undefined }), buildRead(undefined, 0, { status: 404 })]);
  expect(getFailedIds(report)).toEqual([]);
  expect(getCheck(report, "T-127")).toMatchObject({
    skip_kind: "inconclusive",
    detail: expect.stringContaining("body"),
  });
  expect(getCheck(report, "V-102").outcome).toBe("pass");
});

const CANCEL = { path: "/v1/responses/resp_1/cancel", atMs: 100 };
const buildContinuation = (sessionId) =>
  buildEntry({
    json: { ...TASK, previous_response_id: "resp_1" },
    body: buildResponse({ id: "resp_2", previous_response_id: "resp_1", metadata: { session_id: sessionId } }),
    atMs: 100,
  });
const RUNNING = buildResponse({ status: "in_progress" });

test.each([
  ["a terminal status that changes", [buildRead(buildResponse({ status: "cancelled" }), 100)], "T-135"],
  [
    "a read that regresses after another showed the end",
    [buildRead(buildResponse(), 100), buildRead(RUNNING, 200)],
    "T-135",
  ],
  ["a continuation in another session", [buildContinuation("hsess2")], "C-401"],
  [
    "a rejected cancel of a terminal response",
    [buildEntry({ ...CANCEL, status: 409, body: buildError("acme_ended") })],
    "C-402",
  ],
  ["a response that outlives its delete", [buildDelete(100), buildRead(buildResponse(), 400_000)], "F-401"],
  ["a 404 with another resource's code", [buildRead(buildError("file_not_found"), 100, { status: 404 })], "E-401"],
])("%s fails", async (_, entries, checkId) => {
  expect(getFailedIds(await auditEntries([buildTask(), ...entries]))).toEqual([checkId]);
});

const WITH_KEY = { requestHeaders: { "Idempotency-Key": "key-1" } };

test.each([
  ["a lagging read", [buildTask(), buildRead(RUNNING, 5_000)]],
  ["a read soon after a delete", [buildTask(), buildDelete(100), buildRead(buildResponse(), 5_000)]],
  [
    "two principals with equal ids",
    [buildTask(), buildTask({ requestHeaders: { Authorization: "Bearer another-token" } })],
  ],
  [
    "a replay of a reused key",
    [
      buildTask({ ...WITH_KEY, json: { ...TASK, tools: [] } }),
      buildTask({ ...WITH_KEY, json: { ...TASK, tools: [{}] }, atMs: 50 }),
    ],
  ],
  [
    "a replayed stream that starts late",
    [buildTask(), buildEntry({ ...WITH_KEY, json: STREAMED_TASK, body: formatStream(buildEvents("resp_2").slice(3)) })],
  ],
  ["a continuation of an unrecorded response", [buildContinuation("hsess2")]],
])("%s fails nothing", async (_, entries) => {
  expect(getFailedIds(await auditEntries(entries))).toEqual([]);
});

test("the client's mistakes are listed apart, and fail nothing", async () => {
  const report = await auditEntries([
    buildEntry({ json: '{"input":', status: 400, body: buildError("invalid_input") }),
    buildEntry({
      json: TASK,
      status: 429,
      body: buildError("rate_limited", "rate_limit_error"),
      headers: { ...JSON_HEADERS, "retry-after": "5" },
    }),
    buildTask({ atMs: 1_000 }),
  ]);
  expect(report.verdict).toBe("partial");
  expect(report.client_findings.map(({ requirement }) => requirement)).toEqual([
    "errors.invalid-input-unparsable",
    "errors.retry-rate-limited",
    "errors.retry-needs-idempotency-key",
  ]);
  for (const format of ["html", "markdown"])
    expect(await renderReport(report, format)).toContain("so it may run twice");
});

test("a retry with the first attempt's key, after Retry-After, is no mistake", async () => {
  const headers = { ...JSON_HEADERS, "retry-after": "5" };
  const throttled = buildTask({
    ...WITH_KEY,
    status: 429,
    body: buildError("rate_limited", "rate_limit_error"),
    headers,
  });
  expect((await auditEntries([throttled, buildTask({ ...WITH_KEY, atMs: 5_010 })])).client_findings).toEqual([]);
});

test("a report holds no credential and no content", async () => {
  const requestHeaders = { Cookie: "sid=cookie-secret-1234", "X-Tenant": "tenant-secret-1234" };
  const report = await auditEntries([
    buildEntry({
      path: "/v1/responses?key=query-secret-1234",
      json: STREAMED_TASK,
      body: formatStreamWithGap(),
      requestHeaders,
    }),
    buildEntry({ json: TASK, status: 400, body: buildError("acme_bad", "wrong_type", `Bad input ${PRIVATE_TEXT}`) }),
    buildEntry({
      json: TASK,
      status: 401,
      body: buildError("invalid_credential", "authentication_error", `Bad ${TOKEN}`),
    }),
    buildEntry({
      json: TASK,
      status: 500,
      body: PRIVATE_TEXT,
      headers: { "uhp-version": VERSION, "content-type": "text/plain" },
    }),
  ]);
  expect(getFailedIds(report)).toEqual(expect.arrayContaining(["S-104", "E-101", "A-104"]));
  expect(JSON.stringify(report)).not.toMatch(new RegExp(`${TOKEN}|secret-1234|patient|4711`));
});

test("a report withholds a reply that is the offending field, and names the protocol's event types", async () => {
  const events = buildEvents().map((event) => (event.delta ? { ...event, delta: "x y" } : event));
  const report = await auditEntries([buildEntry({ json: STREAMED_TASK, body: formatStream(events) })]);
  expect(getFailedIds(report)).toEqual(["S-113"]);
  expect(JSON.stringify(report)).not.toMatch(/patient|4711/);
  expect(JSON.stringify(report)).toContain('\\"type\\":\\"output_text\\"');
});

test("the HAR of a run has HAR 1.2's required fields and the time of each event, and no key", async () => {
  const { har } = await captureRun(CHECKS.filter(({ id }) => ["S-04", "X-07"].includes(id)));
  expect(JSON.stringify(har)).not.toContain(DEFAULT_API_KEY);
  for (const { request, response, time, timings, startedDateTime } of har.log.entries) {
    expect(URL.canParse(request.url)).toBe(true);
    expect(new Date(startedDateTime).toISOString()).toBe(startedDateTime);
    expect(time).toBeCloseTo(timings.blocked + timings.send + timings.wait + timings.receive);
    expect(response.content).toMatchObject({ size: expect.any(Number), mimeType: expect.any(String) });
  }
  const times = har.log.entries
    .find((entry) => entry._eventSourceMessages)
    ._eventSourceMessages.map(({ time }) => time);
  expect(times.at(-1)).toBeGreaterThan(times[0]);
});
