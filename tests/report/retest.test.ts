import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { compareBaseline, readBaseline, updateBaseline } from "../../src/report/baseline.ts";
import { diffReports } from "../../src/report/diff.ts";
import { assignProbeIds } from "../../src/runner/planning/probe-ids.ts";
import { buildRerunOptions } from "../../src/runner/planning/rerun.ts";
import { mutateSuccessResponse, setHeader } from "../../stubs/patches/index.ts";
import { RESPONSE_ROUTES } from "../../stubs/patches/routes.ts";
import { runCli } from "../resilience/helpers.ts";
import { createTempFilePath } from "../temp-files.ts";

// V-102 audits every exchange, and only C-03's probe sends the cancel request.
const defect = mutateSuccessResponse(RESPONSE_ROUTES.cancel, setHeader("uhp-version", null));
const failing = await runAgainstReferenceServer(CHECKS, [defect], { only: "V-102,C-03" });
const rerunOptions = buildRerunOptions(CHECKS, failing);
const auditAlone = await runAgainstReferenceServer(CHECKS, [defect], { only: "V-102" });
const fixed = await runAgainstReferenceServer(CHECKS, [], rerunOptions);
const getAudit = (report) => report.checks.find(({ id }) => id === "V-102");

/** The report as release 0.1.0 wrote it. */
function removeTrafficFields(report) {
  return JSON.parse(JSON.stringify(report, (key, value) => (key.endsWith("traffic") ? undefined : value)));
}

async function recordBaseline(report) {
  const path = createTempFilePath("baseline.yml", "");
  await updateBaseline(path, await readBaseline(path, {}), report);
  return { baseline: await readBaseline(path, {}), text: readFileSync(path, "utf8") };
}

describe("probe ids", () => {
  test("are unique, and independent of the order of the checks", () => {
    const probeIds = assignProbeIds(CHECKS);
    expect(new Set(probeIds.values()).size).toBe(probeIds.size);
    const reversedIds = assignProbeIds(CHECKS.toReversed());
    expect([...probeIds].filter(([probe, id]) => reversedIds.get(probe) !== id)).toEqual([]);
  });

  test("are recorded on exchanges and findings", () => {
    const [{ traffic, evidence }] = getAudit(failing).findings;
    expect(traffic.route).toBe(RESPONSE_ROUTES.cancel);
    expect(traffic.probes).toContain(failing.exchanges.find(({ id }) => id === evidence[0]).probe);
  });
});

describe("a rerun", () => {
  test("fails again on an unfixed server, and passes on a fixed one", async () => {
    expect(rerunOptions.only).toEqual(["V-102"]);
    expect(getAudit(await runAgainstReferenceServer(CHECKS, [defect], rerunOptions)).outcome).toBe("fail");
    expect(getAudit(fixed).outcome).toBe("pass");
  });

  test("is inconclusive if it cannot send the traffic", async () => {
    const report = await runAgainstReferenceServer(CHECKS, [defect], { ...rerunOptions, maxTasks: 0 });
    expect(getAudit(report)).toMatchObject({ skip_kind: "inconclusive", detail: expect.stringContaining("/cancel") });
  });

  test("of a failed audit without recorded traffic selects every check", () => {
    expect(buildRerunOptions(CHECKS, removeTrafficFields(failing)).only).toBeUndefined();
  });
});

describe("a failure is fixed only if its traffic was sent again", () => {
  test("in diff", () => {
    expect(getAudit(auditAlone).outcome).toBe("pass");
    expect(diffReports(failing, auditAlone)).toMatchObject({ fixed: [], notRetested: [{ after: { id: "V-102" } }] });
    expect(diffReports(failing, fixed)).toMatchObject({ fixed: [{ after: { id: "V-102" } }], notRetested: [] });
    expect(diffReports(removeTrafficFields(failing), auditAlone).fixed).toEqual([]);
  });

  test("in a diff of two reports without recorded traffic", async () => {
    const [oldPath, newPath] = [failing, auditAlone].map((report) =>
      createTempFilePath("report.json", JSON.stringify(removeTrafficFields(report))),
    );
    expect((await runCli(["diff", oldPath, newPath])).stdout).toContain(
      "0 fixed · 0 changed · 0 unchanged · 1 not retested",
    );
  });

  test("in a baseline", async () => {
    const { baseline, text } = await recordBaseline(failing);
    expect(text).toContain(`route: ${RESPONSE_ROUTES.cancel}`);
    expect(compareBaseline(baseline, auditAlone)).toMatchObject({ ok: true, stale: [] });
    expect(compareBaseline(baseline, fixed).stale).toHaveLength(1);
  });

  test("in a baseline without recorded traffic, which needs a complete run", async () => {
    const { baseline } = await recordBaseline(removeTrafficFields(failing));
    expect(compareBaseline(baseline, auditAlone).stale).toEqual([]);
    expect(
      compareBaseline(baseline, await runAgainstReferenceServer(CHECKS, [], { class: "core" })).stale,
    ).toHaveLength(1);
  });
});
