import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test, vi } from "vitest";
import { KEY, startCli, waitForExit, withServer } from "../resilience/helpers.ts";
import { createTempDirectory } from "../temp-files.ts";

const buildArguments = (url, directory) => ["--url", url, "--api-key", KEY, "--only", "S-06", "--out", directory];
const readReportFile = (directory) => JSON.parse(readFileSync(join(directory, "report.json"), "utf8"));

async function listSessions(url) {
  const response = await fetch(`${url}/v1/sessions`, { headers: { authorization: `Bearer ${KEY}` } });
  return (await response.json()).sessions;
}

describe.concurrent("a run cleans up and writes its reports", () => {
  test.for([[["SIGHUP", "SIGHUP"]], [["SIGQUIT"]], [["SIGUSR2"]], [["SIGINT", "SIGINT", "SIGTERM"]]])(
    "after %j",
    ([signals], { expect, onTestFinished }) =>
      withServer({ taskMs: 100_000 }, async ({ url, services }) => {
        const directory = createTempDirectory(onTestFinished);
        const child = startCli(buildArguments(url, directory));
        const outcome = waitForExit(child);
        await vi.waitUntil(() => services.runner.running.size > 0, { timeout: 240_000 });
        for (const signal of signals) child.kill(signal);
        expect((await outcome).status).toBe(130);
        expect(readReportFile(directory).interrupted).toBe(true);
        expect(await listSessions(url)).toEqual([]);
      }),
  );

  test("when the readers of standard output and error have exited", ({ expect, onTestFinished }) =>
    withServer({}, async ({ url }) => {
      const directory = createTempDirectory(onTestFinished);
      const child = startCli(buildArguments(url, directory));
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
      expect(await once(child, "exit")).toEqual([0, null]);
      expect(readReportFile(directory).summary.pass).toBe(1);
      expect(await listSessions(url)).toEqual([]);
    }));

  test.runIf(existsSync("/dev/full"))("when standard output is a full device", ({ expect, onTestFinished }) =>
    withServer({}, async ({ url }) => {
      const directory = createTempDirectory(onTestFinished);
      const stdio = ["ignore", openSync("/dev/full", "w"), "ignore"];
      const child = spawn(process.execPath, ["bin/uhp-conformance.js", ...buildArguments(url, directory)], { stdio });
      expect(await once(child, "exit")).toEqual([2, null]);
      expect(readReportFile(directory).summary.pass).toBe(1);
      expect(await listSessions(url)).toEqual([]);
    }),
  );
});
