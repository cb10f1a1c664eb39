import type { Check } from "../../definition/check.ts";
import { getDependencies, type Probe, type ProbeDependencies, unwrapProbe } from "../../definition/probe.ts";
import { OFFICIAL_CLASS_BY_ID } from "./official.ts";

/**
 * A probe's id is the shortest path to it from a check: `C-03.1` is the first probe in the `uses` of C-03, and
 * `C-03.1.2` is the second probe that it follows. Ties go to the official check, then to the lowest id, so that a new
 * check rarely changes an id. `checks` is the whole suite, so the ids do not depend on the selection.
 */
export function assignProbeIds(checks: readonly Check[]): Map<Probe, string> {
  const probeIds = new Map<Probe, string>();
  const assignChildIds = (parentId: string, uses: ProbeDependencies): void => {
    for (const [index, probe] of Object.values(uses).map(unwrapProbe).entries()) {
      if (!probeIds.has(probe)) probeIds.set(probe, `${parentId}.${index + 1}`);
    }
  };
  const getSortKey = ({ id }: Check): string => `${OFFICIAL_CLASS_BY_ID.has(id) ? 0 : 1}${id}`;
  const sortedChecks = checks.toSorted((a, b) => (getSortKey(a) < getSortKey(b) ? -1 : 1));
  // Thorough checks come last, so that they change no id of a default run.
  for (const isThorough of [false, true]) {
    for (const check of sortedChecks) if (check.isThorough === isThorough) assignChildIds(check.id, check.uses);
    // The iterator also visits the entries that are added during the loop, which makes this breadth-first.
    for (const [probe, id] of probeIds) assignChildIds(id, getDependencies(probe));
  }
  return probeIds;
}

/** `probes` and all that they depend on. */
export function collectProbeClosure(probes: readonly Probe[]): Set<Probe> {
  const closure = new Set(probes);
  // A Set's iterator also visits what is added meanwhile.
  for (const probe of closure)
    for (const dependency of Object.values(getDependencies(probe))) closure.add(unwrapProbe(dependency));
  return closure;
}
