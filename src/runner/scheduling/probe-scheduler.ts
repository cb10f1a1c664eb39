import { BackendOutage, Blocked, Inconclusive, isBackendOutage, NotApplicable } from "../../assert/skip-signals.ts";
import { InfrastructureError } from "../../common/infrastructure-error.ts";
import { getDependencies, type Probe, type ProbeDependencies, unwrapProbe } from "../../definition/probe.ts";
import { type RunContext, TargetClient } from "../../driver/target-client.ts";
import { findExchangesByProbeId } from "../../traffic/exchange-index.ts";
import { computeChainLengths, type ProbeOrder } from "../planning/order.ts";
import type { InfrastructureErrorLog } from "./error-log.ts";
import type { PrioritySemaphore } from "./priority-semaphore.ts";

/** These depend on a provider, repository or registry that the request names, so a probe may tolerate an outage. */
const EXTERNAL_ROUTES: (string | undefined)[] = [
  "POST /v1/memories",
  "POST /v1/environments/{environment_id}/import",
  "GET /v1/environments/packages/check",
];

/** The estimated duration of a probe's other requests and polls, as a fraction of a task's. */
const PROBE_OVERHEAD = 0.25;

/** A probe's data, or what it threw: a `SkipSignal` or an internal error. */
type ProbeResult = ({ data: unknown } | { stop: unknown }) & {
  /** Violations that blocked optional dependencies. They must still be reported. */
  optionalViolations: Blocked[];
};

export type DependencyResult = ({ data: Record<string, unknown> } | { stop: unknown }) &
  Omit<ProbeResult, "data" | "stop">;

/** Runs each planned probe once, as soon as its prerequisites have finished. */
export class ProbeScheduler {
  private readonly order: ProbeOrder;
  private readonly context: RunContext;
  private readonly taskSemaphore: PrioritySemaphore;
  private readonly errorLog: InfrastructureErrorLog;
  private readonly results = new Map<Probe, Promise<ProbeResult>>();
  /** All audits share one set of prerequisites. */
  private readonly pendingPrerequisites = new Map<ReadonlySet<Probe>, Promise<unknown>>();
  private readonly probeIds: ReadonlyMap<Probe, string>;
  private readonly chainLengthByProbe: Map<Probe, number>;

  constructor(
    order: ProbeOrder,
    context: RunContext,
    taskSemaphore: PrioritySemaphore,
    errorLog: InfrastructureErrorLog,
    probeIds: ReadonlyMap<Probe, string>,
  ) {
    this.order = order;
    this.context = context;
    this.taskSemaphore = taskSemaphore;
    this.errorLog = errorLog;
    this.probeIds = probeIds;
    this.chainLengthByProbe = computeChainLengths(order, PROBE_OVERHEAD);
  }

  async runAll(): Promise<void> {
    const longestFirst = [...this.chainLengthByProbe].sort(([, a], [, b]) => b - a);
    await Promise.all(longestFirst.map(([probe]) => this.getProbeResult(probe)));
  }

  /** The data of `uses` by name, or the skip signal of the first required dependency that was skipped. */
  async resolveDependencies(uses: ProbeDependencies): Promise<DependencyResult> {
    const data: Record<string, unknown> = {};
    const optionalViolations: Blocked[] = [];
    for (const [name, dependency] of Object.entries(uses)) {
      if (!this.order.has(unwrapProbe(dependency))) continue;
      const result = await this.getProbeResult(unwrapProbe(dependency));
      optionalViolations.push(...result.optionalViolations);
      if ("data" in result) data[name] = result.data;
      else if (!("optional" in dependency) || result.stop instanceof Error)
        return { stop: result.stop, optionalViolations };
      else if (result.stop instanceof Blocked) optionalViolations.push(result.stop);
    }
    return { data, optionalViolations };
  }

  private getProbeResult(probe: Probe): Promise<ProbeResult> {
    const result = this.results.get(probe) ?? this.runAfterPrerequisites(probe);
    this.results.set(probe, result);
    return result;
  }

  private async runAfterPrerequisites(probe: Probe): Promise<ProbeResult> {
    const prerequisites = this.order.get(probe) ?? new Set();
    await this.pendingPrerequisites.getOrInsertComputed(prerequisites, () =>
      Promise.all([...prerequisites].map((earlier) => this.getProbeResult(earlier))),
    );
    const dependencyResult = await this.resolveDependencies(getDependencies(probe));
    if ("stop" in dependencyResult) return dependencyResult;
    const { optionalViolations } = dependencyResult;
    const startProbe = (): Promise<unknown> => this.runProbe(probe, dependencyResult.data);
    try {
      const data = await (probe.taskCount > 0
        ? this.taskSemaphore.runWithPriority(this.chainLengthByProbe.get(probe) ?? 0, startProbe)
        : startProbe());
      const outage = this.findOutage(probe, EXTERNAL_ROUTES);
      return outage ? { stop: outage, optionalViolations } : { data, optionalViolations };
    } catch (stopSignal) {
      if (stopSignal instanceof InfrastructureError)
        return { stop: new Inconclusive(stopSignal.message), optionalViolations };
      if (stopSignal instanceof Error) return { stop: stopSignal, optionalViolations };
      return {
        stop: this.findOutage(probe, stopSignal instanceof NotApplicable ? [] : EXTERNAL_ROUTES) ?? stopSignal,
        optionalViolations,
      };
    }
  }

  /** After a backend outage, what the probe observed says nothing about the server's conformance or its features. */
  private findOutage(probe: Probe, toleratedRoutes: (string | undefined)[]): BackendOutage | undefined {
    const outage = findExchangesByProbeId(this.context.client.settings.exchanges, this.probeIds.get(probe)).find(
      (exchange) => isBackendOutage(exchange) && !toleratedRoutes.includes(exchange.route),
    );
    return outage && new BackendOutage(outage);
  }

  private async runProbe(probe: Probe, data: Record<string, unknown>): Promise<unknown> {
    this.errorLog.requireRunnableProbe(probe);
    // Each client has its own queue of requests.
    const client = probe.bypassQueue ? this.context.client.withSettings({}) : this.context.client;
    const server = new TargetClient({ ...this.context, client: client.withProbeId(this.probeIds.get(probe)) });
    try {
      return await probe.run(server, data);
    } catch (stopSignal) {
      if (stopSignal instanceof InfrastructureError) this.errorLog.recordError(stopSignal);
      throw stopSignal;
    } finally {
      await server.releaseTasks();
    }
  }
}
