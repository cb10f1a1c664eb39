import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { replaceWithError, setHeader, stubResponse } from "../../stubs/patches/index.ts";

test("S-119 is conclusive when the first attempt of each task gets a 429", async () => {
  const observedKeys = new Set();
  const isFirstTry = ({ headers }) => {
    const key = headers.get("idempotency-key");
    return !observedKeys.has(key) && !!observedKeys.add(key);
  };
  const rateLimitPatch = stubResponse(
    "POST /v1/responses",
    isFirstTry,
    replaceWithError(429, "rate_limited"),
    setHeader("Retry-After", "1"),
  );
  const report = await runAgainstReferenceServer(CHECKS, [rateLimitPatch], { only: "S-119" });
  expect(report).toMatchObject({ checks: [{ outcome: "pass" }], agent_tasks: 1 });
});
