import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { sleep } from "../../src/common/clock.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { interceptRequest, overrideMethod } from "../../stubs/patches/index.ts";
import { injectLatency } from "../../stubs/variants/lifecycle/latency.ts";
import { getOutcomes } from "../outcomes.ts";
import { getPatches } from "../reference-runs.ts";

const TEST_OPTIONS = { timeout: 120_000 };
/** The checks that compare times, or send a request while a task or a build runs. */
const TIMED_CHECKS =
  "C-03,C-108,C-110,C-111,C-112,C-451,C-452,C-453,C-800,S-09,S-117,S-118,S-119,T-115,T-116,T-119,T-126,T-140," +
  "F-172,F-203,EN-124,EN-128,EN-129,EN-583";
const FREQUENT_STALLS = { maxDelayMs: 100, stallProbability: 0.25, maxStallMs: 8_000 };
const SEED_COUNT = Number(process.env.UHP_LATENCY_SEEDS ?? 3);

const instantAgentPatches = getPatches("instant-agent");

test.each(
  Array.from({ length: SEED_COUNT }, (_, seed) => [
    [seed, "normal", []],
    [seed, "instant", instantAgentPatches],
  ]).flat(),
)("delays and stalls of seed %i fail no check, with the %s agent", TEST_OPTIONS, async (seed, _, patches) => {
  const { checks } = await runAgainstReferenceServer(CHECKS, [...patches, injectLatency(seed, FREQUENT_STALLS)], {
    only: TIMED_CHECKS,
  });
  const failures = checks.filter(({ outcome }) => outcome === "fail" || outcome === "error");
  expect(failures.map(({ id, detail }) => `${id}: ${detail}`)).toEqual([]);
  expect(checks.filter(({ outcome }) => outcome === "pass").length).toBeGreaterThan(checks.length / 2);
});

test.each([20_000, 200])(
  "C-108 passes if the first task ends while a second one is delayed, and a slow reply takes %i ms",
  async (slowReplyMs) => {
    let wasDelayed = false;
    const delaySecondTask = interceptRequest("POST /v1/responses", async ({ request, call, next, clock, services }) => {
      const [runningTask] = services.runner.running;
      if (!wasDelayed && call.body.background && runningTask?.request.stream) {
        wasDelayed = true;
        await services.tasks.waitForTask(runningTask);
        await sleep(clock, slowReplyMs / 2);
      }
      return next(request);
    });
    const report = await runAgainstReferenceServer(
      CHECKS,
      [delaySecondTask, overrideMethod("pace", "getSlowReplyMs", () => slowReplyMs)],
      { only: "C-108" },
    );
    expect(wasDelayed).toBe(true);
    expect(getOutcomes(report)).toEqual({ "C-108": "pass" });
  },
);

test.each([
  ["F-250", "plain"],
  ["F-251", "events"],
  ["F-526", "dormant"],
  ["F-527", "dormant"],
  ["P-11", "remote"],
  ["P-180", "second"],
])("%s passes if the first connection to the MCP server %s times out", TEST_OPTIONS, async (id, name) => {
  const attemptedUrls = new Set();
  const omitServerOnce = overrideMethod("mcp", "attachServer", async (original, task, server, getEndpoint) => {
    const { url } = getEndpoint();
    if (!url.endsWith(name) || attemptedUrls.has(url)) return original(task, server, getEndpoint);
    attemptedUrls.add(url);
  });
  const report = await runAgainstReferenceServer(CHECKS, [omitServerOnce], { only: id });
  expect(attemptedUrls.size).toBeGreaterThan(0);
  expect(getOutcomes(report)).toEqual({ [id]: "pass" });
});

test("X-112 passes if the first tool call that reads a file times out", async () => {
  let callCount = 0;
  const failFirstCall = overrideMethod("tools", "callTool", async (original, task, call) =>
    callCount++ === 0 ? "The tool timed out." : original(task, call),
  );
  const report = await runAgainstReferenceServer(CHECKS, [failFirstCall], { only: "X-112" });
  expect(report).toMatchObject({ agent_tasks: 2, checks: [{ outcome: "pass" }] });
});

/** Resets the connection of the first request to `route`, before or after the server handles it. */
function resetFirstRequest(route, isHandled) {
  let requestCount = 0;
  return interceptRequest(route, async ({ request, next }) => {
    if (requestCount++ > 0) return next(request);
    if (isHandled) await next(request);
    throw Object.assign(new Error("socket hang up"), { code: "ECONNRESET" });
  });
}

test.each([
  ["PUT /v1/harnesses/{harness_id}", false, "F-525", "pass"],
  ["PUT /v1/harnesses/{harness_id}", true, "F-525", "pass"],
  ["DELETE /v1/responses/{response_id}", false, "T-124", "pass"],
  ["DELETE /v1/responses/{response_id}", true, "T-124", "skip"],
])("after a reset of %s (handled: %s), %s is %s", TEST_OPTIONS, async (route, isHandled, only, outcome) => {
  const report = await runAgainstReferenceServer(CHECKS, [resetFirstRequest(route, isHandled)], { only });
  expect(getOutcomes(report)).toEqual({ [only]: outcome });
});
