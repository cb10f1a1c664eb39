import { stripVTControlCharacters } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { showProgress } from "../../src/cli/progress.ts";
import { renderPlan, renderTerminal } from "../../src/report/terminal.ts";
import { buildCheckResult, buildFailingReport, buildReport, HOSTILE, hostileReport, sampleReport } from "./samples.ts";

const PLAIN = { color: false, width: 100 };
const CONTROL = /[^\P{Cc}\n]|\p{Bidi_Control}/u;
const plan = {
  target: "http://127.0.0.1:8080",
  version: "2026-10-19",
  class: "core",
  harness: { id: "h_1", base: "echo", model: "small" },
  checks: [
    { id: "T-01", title: "A task runs", skip: null },
    { id: "P-01", title: "One", skip: "No plugins." },
    { id: "P-02", title: "Two", skip: "No plugins." },
  ],
  agentTasks: 6,
  worstCaseAgentTasks: 31,
  longestChain: 2,
};

describe("the text report", () => {
  test("of a run with every status", async () => {
    await expect(renderTerminal(sampleReport, PLAIN)).toMatchFileSnapshot("stored/v1.txt");
  });

  test.each([
    ["passed", "all", "CONFORMANT — UHP 2026-10-19 (core)"],
    ["passed", "official", "CONFORMANT WITH SKIPS — UHP 2026-10-19 (core)"],
    ["unverified", "all", "UNVERIFIED — UHP 2026-10-19 (core)"],
    ["partial", "all", "PARTIAL RUN — class 'core' not verified"],
    ["failed", "all", "NOT CONFORMANT at class 'core'"],
  ])("ends with the verdict %s under profile %s", (verdict, profile, expectedText) => {
    expect(
      renderTerminal({ ...sampleReport, verdict, profile }, PLAIN)
        .split("\n")
        .at(-2),
    ).toBe(`${expectedText} · 2 inconclusive${profile === "official" ? " · official checks only" : ""}`);
  });

  test("collapses hundreds of passes and skips into one screen", () => {
    const checks = Array.from({ length: 600 }, (_, n) =>
      buildCheckResult(`T-${n}`, n % 2 ? "pass" : "skip", { detail: "Why." }),
    );
    const text = renderTerminal(buildReport(checks), PLAIN);
    expect(text).toContain("T-22 and 288 more");
    expect(text.split("\n").length).toBeLessThan(30);
  });

  test("names every one of 600 failures, and the first 40 in full", () => {
    const text = renderTerminal(buildFailingReport(600), PLAIN);
    expect(text.match(/ FAIL T-/g)).toHaveLength(600);
    expect(text.match(/curl /g)).toHaveLength(40);
  });

  test("differs in colour by nothing but the colour", () => {
    const colored = renderTerminal(sampleReport, { ...PLAIN, color: true });
    expect(colored).toMatch(CONTROL);
    expect(stripVTControlCharacters(colored)).toBe(renderTerminal(sampleReport, PLAIN));
  });

  test("outputs no control character", () => {
    expect(renderTerminal(hostileReport, PLAIN)).not.toMatch(CONTROL);
    expect(renderPlan({ ...plan, harness: { id: HOSTILE, base: HOSTILE, model: HOSTILE } }, PLAIN)).not.toMatch(
      CONTROL,
    );
  });

  test("never wraps server text into a GitHub Actions command", () => {
    const report = { ...sampleReport, left_behind: ["word ::error::x ".repeat(40)] };
    for (const width of [40, 50, 60]) expect(renderTerminal(report, { color: false, width })).not.toMatch(/^\s*::/m);
  });
});

test("the plan states the task count and groups its skips", () => {
  const text = renderPlan(plan, PLAIN);
  expect(text).toContain("6 agent tasks, at most 2 in a row");
  expect(text).toContain("T-01   A task runs");
  expect(text).toContain("P-01, P-02: No plugins.");
});

describe("progress", () => {
  function captureProgressOutput({ isTTY, plain = false, verbose = false, noColor = "" }) {
    vi.useFakeTimers();
    vi.stubEnv("TERM", "xterm");
    vi.stubEnv("NO_COLOR", noColor);
    let text = "";
    const progress = showProgress({ isTTY, columns: 80, write: (chunk) => (text += chunk) }, { plain, verbose });
    progress.onEvent({ type: "planned", plan });
    progress.onEvent({ type: "tasks", started: 4, running: 3 });
    progress.onEvent({ type: "checked", result: buildCheckResult("T-01", "pass", { title: HOSTILE }), advisories: [] });
    progress.onEvent({ type: "checked", result: buildCheckResult("T-02", ["status"]), advisories: [] });
    vi.advanceTimersByTime(100);
    progress.stop();
    expect(vi.getTimerCount()).toBe(0);
    vi.useRealTimers();
    vi.unstubAllEnvs();
    return text;
  }

  test.each([{ isTTY: false }, { isTTY: true, plain: true }])(
    "prints no check for %o, and each under --verbose",
    (options) => {
      const stream = { ...options, verbose: true };
      expect(captureProgressOutput(options)).not.toMatch(/PASS|FAIL/);
      expect(captureProgressOutput(stream)).toMatch(/^PASS {2}T-01 .*\nFAIL {2}T-02 /m);
      expect(captureProgressOutput(stream)).not.toMatch(CONTROL);
    },
  );

  test("is one live line on a terminal, erased at the end", () => {
    const text = captureProgressOutput({ isTTY: true });
    expect(text).toContain("2/3 checks · 1 failed · 4/6 tasks, 3 running");
    expect(text).toContain("\u001b[31mFAIL");
    expect(text).not.toContain("PASS");
    expect(text.endsWith("\r\u001b[2K")).toBe(true);
  });

  test("has no colour under NO_COLOR", () => {
    expect(captureProgressOutput({ isTTY: true, noColor: "1" }).replaceAll("\r\u001b[2K", "")).not.toMatch(CONTROL);
  });
});
