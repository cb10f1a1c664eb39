import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { describe, expect, test } from "vitest";
import shippedSchema from "../../report.schema.json" with { type: "json" };
import { REPORT_VERSION } from "../../src/report/model.ts";
import { readReport } from "../../src/report/read.ts";
import { buildReportJsonSchema } from "../../src/report/schema.ts";
import { createTempFilePath } from "../temp-files.ts";
import { getStoredFilePath, hostileReport, sampleReport } from "./samples.ts";

const official = JSON.parse(readFileSync(getStoredFilePath("official.json"), "utf8"));
const text = JSON.stringify(sampleReport, null, 2);
const loadReport = (content) =>
  readReport(createTempFilePath("report.json", typeof content === "string" ? content : JSON.stringify(content)));

test("the shipped schema is current (npm run schema)", () => {
  expect(shippedSchema).toEqual(buildReportJsonSchema());
});

test.each(["official", ...Array.from({ length: REPORT_VERSION }, (_, index) => `v${index + 1}`)])(
  "the stored report %s opens, and then fits the shipped schema",
  async (name) => {
    const validate = new Ajv2020().compile(shippedSchema);
    const report = await readReport(getStoredFilePath(`${name}.json`));
    expect(validate(report)).toBe(true);
    expect(validate({ ...report, verdict: "fine" })).toBe(false);
  },
);

test("a report round-trips, also when edited by hand or saved on Windows", async () => {
  expect((await loadReport(hostileReport)).exchanges).toEqual(hostileReport.exchanges);
  expect(await loadReport(text.replaceAll('"E-101"', '" e-101 "'))).toEqual(sampleReport);
  expect(await loadReport(`\ufeff${text.replaceAll("\n", "\r\n")}`)).toEqual(sampleReport);
});

describe("the official suite's report", () => {
  const buildPassingChecks = (total) =>
    Array.from({ length: total }, (_, n) => ({ ...official.checks[0], id: `T-${n}` }));
  const early = { coverage: undefined, suite_version: undefined, generated_at: undefined };

  test("keeps its fields, and its skips are inconclusive", async () => {
    const report = await loadReport(official);
    expect(report).toMatchObject(official);
    expect(report.checks[3]).toMatchObject({ chapter: "sessions", skip_kind: "inconclusive" });
  });

  test.each([
    ["with a failure", {}, "failed"],
    ["with a skip", { checks: official.checks.slice(2) }, "unverified"],
    ["with neither", { checks: buildPassingChecks(4) }, "passed"],
    ["filtered", { checks: buildPassingChecks(1), coverage: { ...official.coverage, complete: false } }, "partial"],
    ["of an early release", { ...early, checks: buildPassingChecks(37) }, "passed"],
    ["of an early release, filtered", { ...early, checks: buildPassingChecks(36) }, "partial"],
  ])("%s", async (_, changes, verdict) => {
    expect((await loadReport({ ...official, ...changes })).verdict).toBe(verdict);
  });
});

test.each([
  ["truncated", text.slice(0, text.indexOf("Sample server") + 3), /report\.json .*not valid JSON.*line 8/],
  ["empty", "", /not valid JSON/],
  ["of another kind", { name: "a package" }, /at \/protocol/],
  ["damaged", { ...sampleReport, checks: [{ ...sampleReport.checks[0], outcome: "ok" }] }, /at \/checks\/0\/outcome/],
  ["from a newer release", { ...sampleReport, report_version: 99 }, /report_version 99.*Upgrade/],
])("a report that is %s is rejected", async (_, content, message) => {
  await expect(loadReport(content)).rejects.toMatchObject({
    name: "UserError",
    message: expect.stringMatching(message),
  });
});

test("a missing report file is rejected", async () => {
  await expect(readReport(createTempFilePath("gone.json"))).rejects.toThrow(/gone\.json: no such file/);
});
