/** Runs checks against the instrumented reference server. A thread of its own, because a mutant can hang or crash it. */
import { AsyncLocalStorage } from "node:async_hooks";
import { registerHooks } from "node:module";
import { relative } from "node:path";
import { fileURLToPath } from "node:url";
import { parentPort, workerData } from "node:worker_threads";
import type { Check } from "../../src/definition/check.ts";
import { type Probe, unwrapProbe } from "../../src/definition/probe.ts";
import { SimulatedClock } from "../../src/prove/simulated-clock.ts";
import type { CheckResult, Report } from "../../src/report/model.ts";
import { isBlockingSkip, isFailureOrError } from "../../src/report/verdict.ts";
import { isAudit } from "../../src/runner/evaluation/traffic.ts";
import type { RunEvent } from "../../src/runner/events.ts";
import { assignProbeIds, collectProbeClosure } from "../../src/runner/planning/probe-ids.ts";
import type { Coverage } from "./selection.ts";

export interface MutantRun {
  /** The mutants that are active together. Empty for the unmutated server. */
  mutantIds: number[];
  /** The other audits evaluate the traffic too, but send none. */
  checkIds: string[];
  stopsAtFirstFailure: boolean;
}

export interface Detection {
  /** `unverified` is a verdict that is not green, with no failure. `error` is a bug of the suite. */
  kind: "fail" | "advisory" | "unverified" | "error" | "crash" | "cpu-limit" | "wall-timeout";
  /** The check's id, or a description of the problem. */
  source: string;
  /** The probes that sent the evidence. */
  probeIds?: string[];
}

/** A mutant that is executed this often in one run is in an infinite loop. */
const MAX_HIT_COUNT = 5_000_000;

let isMutantActive = (_id: number): boolean => false;
Object.assign(globalThis, { isMutantActive: (id: number) => isMutantActive(id) });

const sources = workerData as Record<string, string>;
registerHooks({
  load(url, context, nextLoad) {
    const source = url.startsWith("file:") ? sources[relative(".", fileURLToPath(url))] : undefined;
    return source ? { format: "module-typescript", source, shortCircuit: true } : nextLoad(url, context);
  },
});
const { CHECKS } = await import("../../checks/index.ts");
const { runAgainstReferenceServer } = await import("../../src/prove/reference-run.ts");
const idByProbe = assignProbeIds(CHECKS);
const getProbeId = (probe: Probe): string => idByProbe.get(probe) ?? "";

/** Runs every check on the unmutated server. A mutant that runs only at import is not recorded. */
async function recordCoverage(): Promise<Coverage> {
  const currentProbeId = new AsyncLocalStorage<string>();
  for (const [probe, id] of idByProbe) {
    const { run } = probe;
    probe.run = (server, data) => currentProbeId.run(id, () => run(server, data));
  }
  const { schedule } = SimulatedClock.prototype;
  SimulatedClock.prototype.schedule = function (ms, action) {
    return schedule.call(this, ms, AsyncLocalStorage.bind(action));
  };
  const probeIdsByMutant = new Map<number, Set<string>>();
  const setupMutantIds = new Set<number>();
  const requestCountByProbe: Record<string, number> = {};
  let isSetup = true;
  isMutantActive = (id) => {
    const probeId = currentProbeId.getStore();
    if (probeId) probeIdsByMutant.getOrInsertComputed(id, () => new Set()).add(probeId);
    else if (isSetup) setupMutantIds.add(id);
    return false;
  };
  const onEvent = (): void => {
    isSetup = false;
  };
  const report = await runAgainstReferenceServer(
    CHECKS,
    [],
    { thorough: true, onEvent },
    {
      interpose:
        async ({ fetch }) =>
        (request) => {
          const probeId = currentProbeId.getStore() ?? "";
          requestCountByProbe[probeId] = (requestCountByProbe[probeId] ?? 0) + 1;
          return fetch(request);
        },
    },
  );
  const detections = collectDetections(report, CHECKS);
  if (detections.length > 0) throw new Error(`The unmutated server does not pass: ${JSON.stringify(detections)}`);
  return {
    checks: CHECKS.map((check) => {
      const probes = Object.values(check.uses).map(unwrapProbe);
      return {
        id: check.id,
        isThorough: check.isThorough,
        isAudit: isAudit(check),
        directProbeIds: probes.map(getProbeId),
        probeIds: [...collectProbeClosure(probes)].map(getProbeId),
      };
    }),
    requestCountByProbe,
    setupMutantIds: [...setupMutantIds],
    probeIdsByMutant: Object.fromEntries([...probeIdsByMutant].map(([id, probeIds]) => [id, [...probeIds]])),
  };
}

/** A copy of an audit without the probes that let it run alone. Undefined if `check` evaluates a probe's data. */
function buildPassiveAudit(check: Check): Check | undefined {
  const uses = Object.entries(check.uses).map(([name, dependency]) => [name, unwrapProbe(dependency)] as const);
  // `defineTrafficProbe` names its probes by index.
  const isTrafficProbe = ({ runLast, reads }: Probe): boolean =>
    runLast === true && Object.keys(reads).every((name) => /^\d+$/.test(name));
  if (check.isThorough || uses.length === 0 || !uses.every(([, probe]) => isTrafficProbe(probe))) return undefined;
  return { ...check, uses: Object.fromEntries(uses.map(([name, probe]) => [name, { ...probe, reads: {} }])) };
}

const passiveAudits = new Map(CHECKS.map((check) => [check, buildPassiveAudit(check)]));

function collectDetections(report: Report, checks: readonly Check[]): Detection[] {
  const probeByRunId = new Map([...assignProbeIds(checks)].map(([probe, id]) => [id, probe]));
  const getProbeIds = (evidence: number[]): string[] =>
    report.exchanges
      .filter(({ id }) => evidence.includes(id))
      .flatMap(({ probe }) => probeByRunId.get(probe ?? "") ?? [])
      .map(getProbeId);
  // An audit that lacks evidence in part of the traffic may have it in a whole run.
  const isUnverified = (result: CheckResult): boolean => isBlockingSkip(result) && !auditIds.has(result.id);
  const auditIds = new Set(checks.filter(isAudit).map(({ id }) => id));
  return [
    ...report.checks.filter(isFailureOrError).map(({ id, outcome, evidence }) => ({
      kind: outcome as "fail" | "error",
      source: id,
      probeIds: getProbeIds(evidence),
    })),
    ...report.advisories.map(({ check, evidence }) => ({
      kind: "advisory" as const,
      source: check,
      probeIds: getProbeIds(evidence),
    })),
    ...[...report.checks.filter(isUnverified).map(({ id }) => id), ...report.problems.map(({ kind }) => kind)].map(
      (source) => ({ kind: "unverified" as const, source }),
    ),
  ];
}

async function runMutants({ mutantIds, checkIds, stopsAtFirstFailure }: MutantRun): Promise<Detection[]> {
  const activeIds = new Set(mutantIds);
  let hitCount = 0;
  isMutantActive = (id) => {
    if (!activeIds.has(id)) return false;
    if (++hitCount > MAX_HIT_COUNT) throw new Error(`The mutants were executed over ${MAX_HIT_COUNT} times`);
    return true;
  };
  const selectedIds = new Set(checkIds);
  const checks = CHECKS.flatMap((check) => (selectedIds.has(check.id) ? check : (passiveAudits.get(check) ?? [])));
  const controller = new AbortController();
  let firstFailure: Detection | undefined;
  const onEvent = (event: RunEvent): void => {
    if (!stopsAtFirstFailure || event.type !== "checked" || event.result.outcome !== "fail") return;
    firstFailure ??= { kind: "fail", source: event.result.id };
    controller.abort();
  };
  const options = {
    thorough: checks.some((check) => check.isThorough),
    keep: true,
    signal: controller.signal,
    onEvent,
  };
  try {
    const report = await runAgainstReferenceServer(checks, [], options);
    return firstFailure ? [firstFailure] : collectDetections(report, checks);
  } catch (error) {
    return [{ kind: "unverified", source: String(error).replace(/\s+/g, " ").slice(0, 100) }];
  }
}

parentPort?.on("message", async (run: MutantRun | "coverage") => {
  parentPort?.postMessage(await (run === "coverage" ? recordCoverage() : runMutants(run)));
});
