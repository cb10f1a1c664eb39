import { describe, expect, test } from "vitest";
import { renderBadge, renderBadgeEndpoint } from "../../src/report/badge.ts";
import { renderJunit } from "../../src/report/junit.ts";
import { renderMarkdown } from "../../src/report/markdown.ts";
import { buildCheckResult, buildFailingReport, buildReport, hostileReport, sampleReport } from "./samples.ts";

// tests/browser/ puts the XML formats through a real parser.
test("JUnit", async () => {
  await expect(renderJunit(sampleReport)).toMatchFileSnapshot("stored/v1.xml");
});

describe("Markdown", () => {
  test("of a run with every status", async () => {
    await expect(renderMarkdown(sampleReport)).toMatchFileSnapshot("stored/v1.md");
  });

  test("keeps hostile text inside code or behind backslashes", () => {
    const markdown = renderMarkdown(hostileReport);
    const prose = markdown
      .replace(/^(`{4})\w+\n[\s\S]*?\n\1$/gm, "")
      .replace(/(?<!\\)(`{4}) .*? \1/g, "")
      .replace(/\\./g, "");
    expect(prose).not.toMatch(/[<>`[\]]|^# H/m);
    expect(markdown).not.toMatch(/[^\P{Cc}\n]/u);
    for (const row of prose.match(/^\|.*/gm)) expect(row.split("|")).toHaveLength(9);
  });

  test("fits in a step summary and states what it omitted", () => {
    const markdown = renderMarkdown(buildFailingReport(3000));
    expect(Buffer.byteLength(markdown)).toBeLessThan(1024 * 1024);
    expect(markdown).toContain(`have ${(3000 - markdown.match(/^#### /gm).length).toLocaleString("en-US")} more`);
  });
});

describe("the badge", () => {
  test.each([
    [{ verdict: "passed" }, "pass", "core passed", "brightgreen"],
    [{ verdict: "passed", profile: "official" }, "pass", "core passed, official checks only", "brightgreen"],
    [{ verdict: "unverified" }, "skip", "core unverified, 1 inconclusive", "yellow"],
    [{ verdict: "partial" }, "pass", "core partial", "lightgrey"],
    [{ verdict: "failed" }, "error", "core failed", "red"],
  ])("for %o", (changes, outcome, message, color) => {
    const report = buildReport([buildCheckResult("T-01", outcome)], changes);
    const label = "UHP 2026-10-19";
    expect(JSON.parse(renderBadgeEndpoint(report))).toEqual({ schemaVersion: 1, label, message, color });
    expect(renderBadge(report)).toContain(`<title>${label}: ${message}</title>`);
  });
});
