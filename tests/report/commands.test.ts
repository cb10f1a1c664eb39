import { readFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { runBadgeCommand } from "../../src/cli/badge.ts";
import { runDiffCommand } from "../../src/cli/diff.ts";
import { runReportCommand } from "../../src/cli/report.ts";
import { diffReports } from "../../src/report/diff.ts";
import { createTempFilePath } from "../temp-files.ts";
import { buildCheckResult, buildReport, getStoredFilePath, hostileReport } from "./samples.ts";

async function captureCommandOutput(command, ...args) {
  const printed = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    vi.spyOn(process[name], "write").mockImplementation((text, done) => {
      printed[name] += text;
      done();
    });
  }
  return { status: await command(...args), ...printed };
}

describe("report", () => {
  test("prints text when no format is asked for", async () => {
    const { status, stdout } = await captureCommandOutput(runReportCommand, getStoredFilePath("official.json"), {
      plain: true,
    });
    expect(status).toBe(0);
    expect(stdout).toContain("2/4 passed · 1 failed · 1 skipped · 0 errored");
  });

  test("keeps standard output for the format sent there", async () => {
    const html = createTempFilePath("report.html");
    const { stdout, stderr } = await captureCommandOutput(runReportCommand, getStoredFilePath("official.json"), {
      json: "-",
      html,
    });
    expect(JSON.parse(stdout).verdict).toBe("failed");
    expect(stderr).toBe(`Wrote ${html}\n`);
    expect(readFileSync(html, "utf8")).toContain("got 500");
  });

  test("does not write over the report that it reads", async () => {
    const file = createTempFilePath("report.json", readFileSync(getStoredFilePath("v1.json")));
    await expect(runBadgeCommand(file, { out: file })).rejects.toThrow(/would replace the input/);
  });
});

test("badge prints SVG, and writes an endpoint document to a .json name", async () => {
  expect((await captureCommandOutput(runBadgeCommand, getStoredFilePath("v1.json"), {})).stdout).toMatch(/^<svg/);
  const out = createTempFilePath("badge.json");
  await captureCommandOutput(runBadgeCommand, getStoredFilePath("v1.json"), { out });
  expect(JSON.parse(readFileSync(out, "utf8")).color).toBe("red");
});

describe("diff", () => {
  test.each([
    ["pass", ["a"], "regressed"],
    ["skip", "error", "regressed"],
    [["a"], ["a", "b"], "regressed"],
    [["a", "b"], ["a"], "improved"],
    [["a"], ["a"], "unchanged"],
    [[], ["a"], "unchanged"],
    [["a"], "pass", "fixed"],
    [["a"], "skip", "changed"],
    ["pass", "skip", "regressed"],
  ])("from %j to %j is %s", (before, after, kind) => {
    expect(
      diffReports(buildReport([buildCheckResult("T-01", before)]), buildReport([buildCheckResult("T-01", after)]))[
        kind
      ],
    ).toHaveLength(1);
  });

  test("compares the official suite's report with ours", async () => {
    const { status, stdout } = await captureCommandOutput(
      runDiffCommand,
      getStoredFilePath("official.json"),
      getStoredFilePath("v1.json"),
      { plain: true },
    );
    expect(status).toBe(1);
    expect(stdout).toContain("1 check only in the old report: C-03");
    expect(stdout).toMatch(/FAIL {2}S-09 .*\(was PASS\)/);
    expect(stdout).toContain("2 regressed · 0 fixed · 0 changed · 2 unchanged");
  });

  test("exits 0 when nothing regressed", async () => {
    expect(
      (await captureCommandOutput(runDiffCommand, getStoredFilePath("v1.json"), getStoredFilePath("v1.json"), {}))
        .status,
    ).toBe(0);
  });

  test("outputs no control character", async () => {
    const { stdout } = await captureCommandOutput(
      runDiffCommand,
      getStoredFilePath("v1.json"),
      createTempFilePath("new.json", JSON.stringify(hostileReport)),
      {
        plain: true,
      },
    );
    expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
  });
});
