import { defineDefect, overrideMethod, overrideTaskOutcome } from "../../patches/index.ts";

export default [
  defineDefect(
    "task-step-budget-ignored",
    "tasks.step-budget-stops",
    overrideMethod("budgets", "getStepLimit", (_, { harness }) => harness.config.maxStep ?? Number.POSITIVE_INFINITY),
  ),
  defineDefect(
    "out-of-steps-reads-completed",
    "tasks.budget-reports-incomplete",
    overrideMethod("budgets", "getStepLimit", (original, task) => original(task) + 1),
    overrideTaskOutcome((original) =>
      original.status === "incomplete" && original.reason === "max_steps" ? { status: "completed" } : original,
    ),
  ),
];
