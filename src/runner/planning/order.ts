import { getDependencies, type Probe, type ProbeDependencies, unwrapProbe } from "../../definition/probe.ts";

/** For each probe, those that must be done before it starts. */
export type ProbeOrder = Map<Probe, Set<Probe>>;

/**
 * A probe runs after its dependencies. On one probe's objects, `reads` run first, then `changes` one at a time,
 * then `deletes`. If that order contradicts a data dependency, the dependency takes precedence.
 */
export function computeProbeOrder(planned: ReadonlySet<Probe>): ProbeOrder {
  const filterPlanned = (uses: ProbeDependencies): Probe[] =>
    Object.values(uses)
      .map(unwrapProbe)
      .filter((probe) => planned.has(probe));
  const regularProbes = [...planned].filter((probe) => !probe.runLast);
  const dataDependencies: ProbeOrder = new Map(
    regularProbes.map((probe) => [probe, new Set(filterPlanned(getDependencies(probe)))]),
  );
  const order: ProbeOrder = new Map(
    [...dataDependencies].map(([probe, prerequisites]) => [probe, new Set(prerequisites)]),
  );
  const orderAfter = (later: Probe, earlier: Probe[]): void => {
    for (const probe of earlier) if (!dependsOnTransitively(order, probe, later)) order.get(later)?.add(probe);
  };

  for (const owner of regularProbes) {
    const dependents = regularProbes.filter((probe) => dataDependencies.get(probe)?.has(owner));
    const filterDependents = (role: "reads" | "changes" | "deletes"): Probe[] =>
      dependents.filter((probe) => filterPlanned(probe[role]).includes(owner));
    const [readers, changers] = [filterDependents("reads"), filterDependents("changes")];
    for (const [index, changer] of changers.entries()) orderAfter(changer, [...readers, ...changers.slice(0, index)]);
    for (const deleter of filterDependents("deletes")) {
      orderAfter(
        deleter,
        regularProbes.filter((probe) => dependsOnTransitively(dataDependencies, probe, owner)),
      );
    }
  }
  const allRegularProbes = new Set(regularProbes);
  for (const probe of planned) if (probe.runLast === true) order.set(probe, allRegularProbes);
  for (const probe of planned) if (probe.runLast === "alone") order.set(probe, new Set(order.keys()));
  return order;
}

function dependsOnTransitively(order: ProbeOrder, probe: Probe, other: Probe): boolean {
  const reachedProbes = new Set([probe]);
  for (const reachedProbe of reachedProbes)
    for (const prerequisites of order.get(reachedProbe) ?? []) reachedProbes.add(prerequisites);
  return reachedProbes.has(other);
}

/** For each probe, the agent tasks that must run one after another from its start. Each probe adds `probeOverhead`. */
export function computeChainLengths(order: ProbeOrder, probeOverhead = 0): Map<Probe, number> {
  const chainLengthByProbe = new Map<Probe, number>();
  const extendChain = (probe: Probe, dependentTaskCount: number): void => {
    const length = probe.taskCount + probeOverhead + dependentTaskCount;
    if (length <= (chainLengthByProbe.get(probe) ?? -1)) return;
    chainLengthByProbe.set(probe, length);
    for (const prerequisites of order.get(probe) ?? []) extendChain(prerequisites, length);
  };
  for (const probe of order.keys()) extendChain(probe, 0);
  return chainLengthByProbe;
}
