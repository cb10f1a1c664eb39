import { expect, test } from "vitest";
import { readBaseline } from "../../src/report/baseline-file.ts";
import { readReport } from "../../src/report/read.ts";
import { runCli } from "../resilience/helpers.ts";
import { createTempFilePath } from "../temp-files.ts";
import { sampleReport } from "./samples.ts";

const buildReportText = (changes) => JSON.stringify({ ...sampleReport, ...changes });
const buildLines = (count, buildLine) => Array.from({ length: count }, (_, index) => `${buildLine(index)}\n`).join("");
const encodeUtf16 = (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le");
const buildEntry = (index) =>
  `  - id: D-01\n    cause: "lifecycle.discovery: GET /v1/uhp /${index}: nothing"\n    reason: é`;
const SMALL_HEAP = { env: { NODE_OPTIONS: "--max-old-space-size=200" } };

test.each([
  ["a million empty checks", () => buildReportText({ checks: Array(1e6).fill({}) }), /limit of 500,000 JSON values/],
  ["200,000 empty checks", () => buildReportText({ checks: Array(2e5).fill({}) }), /at \/checks\/0\/id: [^;]*$/],
  [
    "200,000 empty official checks",
    () => buildReportText({ report_version: undefined, checks: Array(2e5).fill({}) }),
    /at \/checks\/0\/id: [^;]*$/,
  ],
  ["deep nesting", () => "[".repeat(1e5) + "]".repeat(1e5), /levels of nesting/],
])("a report with %s gets exit status 2 on a small heap", async (_, buildText, message) => {
  const { status, stderr } = await runCli(["report", createTempFilePath("report.json", buildText())], SMALL_HEAP);
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringMatching(message) });
});

test("an unbounded file is rejected at the size limit", async () => {
  await expect(readReport("/dev/zero")).rejects.toThrow(/over the limit of 32 MiB/);
});

test.each([
  ["90,000 unknown keys", `known_failures: []\n${buildLines(9e4, (index) => `k${index}: 1`)}`, /YAML tokens/],
  ["20,000 unknown keys", `known_failures: []\n${buildLines(2e4, (index) => `k${index}: 1`)}`, /Unrecognized key/],
  ["deep nesting", "[".repeat(5e5), /levels of nesting/],
  ["many aliases", `a: &a b\nknown_failures: [${"*a,".repeat(3e4)}]`, /aliases/],
  ["a duplicate key", "known_failures: []\nknown_failures: []\n", /line 2: Map keys must be unique/],
  ["two documents", "known_failures: []\n---\nknown_failures: []\n", /one YAML document/],
])("a baseline with %s is rejected", async (_, text, message) => {
  await expect(readBaseline(createTempFilePath("baseline.yml", text), {})).rejects.toThrow(message);
});

test("a baseline of 7,000 entries opens", async () => {
  const path = createTempFilePath("baseline.yml", `known_failures:\n${buildLines(7000, buildEntry)}`);
  expect((await readBaseline(path, {})).entries).toHaveLength(7000);
});

test.each([
  ["UTF-16LE", encodeUtf16],
  ["UTF-16BE", (text) => encodeUtf16(text).swap16()],
])("a %s report and baseline read as UTF-8 ones do", async (_, encode) => {
  const baselineText = `known_failures:\n${buildLines(2, buildEntry)}`;
  const readEntries = async (content) => (await readBaseline(createTempFilePath("baseline.yml", content), {})).entries;
  expect(await readEntries(encode(baselineText))).toEqual(await readEntries(baselineText));
  const reportText = JSON.stringify(sampleReport, null, 2);
  expect(await readReport(createTempFilePath("a.json", encode(reportText)))).toEqual(
    await readReport(createTempFilePath("b.json", reportText)),
  );
});
