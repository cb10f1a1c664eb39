import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { buildModelChecks } from "../../checks/models/index.ts";
import { buildExplorationBudget } from "../../src/explore/budget.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import environmentDefects from "../../stubs/defects/models/environments.ts";
import harnessDefects from "../../stubs/defects/models/harnesses.ts";
import memoryDefects from "../../stubs/defects/models/memories.ts";
import sessionDefects from "../../stubs/defects/models/sessions.ts";
import { rejectRoute } from "../../stubs/patches/index.ts";
import { SHARE_ROUTES } from "../../stubs/patches/routes.ts";
import { getPatches } from "../reference-runs.ts";

const TEST_OPTIONS = { timeout: 120_000 };
const DEFECTS_BY_CHECK = {
  "X-750": sessionDefects,
  "F-750": harnessDefects,
  "EN-750": environmentDefects,
  "ME-750": memoryDefects,
};

function runModels(patches, options, budget = {}) {
  const checks = buildModelChecks({ ...buildExplorationBudget(), ...budget });
  return runAgainstReferenceServer(checks, patches, { thorough: true, ...options });
}

test.each(
  Object.entries(DEFECTS_BY_CHECK).flatMap(([id, defects]) => defects.map((defect) => [id, defect.id, defect])),
)(
  "%s shrinks %s to at most six commands, within its planned tasks",
  TEST_OPTIONS,
  async (only, _, { patches, violatedRequirements }) => {
    const events = [];
    const report = await runModels(patches, { only, onEvent: (event) => events.push(event) });
    const finding = report.checks[0].findings.find(({ requirements }) => requirements[0] === violatedRequirements[0]);
    expect(finding.occurs_in.match(/ \d+\. /g).length).toBeLessThanOrEqual(6);
    expect(report.agent_tasks).toBeLessThanOrEqual(events.find(({ type }) => type === "planned").plan.agentTasks);
    expect(report.left_behind).toEqual([]);
  },
);

test("every model has at least three defects, which no other check catches", { timeout: 300_000 }, async () => {
  const defectLists = Object.values(DEFECTS_BY_CHECK);
  expect(Math.min(...defectLists.map(({ length }) => length))).toBeGreaterThanOrEqual(3);
  const patches = defectLists.flat().flatMap((defect) => defect.patches);
  const skip = Object.keys(DEFECTS_BY_CHECK).join();
  const report = await runAgainstReferenceServer(CHECKS, patches, { thorough: true, skip });
  expect(report.checks.flatMap(({ id, findings }) => findings.map(({ cause }) => `${id} ${cause}`))).toEqual([]);
  expect(report).toMatchObject({ advisories: [], problems: [], summary: { fail: 0, error: 0 } });
});

test("a command that the server rejects is reported, and hides no failure of the others", TEST_OPTIONS, async () => {
  const { patches, violatedRequirements } = sessionDefects.find(({ violatedRequirements: [id] }) => /^files/.test(id));
  const rejectShares = rejectRoute(SHARE_ROUTES.publish, 400, "invalid_input");
  const { checks, left_behind } = await runModels([rejectShares, ...patches], { only: "X-750" });
  expect(checks[0].findings.map(({ requirements }) => requirements[0])).toEqual(
    expect.arrayContaining(["sessions.share-publish", violatedRequirements[0]]),
  );
  expect(left_behind).toEqual([]);
});

test("a second grant that adds to the first is reported under memories.grant-replaces", TEST_OPTIONS, async () => {
  const patches = getPatches("grant-repeat-merges");
  const { checks } = await runModels(patches, { only: "ME-750" });
  expect(checks[0].findings.map(({ requirements }) => requirements)).toEqual([["memories.grant-replaces"]]);
});

test("every model passes with one key", TEST_OPTIONS, async () => {
  const { checks } = await runModels([], { secondApiKey: undefined }, { attemptCount: 1 });
  expect(checks.map(({ outcome }) => outcome)).toEqual(["pass", "pass", "pass", "pass"]);
});

test("--max-tasks below the session model's plan starts no task", async () => {
  const report = await runModels([], { only: "X-750", maxTasks: 74 });
  expect(report).toMatchObject({ agent_tasks: 0, checks: [{ skip_kind: "inconclusive" }] });
});
