import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { expect, test, vi } from "vitest";
import { createRunTag } from "../../src/driver/run-tag.ts";
import { startStub } from "../../src/stub.ts";
import { interceptRequest } from "../../stubs/patches/index.ts";
import { KEYS, startPopulatedServer } from "./populated-server.ts";

const HOUR_MS = 3_600_000;
const CLI = ["bin/uhp-conformance.js"];

/** Returns a run tag that identifies another machine. */
function createRemoteRunTag(startedAt) {
  return createRunTag(startedAt).replace(/^(uhpc-\w+-)(\w)/, (_, start, digit) => start + (digit === "0" ? "1" : "0"));
}

test("cleanup removes an old run's objects under both keys, and nothing else", async () => {
  const { populate, cleanup, getSnapshot, clock } = await startPopulatedServer();
  const [old, live, remote] = [
    createRemoteRunTag(clock.now() - 7 * HOUR_MS),
    createRunTag(clock.now()),
    createRemoteRunTag(clock.now()),
  ];
  for (const name of [live, remote, `why did ${old} fail`]) await populate(KEYS.apiKey, name);
  const before = getSnapshot();
  for (const key of Object.values(KEYS)) await populate(key, old);
  const stateWithOrphans = getSnapshot();

  const planned = await cleanup({ dryRun: true });
  expect(planned.removed).toHaveLength(10);
  expect(getSnapshot()).toEqual(stateWithOrphans);

  expect(await cleanup()).toEqual({ ...planned, remaining: [], activeRunTags: [live, remote] });
  expect(getSnapshot()).toEqual(before);
  expect((await cleanup({ olderThan: 0 })).removed).toHaveLength(10);
});

test("cleanup finds every object that a full run created", async () => {
  let isDisconnected = false;
  const disconnectPatch = interceptRequest("*", ({ request, next }) =>
    isDisconnected ? Promise.reject(new Error("cut")) : next(request),
  );
  const { run, cleanup, getSnapshot } = await startPopulatedServer([disconnectPatch]);
  const before = getSnapshot();
  const report = await run({ onEvent: ({ type }) => (isDisconnected = type === "cleaning") });
  expect(report.left_behind.length).toBeGreaterThan(20);

  isDisconnected = false;
  await cleanup({ olderThan: 0 });
  expect(getSnapshot()).toEqual(before);
});

test("cleanup skips the objects of a live run, and deletes them after it is killed", async ({ onTestFinished }) => {
  const stub = await startStub({ taskMs: 600_000 });
  const target = ["--url", stub.url, "--api-key", stub.apiKey];
  const run = spawn(process.execPath, [...CLI, ...target, "--only", "T-01,F-03", "--no-report"], {
    stdio: ["ignore", "ignore", "inherit"],
  });
  onTestFinished(async () => {
    run.kill("SIGKILL");
    await stub.close();
  });
  const cleanup = async () => (await promisify(execFile)(process.execPath, [...CLI, "cleanup", ...target])).stdout;
  const countListedObjects = async (name) => {
    const httpResponse = await fetch(`${stub.url}/v1/${name}`, { headers: { authorization: `Bearer ${stub.apiKey}` } });
    return (await httpResponse.json())[name].length;
  };
  const getObjectCounts = async () => ({
    sessions: await countListedObjects("sessions"),
    harnesses: await countListedObjects("harnesses"),
  });

  await vi.waitFor(async () => expect(await getObjectCounts()).toEqual({ sessions: 1, harnesses: 2 }), 240_000);
  expect(await cleanup()).toMatch(/^Skipped run uhpc-.*\nRemoved 0 objects/);

  run.kill("SIGKILL");
  await once(run, "exit");
  expect(await cleanup()).toContain("Removed running task resp_");
  expect(await getObjectCounts()).toEqual({ sessions: 0, harnesses: 1 });
});
