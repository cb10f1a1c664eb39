import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { sleep } from "../../src/common/clock.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { interceptRequest } from "../../stubs/patches/index.ts";

test("the cleanup removes everything from a server that handles one DELETE at a time, in a second each", async () => {
  let queue = Promise.resolve();
  const serializeDeletes = interceptRequest("*", async ({ request, next, clock }) => {
    if (request.method === "DELETE") {
      queue = queue.then(() => sleep(clock, 1000));
      await queue;
    }
    return next(request);
  });
  const report = await runAgainstReferenceServer(CHECKS, [serializeDeletes], {
    thorough: true,
    only: "F-08,T-700,T-703",
  });
  expect(report.agent_tasks).toBeGreaterThan(16);
  expect(report.left_behind.filter((entry) => !entry.startsWith("upload"))).toEqual([]);
});
