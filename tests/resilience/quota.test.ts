import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { replaceWithError, stubResponse } from "../../stubs/patches/index.ts";
import { getOutcomes } from "../outcomes.ts";

const buildQuotaPatches = (route) => [stubResponse(route, () => true, replaceWithError(429, "quota_exhausted"))];

test("an exhausted harness quota does not prevent agent tasks", async () => {
  const report = await runAgainstReferenceServer(CHECKS, buildQuotaPatches("POST /v1/harnesses"), {
    only: "F-01,C-01",
  });
  expect(getOutcomes(report)).toEqual({ "F-01": "skip", "C-01": "pass" });
  expect(report.problems).toMatchObject([{ kind: "quota" }]);
});

test("an exhausted task quota prevents further task requests", async () => {
  const report = await runAgainstReferenceServer(CHECKS, buildQuotaPatches("POST /v1/responses"), {
    only: "T-01,C-03",
    concurrency: 1,
  });
  expect(report.checks.map(({ detail }) => detail.startsWith("Not run after an earlier error")).toSorted()).toEqual([
    false,
    true,
  ]);
});
