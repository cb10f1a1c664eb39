/** A step that gives a task a minimum duration, however fast its model is. */

import type { Step } from "../common/prompt.ts";
import type { ObservedValue } from "../traffic/observed-value.ts";

/** The quotes keep the printed token out of the command's own text. */
export function buildSleepStep(durationMs: number): Step {
  return { do: "runCommand", command: `sleep ${durationMs / 1000} && echo sleep-"finished"` };
}

/** Whether the task's output shows that the command of `buildSleepStep` ran to its end. */
export function hasSlept(response: ObservedValue): boolean {
  return JSON.stringify(response.getField("output").value ?? []).includes("sleep-finished");
}
