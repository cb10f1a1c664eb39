import {
  applyIf,
  createStatefulPatch,
  defineDefect,
  deleteField,
  mutateErrorResponse,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  replaceWithError,
  setField,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";
import { filterHistory } from "../../patches/turns.ts";
import { ApiError } from "../../server/errors.ts";

export default [
  defineDefect(
    "completed-task-ends-its-session",
    "sessions.continue",
    overrideMethod("tasks", "resolveSession", (original, caller, request, harness, previous) => {
      if (previous?.status === "completed" && !request.branch)
        throw new ApiError(400, "invalid_input", "The session is over.");
      return original(caller, request, harness, previous);
    }),
  ),
  defineDefect(
    "continuation-reports-another-session",
    "sessions.continue-same-session-id",
    mutateSuccessResponse(
      RESPONSE_ROUTES.create,
      applyIf(({ body }) => body?.previous_response_id, setField("metadata.session_id", "hsess0")),
    ),
  ),
  defineDefect(
    "continuation-naming-no-harness-starts-afresh",
    "sessions.continue-same-session-id",
    overrideMethod("tasks", "resolveSession", (original, caller, request, harness, previous) =>
      original(caller, request, harness, request.metadata?.harness_id ? previous : undefined),
    ),
  ),
  defineDefect(
    "conversation-forgotten",
    "sessions.continue-context",
    overrideMethod("agent", "getHistory", () => []),
  ),
  defineDefect(
    "working-directory-emptied",
    "sessions.continue-same-files",
    overrideMethod("tasks", "acceptTask", (original, task) => {
      if (!task.input.answer) task.session.files.clear();
      original(task);
    }),
  ),
  defineDefect(
    "continuation-moves-to-default-harness",
    "sessions.continue-same-harness",
    createStatefulPatch(({ harnesses }) =>
      overrideMethod("tasks", "acceptTask", (original, task) => {
        if (!task.request.metadata?.harness_id) task.session.harness = harnesses.getDefaultHarness(task.caller);
        original(task);
      }),
    ),
  ),
  defineDefect(
    "model-fixed-for-the-session",
    "sessions.continue-model-change",
    mutateRequest(
      RESPONSE_ROUTES.create,
      applyIf(({ body }) => body?.previous_response_id, deleteField("model")),
    ),
  ),
  defineDefect(
    "cancelled-session-cannot-go-on",
    "sessions.cancel-then-continue",
    overrideMethod("tasks", "admitTask", (original, task) => {
      if (task.session.turns.at(-1)?.status === "cancelled")
        throw new ApiError(404, "session_expired", "It was stopped.");
      original(task);
    }),
  ),
  defineDefect(
    "unknown-previous-opens-a-session",
    "sessions.continue-unknown-response",
    createStatefulPatch(({ responses }) =>
      overrideMethod("tasks", "findPreviousTurn", (original, caller, request) =>
        responses.byId.has(request.previous_response_id ?? "") ? original(caller, request) : undefined,
      ),
    ),
  ),
  defineDefect(
    "other-harness-ignored",
    "lifecycle.harness-mismatch",
    overrideMethod("sessions", "requireSameHarness", () => {}),
  ),
  defineDefect(
    "harness-mismatch-is-400",
    "lifecycle.harness-mismatch",
    mutateErrorResponse("harness_mismatch", replaceWithError(400, "invalid_input")),
  ),
  defineDefect(
    "harness-mismatch-leaves-a-turn",
    "lifecycle.harness-mismatch-no-effect",
    overrideMethod("sessions", "requireSameHarness", (original, session, requestedHarness) => {
      const lastTurn = session.turns.at(-1);
      if (lastTurn && requestedHarness !== session.harness)
        session.turns.push({ ...lastTurn, id: `${lastTurn.id}0`, status: "failed" });
      original(session, requestedHarness);
    }),
  ),
  defineDefect(
    "conversation-is-the-last-turn-only",
    "sessions.continue-context",
    overrideMethod("agent", "getHistory", (original, task) => original(task).slice(-1)),
  ),
  defineDefect(
    "history-omits-stopped-turns",
    "sessions.continue-context",
    filterHistory(({ incompleteReason }) => incompleteReason !== "max_steps"),
  ),
  defineDefect(
    "session-stays-busy-after-timeout",
    "sessions.continue",
    overrideMethod("budgets", "handleTimeout", (original, task) => {
      original(task);
      task.session.running = task;
    }),
  ),
];
