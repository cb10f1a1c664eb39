import { afterAll, expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { addUrlTag } from "../../fixture/mcp/contract.ts";
import { startFixture } from "../../fixture/mcp/http.ts";
import { fetchReceivedRequests, identifyFixture } from "../../fixture/mcp/identify.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { listOutcomes } from "../outcomes.ts";
import { getPatches } from "../reference-runs.ts";

const fixture = await startFixture();
afterAll(() => fixture.close());

const ONLY = ["P-11", "T-12", "F-250", "F-252", "F-253"];
// The scripted agent spends its step on a missing tool too, so T-12 sees the budget without the fixture.
const skip = "T-12";
const runMcpChecks = (options, patches = []) => runAgainstReferenceServer(CHECKS, patches, { only: ONLY, ...options });
const getDistinctOutcomes = (report) => [...new Set(listOutcomes(report))];

test("a remote target without a fixture starts no task, and each check names the option", async () => {
  const report = await runMcpChecks({ url: "https://uhp.invalid" });
  expect(getDistinctOutcomes(report)).toEqual(["inconclusive"]);
  for (const check of report.checks) expect(check.detail).toContain("--plugin-mcp-url");
  expect(report.agent_tasks).toBe(0);
});

test("a fixture at --plugin-mcp-url makes the header and connection requirements conclusive", async () => {
  const options = { url: "https://uhp.invalid", pluginMcpUrl: fixture.url };
  expect(getDistinctOutcomes(await runMcpChecks(options))).toEqual(["pass"]);
  const failingReport = await runMcpChecks(options, getPatches("disabled-mcp-server-connected"));
  expect(failingReport.checks.filter((check) => check.outcome === "fail").map((check) => check.id)).toEqual(["F-253"]);
});

test("an address that is not the fixture is named as the cause", async () => {
  const report = await runMcpChecks({ skip, pluginMcpUrl: new URL("/elsewhere", fixture.url).href });
  expect(getDistinctOutcomes(report)).toEqual(["inconclusive"]);
  for (const check of report.checks)
    expect(check.detail).toContain("--plugin-mcp-url did not respond as an MCP server");
});

test.each(["localhost:8092", "ftp://localhost/mcp", "http://user@localhost/mcp", "http://localhost/mcp#part"])(
  "the URL %s is rejected",
  (pluginMcpUrl) => expect(runMcpChecks({ pluginMcpUrl })).rejects.toThrow("--plugin-mcp-url must be"),
);

test("if the server cannot reach the loopback fixture, the skip message names the fix", async () => {
  const report = await runMcpChecks({ skip }, getPatches("cannot-reach-our-loopback"));
  expect(getDistinctOutcomes(report)).toEqual(["inconclusive"]);
  for (const check of report.checks) expect(check.detail).toContain("container");
});

test("the tool call is unverified if the agent declines to call the tool", async () => {
  const report = await runMcpChecks({ only: ["P-11", "T-12", "F-250"] }, getPatches("agent-declines-mcp-tools"));
  expect(getDistinctOutcomes(report)).toEqual(["inconclusive"]);
});

test("the fixture returns recorded requests only for a matching tag", async () => {
  await identifyFixture(addUrlTag(fixture.url, "a-long-enough-secret"));
  expect((await fetchReceivedRequests(fixture.url, "a-long-enough")).map(({ method }) => method)).toContain(
    "tools/call",
  );
  expect(await fetchReceivedRequests(fixture.url, "another-long-secret")).toEqual([]);
  await expect(fetchReceivedRequests(fixture.url, "a-long")).rejects.toThrow();
});
