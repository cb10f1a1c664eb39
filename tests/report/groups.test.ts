import { describe, expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { applyBaseline, exitStatusOf, readReport, renderReport } from "../../src/index.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { formatExitLine } from "../../src/report/exit-reason.ts";
import { DEFECTS } from "../../stubs/defects/index.ts";
import { createTempFilePath } from "../temp-files.ts";
import { buildCheckResult, buildReport, getStoredFilePath } from "./samples.ts";

/** Written by release 0.1.0, so it has no groups of its own. */
const realReport = await readReport(getStoredFilePath("harnessrouter-0.1.0.json"));
const findGroup = (id) => realReport.failure_groups.find(({ checks }) => checks[0] === id);

function runDefects(ids, options) {
  const patches = DEFECTS.filter(({ id }) => ids.includes(id)).flatMap((defect) => defect.patches);
  return runAgainstReferenceServer(CHECKS, patches, options);
}

describe("the groups of a real server's report", () => {
  test("join the symptoms of one cause", () => {
    expect(findGroup("T-11").checks).toEqual(["T-11", "T-127", "X-107"]);
    expect(findGroup("D-104")).toMatchObject({ checks: ["D-104", "V-101", "E-101"], severity: "format" });
    expect(findGroup("F-08").summary).toMatch(/^2 routes are not implemented/);
  });

  test("keep apart equal statuses with different causes", () => {
    for (const id of ["C-106", "C-108", "X-09", "X-130"]) expect(findGroup(id).checks).toEqual([id]);
  });

  test("put security first, and name the blocked checks", () => {
    expect(realReport.failure_groups.slice(0, 3).map(({ checks }) => checks)).toEqual([
      ["A-153", "C-105"],
      ["A-156", "T-110"],
      ["F-135"],
    ]);
    expect(findGroup("X-09").blocked_checks).toEqual(["A-155", "X-110", "X-113", "X-114"]);
  });

  test("label a description as expected or actual, and inline a JSON value", () => {
    expect(findGroup("T-12").summary).toBe(
      "POST /v1/responses has a mismatch (expected a stop, since max_step is 1; got completed after 6 steps) (tasks.step-budget-stops)",
    );
    expect(findGroup("T-11").summary).toContain('returns "running" in status instead of "in_progress"');
  });

  test("print the check title and the exchange that a value was compared with", async () => {
    const text = await renderReport(realReport, "text");
    expect(text).toContain("X-134: A file that a later task rewrites");
    expect(text).toMatch(/T-135: .*\n.*\n +compared +with a value from another request: \w+ \/v1\/responses/);
  });

  test("fit in 200 lines of text, and --verbose has every finding", async () => {
    expect((await renderReport(realReport, "text")).split("\n").length).toBeLessThan(190);
    const findings = realReport.checks.flatMap((check) => check.findings);
    expect((await renderReport(realReport, "verbose-text")).match(/^ {4}where /gm)).toHaveLength(findings.length);
  });
});

test("two unrelated defects give two groups, the worse one first", async () => {
  const report = await runDefects(["sequence-has-gaps", "continuation-unscoped"], { only: "S-04,S-104,A-153" });
  expect(report.failure_groups.map(({ checks }) => checks)).toEqual([["A-153"], ["S-04", "S-104"]]);
  expect(report.failure_groups[0].severity).toBe("security");
});

test.each([
  ["any-token-accepted", "A-02,A-102,A-520"],
  ["archive-latest-task-only", "B-01,X-133"],
  ["branch-refusal-after-acknowledgement", "B-112,S-421"],
  ["core-advertises-session-listing", "C-113,D-103"],
  ["crash-without-correlation-id", "E-01,E-02"],
  ["environments-shared-by-all", "A-157,A-523"],
  ["harness-read-generic-not-found", "E-02,H-101"],
  ["manifest-shown-as-text", "H-107,P-02,P-101"],
  ["memory-history-unscoped", "A-158,ME-132"],
  ["response-cancel-unscoped", "A-150,A-152"],
  ["unknown-harness-generic-code", "E-02,F-170"],
  ["terminal-output-empty", "T-450,S-111"],
  ["two-terminal-events", "S-06,S-105"],
])("the defect %s gives one group", async (id, only) => {
  const { failure_groups, checks } = await runDefects([id], { only });
  expect(checks.flatMap(({ findings }) => findings).length).toBeGreaterThan(1);
  expect(failure_groups).toHaveLength(1);
});

test("two defects that one stream shows give two groups", async () => {
  const report = await runDefects(["sequence-has-gaps", "deltas-trimmed"], { only: "S-04,S-104,S-113" });
  expect(report.failure_groups.map(({ checks }) => checks).sort()).toEqual([["S-04", "S-104"], ["S-113"]]);
});

test("a finding of a thorough run that has no script gets a command that selects its check", async () => {
  const checks = [buildCheckResult("T-750", ["cause"])];
  checks[0].findings[0].reproduction = null;
  const text = await renderReport(buildReport(checks, { thorough: true, seed: 7 }), "text");
  expect(text).toContain("--thorough --seed 7 --only T-750 --keep");
});

test("a session that is readable after deletion is reported with the DELETE route", async () => {
  const report = await runDefects(["stopped-task-restores-session"], { only: "F-201" });
  expect(report.failure_groups[0].summary).toContain("after DELETE /v1/sessions/{session_id} during a running task");
});

test("a run above the claimed class lists what is missing", async () => {
  const install = (server) => {
    const { fetch } = server;
    server.fetch = async (request) => {
      const response = await fetch.call(server, request);
      if (!request.url.endsWith("/v1/uhp")) return response;
      const discovery = await response.json();
      const capabilities = { ...discovery.capabilities, files_input: false };
      return Response.json({ ...discovery, conformance_class: "core", capabilities }, response);
    };
  };
  const report = await runAgainstReferenceServer(CHECKS, [{ install }], { class: "extended", only: "D-01,X-09" });
  expect(report.missing).toEqual({ claimed_class: "core", capabilities: ["files_input"], routes: ["POST /v1/files"] });
  expect(await renderReport(report, "text")).toMatch(/Missing for class extended\n.*\nCapabilities +files_input\n/);
});

describe("a baseline", async () => {
  const report = buildReport([buildCheckResult("T-01", ["old", "fresh"]), buildCheckResult("T-02", "pass")], {
    problems: [],
  });
  const applyEntries = (...entries) => {
    const lines = entries.map(([id, cause]) => `  - { id: ${id}, cause: ${cause} }\n`);
    return applyBaseline(report, createTempFilePath("baseline.yml", `known_failures:\n${lines.join("")}`));
  };

  test.each(["html", "markdown", "junit"])("marks known, new and stale failures in %s", async (format) => {
    const marked = await applyEntries(["T-01", "old"], ["T-02", "gone"]);
    expect(marked.checks[0].findings.map(({ baseline }) => baseline)).toEqual(["known", "new"]);
    const text = await renderReport(marked, format);
    for (const mark of ["KNOWN", "NEW", "STALE"]) expect(text).toContain(mark);
  });

  test.each([
    [[["T-01", "old"]], "1: 1 failure is not in the baseline."],
    [
      [
        ["T-01", "old"],
        ["T-01", "fresh"],
        ["T-02", "gone"],
      ],
      "1: 1 baseline entry is stale.",
    ],
    [
      [
        ["T-01", "old"],
        ["T-01", "fresh"],
      ],
      "0: 2 checks failed and 1 check errored, and the baseline has every failure.",
    ],
  ])("with %j gives exit status %s", async (entries, expected) => {
    const marked = await applyEntries(...entries);
    expect(formatExitLine(exitStatusOf(marked), marked, {})).toBe(`Exit status ${expected}`);
  });
});
