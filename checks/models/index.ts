import { buildExplorationBudget } from "../../src/explore/budget.ts";
import { buildModelCheck } from "../../src/explore/check.ts";
import type { Check } from "../support/index.ts";
import { ENVIRONMENT_MODEL } from "./environments.ts";
import { HARNESS_MODEL } from "./harnesses.ts";
import { MEMORY_MODEL } from "./memories.ts";
import { SESSION_MODEL } from "./sessions.ts";

export function buildModelChecks(budget = buildExplorationBudget()): Check[] {
  return [
    buildModelCheck(SESSION_MODEL, budget),
    buildModelCheck(HARNESS_MODEL, budget),
    buildModelCheck(ENVIRONMENT_MODEL, budget),
    buildModelCheck(MEMORY_MODEL, budget),
  ];
}
