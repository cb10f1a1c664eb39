import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import type { Report } from "../src/report/model.ts";
import type { ServerPatch } from "../stubs/patches/patch-set.ts";
import { DEFAULT_API_KEY, DEFAULT_SECOND_API_KEY } from "../stubs/server/options.ts";
import { startCountedReferenceServer, startCountingProxy } from "./server.ts";

/** Longer than a command takes to start, so that runs which overlap do not compete for a core. */
const STAGGER_MS = 1_500;

export interface Job {
  /** For a shell, in which `$URL` is the server and `$REPORT` the path of the JSON report. */
  command: string;
  /** Changes to the reference server. A job without them needs no server. */
  server?: ServerPatch[];
  /** It spends nearly all its time waiting, so its runs may overlap, each on a server of its own. */
  waits?: true;
  /** A command that creates its input, and is not timed. */
  setUp?: string;
}

interface BenchmarkOptions {
  runs: number;
  /** Stands in for the reference server. */
  url?: string;
  /** Where commands run. */
  workingDirectory: string;
}

export interface Metrics {
  seconds: number;
  cpuSeconds: number;
  megabytes: number;
  tasks: number;
  requests: number;
  tokens: number;
  reportMegabytes: number;
  /** Of the proxy: the time that it adds to the median request, and its own peak memory. */
  addedMs: number;
  proxyMegabytes: number;
}

/** The median of each figure, and the outcomes of the checks in every run. */
export type Result = Metrics & { outcomes: string[] };

export async function measureJob(job: Job, options: BenchmarkOptions): Promise<Result> {
  if (job.setUp) await measureOnce({ command: job.setUp }, options);
  const started: Promise<Result>[] = [];
  for (let run = 0; run < options.runs; run++) {
    await (job.waits && !options.url && run > 0 ? setTimeout(STAGGER_MS) : started.at(-1));
    started.push(measureOnce(job, options));
  }
  const results = await Promise.all(started);
  const getMedian = (metric: keyof Metrics): number =>
    results.map((result) => result[metric]).sort((a, b) => a - b)[results.length >> 1] ?? Number.NaN;
  return {
    seconds: getMedian("seconds"),
    cpuSeconds: getMedian("cpuSeconds"),
    megabytes: getMedian("megabytes"),
    tasks: getMedian("tasks"),
    requests: getMedian("requests"),
    tokens: getMedian("tokens"),
    reportMegabytes: getMedian("reportMegabytes"),
    addedMs: getMedian("addedMs"),
    proxyMegabytes: getMedian("proxyMegabytes"),
    outcomes: results.flatMap((result) => result.outcomes),
  };
}

async function measureOnce(job: Job, { url, workingDirectory }: BenchmarkOptions): Promise<Result> {
  const server = job.server && (await (url ? startCountingProxy(url) : startCountedReferenceServer(job.server)));
  const tempDirectory = mkdtempSync(join(workingDirectory, "run-"));
  const [usagePath, reportPath] = [join(tempDirectory, "usage"), join(tempDirectory, "report.json")];
  const keys = url ? {} : { UHP_API_KEY: DEFAULT_API_KEY, UHP_SECOND_API_KEY: DEFAULT_SECOND_API_KEY };

  const startedAt = performance.now();
  const child = spawn("time", ["-q", "-f", "%U %S %M", "-o", usagePath, "sh", "-c", job.command], {
    cwd: workingDirectory,
    env: { ...process.env, ...keys, URL: server?.url, REPORT: reportPath },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const [stderrText, [status]] = await Promise.all([text(child.stderr), once(child, "exit")]);
  const seconds = (performance.now() - startedAt) / 1000;
  const counts = server?.getCounts() ?? { tasks: 0, requests: 0 };
  await server?.close();

  const json = existsSync(reportPath) ? readFileSync(reportPath, "utf8") : "";
  const {
    checks = [],
    tokens,
    addedMs = 0,
    proxyMegabytes = 0,
  }: Partial<Report & Pick<Metrics, "addedMs" | "proxyMegabytes">> = json ? JSON.parse(json) : {};
  // Status 1 with a report is a verdict. Any other failure did not do the work that was to be timed.
  if (status > (json ? 1 : 0)) throw new Error(`${job.command} exited with status ${status}\n${stderrText}`);
  const [user = 0, system = 0, kibibytes = 0] = readFileSync(usagePath, "utf8").split(" ").map(Number);
  return {
    ...counts,
    seconds,
    addedMs,
    proxyMegabytes,
    cpuSeconds: user + system,
    megabytes: (kibibytes * 1024) / 1e6,
    tokens: tokens ? tokens.input + tokens.output : 0,
    reportMegabytes: Buffer.byteLength(json) / 1e6,
    outcomes: checks.map(({ id, outcome }) => `${id} ${outcome}`),
  };
}
