import { createAssertionContext, runWithAssertionContext } from "../../assert/assertion-context.ts";
import type { AssertionFailure } from "../../assert/assertion-failure.ts";
import { Blocked, Inconclusive, NotApplicable } from "../../assert/skip-signals.ts";
import { InfrastructureError } from "../../common/infrastructure-error.ts";
import type { Check, Clause } from "../../definition/check.ts";
import type { Target } from "../../driver/target.ts";
import type { Requirement } from "../../protocol/requirements.ts";
import type { Exchange } from "../../traffic/exchange.ts";
import { findRequirementSkip, getApplicableClauses } from "../planning/gates.ts";
import type { DependencyResult } from "../scheduling/probe-scheduler.ts";
import { reclassifyBackendOutages } from "./unusable-capabilities.ts";

export interface RequirementViolation {
  requirements: Requirement[];
  failure: AssertionFailure;
}

/** The result of evaluating one check. */
export interface CheckEvaluation {
  check: Check;
  /** The check's requirements that apply to the target. */
  applicableRequirements: Requirement[];
  /** The requirements with at least one assertion, passed or failed. */
  evaluatedRequirements: Set<Requirement>;
  violations: RequirementViolation[];
  /** The skips that prevented the evaluation of a MUST requirement. */
  blockingSkips: (Inconclusive | Blocked)[];
  /** The skips that do not affect the outcome of the check's other clauses. */
  nonBlockingSkips: (Inconclusive | Blocked | NotApplicable)[];
  /** Violations that this check encountered, of requirements that it does not verify. */
  externalViolations: Blocked[];
  skippedAssertions: { requirements: Requirement[]; reason: string }[];
  internalError?: unknown;
}

export function evaluateCheck(check: Check, dependencyResult: DependencyResult, target: Target): CheckEvaluation {
  const clauses = getApplicableClauses(check, target);
  const applicableRequirements = [...new Set(clauses.flatMap((clause) => clause.requirements))];
  const evaluation: CheckEvaluation = {
    check,
    applicableRequirements,
    evaluatedRequirements: new Set(),
    violations: [],
    blockingSkips: [],
    nonBlockingSkips: [],
    externalViolations: [],
    skippedAssertions: [],
  };

  function recordBlocked(blockedSignal: Blocked): void {
    if (applicableRequirements.includes(blockedSignal.requirement))
      evaluation.violations.push({ requirements: [blockedSignal.requirement], failure: blockedSignal.failure });
    else evaluation.externalViolations.push(blockedSignal);
  }

  function recordSkip(thrown: unknown, isBlocking: boolean): void {
    const signal = thrown instanceof InfrastructureError ? new Inconclusive(thrown.message) : thrown;
    if (signal instanceof Blocked) recordBlocked(signal);
    if (signal instanceof NotApplicable) evaluation.nonBlockingSkips.push(signal);
    else if (signal instanceof Blocked || signal instanceof Inconclusive)
      (isBlocking ? evaluation.blockingSkips : evaluation.nonBlockingSkips).push(signal);
    else evaluation.internalError = signal;
  }

  function evaluateClause(clause: Clause, data: Record<string, unknown>, wrongStatusExchanges: Set<Exchange>): void {
    const context = createAssertionContext(target.version, wrongStatusExchanges);
    try {
      runWithAssertionContext(context, () => clause.evaluate(data, target));
      if (context.assertionCount > 0)
        for (const requirement of clause.requirements) evaluation.evaluatedRequirements.add(requirement);
    } catch (thrownValue) {
      recordSkip(
        thrownValue,
        clause.requirements.some((requirement) => !requirement.advisory),
      );
    }
    for (const reason of context.skipReasons)
      evaluation.skippedAssertions.push({ requirements: clause.requirements, reason });
    for (const failure of context.failures) evaluation.violations.push({ requirements: clause.requirements, failure });
  }

  dependencyResult.optionalViolations.forEach(recordBlocked);
  if ("stop" in dependencyResult) recordSkip(dependencyResult.stop, true);
  else {
    const wrongStatusExchanges = new Set<Exchange>();
    for (const clause of clauses) evaluateClause(clause, dependencyResult.data, wrongStatusExchanges);
  }
  reclassifyBackendOutages(evaluation);
  return evaluation;
}

/**
 * Each cause yields exactly one failure: a violation that blocked some checks, and that no check of the run
 * reports, is reported by the first check that it blocked.
 */
export function assignUnreportedViolations(evaluations: readonly CheckEvaluation[], target: Target): void {
  const reportedRequirements = new Set(
    evaluations.flatMap((evaluation) => evaluation.violations.flatMap((violation) => violation.requirements)),
  );
  const leastEvaluatedFirst = evaluations.toSorted(
    (a, b) => a.evaluatedRequirements.size - b.evaluatedRequirements.size,
  );
  for (const evaluation of leastEvaluatedFirst) {
    for (const { requirement, failure } of evaluation.externalViolations) {
      if (reportedRequirements.has(requirement) || findRequirementSkip(requirement, target) instanceof NotApplicable)
        continue;
      reportedRequirements.add(requirement);
      evaluation.violations.push({ requirements: [requirement], failure });
    }
  }
}
