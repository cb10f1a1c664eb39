import type { TrafficAudit } from "../definition/audit.ts";
import type { Clause } from "../definition/check.ts";
import { type CheckEvaluation, evaluateCheck } from "../runner/evaluation/evaluate.ts";
import type { Evidence } from "../traffic/evidence.ts";
import type { Exchange } from "../traffic/exchange.ts";
import type { Partition } from "./partitions.ts";

export interface AuditEvaluation {
  audit: TrafficAudit;
  evaluation: CheckEvaluation;
  /** The evidence for lack of which a clause was denied an exchange. */
  missingEvidence: Set<Evidence>;
}

/** Evaluates each clause on the exchanges that have all the evidence it needs. */
export function evaluatePartition(audits: readonly TrafficAudit[], partition: Partition): AuditEvaluation[] {
  const missingInAnyExchange = new Set(
    partition.exchanges.flatMap((exchange) => [...(exchange.missingEvidence ?? [])]),
  );
  // Clauses that lack the same evidence share one array, which is the key of the selectors' caches.
  const selections = new Map<string, Exchange[]>();
  const selectExchanges = (missing: Evidence[]): Exchange[] =>
    selections.getOrInsertComputed(missing.join(), () =>
      partition.exchanges.filter((exchange) => !missing.some((evidence) => exchange.missingEvidence?.has(evidence))),
    );

  return audits.map((audit) => {
    const missingEvidence = new Set<Evidence>();
    const clauses = audit.check.clauses.map(
      (clause): Clause => ({
        ...clause,
        evaluate(_, target) {
          const requiredEvidence = audit.needsByClause.get(clause);
          if (!requiredEvidence) return;
          const missingOfServer = requiredEvidence.filter((evidence) => partition.missingEvidence.includes(evidence));
          const missing = requiredEvidence.filter((evidence) => missingInAnyExchange.has(evidence));
          for (const evidence of [...missingOfServer, ...missing]) missingEvidence.add(evidence);
          if (missingOfServer.length === 0) clause.evaluate({ [audit.trafficKey]: selectExchanges(missing) }, target);
        },
      }),
    );
    const dependencies = { data: {}, optionalViolations: [] };
    return {
      audit,
      evaluation: evaluateCheck({ ...audit.check, clauses }, dependencies, partition.target),
      missingEvidence,
    };
  });
}
