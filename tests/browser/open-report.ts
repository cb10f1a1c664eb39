import { pathToFileURL } from "node:url";
import { afterAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "../../scripts/chromium.ts";
import { renderHtml } from "../../src/report/html/page.ts";
import { createTempFilePath } from "../temp-files.ts";

const browser = await launchChromium();
afterAll(() => browser.close());

/** Opens a report from a file. The test fails if the page logs an error, opens a dialog or loads anything. */
export async function openReport(report, { hash = "", ...options } = {}) {
  const page = await browser.newPage(options);
  const url = pathToFileURL(createTempFilePath("report.html", renderHtml(report))).href;
  const pageErrors = [];
  page.on("pageerror", (error) => pageErrors.push(error.message));
  page.on("console", (message) => message.type() === "error" && pageErrors.push(message.text()));
  page.on("dialog", (dialog) => pageErrors.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(url) || pageErrors.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(pageErrors).toEqual([]);
  });
  await page.goto(url + hash);
  return page;
}

export async function expandAllDetails(page) {
  await page.$$eval("details", (all) => {
    for (const details of all) details.open = true;
  });
  await page.waitForFunction(() => !document.querySelector(".exchange > a"));
}

export const getVisibleCheckIds = (page) =>
  page.$$eval(".check:not([hidden])", (checks) => checks.map((check) => check.id));
