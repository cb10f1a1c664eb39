import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import securityChecks from "../../checks/security/index.ts";
import { isUnprefixedCustomCode } from "../../checks/support/errors/codes.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { mutateAnyResponse, overrideOptions, setHeader } from "../../stubs/patches/index.ts";
import { getPatches } from "../reference-runs.ts";

const LIFECYCLE_AND_ERROR_CHECKS = CHECKS.filter(
  (check) => /^[ADEV]-/.test(check.id) && !securityChecks.includes(check),
);
const getNonPassingIds = (report) => report.checks.filter(({ outcome }) => outcome !== "pass").map(({ id }) => id);
const getRequirementIds = (findings) => findings.flatMap((finding) => finding.requirements);

// The reference server runs in process, so these hosts are never contacted.
test("plain HTTP fails off loopback, and https without HSTS warns", async () => {
  const only = ["D-104"];
  const httpReport = await runAgainstReferenceServer(LIFECYCLE_AND_ERROR_CHECKS, [], { url: "http://uhp.test", only });
  expect(getRequirementIds(httpReport.checks[0].findings)).toEqual(["architecture.tls"]);

  const withoutHsts = mutateAnyResponse("*", setHeader("Strict-Transport-Security", null));
  const httpsReport = await runAgainstReferenceServer(LIFECYCLE_AND_ERROR_CHECKS, [withoutHsts], {
    url: "https://uhp.test",
    only,
  });
  expect(getNonPassingIds(httpsReport)).toEqual([]);
  expect(getRequirementIds(httpsReport.advisories)).toEqual(["security.hsts"]);
});

test("without tasks, only the checks of downloads and of task requests are left out", async () => {
  const report = await runAgainstReferenceServer(LIFECYCLE_AND_ERROR_CHECKS, [], { maxTasks: 0 });
  expect(getNonPassingIds(report)).toEqual(["D-421", "V-103", "E-108", "E-402"]);
  expect(report.agent_tasks).toBe(0);
});

test.each(["e", "error"])("the short key %j is not misclassified as an echo", async (apiKey) => {
  const report = await runAgainstReferenceServer(LIFECYCLE_AND_ERROR_CHECKS, [overrideOptions({ apiKey })], {
    apiKey,
    only: ["A"],
  });
  expect(getNonPassingIds(report)).toEqual([]);
});

test("a server that looks up the id first passes on real ids, and is inconclusive without", async () => {
  const patches = getPatches("id-looked-up-before-key");
  const only = ["A-101"];
  expect(getNonPassingIds(await runAgainstReferenceServer(LIFECYCLE_AND_ERROR_CHECKS, patches, { only }))).toEqual([]);
  const [withoutTasks] = (await runAgainstReferenceServer(LIFECYCLE_AND_ERROR_CHECKS, patches, { only, maxTasks: 0 }))
    .checks;
  expect(withoutTasks.skip_kind).toBe("inconclusive");
});

test("an older default version hides no capability of the version under test", async () => {
  const report = await runAgainstReferenceServer(LIFECYCLE_AND_ERROR_CHECKS, getPatches("default-version-is-oldest"), {
    only: ["D-101"],
  });
  expect(getNonPassingIds(report)).toEqual([]);
  expect(report.advisories).toEqual([]);
});

test.each([
  ["not_found", true],
  ["conflict", true],
  ["rate_limit_exceeded", true],
  ["acme_not_found", false],
  ["session_busy", false],
])("isUnprefixedCustomCode(%j) is %s", (code, isBare) => {
  expect(isUnprefixedCustomCode(code)).toBe(isBare);
});

test("no request of another probe comes between those of V-105", async () => {
  let probeIds = [];
  const onTraffic = ({ exchanges }) => (probeIds = exchanges.map(({ probeId }) => probeId));
  await runAgainstReferenceServer(LIFECYCLE_AND_ERROR_CHECKS, [], { maxTasks: 0 }, { onTraffic });
  const interval = probeIds.slice(probeIds.indexOf("V-105.1"), probeIds.lastIndexOf("V-105.1"));
  expect(new Set(interval)).toEqual(new Set(["V-105.1"]));
});
