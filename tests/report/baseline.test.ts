import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { compareBaseline, readBaseline, updateBaseline } from "../../src/report/baseline.ts";
import { getRerunCheckIds } from "../../src/report/view.ts";
import { createTempFilePath } from "../temp-files.ts";
import { buildCheckResult, buildReport, HOSTILE, sampleReport } from "./samples.ts";

const BASELINE = `# Our debts
known_failures:
  # The proxy
  - id: T-01
    cause: status
    reason: rewrites it # since March
  # Timing
  - id: T-02
    cause: order
    flaky: true
`;
const loadBaseline = (content) =>
  readBaseline(createTempFilePath("baseline.yml", content), { knownIds: ["T-01", "T-02"] });

async function updateBaselineText(content, checks) {
  const path = createTempFilePath("baseline.yml", content);
  await updateBaseline(path, await readBaseline(path, { mayBeMissing: true }), buildReport(checks));
  expect(compareBaseline(await readBaseline(path, {}), buildReport(checks)).ok).toBe(true);
  return readFileSync(path, "utf8");
}

test.each([
  ["a known failure", [buildCheckResult("T-01", ["status"])], true, [1, 0, 0]],
  ["a new cause beside a known one", [buildCheckResult("T-01", ["status", "body"])], false, [1, 1, 0]],
  ["a known cause in another check", [buildCheckResult("T-03", ["status"])], false, [0, 1, 0]],
  ["an entry that now passes", [buildCheckResult("T-01", "pass")], false, [0, 0, 1]],
  ["a flaky entry that passes", [buildCheckResult("T-02", "pass")], true, [0, 0, 0]],
  ["an entry whose check was skipped", [buildCheckResult("T-01", "skip")], true, [0, 0, 0]],
  ["an entry whose check broke", [buildCheckResult("T-01", "error")], false, [0, 1, 0]],
  ["an entry whose check did not run", [], true, [0, 0, 0]],
])("the gate with %s", async (_, checks, passes, counts) => {
  const { ok, known, unexpected, stale, text } = compareBaseline(await loadBaseline(BASELINE), buildReport(checks));
  expect([ok, known.length, unexpected.length, stale.length]).toEqual([passes, ...counts]);
  expect(text.includes("NOT MET")).toBe(!passes);
});

test.each(["", " its 5 pages together"])("an entry with a page count matches the cause %j", async (pageCount) => {
  const buildCause = (within) => `memories.record-list: GET /v1/memories/{memory_id}/records${within} /data: array`;
  const baseline = await loadBaseline(
    `known_failures:\n  - id: T-01\n    cause: "${buildCause(" its 3 pages together")}"\n`,
  );
  expect(compareBaseline(baseline, buildReport([buildCheckResult("T-01", [buildCause(pageCount)])])).ok).toBe(true);
});

describe("reading", () => {
  test.each(["\r\n", "\r"])("a file typed by hand, with the line end %j", async (lineEnd) => {
    const typed = `\ufeff${BASELINE.replace("T-01", '" t-01 "').replace("true", "Yes").replaceAll("\n", ` ${lineEnd}`)}`;
    expect((await loadBaseline(typed)).entries).toEqual((await loadBaseline(BASELINE)).entries);
  });

  test.each(["", "# none yet\n", "known_failures:\n", "known_failures: []\n"])("%j as empty", async (content) => {
    expect((await loadBaseline(content)).entries).toEqual([]);
  });

  test.each([
    ["an unknown id", BASELINE.replace("T-02", "T-99"), /baseline\.yml.*line 8: no check has the id T-99/],
    ["a misspelt key", BASELINE.replace("flaky", "flakey"), /line 8: .*flakey/],
    ["a cut", BASELINE.slice(0, BASELINE.indexOf("    cause")), /line 4: an entry needs its cause/],
    ["bad YAML", 'known_failures:\n  - id: "T-01', /line 2: Missing closing/],
    ["an alias to nothing", "known_failures: *gone", /alias/],
    ["a report", JSON.stringify(sampleReport), /expected a list under known_failures/],
    ["a newer version", `baseline_version: 2\n${BASELINE}`, /line 1: .*Upgrade/],
    ["too much", "#".repeat(2 ** 20 + 1), /limit of 1 MiB/],
    ["no file", undefined, /no such file/],
  ])("rejects %s", async (_, content, message) => {
    await expect(loadBaseline(content)).rejects.toMatchObject({
      name: "UserError",
      message: expect.stringMatching(message),
    });
  });
});

describe("updating", () => {
  test("appends new failures and changes nothing else", async () => {
    const text = await updateBaselineText(BASELINE, [buildCheckResult("T-01", ["status", "body"])]);
    expect(text).toBe(`${BASELINE}  - id: T-01\n    cause: body\n    reason: not explained yet\n`);
  });

  test.each([
    ["the first entry", BASELINE, ["T-01"], ["T-02"]],
    ["the last entry", BASELINE.replace("true", "false"), ["T-02"], ["T-01"]],
    ["every entry", BASELINE.replace("true", "false"), ["T-01", "T-02"], []],
  ])("keeps the comment lines when it removes %s", async (_, content, passing, remainingIds) => {
    const text = await updateBaselineText(
      content,
      passing.map((id) => buildCheckResult(id, "pass")),
    );
    expect(text.match(/T-\d+/g) ?? []).toEqual(remainingIds);
    expect(text).toMatch(/# Our debts.*# The proxy.*# Timing/s);
  });

  test.each(["# Mine\n", "known_failures: # Mine\n", "known_failures:\n  # Mine\n", "known_failures: [] # Mine\n"])(
    "keeps the comment of %j",
    async (content) => {
      expect(await updateBaselineText(content, [buildCheckResult("T-01", ["status"])])).toContain("# Mine");
    },
  );

  test("creates a missing file, for any text in the causes", async () => {
    const text = await updateBaselineText(undefined, [
      buildCheckResult("T-01", [HOSTILE, " 404 ", "a: #b", ""]),
      buildCheckResult("T-02", "error"),
    ]);
    expect(text.match(/- id:/g)).toHaveLength(5);
  });
});

test("a rerun selects failed, errored and inconclusive checks", () => {
  expect(getRerunCheckIds(sampleReport)).toEqual(["E-02", "S-09", "S-101", "A-101", "A-102"]);
});
