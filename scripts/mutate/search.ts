/** Finds the checks that kill each mutant, at a fraction of the cost of a whole run for each. */
import type { Mutant } from "./instrument.ts";
import type { CheckProbes, CheckSelector } from "./selection.ts";
import type { Detection } from "./worker.ts";
import type { WorkerClient } from "./worker-client.ts";

/** The sizes, in requests, of the runs that a mutant gets alone before it joins a group. */
const SOLO_REQUEST_LIMITS = [40, 200];
const MAX_BISECTION_REQUEST_COUNT = 600;

/** Reported in this order, where one run has several kinds. */
const DETECTION_KINDS = ["error", "fail", "advisory", "unverified", "crash", "cpu-limit", "wall-timeout"];

export class KillSearch {
  private readonly client: WorkerClient;
  private readonly selector: CheckSelector;
  private readonly onDetected: (mutant: Mutant, detection: Detection) => void;
  private readonly detectedMutants = new Set<Mutant>();
  private readonly baselines = new Map<string, Detection[]>();

  constructor(
    client: WorkerClient,
    selector: CheckSelector,
    onDetected: (mutant: Mutant, detection: Detection) => void,
  ) {
    this.client = client;
    this.selector = selector;
    this.onDetected = onDetected;
  }

  /** Runs the likeliest of `checks` on `mutant` alone. Most mutants are killed here. */
  async runLikeliestChecks(mutant: Mutant, checks: CheckProbes[]): Promise<void> {
    let remainingChecks = this.selector.rankChecks(checks, mutant);
    for (const maxRequestCount of SOLO_REQUEST_LIMITS) {
      if (remainingChecks.length === 0 || this.detectedMutants.has(mutant)) return;
      const selectedChecks = this.selector.limitRequests(remainingChecks, maxRequestCount);
      await this.runChecks([mutant], selectedChecks);
      remainingChecks = remainingChecks.filter((check) => !selectedChecks.includes(check));
    }
  }

  /**
   * Runs all covering `checks` with the mutants of `group` active together, until the rest pass. A kill is always
   * confirmed with that mutant alone, so an interaction can only hide one.
   */
  async runGroup(group: Mutant[], checks: CheckProbes[], audits: CheckProbes[]): Promise<void> {
    const survivors = group.filter((mutant) => !this.detectedMutants.has(mutant));
    const coveringChecks = this.selector.filterCoveringChecks(checks, survivors);
    if (survivors.length === 0 || coveringChecks.length === 0) return;
    const selectedChecks = [...new Set([...coveringChecks, ...audits])];
    const detections = await this.runChecks(survivors, selectedChecks);
    if (detections.length === 0 || survivors.length === 1) return;
    await this.bisectGroup(survivors, selectedChecks, detections);
    const hasKill = survivors.some((mutant) => this.detectedMutants.has(mutant));
    for (const subgroup of hasKill ? [survivors] : splitInHalves(survivors))
      await this.runGroup(subgroup, checks, audits);
  }

  /** Runs `checks`. If `group` is one mutant, a detection that the unmutated server does not get is its result. */
  async runChecks(group: Mutant[], checks: CheckProbes[]): Promise<Detection[]> {
    const checkIds = checks.map(({ id }) => id).sort();
    const [mutant] = group.length === 1 ? group : [];
    const mutantIds = group.map(({ id }) => id);
    const detections = await this.client.runMutants({ mutantIds, checkIds, stopsAtFirstFailure: mutant !== undefined });
    if (!mutant || detections.length === 0) return detections;
    const baseline = await this.getBaseline(checkIds);
    const [detection] = detections
      .filter(({ kind, source }) => !baseline.some((other) => other.kind === kind && other.source === source))
      .sort((a, b) => DETECTION_KINDS.indexOf(a.kind) - DETECTION_KINDS.indexOf(b.kind));
    if (!detection) return [];
    this.detectedMutants.add(mutant);
    this.onDetected(mutant, detection);
    return detections;
  }

  private async bisectGroup(group: Mutant[], checks: CheckProbes[], detections: Detection[]): Promise<void> {
    const reproducingChecks = this.selector.selectReproducingChecks(checks, detections);
    for (const half of splitInHalves(group)) {
      const coveringChecks = this.selector.filterCoveringChecks(reproducingChecks, half);
      const audits = reproducingChecks.filter(({ isAudit }) => isAudit);
      if (coveringChecks.length === 0) continue;
      const selectedChecks = [
        ...new Set([...this.selector.limitRequests(coveringChecks, MAX_BISECTION_REQUEST_COUNT), ...audits]),
      ];
      const halfDetections = await this.runChecks(half, selectedChecks);
      if (half.length > 1 && halfDetections.length > 0) await this.bisectGroup(half, selectedChecks, halfDetections);
    }
  }

  private async getBaseline(checkIds: string[]): Promise<Detection[]> {
    const key = checkIds.join();
    const baseline =
      this.baselines.get(key) ??
      (await this.client.runMutants({ mutantIds: [], checkIds, stopsAtFirstFailure: false }));
    this.baselines.set(key, baseline);
    return baseline;
  }
}

function splitInHalves(group: Mutant[]): Mutant[][] {
  const middleIndex = Math.ceil(group.length / 2);
  return [group.slice(0, middleIndex), group.slice(middleIndex)];
}
