import { expect, test } from "vitest";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { SUITE } from "../../src/prove/suite.ts";
import { deleteField, mutateSuccessResponse, setField } from "../../stubs/patches/index.ts";
import { getPatches } from "../reference-runs.ts";

test("a schema finding is an amendment only if its field was specified after publication", async () => {
  const patches = [
    mutateSuccessResponse(
      "GET /v1/sessions/{session_id}/turns",
      deleteField("turns.*.id"),
      setField("turns.*.tools", [1]),
    ),
    mutateSuccessResponse("GET /v1/harnesses", setField("harnesses.*.createdAt", "today")),
  ];
  const report = await runAgainstReferenceServer(SUITE.checks, patches, { only: "V-109,X-04" });
  const { findings } = report.checks.find(({ id }) => id === "V-109");
  expect(findings.map(({ where, amendment }) => [where.match(/createdAt|tools|id$/)?.[0], amendment]).sort()).toEqual([
    ["createdAt", undefined],
    ["id", true],
    ["tools", true],
  ]);
});

test("circumstantial evidence against a MUST gives an advisory that names it", async () => {
  const patches = getPatches("output-events-deferred");
  const report = await runAgainstReferenceServer(SUITE.checks, patches, { only: "S-117" });
  expect(report.checks.map(({ outcome }) => outcome)).toEqual(["pass"]);
  expect(report.advisories.flatMap(({ requirements }) => requirements)).toContain("streaming.not-buffered");
});
