/** Runs checks on a patched reference server through the proxy, and audits the same traffic from the run's HAR. */

import { CHECKS, TRAFFIC_AUDITS } from "../../checks/index.ts";
import type { Har } from "../../src/capture/har-format.ts";
import { buildHar } from "../../src/capture/har-writer.ts";
import { startAuditProxy } from "../../src/capture/proxy.ts";
import type { RunningProxy } from "../../src/capture/public-types.ts";
import type { Check } from "../../src/definition/check.ts";
import { auditTraffic } from "../../src/index.ts";
import { getRequirement } from "../../src/protocol/requirements.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { selectSample } from "../../src/prove/sample.ts";
import { SUITE } from "../../src/prove/suite.ts";
import type { Report } from "../../src/report/model.ts";
import { isFailureOrError } from "../../src/report/verdict.ts";
import type { ServerPatch, ServerPatchSet } from "../../stubs/patches/index.ts";
import { createFetchListener, createMemoryFetch, createMemoryServer } from "./memory-http.ts";

/** `T-127 schema.response-valid` for each requirement that an audit decides from traffic alone. */
const AUDITED_PAIRS = new Set(
  TRAFFIC_AUDITS.flatMap(({ check, needsByClause }) =>
    [...needsByClause.keys()].flatMap(({ requirements }) => requirements.map(({ id }) => `${check.id} ${id}`)),
  ),
);
export const AUDITED_REQUIREMENT_IDS = new Set([...AUDITED_PAIRS].map((pair) => pair.split(" ")[1]));
export const AUDITED_DEFECTS = SUITE.defects.filter((defect) =>
  getViolatedIds(defect).some((id) => AUDITED_REQUIREMENT_IDS.has(id)),
);
/** They send a stream, a blocking task, a continuation, a cancel, a delete and listings. */
const CORE_CHECK_IDS = ["S-104", "T-402", "C-402", "F-401", "X-401", "X-402", "H-104"];
/** Its probe stops polling 25 s after the delete, because the task ran on. To a proxy, that is a legal lag. */
const UNDECIDABLE_BY_SOURCE: Record<string, string[]> = { proxy: ["busy-session-delete-ignored"] };

export interface CaptureTrialResult {
  id: string;
  /** Whether an audit caught the defect in the run itself. */
  isCaughtLive: boolean;
  /** Each miss of a defect, and each failure of a variant. */
  errors: string[];
}

interface CapturedRun {
  live: Report;
  har: Har;
  reportsBySource: Record<"HAR" | "proxy", Report>;
}

export async function captureRun(checks: readonly Check[], patches: readonly ServerPatch[] = []): Promise<CapturedRun> {
  const har = Promise.withResolvers<Har>();
  const proxy = Promise.withResolvers<RunningProxy>();
  const live = await runAgainstReferenceServer(
    checks,
    patches,
    { thorough: checks.some(({ isThorough }) => isThorough) },
    {
      onTraffic: (traffic) => har.resolve(buildHar(traffic)),
      async interpose({ fetch, url, clock }) {
        let fetchThroughProxy = fetch;
        const runningProxy = await startAuditProxy(
          TRAFFIC_AUDITS,
          async (listener) => {
            fetchThroughProxy = createMemoryFetch(createMemoryServer(listener));
            return { url, close: async () => {} };
          },
          { url },
          { clock, createConnection: createMemoryServer(createFetchListener(fetch)) },
        );
        proxy.resolve(runningProxy);
        // A link to another origin does not pass through the proxy.
        return (request) => (request.url.startsWith(`${url}/`) ? fetchThroughProxy(request) : fetch(request));
      },
    },
  );
  const reportsBySource = { HAR: await auditHar(await har.promise), proxy: await (await proxy.promise).close() };
  return { live, har: await har.promise, reportsBySource };
}

export function auditHar(har: Har): Promise<Report> {
  return auditTraffic({ name: "run.har", text: JSON.stringify(har) });
}

/** Runs the checks of the defect's requirements. What an audit catches live, each capture must show too. */
export async function runDefectTrial(defect: ServerPatchSet): Promise<CaptureTrialResult> {
  const violatedIds = getViolatedIds(defect);
  const checks = CHECKS.filter(
    ({ requirements, isThorough }) =>
      (defect.isThorough || !isThorough) && requirements.some(({ id }) => violatedIds.includes(id)),
  );
  const isCaught = ({ checks, advisories }: Report): boolean =>
    [
      ...checks.flatMap(({ id, findings }) => findings.map((finding) => ({ ...finding, check: id }))),
      ...advisories,
    ].some(({ check, requirements }) =>
      requirements.some((id) => violatedIds.includes(id) && AUDITED_PAIRS.has(`${check} ${id}`)),
    );
  const { live, reportsBySource } = await captureRun(checks, defect.patches);
  const isCaughtLive = isCaught(live);
  const errors = Object.entries(reportsBySource).flatMap(([source, report]) =>
    isCaughtLive && !isCaught(report) && !UNDECIDABLE_BY_SOURCE[source]?.includes(defect.id)
      ? `${source}: no audit caught it`
      : [],
  );
  return { id: defect.id, isCaughtLive, errors };
}

/** Runs the core checks and those of the variant's chapter, of which the variant's id seeds a sample of `maxCheckCount`. */
export async function runVariantTrial(
  { id, chapter, patches }: ServerPatchSet,
  maxCheckCount?: number,
): Promise<CaptureTrialResult> {
  const chapterChecks = CHECKS.filter((check) => !check.isThorough && check.requirements[0].chapter === chapter);
  const sample = selectSample(chapterChecks, id, maxCheckCount);
  const checks = CHECKS.filter((check) => sample.includes(check) || CORE_CHECK_IDS.includes(check.id));
  const { reportsBySource } = await captureRun(checks, patches);
  const errors = Object.entries(reportsBySource).flatMap(([source, report]) =>
    listFailures(report).map((failure) => `${source}: ${failure}`),
  );
  return { id, isCaughtLive: false, errors };
}

export function listFailures({ checks }: Report): string[] {
  return checks.filter(isFailureOrError).map(({ id, detail, traceback }) => `${id}: ${traceback ?? detail}`);
}

function getViolatedIds(defect: ServerPatchSet): string[] {
  return defect.violatedRequirements.map((id) => getRequirement(id).id);
}
