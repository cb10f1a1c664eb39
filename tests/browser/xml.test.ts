import { afterAll, expect, test } from "vitest";
import { launchChromium } from "../../scripts/chromium.ts";
import { renderBadge } from "../../src/report/badge.ts";
import { renderJunit } from "../../src/report/junit.ts";
import { hostileReport } from "../report/samples.ts";

const browser = await launchChromium();
afterAll(() => browser.close());
const page = await browser.newPage();

/** Every element, as Chromium's strict XML parser reads it. A syntax error shows as a `parsererror` element. */
function parseXml(xml) {
  return page.evaluate((source) => {
    const elements = new DOMParser().parseFromString(source, "application/xml").querySelectorAll("*");
    return [...elements].map((element) => ({
      path: `${element.parentElement?.tagName ?? ""}/${element.tagName}`,
      text: element.textContent,
      ...Object.fromEntries([...element.attributes].map(({ name, value }) => [name, value])),
    }));
  }, xml);
}

test("JUnit with hostile text is well formed, has the usual shape and adds up", async () => {
  const elements = await parseXml(renderJunit(hostileReport));
  const getElementsByPath = (path) => elements.filter((element) => element.path === path);
  const sumAttribute = (attribute) =>
    getElementsByPath("testsuites/testsuite").reduce((total, suite) => total + Number(suite[attribute]), 0);
  expect(new Set(elements.map((element) => element.path))).toEqual(
    new Set([
      "/testsuites",
      "testsuites/testsuite",
      "testsuite/properties",
      "properties/property",
      "testsuite/testcase",
      ...["failure", "error", "skipped", "system-out"].map((name) => `testcase/${name}`),
    ]),
  );
  expect(getElementsByPath("/testsuites")[0]).toMatchObject({ tests: "8", failures: "2", errors: "1" });
  expect(["tests", "failures", "errors", "skipped"].map(sumAttribute)).toEqual([8, 2, 1, 3]);
  expect(getElementsByPath("testsuite/testcase")).toHaveLength(8);
  expect(getElementsByPath("testcase/failure")[0].text).toContain(
    "got: 500</script></pre><img src=x onerror=alert(1)>]]>&amp; \"'`",
  );
});

test("the badge with hostile text is well formed", async () => {
  const elements = await parseXml(renderBadge(hostileReport));
  expect(elements.filter(({ path }) => /parsererror|img|script/.test(path))).toEqual([]);
  expect(elements.find(({ path }) => path === "svg/title").text).toContain("<img src=x");
});
