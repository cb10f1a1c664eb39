import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { describe, test, vi } from "vitest";
import { deleteField, mutateAnyResponse, mutateSuccessResponse } from "../../stubs/patches/index.ts";
import { createTempDirectory } from "../temp-files.ts";
import {
  findFreePort,
  interceptRoute,
  KEY,
  runCli,
  sendContinueFirst,
  startCli,
  waitForExit,
  withServer,
} from "./helpers.ts";

const buildArguments = (url, ...args) => ["--url", url, "--api-key", KEY, ...args];
const waitUntil = (predicate) => vi.waitUntil(predicate, { timeout: 240_000 });

describe.concurrent("the command", () => {
  test.for([
    [["prvoe"], /Unknown command "prvoe".*prove/],
    [["--url", "localhost:PORT", "--api-key", "Bearer", "pasted-key"], /Unexpected positional argument/],
    [["--url", "localhost:PORT", "--no-report"], /Cannot reach/],
  ])("%j ends with status 2 and one line", async ([args, expectedMessage], { expect }) => {
    const port = await findFreePort();
    const { status, stderr } = await runCli(args.map((argument) => argument.replace("PORT", port)));
    expect(status).toBe(2);
    expect(stderr.trim().split("\n")).toEqual([expect.stringMatching(expectedMessage)]);
    expect(stderr).not.toContain("pasted-key");
  });

  test.for([
    ["SIGINT", "S-06"],
    ["SIGTERM", "T-02"],
  ])("%s cancels, cleans up and writes a report", ([signal, only], { expect }) =>
    withServer({ taskMs: 100_000 }, async ({ url, services }) => {
      const child = startCli(buildArguments(url, "--only", only, "--json", "-"));
      const outcome = waitForExit(child);
      await waitUntil(() => services.runner.running.size > 0);
      child.kill(signal);
      const { status, stdout } = await outcome;
      expect(status).toBe(130);
      expect(JSON.parse(stdout)).toMatchObject({ interrupted: true, verdict: "partial", left_behind: [] });
      expect(services.runner.running.size).toBe(0);
    }),
  );

  test("--profile official treats an empty --only or --json as unset", ({ expect, onTestFinished }) =>
    withServer({}, async ({ url }) => {
      const cwd = createTempDirectory(onTestFinished);
      const args = buildArguments(url, "--profile", "official", "--no-tasks", "--only", "", "--json", "");
      const { status, stdout } = await runCli(args, { cwd });
      expect(status).toBe(0);
      const report = JSON.parse(readFileSync(join(cwd, /^Wrote (.*json)$/m.exec(stdout)[1]), "utf8"));
      expect(report.summary.total).toBe(41);
    }));

  test.for(["--only", "--json"])("the default profile rejects an empty %s", (flag, { expect }) =>
    withServer({}, async ({ url }) => {
      const { status, stderr } = await runCli(buildArguments(url, "--no-report", flag, ""));
      expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining(flag) });
    }),
  );

  test("the bundled HTTP client accepts an unrequested 100 Continue", ({ expect }) =>
    withServer({ proxyHandler: sendContinueFirst }, async ({ url }) => {
      const { status } = await runCli(buildArguments(url, "--no-report", "--only", "D-01"));
      expect(status).toBe(0);
    }));

  test("a second Ctrl-C exits at once", ({ expect }) =>
    withServer(
      { taskMs: 100_000, proxyHandler: interceptRoute(/cancel$/, () => {}) },
      async ({ url, services, requests }) => {
        const child = startCli(buildArguments(url, "--only", "S-06", "--json", "-"));
        const outcome = waitForExit(child);
        await waitUntil(() => services.runner.running.size > 0);
        child.kill("SIGINT");
        await waitUntil(() => requests.some((request) => request.url.endsWith("cancel")));
        await waitUntil(() => !child.kill("SIGINT"));
        expect(await outcome).toMatchObject({ status: 130, stdout: "" });
      },
    ));

  test("--json - is the complete and only output through a slow pipe", ({ expect }) =>
    withServer({ patches: [mutateAnyResponse("*", deleteField("error.code"))] }, async ({ url }) => {
      const child = startCli(buildArguments(url, "--no-tasks", "--class", "extended", "--json", "-"));
      child.stderr.resume();
      const chunks = [];
      for await (const chunk of child.stdout) chunks.push(await delay(200, chunk));
      expect(chunks.length).toBeGreaterThan(1);
      expect(JSON.parse(Buffer.concat(chunks)).verdict).toBe("failed");
    }));

  test("piped output has no duplicates, and the default output directory name contains no credentials", ({
    expect,
    onTestFinished,
  }) =>
    withServer(
      {
        patches: [
          mutateSuccessResponse("GET /v1/harnesses", deleteField("harnesses.*.name"), deleteField("harnesses.*.base")),
        ],
      },
      async ({ port }) => {
        const cwd = createTempDirectory(onTestFinished);
        const { stdout } = await runCli(buildArguments(`me:secret@localhost:${port}`, "--only", "D-01,H-01"), { cwd });
        expect(stdout.match(/expected/g).length).toBeGreaterThan(1);
        expect([/D-01/g, /curl /g, /^ +rule /gm].map((pattern) => stdout.match(pattern).length)).toEqual([1, 1, 1]);
        expect(readdirSync(join(cwd, "reports"))).toEqual([`localhost-${port}`]);
      },
    ));
});
