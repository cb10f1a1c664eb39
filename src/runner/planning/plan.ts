import { Inconclusive, NotApplicable, type SkipSignal } from "../../assert/skip-signals.ts";
import type { Check } from "../../definition/check.ts";
import { getDependencies, type Probe, type ProbeDependencies, unwrapProbe } from "../../definition/probe.ts";
import type { Target } from "../../driver/target.ts";
import { findCheckSkip } from "./gates.ts";

export interface Plan {
  /** The checks that will not run, and why. */
  skippedChecks: Map<Check, SkipSignal>;
  probes: Set<Probe>;
  agentTasks: number;
  /** Whether --max-tasks excluded a probe. */
  isCapped: boolean;
}

/** Decides what runs. Under a cap, checks get their tasks in the order given, and `extraProbes` last. */
export function buildPlan(checks: readonly Check[], target: Target, maxTasks: number, extraProbes: Probe[]): Plan {
  const plan: Plan = { skippedChecks: new Map(), probes: new Set(), agentTasks: 0, isCapped: false };

  /** Adds the probes and their required dependencies to the plan, or returns the reason to skip them. */
  function addProbes(requestedProbes: Probe[]): SkipSignal | undefined {
    const newProbes = [...collectPrerequisites(requestedProbes)].filter((probe) => !plan.probes.has(probe));
    const notApplicableReason = newProbes.map((probe) => probe.notApplicableIf?.(target)).find(Boolean);
    if (notApplicableReason) return new NotApplicable(notApplicableReason);
    const missingInput = newProbes.map((probe) => probe.inconclusiveIf?.(target)).find(Boolean);
    if (missingInput) return missingInput;
    const taskCount = newProbes.reduce((sum, probe) => sum + probe.taskCount, 0);
    if (plan.agentTasks + taskCount > maxTasks) {
      plan.isCapped = true;
      return new Inconclusive(
        `This check requires an agent task. ${maxTasks ? "Raise --max-tasks" : "Run without --no-tasks"}`,
      );
    }
    plan.agentTasks += taskCount;
    for (const probe of newProbes) plan.probes.add(probe);
    for (const probe of newProbes) addOptionalProbes(getDependencies(probe));
    return undefined;
  }

  function addOptionalProbes(uses: ProbeDependencies): void {
    for (const dependency of Object.values(uses)) if ("optional" in dependency) addProbes([dependency.optional]);
  }

  for (const check of checks) {
    const skipSignal = findCheckSkip(check, target) ?? addProbes(getRequiredProbes(check.uses));
    if (skipSignal) plan.skippedChecks.set(check, skipSignal);
    else addOptionalProbes(check.uses);
  }
  for (const probe of extraProbes) addProbes([probe]);
  return plan;
}

function getRequiredProbes(uses: ProbeDependencies): Probe[] {
  return Object.values(uses)
    .filter((dependency) => !("optional" in dependency))
    .map(unwrapProbe);
}

function collectPrerequisites(probes: Probe[], found = new Set<Probe>()): Set<Probe> {
  for (const probe of probes) {
    if (!found.has(probe)) collectPrerequisites(getRequiredProbes(getDependencies(probe)), found).add(probe);
  }
  return found;
}
