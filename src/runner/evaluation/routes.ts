import { unwrapProbe } from "../../definition/probe.ts";
import type { Target } from "../../driver/target.ts";
import { CAPABILITIES, CAPABILITY_NAMES, includesClass } from "../../protocol/capabilities.ts";
import { ENDPOINTS } from "../../protocol/endpoints.ts";
import { buildGroupViews } from "../../report/groups/build.ts";
import { isMissingRoute } from "../../report/groups/signature.ts";
import type { MissingFeatures, Report } from "../../report/model.ts";
import { findExchangesByProbeId } from "../../traffic/exchange-index.ts";
import { getClaimedClass } from "../planning/discover.ts";
import type { PreparedRun } from "../planning/prepare.ts";
import { collectProbeClosure } from "../planning/probe-ids.ts";

/** A check's requests are those of its probes and their dependencies: what `--only` sends for it. */
export function indexChecksByRoute({ selectedChecks, plan, probeIds, client }: PreparedRun): Record<string, string[]> {
  const checksByRoute = new Map<string, string[]>();
  for (const check of selectedChecks.filter((candidate) => !plan.skippedChecks.has(candidate))) {
    const probes = [...collectProbeClosure(Object.values(check.uses).map(unwrapProbe))];
    const exchanges = probes.flatMap((probe) => findExchangesByProbeId(client.settings.exchanges, probeIds.get(probe)));
    for (const route of new Set(exchanges.map((exchange) => exchange.route)))
      if (route) checksByRoute.getOrInsert(route, []).push(check.id);
  }
  return Object.fromEntries([...checksByRoute].sort(([a], [b]) => a.localeCompare(b, "en")));
}

/** Undefined if the server claims the class of the run, or lacks nothing for it. */
export function findMissingFeatures(target: Target, report: Report): MissingFeatures | undefined {
  const claimedClass = getClaimedClass(target.discovery);
  if (includesClass(claimedClass, target.class)) return undefined;
  const capabilities = CAPABILITY_NAMES.filter((name) => {
    const { requiredAt } = CAPABILITIES[name];
    return requiredAt && includesClass(target.class, requiredAt) && !target.capabilities.has(name);
  });
  const gatedRoutes = ENDPOINTS.filter(
    ({ capability, optional, since }) =>
      capability && capabilities.includes(capability) && !optional && since <= target.version,
  );
  const rejectedRoutes = buildGroupViews(report).flatMap(({ signatures }) => signatures.filter(isMissingRoute));
  const routes = [...new Set([...gatedRoutes, ...rejectedRoutes].map(({ route }) => route))];
  return capabilities.length + routes.length > 0 ? { claimed_class: claimedClass, capabilities, routes } : undefined;
}
