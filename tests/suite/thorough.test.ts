import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { buildRerunOptions } from "../../src/runner/planning/rerun.ts";

const defaultCheck = CHECKS.find(({ id }) => id === "D-01");
const checks = [defaultCheck, { ...defaultCheck, id: "D-999", isThorough: true }];
const runChecks = (options) => runAgainstReferenceServer(checks, [], options);
const getIds = (report) => report.checks.map(({ id }) => id);

test("a default run omits thorough checks from its selection, counts and verdict", async () => {
  const report = await runChecks({ only: "D", skip: "D-999" });
  expect(getIds(report)).toEqual(["D-01"]);
  expect(report).toMatchObject({ thorough: false, verdict: "passed", not_run: [], summary: { total: 1 } });
});

test("a thorough run includes them, and --rerun keeps thorough and seed", async () => {
  const report = await runChecks({ thorough: true, seed: 0 });
  expect(getIds(report)).toEqual(["D-01", "D-999"]);
  expect(report.verdict_line).toContain("thorough, seed 0");
  expect(buildRerunOptions(checks, report)).toMatchObject({ thorough: true, seed: 0 });
});

test("--only with a thorough check requires --thorough", async () => {
  await expect(runChecks({ only: "D-01,D-999" })).rejects.toThrow(
    '"D-999" matches only thorough checks. Add --thorough',
  );
});

test.each([-1, 1.5, 2 ** 32, "7"])("the seed %s is rejected", async (seed) => {
  await expect(runChecks({ seed })).rejects.toThrow("--seed must be an integer from 0 to 4294967295");
});
