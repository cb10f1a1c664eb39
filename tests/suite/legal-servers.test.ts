import { describe, expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { sleep } from "../../src/common/clock.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { interceptRequest, overrideMethod, replaceWithError, stubResponse } from "../../stubs/patches/index.ts";
import { MEMORY_ROUTES } from "../../stubs/patches/routes.ts";
import { getPatches } from "../reference-runs.ts";

const runChecksById = (ids, patches, options = {}) =>
  runAgainstReferenceServer(CHECKS, patches, { only: ids.replaceAll(" ", ","), ...options });
const listNonPassing = ({ checks }) =>
  checks.filter(({ outcome }) => outcome !== "pass").map(({ id, detail }) => `${id}: ${detail}`);
const addLatency = (latencyMs) =>
  interceptRequest("*", async ({ request, next, clock }) => {
    await sleep(clock, latencyMs, new AbortController().signal);
    return next(request);
  });

describe("a legal server", () => {
  test.each([
    ["cancel-takes-two-minutes", "C-03 C-110 C-111 F-172 F-203"],
    ["stream-closes-after-45-seconds", "S-106"],
    ["no-deltas", "F-172 T-126"],
  ])("%s passes %s", async (variantId, ids) => {
    expect(listNonPassing(await runChecksById(ids, getPatches(variantId)))).toEqual([]);
  });

  test.each([
    ["shared-view-on-catch-all-route", "R-04 R-102 R-103", "sessions.share-write-rejected"],
    ["harness-names-truncated", "F-101 F-110 F-112 F-140 F-160", "harnesses.name-not-truncated"],
  ])("%s passes %s with an advisory on %s", async (variantId, ids, requirementId) => {
    const report = await runChecksById(ids, getPatches(variantId));
    expect(listNonPassing(report)).toEqual([]);
    expect(new Set(report.advisories.flatMap(({ requirements }) => requirements))).toEqual(new Set([requirementId]));
  });

  test.each([
    ["memory-queries-in-another-language", "ME-301"],
    ["setup-output-kept-out-of-the-log", "EN-130 EN-137"],
  ])("%s makes %s not applicable", async (variantId, ids) => {
    const { checks } = await runChecksById(ids, getPatches(variantId));
    expect(new Set(checks.map((check) => check.skip_kind))).toEqual(new Set(["not_applicable"]));
  });

  test("with an instant agent passes the checks that need a running task", async () => {
    const ids = "T-115 T-126 C-03 C-108 C-110 C-111 C-112 C-113 F-172 F-203";
    expect(listNonPassing(await runChecksById(ids, [...getPatches("instant-agent"), addLatency(20)]))).toEqual([]);
  });

  test("with 1.5 s of latency passes the checks that send requests during a sleep", async () => {
    const patches = [...getPatches("instant-agent"), addLatency(1_500)];
    expect(listNonPassing(await runChecksById("EN-124 EN-128 EN-129 EN-155 B-04", patches))).toEqual([]);
  });
});

describe("a faulty server", () => {
  test("that never closes a stream fails after --task-timeout, and the failure states the wait", async () => {
    const { checks } = await runChecksById("S-106", getPatches("stream-stays-open"), { taskTimeout: 100 });
    expect(checks[0].findings[0].got).toContain("still open 100 s later");
  });

  test("that never ends a cancelled task fails after --task-timeout, and the failure states the wait", async () => {
    const patches = [
      overrideMethod("tasks", "cancelTask", () => {}),
      overrideMethod("pace", "getSlowReplyMs", () => 900_000),
    ];
    const report = await runChecksById("C-03", patches, { taskTimeout: 150 });
    expect(report.checks[0].findings[0].expected).toContain("(waited 150 s)");
    expect(report.problems).toEqual([]);
  });

  test.each(["link-takes-tasks", "link-takes-cancel", "link-takes-uploads", "link-takes-delete"])(
    "%s fails R-04",
    async (defectId) => expect((await runChecksById("R-04", getPatches(defectId))).checks[0].outcome).toBe("fail"),
  );

  test("that returns 500 for a query leaves ME-301 inconclusive", async () => {
    const patch = stubResponse(MEMORY_ROUTES.freeQuery, () => true, replaceWithError(500, "server_error"));
    expect((await runChecksById("ME-301", [patch])).checks[0].skip_kind).toBe("inconclusive");
  });
});
