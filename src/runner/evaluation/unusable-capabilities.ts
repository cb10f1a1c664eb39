import type { AssertionFailure } from "../../assert/assertion-failure.ts";
import { BackendOutage, Blocked, isBackendOutage, UnusableCapability } from "../../assert/skip-signals.ts";
import type { Problem } from "../../report/model.ts";
import type { Exchange } from "../../traffic/exchange.ts";
import type { CheckEvaluation } from "./evaluate.ts";

/** A backend outage is a legal response to any request, so a mismatch that it explains is inconclusive. */
export function reclassifyBackendOutages(evaluation: CheckEvaluation): void {
  const findOutage = (failure: AssertionFailure): BackendOutage | undefined =>
    isExplainedByOutage(failure) ? new BackendOutage(failure.location.exchange) : undefined;
  const replaceBlocked = <T>(signal: T): T | BackendOutage =>
    (signal instanceof Blocked && findOutage(signal.failure)) || signal;
  evaluation.blockingSkips = evaluation.blockingSkips.map(replaceBlocked);
  evaluation.nonBlockingSkips = evaluation.nonBlockingSkips.map(replaceBlocked);
  evaluation.externalViolations = evaluation.externalViolations.filter(({ failure }) => !findOutage(failure));
  evaluation.violations = evaluation.violations.filter(({ requirements, failure }) => {
    const outage = findOutage(failure);
    if (!outage) return true;
    for (const requirement of requirements) evaluation.evaluatedRequirements.delete(requirement);
    (requirements.every((requirement) => requirement.advisory)
      ? evaluation.nonBlockingSkips
      : evaluation.blockingSkips
    ).push(outage);
    return false;
  });
}

/** The headers and the error envelope of an outage response are still evaluated. */
function isExplainedByOutage({ location: { exchange, within, path } }: AssertionFailure): boolean {
  return isBackendOutage(exchange) && !within && (path[0] !== "error" || path[1] === "code");
}

/** One problem for each claimed capability that stopped checks. An outage counts unless its route mostly succeeded. */
export function diagnoseCapabilities(
  evaluations: readonly CheckEvaluation[],
  exchanges: readonly Exchange[],
): Problem[] {
  const signals = evaluations
    .flatMap(({ blockingSkips }) => blockingSkips)
    .filter((signal) => signal instanceof UnusableCapability);
  const outages = [...new Set(signals.flatMap((signal) => (signal instanceof BackendOutage ? signal.evidence : [])))];
  const isTransient = (signal: UnusableCapability): boolean => {
    const hasRoute = ({ route }: Exchange): boolean => route === signal.evidence[0]?.route;
    const successCount = exchanges.filter((exchange) => exchange.ok && hasRoute(exchange)).length;
    return signal instanceof BackendOutage && successCount > outages.filter(hasRoute).length;
  };
  return [...Map.groupBy(signals, (signal) => signal.capability)].flatMap(([capability, group]) => {
    const cause = group.find((signal) => !isTransient(signal));
    if (!cause) return [];
    return { kind: "capability_unusable", message: `The capability ${capability} is unusable: ${cause.reason}` };
  });
}
