import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { auditTraffic, startReferenceServer } from "../../src/index.ts";
import { createTempFilePath } from "../temp-files.ts";
import {
  auditText,
  buildEntry,
  buildEvents,
  formatStream,
  formatStreamWithGap,
  getCheck,
  getFailedIds,
  TOKEN,
  VERSION,
} from "./samples.ts";

const HEADER_LINES = `content-type: text/event-stream\r\ncache-control: no-cache\r\nuhp-version: ${VERSION}\r\n\r\n`;
const summarizeOutcomes = ({ checks }) => checks.map(({ id, outcome, detail }) => `${id} ${outcome} ${detail}`);

test.each([
  [[], undefined, []],
  [["-i", "-H", "Expect: 100-continue"], undefined, []],
  [[], "deltas-sent-twice", ["S-113"]],
  [["-i"], "two-terminal-events", ["S-105"]],
])("a capture of curl -N %j from the defect %s fails %j", async (flags, defect, failedIds) => {
  const { url, apiKey, close } = await startReferenceServer({ taskMs: 20, defect });
  const path = createTempFilePath("stream.txt");
  const request = ["-H", `Authorization: Bearer ${apiKey}`, "--json", '{"input":"Hello","stream":true}'];
  await promisify(execFile)("curl", [
    "-sN",
    "--noproxy",
    "*",
    ...flags,
    ...request,
    "-o",
    path,
    `${url}/v1/responses`,
  ]).finally(close);
  const report = await auditTraffic(path);
  expect(getFailedIds(report)).toEqual(failedIds);
  expect(getCheck(report, "S-104").outcome).toBe("pass");
  expect(getCheck(report, "S-101").outcome).toBe(flags.includes("-i") ? "pass" : "skip");
});

test.each([
  "HTTP/2 200 \r\n",
  "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n",
  "HTTP/1.1 200 Connection established\r\n\r\nHTTP/2 200\r\n",
])("the headers after %j are audited", async (statusLines) => {
  const report = await auditText(statusLines + HEADER_LINES.replace("no-cache", "max-age=60") + formatStream());
  expect([...getFailedIds(report), ...report.advisories.map(({ check }) => check)]).toEqual(["S-101"]);
});

test("no cut at the start or the end of a legal stream fails an audit", async () => {
  const text = formatStream();
  const secondEventOffset = text.indexOf("event:", 1);
  for (let offset = 1; offset < text.lastIndexOf("event:"); offset += 13) {
    expect(getFailedIds(await auditText(text.slice(offset)))).toEqual([]);
    expect(getFailedIds(await auditText(text.slice(0, secondEventOffset + offset)))).toEqual([]);
  }
  const report = await auditText(text.slice(secondEventOffset, -100));
  expect(getCheck(report, "S-105")).toMatchObject({
    skip_kind: "inconclusive",
    detail: "The capture lacks the end of a stream",
  });
  expect(getCheck(report, "S-104").unverified_requirements).toContain("streaming.created-first");
});

test("appended streams are audited one by one", async () => {
  const report = await auditText(formatStream() + formatStream(buildEvents("resp_2")));
  expect(report).toMatchObject({ verdict: "partial", requests: 2 });
});

const HAR_TEXT = JSON.stringify({ log: { entries: [buildEntry({ body: formatStreamWithGap() })] } }, null, 2);

test.each([
  ["raw capture", `HTTP/1.1 200 OK\r\n${HEADER_LINES}${formatStreamWithGap()}`],
  ["HAR file", HAR_TEXT],
])("a %s gives the same result as editors and Windows save it", async (_, text) => {
  const utf16 = Buffer.from(`\uFEFF${text.replace(/\r?\n/g, "\r\n")}`, "utf16le");
  const expected = await auditText(text);
  expect(getFailedIds(expected)).toEqual(["S-104"]);
  for (const content of [
    `\uFEFF${text}`,
    text.replaceAll("\n", "\r\n"),
    text.replace(/\r?\n/g, "\r"),
    text.trimEnd(),
    utf16,
    Buffer.from(utf16).swap16(),
  ])
    expect(summarizeOutcomes(await auditTraffic(createTempFilePath("capture", content)))).toEqual(
      summarizeOutcomes(expected),
    );
});

test.each([
  [HAR_TEXT.slice(0, 300), "cut short"],
  ["", "empty"],
  ["<html></html>", "neither a HAR file"],
  ['{"checks":[]}', "no log.entries"],
  ['{"log":{"entries":[]}}', "no UHP traffic"],
  ['data: {"object":"chat.completion.chunk"}\n\n', "no UHP traffic"],
  [`900:8:response;${formatStream()}`, "mitmproxy flow file"],
  [`=> Send header, 212 bytes (0xd4)\n${formatStream()}`, "curl --trace"],
  [gzipSync(formatStream()), "binary or compressed"],
  [`ff\n${formatStream()}\n0\n`, "without --raw"],
  [formatStream(buildEvents().toSpliced(2, 0, buildEvents("resp_2")[0])), "interleaves"],
  ["[".repeat(100_000), "limit of 1000 levels"],
])("bad input %# is rejected with the file and the cause", async (content, cause) => {
  const path = createTempFilePath("capture.har", content);
  await expect(auditTraffic(path)).rejects.toThrow(new RegExp(`capture\\.har: .*${cause}`));
});

const DATA_ONLY_STREAM = formatStream().replace(/^event: .*\n/gm, "");
const METER_HEADER =
  "  % Total    % Received % Xferd  Average Speed   Time    Time     Time  Current\n   Dload  Upload\n";
const METER_RECORD = "\r100  5179    0  5101  100    78   2314     35  0:00:02  0:00:02 --:--:--  2349";
const VERBOSE_HEAD = `*   Trying 127.0.0.1:80...\n> POST /v1/responses HTTP/1.1\r\n> Authorization: Bearer ${TOKEN}\r\n> \r\n} [78 bytes data]\n${`HTTP/1.1 200 OK\r\n${HEADER_LINES}`.replace(/^(?=.*\r\n)/gm, "< ")}{ [873 bytes data]\n`;
const formatChunks = (...chunks) =>
  chunks.map((chunk) => `${Buffer.byteLength(chunk).toString(16)}\r\n${chunk}\r\n`).join("");

test.each([
  ["-v 2>&1", (start, end) => `${VERBOSE_HEAD}${start}* Connection #0 to host a left intact\n${end}`],
  ["2>&1", (start, end) => `${METER_HEADER}${METER_RECORD}${start}${METER_RECORD}${METER_RECORD}\n${end}`],
  ["--raw", (start, end) => formatChunks(start, end, "")],
  ["-i --raw", (start, end) => `HTTP/1.1 200 OK\r\n${HEADER_LINES}${formatChunks(start, end, "")}`],
])("what curl %s inserts at any offset changes no verdict", async (_, formatOutput) => {
  for (let offset = 5; offset < DATA_ONLY_STREAM.length; offset += 97) {
    const report = await auditText(formatOutput(DATA_ONLY_STREAM.slice(0, offset), DATA_ONLY_STREAM.slice(offset)));
    expect(getFailedIds(report)).toEqual([]);
    expect(getCheck(report, "S-105").outcome).toBe("pass");
  }
  const text = formatStreamWithGap();
  const report = await auditText(formatOutput(text.slice(0, 100), text.slice(100)));
  expect(getFailedIds(report)).toEqual(["S-104"]);
  expect(JSON.stringify(report)).not.toContain(TOKEN);
});

test("the headers that curl -v printed are audited", async () => {
  expect(getCheck(await auditText(VERBOSE_HEAD + formatStream()), "S-101").outcome).toBe("pass");
});

test.each([
  ["without headers", "", ""],
  ["with headers", `HTTP/1.1 200 OK\r\n${HEADER_LINES}`, ""],
  ["with curl's error message", "", "curl: (18) transfer closed with outstanding read data remaining\n"],
])("a replay that is appended to a cut stream %s fails nothing", async (_, head, errorMessage) => {
  const report = await auditText(head + DATA_ONLY_STREAM.slice(0, -900) + errorMessage + head + DATA_ONLY_STREAM);
  expect(getFailedIds(report)).toEqual([]);
  expect(report.requests).toBe(2);
});
