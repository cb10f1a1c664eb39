import { expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../../scripts/chromium.ts";
import { auditTraffic, startReferenceServer } from "../../src/index.ts";
import { getCheck, getFailedIds } from "../capture/samples.ts";
import { createTempFilePath } from "../temp-files.ts";

test.each([
  [undefined, []],
  ["deltas-sent-twice", ["S-113"]],
])("a HAR that Chromium recorded from the defect %s fails %j", async (defect, failedIds) => {
  const { url, apiKey, close } = await startReferenceServer({ taskMs: 50, defect });
  onTestFinished(close);
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const path = createTempFilePath("chromium.har");
  const context = await browser.newContext({ recordHar: { path } });
  const page = await context.newPage();
  await page.route(`${url}/app`, (route) => route.fulfill({ contentType: "text/html", body: "<p>" }));
  await page.goto(`${url}/app`);
  await page.evaluate(async (key) => {
    const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
    const sendTask = (fields) =>
      fetch("/v1/responses", {
        method: "POST",
        headers,
        body: JSON.stringify({ input: 'Reply with just "Grüße 🙂".', ...fields }),
      });
    await (await fetch("/v1/uhp")).text();
    const { id } = await (await sendTask({})).json();
    await (await sendTask({ stream: true, previous_response_id: id })).text();
    await (await fetch("/v1/responses/resp_unknown", { headers })).text();
    await (await fetch(`/v1/responses/${id}`, { headers })).text();
  }, apiKey);
  await context.close();
  const report = await auditTraffic(path);
  expect(getFailedIds(report)).toEqual(failedIds);
  for (const id of ["D-03", "S-104", "C-401", "E-401"]) expect(getCheck(report, id).outcome).toBe("pass");
  expect(JSON.stringify(report)).not.toContain(apiKey);
});
