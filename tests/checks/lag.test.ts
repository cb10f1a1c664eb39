import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import {
  interceptRequest,
  mutateSuccessResponse,
  rewriteSseFrames,
  setField,
  updateField,
} from "../../stubs/patches/index.ts";
import { MEMORY_ROUTES, RESPONSE_ROUTES, SHARE_ROUTES } from "../../stubs/patches/routes.ts";
import { omitRecentObjects } from "../../stubs/variants/lifecycle/lag.ts";
import { listOutcomes } from "../outcomes.ts";
import { getPatches } from "../reference-runs.ts";

test("a search index that never updates costs one task timeout, and each failure states the time waited", async () => {
  const requestTimes = [];
  const recordTimes = interceptRequest(MEMORY_ROUTES.recall, ({ request, next, clock }) => {
    requestTimes.push(clock.now());
    return next(request);
  });
  const patches = [omitRecentObjects([MEMORY_ROUTES.recall], Number.POSITIVE_INFINITY), recordTimes];
  const report = await runAgainstReferenceServer(CHECKS, patches, { only: ["ME-242", "ME-243"] });
  expect(listOutcomes(report)).toEqual(["fail", "fail"]);
  expect(report.checks[0].findings.map(({ expected }) => expected).join()).toContain("(waited 300 s)");
  expect(report.checks[1].detail).toContain("(waited 5 s)");
  // Simulated time.
  expect(requestTimes.at(-1) - requestTimes[0]).toBeLessThan(2 * 300_000);
});

/** Runs `checkId` on a server that also fails T-125, at the start of the run. */
async function runAfterFailure(patches, checkId) {
  const allPatches = [...patches, ...getPatches("unknown-response-delete-succeeds")];
  const report = await runAgainstReferenceServer(CHECKS, allPatches, { only: ["T-125", checkId] });
  return { ...report, checks: report.checks.filter(({ id }) => id === checkId) };
}

test("a stale download beside a current one fails after the task timeout, and is inconclusive after a shortened wait", async () => {
  const patches = getPatches("one-rewritten-file-served-stale");
  const report = await runAgainstReferenceServer(CHECKS, patches, { only: ["X-134"] });
  expect(report.checks[0].detail).toContain("(waited 300 s)");
  const shortenedReport = await runAfterFailure(patches, "X-134");
  expect(listOutcomes(shortenedReport)).toEqual(["inconclusive"]);
  // Simulated time.
  expect(shortenedReport.duration_ms).toBeLessThan(60_000);
});

test.each([
  ["input-items-outlive-response-for-60s", "T-124"],
  ["completed-output-stored-60s-late", "T-120"],
])("on %s, %s passes although another check has failed", async (variantId, checkId) => {
  expect(listOutcomes(await runAfterFailure(getPatches(variantId), checkId))).toEqual(["pass"]);
});

test("a share link that is inferred from a token and returns 404 costs a failing server no task timeout", async () => {
  const patches = [mutateSuccessResponse(SHARE_ROUTES.publish, setField("", { enabled: true, token: "unserved" }))];
  const report = await runAfterFailure(patches, "R-01");
  expect(listOutcomes(report)).toEqual(["fail"]);
  // Simulated time.
  expect(report.duration_ms).toBeLessThan(60_000);
});

test.each([
  ["busy-session-delete-ignored", "fail"],
  ["responses-outlive-session", "pass"],
])("on %s, F-201 is %s and costs a failing server no task timeout", async (defectId, outcome) => {
  const report = await runAfterFailure(getPatches(defectId), "F-201");
  expect(listOutcomes(report)).toEqual([outcome]);
  // Simulated time.
  expect(report.duration_ms).toBeLessThan(120_000);
});

test.each([
  ["responses-outlive-session-for-60s", "F-205", "pass"],
  ["input-items-outlive-response-for-60s", "T-124", "pass"],
  ["rewritten-files-lag-60s", "X-134", "pass"],
  ["search-index-lags-60s", "ME-242", "pass"],
  ["replica-lacks-new-objects-for-20s", "T-117", "pass"],
  ["replica-serves-old-objects-for-20s", "ME-104", "pass"],
  ["listings-lag-60s", "ME-103", "pass"],
  ["record-ids-unique-within-a-memory", "ME-240", "pass"],
  ["recall-degraded-to-one-result", "ME-242", "inconclusive"],
  ["graph-truncated-to-one-node", "ME-10", "inconclusive"],
  ["stderr-interleaves-late", "EN-154", "pass"],
  ["instant-agent", "S-09", "pass"],
  ["instant-agent", "S-117", "pass"],
  ["instant-agent", "S-118", "pass"],
  ["instant-agent", "S-119", "pass"],
  ["instant-agent", "T-140", "pass"],
])("on %s, %s is %s", async (variantId, checkId, outcome) => {
  expect(listOutcomes(await runAgainstReferenceServer(CHECKS, getPatches(variantId), { only: [checkId] }))).toEqual([
    outcome,
  ]);
});

test("a stream with corrupted tool arguments is not taken for a lagging stored response", async () => {
  const splitCharacters = rewriteSseFrames(async function* (frames) {
    for await (const frame of frames) {
      const bytes = Buffer.from(frame);
      for (let offset = 0; offset < bytes.length; offset += 1021) yield bytes.toString("utf8", offset, offset + 1021);
    }
  });
  const report = await runAgainstReferenceServer(CHECKS, [splitCharacters], { class: "core" });
  expect(report.verdict).toBe("failed");
  // Simulated time.
  expect(report.duration_ms).toBeLessThan(60_000);
});

test("an output that is stored after the status does not fail T-120 when it runs alone", async () => {
  let readCount = 0;
  const lateOutputPatch = mutateSuccessResponse(
    RESPONSE_ROUTES.read,
    updateField("output", (output) => (++readCount > 2 ? output : [])),
  );
  const report = await runAgainstReferenceServer(CHECKS, [lateOutputPatch], { only: ["T-120"] });
  expect(listOutcomes(report)).toEqual(["pass"]);
});

test("a large listing that never updates is polled until the timeout, within the memory limit", async () => {
  const paddingPatch = mutateSuccessResponse("GET /v1/harnesses", setField("padding", "x".repeat(1_000_000)));
  const patches = [...getPatches("deleted-harness-still-listed"), paddingPatch];
  const report = await runAgainstReferenceServer(CHECKS, patches, { only: "F-170" });
  expect([listOutcomes(report), report.problems]).toEqual([["fail"], []]);
});
