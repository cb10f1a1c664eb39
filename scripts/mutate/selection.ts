/** Selects the checks that can detect a mutant, from the probes that execute it. */
import type { Mutant } from "./instrument.ts";
import type { Detection } from "./worker.ts";

export interface CheckProbes {
  id: string;
  isThorough: boolean;
  isAudit: boolean;
  /** The probes in `uses`. */
  directProbeIds: string[];
  /** Those and all that they depend on. */
  probeIds: string[];
}

export interface Coverage {
  checks: CheckProbes[];
  requestCountByProbe: Record<string, number>;
  /** Executed by the server's constructor or by discovery, and so in every run. */
  setupMutantIds: number[];
  probeIdsByMutant: Record<number, string[]>;
}

/** The lines after a mutant that usually hold the branch which it controls. */
const NEARBY_LINE_COUNT = 2;
/** A check is less likely to evaluate the traffic of a probe that it uses only through another. */
const INDIRECT_PROBE_WEIGHT = 0.3;

export class CheckSelector {
  private readonly coverage: Coverage;
  private readonly mutants: Mutant[];

  constructor(coverage: Coverage, mutants: Mutant[]) {
    this.coverage = coverage;
    this.mutants = mutants;
  }

  isExecuted({ id }: Mutant): boolean {
    return id in this.coverage.probeIdsByMutant || this.coverage.setupMutantIds.includes(id);
  }

  /** Those of `checks` whose probes execute a mutant of `group`. */
  filterCoveringChecks(checks: CheckProbes[], group: Mutant[]): CheckProbes[] {
    if (group.some(({ id }) => this.coverage.setupMutantIds.includes(id))) return checks;
    const probeIds = new Set(group.flatMap(({ id }) => this.coverage.probeIdsByMutant[id] ?? []));
    return checks.filter((check) => check.probeIds.some((id) => probeIds.has(id)));
  }

  /** The covering checks, likeliest per request first. A probe is likely if few others execute the lines near `mutant`. */
  rankChecks(checks: CheckProbes[], mutant: Mutant): CheckProbes[] {
    const scoreByProbe = new Map<string, number>();
    for (const { id, file, line } of this.mutants) {
      if (file !== mutant.file || line < mutant.line || line > mutant.line + NEARBY_LINE_COUNT) continue;
      const probeIds = this.coverage.probeIdsByMutant[id] ?? [];
      for (const probeId of probeIds) scoreByProbe.set(probeId, (scoreByProbe.get(probeId) ?? 0) + 1 / probeIds.length);
    }
    const getMaxScore = (probeIds: string[]): number => Math.max(0, ...probeIds.map((id) => scoreByProbe.get(id) ?? 0));
    const computeScore = ({ directProbeIds, probeIds }: CheckProbes): number =>
      Math.max(getMaxScore(directProbeIds), INDIRECT_PROBE_WEIGHT * getMaxScore(probeIds)) /
      Math.sqrt(1 + this.countRequests(probeIds));
    return this.filterCoveringChecks(checks, [mutant])
      .map((check) => ({ check, score: computeScore(check) }))
      .sort((a, b) => b.score - a.score)
      .map(({ check }) => check);
  }

  /** The first check, and each later one whose probes keep the selection within `maxRequestCount`. */
  limitRequests(checks: CheckProbes[], maxRequestCount: number): CheckProbes[] {
    const probeIds = new Set<string>();
    let requestCount = 0;
    return checks.filter((check, index) => {
      const addedCount = this.countRequests(check.probeIds.filter((id) => !probeIds.has(id)));
      if (index > 0 && addedCount > 0 && requestCount + addedCount > maxRequestCount) return false;
      requestCount += addedCount;
      for (const id of check.probeIds) probeIds.add(id);
      return true;
    });
  }

  /** Those of `checks` that reproduce `detections`, cheapest first. An audit needs a check that sends its evidence. */
  selectReproducingChecks(checks: CheckProbes[], detections: Detection[]): CheckProbes[] {
    const cheapestFirst = checks.toSorted((a, b) => this.countRequests(a.probeIds) - this.countRequests(b.probeIds));
    const selected = new Set(
      detections.flatMap(({ source, probeIds = [] }) => [
        checks.find(({ id }) => id === source),
        ...probeIds.map((probeId) => cheapestFirst.find((check) => check.probeIds.includes(probeId))),
      ]),
    );
    return cheapestFirst.filter((check) => selected.has(check));
  }

  private countRequests(probeIds: string[]): number {
    return probeIds.reduce((sum, id) => sum + (this.coverage.requestCountByProbe[id] ?? 0), 0);
  }
}
