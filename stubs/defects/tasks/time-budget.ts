import {
  createFailedOutcome,
  createStatefulPatch,
  defineDefect,
  deleteField,
  mutateRequest,
  overrideMethod,
  overrideTaskOutcome,
  type ServerPatch,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";
import type { TaskOutcome } from "../../server/tasks/types.ts";

function overrideTimeoutOutcome(outcome: TaskOutcome): ServerPatch {
  return overrideTaskOutcome((original) =>
    original.status === "incomplete" && original.reason === "timeout" ? outcome : original,
  );
}

export default [
  defineDefect(
    "time-budget-silently-dropped",
    "tasks.time-budget-stops",
    mutateRequest(RESPONSE_ROUTES.create, deleteField("timeout_seconds")),
  ),
  defineDefect(
    "out-of-time-reads-completed",
    "tasks.budget-reports-incomplete",
    overrideTimeoutOutcome({ status: "completed" }),
  ),
  defineDefect(
    "out-of-time-reads-cancelled",
    "tasks.budget-reports-incomplete",
    overrideTimeoutOutcome({ status: "cancelled" }),
  ),
  defineDefect(
    "out-of-time-reads-harness-error",
    "tasks.budget-reports-incomplete errors.timeout",
    overrideTimeoutOutcome(createFailedOutcome("harness_error", "The task timed out.")),
  ),
  defineDefect(
    "out-of-time-reason-is-steps",
    "lifecycle.incomplete-reason",
    overrideTimeoutOutcome({ status: "incomplete", reason: "max_steps" }),
  ),
  defineDefect(
    "timeout-seconds-read-as-milliseconds",
    "tasks.budget-not-early",
    overrideMethod(
      "budgets",
      "getTimeLimitSeconds",
      (original, task) => original(task) / (task.request.timeout_seconds ? 1000 : 1),
    ),
  ),
  defineDefect(
    "any-max-step-allows-no-step",
    "tasks.budget-not-early",
    overrideMethod("budgets", "getStepLimit", (original, task) => (task.request.max_step ? 0 : original(task))),
  ),
  defineDefect(
    "time-budget-kept-for-the-session",
    "tasks.budget-not-early",
    createStatefulPatch(() => {
      const limitsBySession = new Map<string, number>();
      return overrideMethod("budgets", "getTimeLimitSeconds", (original, task) => {
        if (task.request.timeout_seconds) limitsBySession.set(task.session.id, original(task));
        return limitsBySession.get(task.session.id) ?? original(task);
      });
    }),
  ),
];
