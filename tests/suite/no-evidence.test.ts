import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { interceptRequest } from "../../stubs/patches/index.ts";

// A response without headers or body satisfies no requirement, so only checks of discovery can pass.
const dependsOnlyOnDiscovery = (check) =>
  /^[DV]-/.test(check.id) || check.requirements.includes("plugins.schemas-listed");

function buildStaticResponsePatch(status, body) {
  return interceptRequest("*", ({ request, call, next }) =>
    call.route === "GET /v1/uhp" ? next(request) : new Response(body, { status }),
  );
}

test.each([
  [200, "{}"],
  [404, null],
  [500, null],
])("no check passes or throws if every route except discovery returns %i %s", async (status, body) => {
  const report = await runAgainstReferenceServer(CHECKS, [buildStaticResponsePatch(status, body)]);
  const passed = report.checks.filter((check) => check.outcome === "pass" && !check.detail.startsWith("advisory"));
  expect(passed.filter((check) => !dependsOnlyOnDiscovery(check)).map((check) => `${check.id} ${check.title}`)).toEqual(
    [],
  );
  expect(report.checks.filter((check) => check.outcome === "error")).toEqual([]);
  expect(report.verdict).toBe("failed");
});
