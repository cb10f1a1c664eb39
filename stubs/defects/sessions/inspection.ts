import {
  applyIf,
  changeFieldType,
  defineDefect,
  deleteField,
  filterList,
  mutateAnyResponse,
  mutateSuccessResponse,
  rejectRoute,
  renameField,
  reverseList,
  setField,
  setStatus,
  sliceField,
  updateField,
} from "../../patches/index.ts";
import { SESSION_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect("session-read-not-served", "sessions.get", rejectRoute(SESSION_ROUTES.read, 404, "not_found")),
  defineDefect(
    "session-wrapped",
    "sessions.get",
    mutateSuccessResponse(
      SESSION_ROUTES.read,
      updateField("", (session) => ({ session })),
    ),
  ),
  defineDefect(
    "session-time-as-string",
    "sessions.session-object",
    mutateSuccessResponse(SESSION_ROUTES.read, changeFieldType("updated_at")),
  ),
  defineDefect(
    "session-without-object",
    "architecture.session-object-field",
    mutateSuccessResponse(SESSION_ROUTES.read, deleteField("object")),
  ),
  defineDefect(
    "unknown-session-generic-code",
    "sessions.get-not-found",
    mutateAnyResponse(SESSION_ROUTES.read, setField("error.code", "not_found")),
  ),
  defineDefect(
    "unknown-session-has-no-turns",
    "sessions.turns-not-found",
    mutateAnyResponse(
      SESSION_ROUTES.turns,
      applyIf(({ body }) => body.error, setStatus(200), setField("", { turns: [] })),
    ),
  ),
  defineDefect(
    "turns-as-data",
    "sessions.turns",
    mutateSuccessResponse(SESSION_ROUTES.turns, renameField("turns", "data")),
  ),
  defineDefect(
    "turns-latest-only",
    "sessions.turns",
    mutateSuccessResponse(SESSION_ROUTES.turns, sliceField("turns", -1)),
  ),
  defineDefect(
    "turns-newest-first",
    "sessions.turns-ordered",
    mutateSuccessResponse(SESSION_ROUTES.turns, reverseList("turns")),
  ),
  defineDefect(
    "turn-without-id",
    "sessions.turn-id",
    mutateSuccessResponse(SESSION_ROUTES.turns, renameField("turns.*.id", "response_id")),
  ),
  defineDefect(
    "turn-id-of-its-own",
    "sessions.turn-id",
    mutateSuccessResponse(
      SESSION_ROUTES.turns,
      updateField("turns.*.id", (id) => id.replace("resp_", "turn_")),
    ),
  ),
  defineDefect(
    "turn-without-status",
    "sessions.turn-status",
    mutateSuccessResponse(SESSION_ROUTES.turns, deleteField("turns.*.status")),
  ),
  defineDefect(
    "turn-status-done",
    "sessions.turn-status",
    mutateSuccessResponse(
      SESSION_ROUTES.turns,
      updateField("turns.*.status", (turnStatus) => turnStatus.replace("completed", "done")),
    ),
  ),
  defineDefect(
    "turn-status-running",
    "sessions.turn-status",
    mutateSuccessResponse(
      SESSION_ROUTES.turns,
      updateField("turns.*.status", (turnStatus) => turnStatus.replace("in_progress", "running")),
    ),
  ),
  ...["user", "assistant", "tools", "files", "created_at", "completed_at"].map((field) => {
    const name = field.replace("_", "-");
    return defineDefect(
      `turn-without-${name}`,
      `sessions.turn-${name}`,
      mutateSuccessResponse(SESSION_ROUTES.turns, deleteField(`turns.*.${field}`)),
    );
  }),
  defineDefect(
    "turn-start-in-milliseconds",
    "sessions.turn-created-at",
    mutateSuccessResponse(
      SESSION_ROUTES.turns,
      updateField("turns.*.created_at", (seconds) => seconds * 1000),
    ),
  ),
  defineDefect(
    "running-turn-has-end-time",
    "sessions.turn-completed-at-running",
    mutateSuccessResponse(
      SESSION_ROUTES.turns,
      updateField("turns.*.completed_at", (seconds) => seconds ?? 0),
    ),
  ),
  defineDefect(
    "turns-omit-cancelled",
    "sessions.turns",
    mutateSuccessResponse(
      SESSION_ROUTES.turns,
      filterList("turns", (turn) => turn.status !== "cancelled"),
    ),
  ),
  defineDefect(
    "incomplete-turn-reads-completed",
    "sessions.turn-status",
    mutateSuccessResponse(
      SESSION_ROUTES.turns,
      updateField("turns.*.status", (turnStatus) => turnStatus.replace("incomplete", "completed")),
    ),
  ),
];
