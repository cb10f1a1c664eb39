import { Inconclusive, isBackendOutage } from "../../assert/skip-signals.ts";
import type { Check } from "../../definition/check.ts";
import { getDependencies, type ProbeDependencies, unwrapProbe } from "../../definition/probe.ts";
import { isThrottled } from "../../http/throttling.ts";
import type { Traffic } from "../../report/model.ts";
import { isTrafficRepeated } from "../../report/traffic.ts";
import type { Exchange } from "../../traffic/exchange.ts";
import type { CheckEvaluation, RequirementViolation } from "./evaluate.ts";

/** Whether the check evaluates the exchanges of probes that it does not name. */
export function isAudit(check: Check): boolean {
  return Object.values(check.uses).some((dependency) => unwrapProbe(dependency).runLast);
}

/** Whether two runs in which the check is conclusive may give it different exchanges to evaluate. */
export function hasVariableTraffic(check: Check): boolean {
  return isAudit(check) || hasOptionalProbe(check.uses);
}

function hasOptionalProbe(uses: ProbeDependencies): boolean {
  return Object.values(uses).some(
    (dependency) => "optional" in dependency || hasOptionalProbe(getDependencies(dependency)),
  );
}

/** The probes that got a conclusive HTTP response, by route. */
export function collectSentTraffic(exchanges: readonly Exchange[]): Traffic[] {
  const conclusiveExchanges = exchanges.filter(
    (exchange) => exchange.probeId && !exchange.isTruncated && !isThrottled(exchange) && !isBackendOutage(exchange),
  );
  return [...Map.groupBy(conclusiveExchanges, getRouteKey)]
    .map(([route, group]) => ({ route, probes: collectProbeIds(group) }))
    .sort((a, b) => a.route.localeCompare(b.route, "en"));
}

/** The traffic that reproduces `violations`, which share a cause. Undefined if no probe sent it, as for discovery. */
export function findCausingTraffic(
  violations: RequirementViolation[],
  exchanges: readonly Exchange[],
): Traffic | undefined {
  const failingExchanges = violations.map(({ failure }) => failure.location.exchange).filter(({ probeId }) => probeId);
  if (!failingExchanges[0]) return undefined;
  // A sweep reuses the paths of other probes' objects, so it needs the probe that first requested each.
  const objectPaths = new Set(
    failingExchanges.filter(({ route }) => route?.includes("{")).map(({ request }) => request.path),
  );
  const firstRequests = exchanges.filter(({ request }) => objectPaths.delete(request.path));
  const comparedExchanges = violations.flatMap(({ failure }) => failure.comparedWith ?? []);
  return {
    route: getRouteKey(failingExchanges[0]),
    probes: collectProbeIds([...failingExchanges, ...firstRequests, ...comparedExchanges]),
  };
}

/** Keeps a check from passing in a rerun that did not send the `expectedTraffic` of its earlier findings. */
export function requireRepeatedTraffic(
  evaluation: CheckEvaluation,
  expectedTraffic: readonly Traffic[],
  exchanges: readonly Exchange[],
): void {
  if (expectedTraffic.length === 0) return;
  const sentTraffic = collectSentTraffic(exchanges);
  const unsentTraffic = expectedTraffic.find((traffic) => !isTrafficRepeated(traffic, sentTraffic));
  if (!unsentTraffic) return;
  const reason = `The ${unsentTraffic.route} request that failed earlier was not sent again. Use the earlier run's options`;
  evaluation.blockingSkips.push(new Inconclusive(reason));
}

/** A link or an unknown path has no route, and its URL differs between runs. */
function getRouteKey({ route, request }: Exchange): string {
  return route ?? request.method;
}

function collectProbeIds(exchanges: Exchange[]): string[] {
  return [...new Set(exchanges.flatMap(({ probeId }) => probeId ?? []))].sort();
}
