import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { overrideMethod, replaceWithError, setHeader, stubResponse } from "../../stubs/patches/index.ts";
import { ENVIRONMENT_ROUTES } from "../../stubs/patches/routes.ts";
import { runAndGetOutcome } from "../reference-runs.ts";

/** Delays the first builds' deletions until those builds have ended. */
function delayDeletions(builds, retryAfter) {
  const delayed = new Set();
  const isDelayed = ({ url }) => delayed.size < builds && !delayed.has(url.pathname) && delayed.add(url.pathname);
  return stubResponse(
    ENVIRONMENT_ROUTES.delete,
    isDelayed,
    replaceWithError(429, "rate_limited"),
    setHeader("Retry-After", retryAfter),
  );
}

test.each([
  [2, "30", "pass"],
  [3, "10", "pass"],
  [3, "30", "inconclusive"],
])("when the deletes of %i builds are delayed by %s s, EN-129 is %s", async (builds, retryAfter, outcome) => {
  expect(await runAndGetOutcome("EN-129", delayDeletions(builds, retryAfter))).toBe(outcome);
});

test("a defect that appears only in a later build is detected", async () => {
  const deleteWhileBuildingPatch = overrideMethod("environments", "deleteEnvironment", (remove, environment) =>
    remove({ ...environment, builds: [] }),
  );
  expect(await runAndGetOutcome("EN-129", deleteWhileBuildingPatch, delayDeletions(1))).toBe("fail");
});

test("an environment that is still building at the timeout may reject DELETE", async () => {
  const slowBuildPatch = overrideMethod("builds", "getStageMs", () => 30_000);
  const { checks } = await runAgainstReferenceServer(CHECKS, [slowBuildPatch], {
    only: "EN-03,EN-08",
    taskTimeout: 10,
  });
  expect(checks.map((check) => check.skip_kind)).toEqual(["inconclusive", "inconclusive"]);
});

test("an idle environment must not reject DELETE", async () => {
  const alwaysBusyPatch = stubResponse(
    ENVIRONMENT_ROUTES.delete,
    () => true,
    replaceWithError(409, "environment_busy"),
  );
  expect(await runAndGetOutcome("EN-08", alwaysBusyPatch)).toBe("fail");
});
