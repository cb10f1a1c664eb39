import {
  applyIf,
  defineDefect,
  deleteField,
  type Json,
  type Mutation,
  mutateErrorResponse,
  mutateRequest,
  mutateResponseObject,
  mutateSuccessResponse,
  overrideMethod,
  overrideOptions,
  replaceWithError,
  type ServerPatch,
  setField,
  updateField,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";
import { interruptTurnsPatch } from "../../patches/turns.ts";

function applyIfInterrupted(...mutations: Mutation[]): Mutation {
  return applyIf(({ body }) => body.error?.detail?.reason === "interrupted", ...mutations);
}

/** Rewrites the input of each request that holds a resume item. */
function rewriteResumeInput(transform: (input: Json[], body: Json) => unknown): ServerPatch {
  const hasResume = (input: Json): boolean => Array.isArray(input) && input.some((item) => item?.type === "resume");
  return mutateRequest(
    RESPONSE_ROUTES.create,
    updateField("input", (input, { body }) => (hasResume(input) ? transform(input, body) : input)),
  );
}

/** Treats the tasks that end with this status as if they had been interrupted. */
function allowResumeForStatus(status: string): ServerPatch {
  return overrideMethod("runner", "finishTask", (original, task, outcome) => {
    if (outcome.status === status) task.session.interrupted = task;
    original(task, outcome);
  });
}

export default [
  defineDefect(
    "resume-of-any-response",
    "tasks.resume-not-interrupted",
    overrideMethod("resumes", "admitResume", () => {}),
  ),
  defineDefect(
    "resume-not-pending-is-400",
    "tasks.resume-not-interrupted",
    mutateErrorResponse("resume_not_pending", replaceWithError(400, "invalid_input")),
  ),
  defineDefect(
    "resume-unchained-runs",
    "tasks.resume-needs-previous",
    rewriteResumeInput((input, body) => (body.previous_response_id ? input : "Carry on.")),
  ),
  defineDefect(
    "resume-ignores-other-items",
    "tasks.resume-alone",
    rewriteResumeInput((input) => input.filter(({ type }) => type === "resume")),
  ),
  defineDefect(
    "resume-twice-counts-once",
    "tasks.resume-at-most-one",
    rewriteResumeInput((input) => (input.every(({ type }) => type === "resume") ? input.slice(0, 1) : input)),
  ),
  defineDefect(
    "resume-runs-without-capability",
    "tasks.resume-refused-without-capability",
    overrideOptions({ capabilities: { resume: false } }),
    rewriteResumeInput(() => ""),
  ),
  defineDefect(
    "question-called-interrupted",
    "tasks.interrupted-not-for-budgets",
    mutateResponseObject(
      updateField("incomplete_details.reason", (reason) => (reason === "input_required" ? "interrupted" : reason)),
    ),
  ),
  defineDefect(
    "interrupted-reads-cancelled",
    "lifecycle.interrupted-is-failed",
    interruptTurnsPatch,
    mutateSuccessResponse(RESPONSE_ROUTES.create, applyIfInterrupted(setField("status", "cancelled"))),
  ),
  defineDefect(
    "interrupted-without-workspace",
    "tasks.interrupted-workspace",
    interruptTurnsPatch,
    mutateResponseObject(deleteField("error.detail.workspace")),
  ),
  defineDefect(
    "interrupted-without-effects",
    "tasks.interrupted-effects",
    interruptTurnsPatch,
    mutateResponseObject(deleteField("error.detail.effects_may_repeat")),
  ),
  defineDefect(
    "interrupted-resumes-by-itself",
    "tasks.resume-never-automatic",
    interruptTurnsPatch,
    mutateSuccessResponse(
      RESPONSE_ROUTES.read,
      applyIfInterrupted(setField("status", "completed"), setField("error", null)),
    ),
  ),
  defineDefect("resume-of-budget-stop", "tasks.resume-not-interrupted", allowResumeForStatus("incomplete")),
  defineDefect("resume-of-cancelled-task", "tasks.resume-not-interrupted", allowResumeForStatus("cancelled")),
];
