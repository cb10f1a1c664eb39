import { describe, expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { startFetchServer } from "../../fixture/listen.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { formatVerdict } from "../../src/report/messages.ts";
import { exitStatusOf, isBlockingSkip } from "../../src/report/verdict.ts";
import { replaceWithError, stubResponse } from "../../stubs/patches/index.ts";
import { RESPONSE_ROUTES } from "../../stubs/patches/routes.ts";
import { getPatches } from "../reference-runs.ts";

describe("a run that leaves a MUST unverified", () => {
  test("has no official conformance claim if it has problems", async () => {
    const patch = stubResponse(
      RESPONSE_ROUTES.create,
      ({ body }) => body?.input,
      replaceWithError(429, "quota_exhausted"),
    );
    const report = await runAgainstReferenceServer(CHECKS, [patch], { class: "core", profile: "official" });
    expect(report).toMatchObject({
      summary: { fail: 0, error: 0 },
      coverage: { complete: true },
      conformant: false,
      conformant_with_skips: false,
      highest_class_passed: "",
    });
    expect(exitStatusOf(report)).toBe(2);
  });

  test("prints UNVERIFIED and exits with 0, and has the official wording only in the official profile", async () => {
    const patches = getPatches("silent-agent");
    const report = await runAgainstReferenceServer(CHECKS, patches, { class: "core" });
    expect(report.verdict_line).toMatch(/^UNVERIFIED — UHP [\d-]+ \(core\)/);
    expect(report.conformant_with_skips).toBe(true);
    expect(exitStatusOf(report)).toBe(0);
    expect(formatVerdict({ ...report, profile: "official" })).toMatch(/^CONFORMANT WITH SKIPS/);
  });

  test("is not excused by a --plugin-mcp-url that is no fixture", async () => {
    const otherServer = await startFetchServer(async () => new Response(null, { status: 404 }));
    try {
      const { checks } = await runAgainstReferenceServer(CHECKS, [], {
        only: "P-180,P-181,P-182",
        pluginMcpUrl: otherServer.url,
      });
      expect(checks.map(isBlockingSkip)).toEqual([true, true, true]);
    } finally {
      await otherServer.close();
    }
  });
});
