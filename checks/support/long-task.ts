import { buildSleepStep } from "../../src/driver/sleep-step.ts";
import { type Step, TIMEOUTS_MS } from "./index.ts";

/** Long enough to be observed while running, and to be cancelled well before it ends. */
export const LONG_TASK_STEPS: Step[] = [{ do: "countSlowly", to: "200" }];

/** Half as long, for a task that a server may run to its end. */
export const MEDIUM_TASK_STEPS: Step[] = [{ do: "countSlowly", to: "100" }];

/** A long task even for an agent that produces its output instantly. */
export const SLEEPING_TASK_STEPS: Step[] = [buildSleepStep(TIMEOUTS_MS.longTaskSleep)];

/** Calls `run` with `firstSteps`, and again with `SLEEPING_TASK_STEPS` if `completedEarly` holds of the result. */
export async function runWithLongTask<Result>(
  run: (steps: Step[]) => Promise<Result>,
  completedEarly: (result: Result) => boolean,
  firstSteps = LONG_TASK_STEPS,
): Promise<Result> {
  const result = await run(firstSteps);
  return completedEarly(result) ? run(SLEEPING_TASK_STEPS) : result;
}

/** Each of the `length` nested `echo` commands needs its own round of tool calls. The last one prints `endToken`. */
export function buildEchoChainStep(length: number, endToken: string): Step {
  return { do: "runChain", command: "echo ".repeat(length) + endToken, until: endToken };
}
