import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { readReport } from "../../src/report/read.ts";
import { expandAllDetails, getVisibleCheckIds, openReport } from "./open-report.ts";

const realReport = await readReport("tests/report/stored/harnessrouter-0.1.0.json");

test("the page opens on the ranked groups, and a blocked check links to its blocker", async () => {
  const page = await openReport(realReport, { hash: "#X-110" });
  expect(await page.locator("main h2").first().textContent()).toBe("Failures, worst first");
  expect(await page.locator("#group-1").textContent()).toMatch(/security.*A-153/s);
  await page.locator("#X-110 .blocker a").click();
  expect(await page.locator("#X-09 .finding").isVisible()).toBe(true);
});

test("a method and a route find the checks that sent that request, whatever is expanded", async () => {
  const report = await runAgainstReferenceServer(CHECKS, [], { only: "D-01,H-01,H-03,E-03" });
  const page = await openReport(report);
  for (const [query, ids] of [
    ["GET /v1/models", ["H-03"]],
    ["get /v1/harnesses", ["H-01"]],
    ["GET /v1/responses/{id}", ["E-03"]],
    ["POST /v1/models", []],
  ]) {
    await page.getByRole("searchbox").fill(query);
    expect(await getVisibleCheckIds(page), query).toEqual(ids);
    await expandAllDetails(page);
  }
});

test("the filters and the open check survive a reload and Back, and one control clears the filters", async () => {
  const page = await openReport(realReport);
  await page.getByRole("searchbox").pressSequentially("upload");
  await page.getByLabel("Class", { exact: true }).selectOption("extended");
  const filteredIds = await getVisibleCheckIds(page);
  expect(filteredIds).toContain("X-111");
  expect(filteredIds.map((id) => realReport.checks.find((check) => check.id === id).class)).not.toContain("core");
  await page.locator("#X-111 > summary").click();
  await page.reload();
  expect(await getVisibleCheckIds(page)).toEqual(filteredIds);
  expect(await page.locator("#X-111[open]").count()).toBe(1);
  await page.getByRole("button", { name: "Clear filters" }).click();
  expect(await getVisibleCheckIds(page)).toHaveLength(realReport.checks.length);
  await page.goBack();
  await expect.poll(() => getVisibleCheckIds(page)).toEqual(filteredIds);
  await page.goBack();
  await expect.poll(() => page.locator("#X-111[open]").count()).toBe(0);
});

test.each([
  ["A-101", '    "code": "invalid_credential",'],
  ["D-104", "content-type: text/plain; charset=utf-8"],
])("the offending field of %s is marked in the formatted response", async (id, line) => {
  const page = await openReport(realReport, { hash: `#${id}` });
  await page.locator(`#${id} .exchange > summary`).first().click();
  expect(await page.locator(`#${id} mark`).first().textContent()).toBe(line);
});

test("a printed page shows every finding, even of a closed or filtered check", async () => {
  const page = await openReport(realReport, { hash: "#?status=pass" });
  await page.emulateMedia({ media: "print" });
  const visibilities = await page.$$eval(".finding", (findings) =>
    findings.map((finding) => finding.checkVisibility()),
  );
  expect(visibilities.length).toBeGreaterThan(70);
  expect(visibilities).not.toContain(false);
});
