import { describe, expect, test } from "vitest";
import { renderBadge, renderBadgeEndpoint } from "../../src/report/badge.ts";
import { renderHtml } from "../../src/report/html/page.ts";
import { renderJunit } from "../../src/report/junit.ts";
import { renderMarkdown } from "../../src/report/markdown.ts";
import { readReport } from "../../src/report/read.ts";
import { renderTerminal } from "../../src/report/terminal.ts";
import { buildCheckResult, buildReport, getStoredFilePath, HOSTILE } from "./samples.ts";

const DOCUMENT_RENDERERS = {
  text: (report) => renderTerminal(report, { color: false, width: 0 }),
  html: renderHtml,
  junit: renderJunit,
  markdown: renderMarkdown,
};

test.each(Object.entries({ ...DOCUMENT_RENDERERS, renderBadge, renderBadgeEndpoint, json: JSON.stringify }))(
  '%s says "official checks only" of a converted report',
  async (_, render) =>
    expect(render(await readReport(getStoredFilePath("official.json")))).toContain("official checks only"),
);

describe.each(Object.entries(DOCUMENT_RENDERERS))("%s", (_, render) => {
  test("shows the unverified requirements of a passing check", () => {
    const report = buildReport([
      buildCheckResult("T-03", "pass", { unverified_requirements: ["tasks.substitution-flag"] }),
    ]);
    expect(render(report)).toContain("tasks.substitution-flag");
  });

  test("counts every check that did not run", () => {
    const output = render(buildReport([buildCheckResult("D-01", "pass")], { not_run: ["D-02", "V-102", "T-114"] }));
    expect(output).toContain("3 not run");
    expect(output).toContain("V-102");
  });

  test("keeps the new fields of a saved report as text", () => {
    const checks = [
      buildCheckResult("A-150", "skip", { missing_inputs: [HOSTILE] }),
      buildCheckResult("T-03", "pass", { unverified_requirements: [HOSTILE] }),
    ];
    const output = render(buildReport(checks, { not_run: [HOSTILE] }));
    expect(output).not.toContain("\u001b");
  });

  test("names a missing optional input beside the verdict", () => {
    const report = buildReport([buildCheckResult("A-150", "skip", { missing_inputs: ["--second-api-key"] })]);
    expect(render(report)).toContain("1 inconclusive (1 for lack of --second-api-key)");
  });
});
