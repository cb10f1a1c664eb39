import {
  applyIf,
  createFailedOutcome,
  defineThoroughDefect,
  mutateSuccessResponse,
  overrideMethod,
  overrideTaskOutcome,
  replaceWithError,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";

/** The tasks that wait for their model. */
const waitingTasks = new WeakSet<object>();

export default [
  defineThoroughDefect(
    "provider-error-relayed-as-502",
    "errors.task-failure-is-200",
    mutateSuccessResponse(
      RESPONSE_ROUTES.create,
      applyIf({ status: "failed" }, replaceWithError(502, "acme_upstream")),
    ),
  ),
  defineThoroughDefect(
    "provider-error-reads-completed",
    "lifecycle.status-failed",
    overrideMethod("agent", "buildProviderFailure", () => ({ status: "completed" })),
  ),
  defineThoroughDefect(
    "provider-error-code-relayed",
    "errors.provider-error",
    overrideMethod("agent", "buildProviderFailure", (original, fault) =>
      fault === "status401" ? createFailedOutcome("invalid_api_key", "The API key is not valid.") : original(fault),
    ),
  ),
  defineThoroughDefect(
    "provider-stack-trace-relayed",
    "errors.message-no-stack-trace",
    overrideMethod("agent", "buildProviderFailure", () =>
      createFailedOutcome("provider_error", 'Traceback (most recent call last): File "router.py", line 214'),
    ),
  ),
  defineThoroughDefect(
    "output-limit-has-provider-status",
    "lifecycle.status-vocabulary",
    overrideTaskOutcome((outcome) =>
      outcome.status === "incomplete" && outcome.reason === "max_output_tokens"
        ? { status: "stopped_at_length" as "completed" }
        : outcome,
    ),
  ),
  defineThoroughDefect(
    "time-budget-suspended-during-model-request",
    "tasks.time-budget-stops",
    overrideMethod("agent", "handleModelFault", async (original, task, fault, count) => {
      waitingTasks.add(task);
      return original(task, fault, count);
    }),
    overrideMethod("budgets", "handleTimeout", (original, task) =>
      waitingTasks.has(task) ? undefined : original(task),
    ),
  ),
];
