import axe from "axe-core";
import { describe, expect, test } from "vitest";
import { buildCheckResult, buildFailingReport, buildReport, hostileReport, sampleReport } from "../report/samples.ts";
import { expandAllDetails, getVisibleCheckIds, openReport } from "./open-report.ts";

const hasHorizontalOverflow = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

describe.each(["light", "dark"])("in the %s theme", (colorScheme) => {
  test.each([1200, 320])("at %i pixels it passes axe-core and fits", async (width) => {
    // Tall enough to have every row laid out.
    const page = await openReport(sampleReport, { colorScheme, viewport: { width, height: 12_000 } });
    await expandAllDetails(page);
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate("axe.run()");
    expect(violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`))).toEqual([]);
    expect(await hasHorizontalOverflow(page)).toBe(false);
  });

  test("the button switches to the other", async () => {
    const page = await openReport(sampleReport, { colorScheme });
    const getBackgroundColor = () => page.$eval("body", (body) => getComputedStyle(body).backgroundColor);
    const before = await getBackgroundColor();
    await page.getByRole("button", { name: "Switch theme" }).click();
    expect(await getBackgroundColor()).not.toBe(before);
  });
});

test("hostile text stays text", async () => {
  const page = await openReport(hostileReport, { viewport: { width: 320, height: 800 } });
  await expandAllDetails(page);
  expect(await page.locator("img, [onerror], a[href^=javascript]").count()).toBe(0);
  expect(await page.locator("script").count()).toBe(1);
  expect(await page.locator(".mismatch").first().textContent()).toContain("<img src=x onerror=alert(1)>]]>&amp;");
  expect(await hasHorizontalOverflow(page)).toBe(false);
});

test("failures come first, and the filters combine", async () => {
  const page = await openReport(sampleReport);
  expect((await getVisibleCheckIds(page)).slice(0, 3)).toEqual(["E-02", "S-09", "S-101"]);
  await page.getByRole("link", { name: "errors", exact: true }).click();
  expect(await getVisibleCheckIds(page)).toEqual(["E-02", "E-101"]);
  await page.getByRole("radio", { name: "1 warned" }).check();
  expect(await getVisibleCheckIds(page)).toEqual(["E-101"]);
  expect(await page.locator("output").textContent()).toBe("1 of 8 shown");
});

test("the keyboard alone searches and opens a check", async () => {
  const page = await openReport(sampleReport);
  await page.keyboard.type("/CANCEL principal");
  expect(await getVisibleCheckIds(page)).toEqual(["A-102"]);
  for (const key of ["Tab", "Tab", "Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  expect(await page.locator("#A-102 .body").isVisible()).toBe(true);
});

test("a link opens its check, even one that a filter hides", async () => {
  const page = await openReport(buildFailingReport(200), { hash: "#T-150" });
  const top = await page.$eval("#T-150[open]", (check) => check.getBoundingClientRect().top);
  expect(Math.abs(top)).toBeLessThan(100);
  await page.getByRole("searchbox").fill("no such words");
  await page.locator(".squares a[href='#T-7']").click();
  expect(await page.locator("#T-7 .body").isVisible()).toBe(true);
});

test("a buffered stream is drawn at the end of its timeline", async () => {
  const page = await openReport(sampleReport, { hash: "#S-09" });
  await page.locator("#S-09 .timeline").waitFor();
  const starts = await page.$$eval("#S-09 .timeline path", (lanes) => lanes.map((lane) => lane.getBBox().x));
  expect(starts).toEqual([995, 996, 996, 997]);
});

test("the button copies the command", async () => {
  const page = await openReport(sampleReport, { permissions: ["clipboard-read", "clipboard-write"] });
  await page.getByRole("button", { name: "Copy" }).first().click();
  await page.getByText("Copied").waitFor();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(sampleReport.exchanges[0].curl);
});

test("without scripts the exchanges can still be reached", async () => {
  const page = await openReport(sampleReport, { javaScriptEnabled: false });
  await page.locator("#E-02 .exchange summary").click();
  await page.locator("#E-02 .exchange a").click();
  await page.locator("#exchange-1 summary").click();
  expect(await page.locator("#exchange-1 .wire").isVisible()).toBe(true);
});

test("a clean run has nothing to list as not verified", async () => {
  const clean = { verdict: "passed", problems: [], left_behind: [], partial_reasons: [], unknown_versions: [] };
  const page = await openReport(buildReport([buildCheckResult("D-01", "pass")], { ...clean, exchanges: [] }));
  expect(await page.locator("h1").textContent()).toBe("CONFORMANT — UHP 2026-10-19 (core) 0 inconclusive");
  expect(await page.locator("h2").allTextContents()).toEqual(["Chapters", "Checks"]);
});

test("600 failures open for under a second of processor time", async () => {
  const page = await openReport(buildFailingReport(600));
  const session = await page.context().newCDPSession(page);
  // The thread's own time, which a busy machine does not stretch.
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  await page.reload();
  await page.evaluate(() => new Promise((painted) => requestAnimationFrame(() => setTimeout(painted))));
  const { metrics } = await session.send("Performance.getMetrics");
  const seconds = metrics.find(({ name }) => name === "TaskDuration").value;
  expect(await getVisibleCheckIds(page)).toHaveLength(600);
  expect(seconds).toBeGreaterThan(0);
  expect(seconds).toBeLessThan(1);
});
