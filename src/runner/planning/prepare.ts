import { Blocked, type Inconclusive } from "../../assert/skip-signals.ts";
import type { InfrastructureError } from "../../common/infrastructure-error.ts";
import { UserError } from "../../common/user-error.ts";
import type { Check } from "../../definition/check.ts";
import type { Probe } from "../../definition/probe.ts";
import type { Target } from "../../driver/target.ts";
import { computeWorstCaseTaskCount } from "../../driver/task-budget.ts";
import type { Client } from "../../http/client.ts";
import type { PlanSummary } from "../../report/plan-summary.ts";
import type { Connection } from "../connection.ts";
import { discoverTarget } from "./discover.ts";
import { OFFICIAL_CLASS_BY_ID } from "./official.ts";
import { computeChainLengths, computeProbeOrder, type ProbeOrder } from "./order.ts";
import { buildPlan, type Plan } from "./plan.ts";
import { assignProbeIds } from "./probe-ids.ts";
import { selectAvailableChecks, selectChecksByTerms, selectClassChecks, selectProfileChecks } from "./select.ts";

/** A planned run that has not started. */
export interface PreparedRun {
  target: Target;
  client: Client;
  /** In the order of the report. */
  selectedChecks: Check[];
  /** The checks of the class that the profile or a filter excludes. */
  excludedIds: string[];
  probeIds: Map<Probe, string>;
  plan: Plan;
  order: ProbeOrder;
  summary: PlanSummary;
  /** How the user's options keep the run from covering its whole class. */
  omissions: string[];
  /** Why the server was unusable after discovery. The run then sends nothing, and still writes its report. */
  setupError: InfrastructureError | undefined;
}

export async function prepareRun(checks: readonly Check[], connection: Connection): Promise<PreparedRun> {
  const { settings } = connection;
  const includedChecks = settings.only && selectChecksByTerms(checks, settings.only, "--only");
  const excludedChecks = selectChecksByTerms(checks, settings.skip, "--skip");
  const availableChecks = selectAvailableChecks(checks, settings.thorough, settings.only);
  let setupError: InfrastructureError | undefined;
  const { target, client } = await discoverTarget(settings, connection.client, (error) => {
    setupError = error;
  });

  const classChecks = selectClassChecks(selectProfileChecks(availableChecks, settings.profile), target.class);
  const selectedChecks = classChecks.filter(
    (check) => (includedChecks?.has(check) ?? true) && !excludedChecks.has(check),
  );
  if (selectedChecks.length === 0) {
    throw new UserError(
      `No check is selected at class ${target.class} in the profile "${settings.profile}". Widen --only, --skip, --class or --profile.`,
    );
  }

  const getOfficialRank = (check: Check): number =>
    Number(OFFICIAL_CLASS_BY_ID.has(check.id)) - Number(check.isThorough);
  const officialFirst = checks
    .filter((check) => selectedChecks.includes(check))
    .sort((a, b) => getOfficialRank(b) - getOfficialRank(a));
  const probeIds = assignProbeIds(checks);
  const repeatedIds = new Set(
    selectedChecks.flatMap(({ id }) => settings.repeatTraffic?.[id] ?? []).flatMap(({ probes }) => probes),
  );
  const repeatedProbes = [...probeIds].filter(([, id]) => repeatedIds.has(id)).map(([probe]) => probe);
  const plan = buildPlanWithinLimit(officialFirst, target, settings.maxTasks, repeatedProbes);
  const order = computeProbeOrder(plan.probes);
  const omissions = [
    selectedChecks.length < classChecks.length &&
      `filtered to ${selectedChecks.length} of ${classChecks.length} checks`,
    plan.isCapped && `capped at ${settings.maxTasks} agent tasks`,
  ].filter((omission) => omission !== false);
  return {
    target,
    client,
    selectedChecks,
    excludedIds: selectClassChecks(selectProfileChecks(availableChecks, "all"), target.class)
      .filter((check) => !selectedChecks.includes(check))
      .map(({ id }) => id),
    probeIds,
    plan,
    order,
    omissions,
    setupError,
    summary: buildPlanSummary(selectedChecks, plan, order, target, connection),
  };
}

/** A plan that must drop tasks anyway leaves one unspent: each request that should be rejected needs it as a reservation. */
function buildPlanWithinLimit(checks: Check[], target: Target, maxTasks: number, extraProbes: Probe[]): Plan {
  const plan = buildPlan(checks, target, maxTasks, extraProbes);
  return plan.isCapped && maxTasks > 1 ? buildPlan(checks, target, maxTasks - 1, extraProbes) : plan;
}

function buildPlanSummary(
  selectedChecks: Check[],
  plan: Plan,
  order: ProbeOrder,
  target: Target,
  { secrets, settings }: Connection,
): PlanSummary {
  const getSkipReason = (check: Check): string | null => {
    const skipSignal = plan.skippedChecks.get(check);
    if (skipSignal instanceof Blocked) return `Blocked by ${skipSignal.requirement.id}`;
    return skipSignal ? secrets.maskSuiteText((skipSignal as Inconclusive).reason) : null;
  };
  const { harness } = target;
  const maskServerValue = (text: string | undefined): string => secrets.maskAndTruncateServerText(text ?? "", 100);
  return {
    target: secrets.maskSuiteText(target.baseUrl),
    version: target.version,
    class: target.class,
    thorough: settings.thorough,
    seed: target.seed,
    harness:
      harness && plan.agentTasks > 0
        ? {
            id: maskServerValue(harness.id),
            base: maskServerValue(harness.object.getField("base").string),
            model: maskServerValue(target.model ?? harness.object.getField("defaultModel").string),
          }
        : null,
    checks: selectedChecks.map((check) => ({ id: check.id, title: check.title, skip: getSkipReason(check) })),
    agentTasks: plan.agentTasks,
    worstCaseAgentTasks: computeWorstCaseTaskCount(plan.agentTasks, settings.maxTasks),
    longestChain: Math.max(0, ...computeChainLengths(order).values()),
  };
}
