import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readReport } from "../../src/report/read.ts";

const page = readFileSync("reports/README.md", "utf8");
const getIdsUnderHeading = (heading) =>
  page
    .split(`## ${heading}`)[1]
    .split("\n## ")[0]
    .match(/\b[A-Z]+-\d+\b/g);

test.each(readdirSync("reports").filter((file) => file.endsWith(".json")))(
  "every failure and inconclusive check in %s is explained beside it",
  async (file) => {
    const { checks, summary } = await readReport(`reports/${file}`);
    const getIdsByOutcome = (kind) =>
      checks.filter((check) => (check.skip_kind ?? check.outcome) === kind).map(({ id }) => id);
    expect(summary.error).toBe(0);
    expect(getIdsUnderHeading("Failures by cause")).toEqual(expect.arrayContaining(getIdsByOutcome("fail")));
    expect(getIdsUnderHeading("Skips")).toEqual(expect.arrayContaining(getIdsByOutcome("inconclusive")));
  },
);
