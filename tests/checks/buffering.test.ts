import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { sleep } from "../../src/common/clock.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { interceptRequest, overrideMethod, overrideOptions, rewriteSseFrames } from "../../stubs/patches/index.ts";
import { RESPONSE_ROUTES } from "../../stubs/patches/routes.ts";

function bufferFirstStreams(streams) {
  let streamCount = 0;
  return rewriteSseFrames(async function* (frames) {
    if (++streamCount > streams) return yield* frames;
    let bufferedText = "";
    for await (const frame of frames) bufferedText += frame;
    yield bufferedText;
  });
}

test.each([
  [0, "pass", 1],
  [1, "pass", 2],
  [2, "fail", 2],
])("with %i buffered streams, S-09 has outcome %s after %i tasks", async (streams, outcome, tasks) => {
  const report = await runAgainstReferenceServer(CHECKS, [bufferFirstStreams(streams)], { only: "S-09" });
  expect([report.checks[0].outcome, report.agent_tasks]).toEqual([outcome, tasks]);
});

const instantAgentPatches = [overrideOptions({ taskMs: 0 }), overrideMethod("pace", "getSlowReplyMs", () => 0)];
const slowAcceptPatch = interceptRequest(RESPONSE_ROUTES.create, async ({ request, next, clock }) => {
  await sleep(clock, 8_000);
  return next(request);
});

test.each([
  ["pass", "slow to accept a task", slowAcceptPatch],
  ["fail", "buffering", bufferFirstStreams(Number.POSITIVE_INFINITY)],
])("S-09 and S-117 %s where the agent is instant and the server is %s", async (outcome, _, patch) => {
  const report = await runAgainstReferenceServer(CHECKS, [...instantAgentPatches, patch], { only: ["S-09", "S-117"] });
  expect(report.checks.map((check) => check.outcome)).toEqual([outcome, outcome]);
});
