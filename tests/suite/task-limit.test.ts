import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { isFailureOrError } from "../../src/report/verdict.ts";
import { overrideMethod } from "../../stubs/patches/index.ts";
import { interceptRequest } from "../../stubs/patches/middleware.ts";
import { RESPONSE_ROUTES } from "../../stubs/patches/routes.ts";
import { DEFAULT_API_KEY } from "../../stubs/server/options.ts";

/** Replaces each task request that the reference server rejects or replays with a valid one. */
function buildAcceptAllPatch(editResponse = (response) => response) {
  return interceptRequest(RESPONSE_ROUTES.create, async ({ request, call, next }) => {
    const headers = new Headers(call.headers);
    headers.delete("idempotency-key");
    const response = await next(new Request(request, { headers }));
    if (response.ok) return editResponse(response);
    const body = JSON.stringify({ input: "ok", background: call.body?.background === true });
    const validHeaders = { authorization: `Bearer ${DEFAULT_API_KEY}`, "content-type": "application/json" };
    return editResponse(await next(new Request(call.url, { method: "POST", headers: validHeaders, body })));
  });
}

/** Counts tasks on the server, not from the report. */
async function runCountingTasks(patches, options) {
  let startedTaskCount = 0;
  const events = [];
  const countingPatch = overrideMethod("runner", "startTask", (start, task) => {
    startedTaskCount++;
    return start(task);
  });
  const onEvent = (event) => events.push(event);
  const report = await runAgainstReferenceServer(CHECKS, [countingPatch, ...patches], { onEvent, ...options });
  return { report, plan: events[0].plan, startedTaskCount };
}

test.for([0, 1, 2, 7])("a server that accepts everything starts exactly maxTasks = %i tasks", async (maxTasks) => {
  const { plan, startedTaskCount } = await runCountingTasks([buildAcceptAllPatch()], { class: "core", maxTasks });
  expect([startedTaskCount, plan.worstCaseAgentTasks]).toEqual([maxTasks, maxTasks]);
});

test.for([
  ["202 with no id", () => Response.json({}, { status: 202 })],
  ["500", () => Response.json({ error: { code: "internal" } }, { status: 500, headers: { "uhp-version": "x" } })],
  ["one id for every task", () => Response.json({ id: "resp_1", status: "completed" })],
])("maxTasks holds on a server that runs a task and returns %s", async ([, editResponse]) => {
  const { startedTaskCount } = await runCountingTasks([buildAcceptAllPatch(editResponse)], {
    class: "core",
    maxTasks: 3,
  });
  expect(startedTaskCount).toBe(3);
});

test("a server that accepts everything stays within the worst case", async () => {
  const { plan, startedTaskCount } = await runCountingTasks([buildAcceptAllPatch()], {});
  expect(startedTaskCount).toBeGreaterThan(plan.agentTasks);
  expect(startedTaskCount).toBeLessThanOrEqual(plan.worstCaseAgentTasks);
});

test("a limited run on a correct server still verifies the rejection of invalid tasks", async () => {
  const { report, startedTaskCount } = await runCountingTasks([], { class: "core", maxTasks: 4 });
  expect(startedTaskCount).toBe(3);
  expect(report.checks.filter(isFailureOrError)).toEqual([]);
  expect(report.checks.find(({ id }) => id === "E-108").outcome).toBe("pass");
});

test("an accepted task with no input is cancelled, not awaited", async () => {
  const cancelledIds = [];
  const cancelSpy = interceptRequest(RESPONSE_ROUTES.cancel, ({ request, call, next }) => {
    cancelledIds.push(call.url.pathname);
    return next(request);
  });
  const { report } = await runCountingTasks([buildAcceptAllPatch(), cancelSpy], { only: "T-101" });
  expect(report.agent_tasks).toBe(1);
  expect(cancelledIds).not.toEqual([]);
});
