import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import {
  interceptRequest,
  mutateErrorResponse,
  replaceWithError,
  setHeader,
  stubResponse,
} from "../../stubs/patches/index.ts";
import { HARNESS_ROUTES, RESPONSE_ROUTES, SESSION_ROUTES } from "../../stubs/patches/routes.ts";
import { runAndGetOutcome } from "../reference-runs.ts";

const buildRateLimitPatch = (isRateLimited) =>
  stubResponse(
    RESPONSE_ROUTES.create,
    isRateLimited,
    replaceWithError(429, "rate_limited"),
    setHeader("Retry-After", "10"),
  );

test.each([1, 2, 3])(
  "a repeated request is observed to wait even if keyed request %i is delayed until the task ends",
  async (nth) => {
    let keyedRequestCount = 0;
    const rateLimitPatch = buildRateLimitPatch(
      ({ headers }) => headers.has("idempotency-key") && ++keyedRequestCount === nth,
    );
    expect(await runAndGetOutcome("T-119", rateLimitPatch)).toBe("pass");
  },
);

/** The first `times` listings with limit=100 start with a session that later pages omit. */
function prependDeletedSession(times) {
  let remainingCount = times;
  return interceptRequest(SESSION_ROUTES.list, async ({ request, call, next }) => {
    const response = await next(request);
    if (call.url.search !== "?limit=100" || remainingCount === 0) return response;
    const page = await response.json();
    return Response.json({ ...page, sessions: [{ id: `hsess_gone${remainingCount--}` }, ...page.sessions] }, response);
  });
}

test("concurrent deletions during pagination cause no failure", async () => {
  expect(await runAndGetOutcome("X-103", prependDeletedSession(16))).toBe("pass");
  expect(await runAndGetOutcome("X-103", prependDeletedSession(1000))).toBe("inconclusive");
});

test("harness retirement is evaluated on a server that runs one task at a time", async () => {
  let runningTaskCountAtDelete = 0;
  const singleTaskLimitPatch = interceptRequest(RESPONSE_ROUTES.create, ({ request, next, services }) =>
    services.runner.running.size === 0
      ? next(request)
      : Response.json({ error: { code: "rate_limited" } }, { status: 429, headers: { "Retry-After": "1" } }),
  );
  const deleteSpyPatch = interceptRequest(HARNESS_ROUTES.delete, ({ request, next, services }) => {
    runningTaskCountAtDelete = Math.max(runningTaskCountAtDelete, services.runner.running.size);
    return next(request);
  });
  expect(await runAndGetOutcome("F-172", singleTaskLimitPatch, deleteSpyPatch)).toBe("pass");
  expect(runningTaskCountAtDelete).toBe(1);
});

test.each([
  [409, "conflict", []],
  [500, "internal_error", ["harnesses.if-match-stale"]],
])("status %i for the concurrent updates that were not applied", async (status, code, requirementIds) => {
  const patch = mutateErrorResponse(412, replaceWithError(status, code));
  const { advisories } = await runAgainstReferenceServer(CHECKS, [patch], { only: ["F-524"] });
  expect([...new Set(advisories.map(({ cause }) => cause.split(":")[0]))]).toEqual(requirementIds);
});

test("concurrent updates that are all rejected verify nothing", async () => {
  const patch = stubResponse(HARNESS_ROUTES.update, () => true, replaceWithError(412, "precondition_failed"));
  expect(await runAndGetOutcome("F-524", patch)).toBe("not_applicable");
});
