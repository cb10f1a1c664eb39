import { getAssertionContext } from "../assert/assertion-context.ts";
import { type Check, defineCheck } from "../definition/check.ts";
import { defineProbe, markOptional, type ProbeDependencies } from "../definition/probe.ts";
import { computeMaxTaskCount, type ExplorationBudget } from "./budget.ts";
import type { ExplorationResult } from "./explore.ts";
import type { Model } from "./model.ts";

/** Builds the thorough check that explores `model`. */
export function buildModelCheck<State, Dependencies extends ProbeDependencies>(
  model: Model<State, Dependencies>,
  budget: ExplorationBudget,
): Check {
  const explorationProbe = defineProbe({
    taskCount: computeMaxTaskCount(budget, model.maxTasksPerAttempt),
    reads: model.reads,
    notApplicableIf: model.notApplicableIf,
    async run(server, data) {
      const { Explorer } = await server.clock.awaitRealIo(import("./explore.ts"));
      return new Explorer(server, model as Model<State>, data, budget).explore();
    },
  });
  const blockedCommandProbe = defineProbe({
    reads: { result: explorationProbe },
    async run(_, { result }) {
      if (result.blocked) throw result.blocked;
    },
  });
  const clauses = model.requirementIds.map((requirementId) => [
    requirementId,
    ({ result }: { result: ExplorationResult }) => verifyRequirement(result, requirementId),
  ]);
  const { id, title } = model;
  return defineCheck({
    id,
    title,
    isThorough: true,
    uses: { result: explorationProbe, blockedCommand: markOptional(blockedCommandProbe) },
    verifies: Object.fromEntries(clauses),
  });
}

function verifyRequirement({ observations, occursIn }: ExplorationResult, requirementId: string): void {
  const observation = observations.find((candidate) => candidate.requirementId === requirementId);
  observation?.verify(observation.exchange);
  for (const failure of getAssertionContext().failures) failure.occursIn = occursIn;
}
