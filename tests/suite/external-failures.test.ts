import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { runSuite } from "../../src/index.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { exitStatusOf, isFailureOrError } from "../../src/report/verdict.ts";
import {
  createFailedOutcome,
  overrideMethod,
  replaceWithError,
  setField,
  stubResponse,
} from "../../stubs/patches/index.ts";
import { HARNESS_ROUTES, RESPONSE_ROUTES } from "../../stubs/patches/routes.ts";
import { getPatches } from "../reference-runs.ts";

// The older version allows a harness with any default model, and rejects only its tasks.
test.each(["2026-10-19", "2026-08-11"])("at %s a mistyped --model fails nothing, and is named", async (version) => {
  const report = await runAgainstReferenceServer(CHECKS, [], { model: "scirpt-standard", protocolVersion: version });
  expect(report.checks.filter(isFailureOrError)).toEqual([]);
  expect(exitStatusOf(report)).toBe(2);
  expect(report.problems[0].message).toMatch(/--model scirpt-standard.* script-standard/);
});

test("rejecting a --model that is listed as available is a failure", async () => {
  const rejectionPatch = stubResponse(RESPONSE_ROUTES.create, () => true, replaceWithError(422, "model_unavailable"));
  const report = await runAgainstReferenceServer(CHECKS, [rejectionPatch], { model: "script-standard", only: "T-01" });
  expect(report.checks[0].outcome).toBe("fail");
});

test.each([
  ["scirpt-standard", "skip"],
  ["script-standard", "fail"],
])("a harness rejected for --model %s is a %s", async (model, outcome) => {
  const rejectionPatch = stubResponse(
    HARNESS_ROUTES.create,
    ({ body }) => body.default_model,
    replaceWithError(422, "model_unavailable"),
  );
  const report = await runAgainstReferenceServer(CHECKS, [rejectionPatch], { model, only: "F-01" });
  expect(report.checks[0].outcome).toBe(outcome);
});

test("a default model that is listed as unavailable fails no task, and is named", async () => {
  const withoutCredential = overrideMethod("models", "isAvailable", (_, __, model) => model === "script-small");
  const report = await runAgainstReferenceServer(CHECKS, [withoutCredential], { only: "T,S,F" });
  expect(report.checks.filter(isFailureOrError)).toEqual([]);
  expect(exitStatusOf(report)).toBe(2);
  expect(report.problems[0].message).toContain("script-standard as unavailable");
});

test("rejecting a default model that is listed as available is a failure", async () => {
  const rejectionPatch = stubResponse(RESPONSE_ROUTES.create, () => true, replaceWithError(422, "model_unavailable"));
  expect((await runAgainstReferenceServer(CHECKS, [rejectionPatch], { only: "T-01" })).checks[0].outcome).toBe("fail");
});

test.each([
  [false, "skip"],
  [true, "fail"],
])("rejecting a listed base whose models have available: %s is a %s", async (available, outcome) => {
  const withdrawn = [
    overrideMethod("configs", "supportsBase", () => false),
    overrideMethod("models", "isAvailable", () => available),
  ];
  expect((await runAgainstReferenceServer(CHECKS, withdrawn, { only: "F-01" })).checks[0].outcome).toBe(outcome);
});

test.each([
  [2 ** 16, "skip"],
  [2 ** 20, "fail"],
])("a large skill that is rejected under a stated limit of %i bytes is a %s", async (max_bytes, outcome) => {
  const tooLarge = [replaceWithError(413, "file_too_large"), setField("error.detail", { max_bytes })];
  const rejectionPatch = stubResponse(HARNESS_ROUTES.create, ({ body }) => body.skills, ...tooLarge);
  expect((await runAgainstReferenceServer(CHECKS, [rejectionPatch], { only: "F-130" })).checks[0].outcome).toBe(
    outcome,
  );
});

test.each([{ dryRun: true }, { noTasks: true }, { maxTask: 0 }])(
  "the library rejects the unknown option %j",
  (unknownOptions) =>
    expect(runSuite({ url: "http://localhost", ...unknownOptions, signal: AbortSignal.abort() })).rejects.toThrow(
      `Unknown option "${Object.keys(unknownOptions)}"`,
    ),
);

test("a provider's failure is named, and not misclassified as a missing shell", async () => {
  const overloaded = overrideMethod("agent", "runTurn", async () =>
    createFailedOutcome("provider_error", "Overloaded."),
  );
  const report = await runAgainstReferenceServer(CHECKS, [overloaded], { only: "EN-151" });
  expect(report.checks[0].detail).toContain("provider failed (Overloaded.)");
});

test.each([
  ["background-reported-ignored", "C-03"],
  ["step-budget-overshot", "T-12"],
])("under %s, %s is still conclusive", async (id, only) => {
  const report = await runAgainstReferenceServer(CHECKS, getPatches(id), {
    only,
  });
  expect(report.checks[0].outcome).toBe("pass");
});

test("a stream gives no verdict if --task-timeout is shorter than its close timeout", async () => {
  const patches = getPatches("comments-after-the-terminal-event");
  const report = await runAgainstReferenceServer(CHECKS, patches, { only: "S-106", taskTimeout: 5 });
  expect(report.checks[0].skip_kind).toBe("inconclusive");
  expect(exitStatusOf(report)).toBe(2);
  expect(report.problems[0].message).toContain("stayed open after its terminal event");
});
