import { CHECKS, TRAFFIC_AUDITS } from "../checks/index.ts";
import type { Har } from "./capture/har-format.ts";
import type { AuditOptions, CaptureSource, ProxyOptions, RunningProxy } from "./capture/public-types.ts";
import { UserError } from "./common/user-error.ts";
import { RENDERERS, type ReportFormat } from "./report/formats.ts";
import type { Report } from "./report/model.ts";
import type { PlanSummary } from "./report/plan-summary.ts";
import type { RunTraffic } from "./runner/connection.ts";
import { type RunOptions, requireKnownOptions } from "./runner/options.ts";
import { planChecks, runChecks } from "./runner/run.ts";
import type { RunningServer, StubOptions } from "./stub.ts";

export type * from "./capture/public-types.ts";
export { type CheckChange, diffReports, type ReportDiff } from "./report/diff.ts";
export type * from "./report/model.ts";
export type { PlanSummary } from "./report/plan-summary.ts";
export { exitStatusOf } from "./report/verdict.ts";
export type { RunEvent } from "./runner/events.ts";
export type { Har, ReportFormat, RunningServer, RunOptions, StubOptions };
export { UserError };

/** Runs the suite against a server. Rejects with `UserError` if no verdict is possible. Never prints or exits. */
export async function runSuite(options: RunOptions): Promise<Report> {
  requireKnownOptions(options);
  return runChecks(CHECKS, options);
}

/** As `runSuite`, and also returns every exchange of the run as a HAR document, masked as the report is. */
export async function recordSuite(options: RunOptions): Promise<{ report: Report; har: Har }> {
  requireKnownOptions(options);
  const { buildHar } = await import("./capture/har-writer.ts");
  const { promise, resolve } = Promise.withResolvers<RunTraffic>();
  const report = await runChecks(CHECKS, options, { onTraffic: resolve });
  const har = buildHar(await promise);
  // The HAR has the control requests too.
  return { report: { ...report, requests: har.log.entries.length }, har };
}

/** Audits HAR files and raw SSE captures. Sends nothing. Rejects with `UserError` if one has no UHP traffic. */
export async function auditTraffic(
  sources: CaptureSource | readonly CaptureSource[],
  options?: AuditOptions,
): Promise<Report> {
  return (await import("./capture/audit-files.ts")).auditSources(TRAFFIC_AUDITS, [sources].flat(), options);
}

/** Starts a proxy on loopback that forwards to `options.url` and audits the traffic. */
export async function startProxy(options: ProxyOptions): Promise<RunningProxy> {
  const [{ startAuditProxy }, { startHttpServer }] = await Promise.all([
    import("./capture/proxy.ts"),
    import("../fixture/listen.ts"),
  ]);
  return startAuditProxy(TRAFFIC_AUDITS, startHttpServer, options);
}

/** What `runSuite` would do with these options, and what it would cost, without starting a task. */
export async function planSuite(options: RunOptions): Promise<PlanSummary> {
  requireKnownOptions(options);
  return planChecks(CHECKS, options);
}

/** Reads a JSON report of any release of this suite, or of the official one. */
export async function readReport(path: string): Promise<Report> {
  return (await import("./report/read.ts")).readReport(path);
}

export async function renderReport(report: Report, format: ReportFormat): Promise<string> {
  if (!Object.hasOwn(RENDERERS, format))
    throw new UserError(`Unknown format "${format}". The formats are ${Object.keys(RENDERERS).join(", ")}.`);
  return RENDERERS[format](report);
}

/** A copy of `report` with the marks of the baseline file at `path`. `exitStatusOf` then accepts known failures. */
export async function applyBaseline(report: Report, path: string): Promise<Report> {
  const { markFailures, readBaseline } = await import("./report/baseline.ts");
  return markFailures(await readBaseline(path, { knownIds: CHECKS.map(({ id }) => id) }), report);
}

/** Starts the reference server on loopback. */
export async function startReferenceServer(options: StubOptions = {}): Promise<RunningServer> {
  return (await import("./stub.ts")).startStub(options);
}
