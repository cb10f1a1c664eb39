/** The limits of one model's search. Shrinking a failure has the same limits again. */
export interface ExplorationBudget {
  attemptCount: number;
  requestCount: number;
  durationMs: number;
}

export const COMMANDS_PER_ATTEMPT = 14;

/** `scale` multiplies every limit, and so the planned tasks. */
export function buildExplorationBudget(scale = 1): ExplorationBudget {
  return { attemptCount: 12 * scale, requestCount: 10_000 * scale, durationMs: 600_000 * scale };
}

/** The tasks of the search, as many for shrinking, and those of the replay. */
export function computeMaxTaskCount({ attemptCount }: ExplorationBudget, maxTasksPerAttempt = 0): number {
  return (2 * attemptCount + 1) * maxTasksPerAttempt;
}
