import {
  createFailedOutcome,
  defineThoroughDefect,
  isBlocking,
  overrideMethod,
  overrideTaskOutcome,
} from "../../patches/index.ts";

export default [
  defineThoroughDefect(
    "background-continuation-never-reads-completed",
    "lifecycle.status-completed",
    overrideTaskOutcome((outcome, { request, turn }) =>
      outcome.status === "completed" && request.background && turn.previousId
        ? { status: "incomplete", reason: "detached" }
        : outcome,
    ),
  ),
  defineThoroughDefect(
    "no-keep-alive-during-a-command",
    "errors.keep-alive",
    overrideMethod("events", "startKeepAlive", () => () => {}),
  ),
  defineThoroughDefect(
    "cancel-misses-blocking-tasks",
    "sessions.cancel-stops-work",
    overrideMethod("tasks", "cancelTask", (original, task) => (isBlocking(task) ? undefined : original(task))),
  ),
  defineThoroughDefect(
    "cancelled-blocking-task-reads-failed",
    "sessions.cancel-status-cancelled",
    overrideTaskOutcome((outcome, task) =>
      outcome.status === "cancelled" && isBlocking(task)
        ? createFailedOutcome("harness_error", "The harness was killed.")
        : outcome,
    ),
  ),
  defineThoroughDefect(
    "background-first-turn-ignores-timeout-seconds",
    "tasks.time-budget-stops",
    overrideMethod("budgets", "getTimeLimitSeconds", (original, task) =>
      task.request.background && !task.turn.previousId
        ? original({ ...task, request: { ...task.request, timeout_seconds: null } })
        : original(task),
    ),
  ),
  defineThoroughDefect(
    "continuation-ignores-max-step",
    "tasks.step-budget-stops",
    overrideMethod("budgets", "getStepLimit", (original, task) =>
      task.turn.previousId ? Number.POSITIVE_INFINITY : original(task),
    ),
  ),
  defineThoroughDefect(
    "streamed-continuation-over-budget-reads-completed",
    "tasks.budget-reports-incomplete",
    overrideTaskOutcome((outcome, { request, turn }) =>
      outcome.status === "incomplete" && outcome.reason === "max_steps" && request.stream && turn.previousId
        ? { status: "completed" }
        : outcome,
    ),
  ),
  defineThoroughDefect(
    "background-question-reads-completed",
    "tasks.ask-ends-incomplete",
    overrideTaskOutcome((outcome, { request }) =>
      outcome.status === "incomplete" && outcome.reason === "input_required" && request.background
        ? { status: "completed" }
        : outcome,
    ),
  ),
];
