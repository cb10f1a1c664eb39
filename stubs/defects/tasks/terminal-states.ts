import {
  applyIf,
  defineDefect,
  HARNESS_CRASH_ERROR,
  mutateResponseObject,
  mutateSuccessResponse,
  overrideMethod,
  setField,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "stored-status-differs",
    "lifecycle.terminal-is-final",
    mutateSuccessResponse(RESPONSE_ROUTES.read, applyIf({ status: "completed" }, setField("status", "failed"))),
  ),
  defineDefect(
    "background-reads-failed-for-a-while",
    "lifecycle.terminal-is-final",
    mutateSuccessResponse(
      RESPONSE_ROUTES.read,
      applyIf({ status: "in_progress" }, setField("status", "failed"), setField("error", HARNESS_CRASH_ERROR)),
    ),
  ),
  defineDefect(
    "ended-response-runs-again-with-its-session",
    "lifecycle.terminal-is-final",
    overrideMethod("tasks", "acceptTask", (original, task) => {
      for (const turn of task.session.turns) turn.status = "in_progress";
      original(task);
    }),
  ),
  defineDefect(
    "incomplete-response-loses-its-output",
    "lifecycle.terminal-keeps-output",
    mutateResponseObject(applyIf({ status: "incomplete" }, setField("output", []))),
  ),
];
