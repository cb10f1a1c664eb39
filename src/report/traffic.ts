import type { CheckResult, Report, Traffic } from "./model.ts";

/** Whether every probe of `expected` ran again, and one of them repeated the request to `expected.route`. */
export function isTrafficRepeated(expected: Traffic, sentTraffic: readonly Traffic[]): boolean {
  const sentProbeIds = new Set(sentTraffic.flatMap(({ probes }) => probes));
  const routeProbeIds = new Set(sentTraffic.find(({ route }) => route === expected.route)?.probes);
  return expected.probes.every((id) => sentProbeIds.has(id)) && expected.probes.some((id) => routeProbeIds.has(id));
}

/**
 * Whether `check`, a result in `report`, would have shown `failure` if the server still had it.
 * Only then is the failure's absence a fix.
 */
export function isFailureRetested(
  failure: { cause: string; traffic?: Traffic },
  check: CheckResult,
  report: Report,
): boolean {
  if (check.outcome !== "pass" && check.outcome !== "fail") return false;
  // A cause starts with the id of its requirement.
  if (check.unverified_requirements?.some((id) => failure.cause.startsWith(`${id}:`))) return false;
  if (failure.traffic && report.traffic) return isTrafficRepeated(failure.traffic, report.traffic);
  return !check.partial_traffic;
}
