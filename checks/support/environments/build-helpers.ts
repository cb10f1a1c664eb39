import {
  type Exchange,
  type ObservedValue,
  requireSuccess,
  type TargetClient,
  TIMEOUTS_MS,
  throwBlocked,
  throwInconclusive,
} from "../index.ts";
import { buildSleepCommand } from "../sleep-command.ts";
import { requireBackendSuccess, type TestEnvironment } from "./test-environment.ts";

/** The minimum duration of a build whose setup.sh contains the command of `buildSleepCommand`. */
export const SLEEP_MS = TIMEOUTS_MS.agentSleep;

export function buildFailingScript(server: TargetClient, ...lines: string[]): string {
  return buildShellScript(...lines, buildSleepCommand(server), "exit 3");
}

export function buildShellScript(...lines: string[]): string {
  return ["#!/bin/sh", ...lines, ""].join("\n");
}

interface StartedBuild {
  environment: TestEnvironment;
  startExchange: Exchange;
  version: number;
  recordPath: string;
}

export interface Build extends StartedBuild {
  /** Every GET of the build record, in order. */
  records: Exchange[];
  ended: Exchange;
  /** The Environment object after the build. */
  after: Exchange;
}

export async function startBuild(server: TargetClient, environment: TestEnvironment): Promise<StartedBuild> {
  return parseStartedBuild(environment, await server.post(`${environment.path}/build`));
}

export function parseStartedBuild(environment: TestEnvironment, startExchange: Exchange): StartedBuild {
  requireBackendSuccess(startExchange, "environments.build-start");
  const version =
    startExchange.getField("version").number ??
    throwBlocked("environments.build-start", startExchange.getField("version"), "a number");
  return { environment, startExchange, version, recordPath: `${environment.path}/builds/${version}` };
}

/** Lenient: a misspelled terminal status counts as finished, and any other unknown status as running. */
export function isRunning(record: ObservedValue): boolean {
  return !/^(ready|fail|error|succe|complete|done)/i.test(record.getField("status").string ?? "done");
}

export function hasFailed({ ended }: Build): boolean {
  return /^(fail|error)/i.test(ended.getField("status").string ?? "");
}

export async function waitForBuild(server: TargetClient, build: StartedBuild): Promise<Build> {
  const records: Exchange[] = [];
  const isFinished = (record: Exchange): boolean => {
    if (record.ok) records.push(record);
    return !record.ok || !isRunning(record);
  };
  const firstRecord = requireBackendSuccess(
    await server.pollUntil(build.recordPath, ({ status }) => status !== 404),
    "environments.build-record",
  );
  const finalRecord = isFinished(firstRecord)
    ? firstRecord
    : requireBackendSuccess(
        await server.pollWithTimeout(server.taskTimeoutMs, build.recordPath, isFinished),
        "environments.build-record",
      );
  if (isRunning(finalRecord)) {
    throwInconclusive(
      `a build did not finish within ${server.taskTimeoutMs / 1000} s. Raise --task-timeout`,
      finalRecord,
    );
  }
  const reflectsBuild = (read: Exchange): boolean =>
    read.getField("status").value !== "building" &&
    (finalRecord.getField("status").value !== "ready" || read.getField("version").value === build.version);
  const environmentAfterBuild = requireBackendSuccess(
    await server.pollUntil(build.environment.path, reflectsBuild),
    "environments.get",
  );
  return { ...build, records, ended: finalRecord, after: environmentAfterBuild };
}

export async function runBuild(server: TargetClient, environment: TestEnvironment): Promise<Build> {
  return waitForBuild(server, await startBuild(server, environment));
}

/** Returns `build`, which needs no network, if it did not fail. A failure blocks on `requirementId`. */
export function requireSuccessfulBuild(build: Build, requirementId = "environments.build-requirements-txt"): Build {
  if (hasFailed(build)) throwBlocked(requirementId, build.ended.getField("status"), `"ready"`);
  return build;
}

/** Returns `build` if it failed, as its setup.sh intends. Otherwise blocks. */
export function requireFailedBuild(build: Build): Build {
  if (!hasFailed(build)) throwBlocked("environments.build-error", build.ended.getField("status"), `"failed"`);
  return build;
}

export function activateVersion(
  server: TargetClient,
  environment: TestEnvironment,
  version: number,
): Promise<Exchange> {
  return server.post(`${environment.path}/versions/${version}/activate`);
}

/** Activates an earlier version, and returns the Environment object once it reports that version. */
export async function rollBackToBuild(server: TargetClient, { environment, version }: Build): Promise<Exchange> {
  requireSuccess(await activateVersion(server, environment, version), "environments.activate");
  return server.pollUntil(environment.path, (read) => read.getField("version").value === version);
}

/** A request sent during a sleeping build, and whether the build was certainly running when it was handled. */
export interface RequestDuringBuild {
  exchange: Exchange;
  wasRunning: boolean;
}

export async function sendDuringBuild(
  server: TargetClient,
  build: StartedBuild,
  send: () => Promise<Exchange>,
): Promise<RequestDuringBuild> {
  const recordBefore = await server.get(build.recordPath);
  const exchange = await send();
  const recordAfter = await server.get(build.recordPath);
  // A successful DELETE removes the build record, so elapsed time is the only evidence.
  const wasWithinSleep = isRunning(recordBefore) && exchange.endedAt - build.startExchange.request.sentAt < SLEEP_MS;
  return { exchange, wasRunning: recordAfter.ok ? isRunning(recordAfter) : wasWithinSleep };
}

export function requireSentDuringBuild({ exchange, wasRunning }: RequestDuringBuild): Exchange {
  return wasRunning
    ? exchange
    : throwInconclusive(
        "the environment build finished before the request that had to arrive during it. Run again with lower latency to the server",
        exchange,
      );
}
