import { expect, onTestFinished, test, vi } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import matrixChecks from "../../checks/matrix/index.ts";
import { TIMEOUTS_MS } from "../../src/common/limits.ts";
import { LagTracker } from "../../src/driver/lag-tracker.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { applyIf, mutateSuccessResponse, overrideMethod, renameField, setField } from "../../stubs/patches/index.ts";
import { RESPONSE_ROUTES, SESSION_ROUTES } from "../../stubs/patches/routes.ts";
import { getPatches } from "../reference-runs.ts";

const ENDING_CHECKS = "T-700,T-701,T-702,T-703,T-704,T-705";
const runThorough = (patches, only, options) =>
  runAgainstReferenceServer(CHECKS, patches, { thorough: true, only, ...options });

test("the reference server reaches all 36 cells, and no assertion is skipped", async () => {
  const cells = new Set();
  const recordCells = overrideMethod("runner", "recordOutcome", (original, task, outcome) => {
    const { stream, background, previous_response_id } = task.request;
    cells.add([!!stream, !!background, !!previous_response_id, outcome.reason ?? outcome.status].join());
    original(task, outcome);
  });
  const report = await runThorough([recordCells], ENDING_CHECKS);
  const expectedCells = ["false,false", "true,false", "false,true"].flatMap((mode) =>
    [false, true].flatMap((isContinued) =>
      ["completed", "cancelled", "timeout", "max_steps", "input_required", "failed"].map((ending) =>
        [mode, isContinued, ending].join(),
      ),
    ),
  );
  expect([...cells].sort()).toEqual(expectedCells.sort());
  expect(report.summary).toMatchObject({ pass: 6, total: 6 });
  expect(report.checks.flatMap((check) => check.skipped_assertions ?? [])).toEqual([]);
});

test("injected failures are not diagnosed as a broken harness", async () => {
  const report = await runThorough([], "T-705");
  expect(report).toMatchObject({ problems: [], summary: { pass: 1 } });
});

test("without the scripted model, its checks lack an optional input and start none of their tasks", async () => {
  const patches = getPatches("agent-ignores-prompts");
  const [withoutFaults, withFaults] = await Promise.all(
    ["T-700", "T-700,T-705,T-706,T-707,T-708,T-709,T-710"].map((only) => runThorough(patches, only)),
  );
  expect(withFaults.agent_tasks).toBe(withoutFaults.agent_tasks);
  expect(withFaults.checks.slice(1).map((check) => check.missing_inputs)).toEqual(
    Array(6).fill(["the scripted model"]),
  );
});

test("an ending that a legal server cannot reach is not applicable", async () => {
  const patches = ["time-budget-reported-ignored", "base-cannot-ask"].flatMap(getPatches);
  const { checks } = await runThorough(patches, "T-702,T-704");
  expect(checks.map((check) => check.skip_kind)).toEqual(["not_applicable", "not_applicable"]);
});

test("a blocking first turn is cancelled on a server that lists session_id instead of id", async () => {
  const patch = mutateSuccessResponse(SESSION_ROUTES.list, renameField("sessions.*.id", "session_id"));
  const [check] = (await runThorough([patch], "T-701")).checks;
  expect([check.outcome, check.skipped_assertions ?? []]).toEqual(["pass", []]);
});

test("the search for a blocking task's session does not count as lag of the listing", async () => {
  const startWait = vi.spyOn(LagTracker.prototype, "startWait");
  onTestFinished(() => startWait.mockRestore());
  await runThorough(getPatches("sessions-with-id-only"), "T-701");
  const [lagTracker] = startWait.mock.contexts;
  lagTracker.recordExpiry("listing");
  expect(lagTracker.getTimeoutMs("listing")).toBe(TIMEOUTS_MS.minConsistency);
});

test("a background task that reads failed without an error while it runs is evaluated once it ends", async () => {
  const mutation = applyIf({ status: "in_progress" }, setField("status", "failed"));
  const [check] = (await runThorough([mutateSuccessResponse(RESPONSE_ROUTES.read, mutation)], "T-702")).checks;
  expect([check.outcome, check.skipped_assertions ?? []]).toEqual(["pass", []]);
});

test.each(["agent-retries-model-faults", "retry-notice-joined-to-the-reply"])("the variant %s passes", async (id) => {
  const { checks } = await runThorough(getPatches(id), "T-705,T-706");
  expect(checks.map((check) => check.outcome)).toEqual(["pass", "pass"]);
});

test.each([
  ["background-first-turn-ignores-timeout-seconds", "T-702", "only background first turns that run out of time"],
  ["session-stays-busy-after-failure", "C-700", "only continuations after tasks that fail"],
  ["provider-error-reads-completed", "T-705", "only tasks that fail"],
  ["long-reply-truncated", "T-709", /^only tasks with 1092 KiB of text as the reply or 132 KiB/],
])("the finding for %s names its cells", async (defectId, only, description) => {
  const { checks } = await runThorough(getPatches(defectId), only);
  expect(checks[0].findings[0].occurs_in).toMatch(description);
});

test("an audit's finding names its cells, and has the cause that it has in a default run", async () => {
  const error = { type: "harness_error", code: "harness_error", message: "Stale.", param: null, detail: null };
  const addError = (predicate) =>
    overrideMethod("runner", "recordOutcome", (original, task, outcome) => {
      original(task, outcome);
      if (task.request.stream && predicate(task)) task.turn.error = error;
    });
  const getFinding = ({ checks }) =>
    checks.find(({ id }) => id === "T-137").findings.find(({ cause }) => cause.startsWith("tasks."));
  const thorough = getFinding(await runThorough([addError((task) => task.turn.previousId)], "T-137,T-700"));
  const plain = getFinding(await runAgainstReferenceServer(CHECKS, [addError(() => true)], { only: "T-137,S-01" }));
  expect(thorough.occurs_in).toBe("only streamed continuations");
  expect(plain.occurs_in).toBeUndefined();
  expect(thorough.cause).toBe(plain.cause);
});

test("every check of the matrix is thorough", () => {
  expect(matrixChecks.filter((check) => !check.isThorough)).toEqual([]);
});
