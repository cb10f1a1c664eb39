import { spawn } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { afterAll, expect, test } from "vitest";
import { parse } from "yaml";
import { startStub } from "../../src/stub.ts";
import { waitForExit } from "../resilience/helpers.ts";
import { createTempFilePath } from "../temp-files.ts";

const { inputs, runs } = parse(readFileSync("action.yml", "utf8"));
const server = await startStub({ defect: "unknown-response-generic-code" });
afterAll(server.close);

async function runAction(args) {
  const inputValues = { url: server.url, "api-key": server.apiKey, args };
  const cwd = dirname(createTempFilePath("summary", "earlier step\n"));
  mkdirSync(join(cwd, "uhp-report"));
  writeFileSync(join(cwd, "uhp-report/report.md"), "earlier run\n");
  writeFileSync(join(cwd, "output"), "");
  const env = {
    PATH: process.env.PATH,
    GITHUB_ACTION_PATH: resolve("."),
    GITHUB_STEP_SUMMARY: "summary",
    GITHUB_OUTPUT: "output",
  };
  for (const [variable, expression] of Object.entries(runs.steps.at(-1).env)) {
    const [, name] = /inputs\.([\w-]+)/.exec(expression);
    env[variable] = inputValues[name] ?? inputs[name].default ?? "";
  }
  const { status } = await waitForExit(spawn("bash", [resolve("bin/action.sh")], { cwd, env }));
  const readOutputFile = (name) => readFileSync(join(cwd, name), "utf8");
  return { status, cwd, readOutputFile, summary: readOutputFile("summary"), output: readOutputFile("output") };
}

test("the action appends the summary, gives the verdict and keeps the exit status", async () => {
  const run = await runAction("--only E-03");
  expect(run).toMatchObject({
    status: 1,
    summary: expect.stringMatching(/^earlier step\n.*E-03/s),
    output: "verdict=failed\n",
  });
  expect(readdirSync(join(run.cwd, "uhp-report"))).toEqual([
    "badge.svg",
    "junit.xml",
    "report.html",
    "report.json",
    "report.md",
  ]);
});

test.each([
  ["--json mine/a.json --markdown=mine/a.md", ["a.json", "a.md"]],
  ["--json=mine/a.json --junit mine/a.xml", ["a.json", "a.xml"]],
  ["--out mine", ["report.html", "report.json"]],
])("the output flags %s in args add to the action's own files", async (flags, expectedFiles) => {
  const run = await runAction(`--only E-03 ${flags}`);
  expect(run).toMatchObject({ status: 1, summary: expect.stringContaining("E-03"), output: "verdict=failed\n" });
  expect(readdirSync(join(run.cwd, "mine"))).toEqual(expectedFiles);
  expect(existsSync(join(run.cwd, "uhp-report/junit.xml"))).toBe(true);
});

test("no input is read as shell code", async () => {
  const { readOutputFile } = await runAction('--label "a $HOME * $(echo x)"\n--only D-01');
  expect(JSON.parse(readOutputFile("uhp-report/report.json")).target_label).toBe("a $HOME * $(echo x)");
});

test("a run with no report does not show an earlier one", async () => {
  const run = await runAction("--no-such-flag");
  expect(run).toMatchObject({ status: 2, output: "", summary: expect.stringContaining("no report") });
});
