import {
  applyIf,
  createFailedOutcome,
  createStatefulPatch,
  defineDefect,
  HARNESS_CRASH_ERROR,
  mutateResponseObject,
  mutateSuccessResponse,
  overrideTaskOutcome,
  type ServerPatch,
  setField,
  setStatus,
  updateField,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";
import type { TaskOutcome } from "../../server/tasks/types.ts";

/** Injects a failure that no request can trigger: the first task that would complete ends with `outcome` instead. */
function overrideFirstTaskOutcome(outcome: TaskOutcome): ServerPatch {
  return createStatefulPatch(() => {
    const pendingOutcomes = [outcome];
    return overrideTaskOutcome((original) => (original.status === "completed" && pendingOutcomes.pop()) || original);
  });
}

const firstTaskCrashPatch = overrideFirstTaskOutcome(createFailedOutcome("harness_error", HARNESS_CRASH_ERROR.message));

export default [
  defineDefect(
    "finished-task-reads-incomplete",
    "lifecycle.status-completed",
    mutateResponseObject(applyIf({ status: "completed" }, setField("status", "incomplete"))),
  ),
  defineDefect(
    "completed-response-has-an-error",
    "tasks.response-error-only-when-failed",
    mutateResponseObject(applyIf({ status: "completed" }, setField("error", HARNESS_CRASH_ERROR))),
  ),
  defineDefect(
    "failed-response-has-no-error",
    "lifecycle.status-failed",
    firstTaskCrashPatch,
    mutateResponseObject(setField("error", null)),
  ),
  defineDefect(
    "crash-reads-incomplete",
    "lifecycle.incomplete-not-for-errors",
    firstTaskCrashPatch,
    mutateResponseObject(applyIf({ status: "failed" }, setField("status", "incomplete"))),
  ),
  defineDefect(
    "incomplete-details-is-text",
    "schema.incomplete-details-valid-open",
    mutateResponseObject(updateField("incomplete_details", (details) => details?.reason ?? null)),
  ),
  defineDefect(
    "incomplete-without-a-reason",
    "lifecycle.incomplete-reason schema.incomplete-details-valid",
    mutateResponseObject(applyIf({ status: "incomplete" }, setField("incomplete_details", {}))),
  ),
  defineDefect(
    "completed-with-incomplete-details",
    "lifecycle.incomplete-details-null-otherwise",
    mutateResponseObject(applyIf({ status: "completed" }, setField("incomplete_details", { reason: "done" }))),
  ),
  defineDefect(
    "failed-task-answers-500",
    "errors.task-failure-is-200",
    firstTaskCrashPatch,
    mutateSuccessResponse(RESPONSE_ROUTES.create, applyIf({ status: "failed" }, setStatus(500))),
  ),
  defineDefect(
    "harness-failure-typed-server-error",
    "errors.type-harness",
    overrideFirstTaskOutcome(createFailedOutcome("harness_error", HARNESS_CRASH_ERROR.message, "server_error")),
  ),
  defineDefect(
    "harness-failure-coded-invalid-input",
    "errors.harness-error",
    overrideFirstTaskOutcome(createFailedOutcome("invalid_input", HARNESS_CRASH_ERROR.message)),
  ),
];
