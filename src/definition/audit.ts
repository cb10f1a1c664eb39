import { getAssertionContext } from "../assert/assertion-context.ts";
import { throwNotApplicable } from "../assert/skip-signals.ts";
import type { Target } from "../driver/target.ts";
import type { Evidence } from "../traffic/evidence.ts";
import type { Exchange } from "../traffic/exchange.ts";
import type { ObservedValue } from "../traffic/observed-value.ts";
import { type Check, type Clause, defineCheck } from "./check.ts";
import { defineTrafficProbe, type Probe, unwrapProbe } from "./probe.ts";

export const NO_TRAFFIC_REASON = "The traffic has nothing that this audit applies to";

interface Audit {
  id: string;
  title: string;
  /** The probes that generate enough traffic for the audit to run alone. */
  minimalProbes: Probe[];
  /** Selects the values to audit from all exchanges of the run. */
  selectValues(exchanges: readonly Exchange[]): ObservedValue[];
  verifies: Record<string, (observed: ObservedValue, exchanges: readonly Exchange[]) => unknown>;
}

interface ConditionalAudit extends Pick<Audit, "id" | "title" | "minimalProbes"> {
  verifies: Record<string, (exchanges: readonly Exchange[], target: Target) => unknown>;
}

/** What a check needs of a capture. */
export interface AuditEvidence {
  needs: Evidence[];
  /** By requirement id, what its clause needs instead. Null if traffic alone cannot decide it. */
  clauses?: Record<string, Evidence[] | null>;
}

/** A check that can be evaluated on a capture. */
export interface TrafficAudit {
  check: Check;
  /** The name under which its clauses receive the exchanges. */
  trafficKey: string;
  needsByClause: Map<Clause, Evidence[]>;
}

/** Defines a check that evaluates the same requirements on every observed object of one kind. */
export function defineAudit({ id, title, minimalProbes, selectValues, verifies }: Audit): Check {
  const clauses = Object.entries(verifies).map(([requirementIds, evaluate]) => [
    requirementIds,
    ({ exchanges }: { exchanges: readonly Exchange[] }) =>
      selectValues(exchanges).map((observed) => evaluate(observed, exchanges)),
  ]);
  return defineCheck({
    id,
    title,
    uses: { exchanges: defineTrafficProbe(...minimalProbes) },
    verifies: Object.fromEntries(clauses),
  });
}

/** Defines an audit of requirements that apply to only some traffic. Without such traffic it is not applicable. */
export function defineTrafficAudit({ id, title, minimalProbes, verifies }: ConditionalAudit): Check {
  const clauses = Object.entries(verifies).map(([requirementIds, evaluate]) => [
    requirementIds,
    ({ exchanges }: { exchanges: readonly Exchange[] }, target: Target) => {
      evaluate(exchanges, target);
      if (getAssertionContext().assertionCount === 0) throwNotApplicable(NO_TRAFFIC_REASON);
    },
  ]);
  return defineCheck({
    id,
    title,
    uses: { exchanges: defineTrafficProbe(...minimalProbes) },
    verifies: Object.fromEntries(clauses),
  });
}

/** The checks that `evidenceByCheck` lists, each with the clauses that traffic alone decides. */
export function selectTrafficAudits(
  checks: readonly Check[],
  evidenceByCheck: Record<string, AuditEvidence>,
): TrafficAudit[] {
  return checks.flatMap((check) => {
    const evidence = evidenceByCheck[check.id];
    if (!evidence) return [];
    const needsByClause = new Map<Clause, Evidence[]>();
    for (const clause of check.clauses) {
      const override = clause.requirements.map(({ id }) => evidence.clauses?.[id]).find((needs) => needs !== undefined);
      if (override !== null) needsByClause.set(clause, override ?? evidence.needs);
    }
    const [trafficKey = ""] = Object.entries(check.uses).find(([, probe]) => unwrapProbe(probe).runLast) ?? [];
    return { check, trafficKey, needsByClause };
  });
}
