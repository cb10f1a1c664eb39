import { noRetirementPatch, rejectWhileBusyPatch } from "../../patches/harnesses.ts";
import {
  createStatefulPatch,
  defineDefect,
  deleteField,
  mutateErrorResponse,
  mutateSuccessResponse,
  overrideMethod,
  overrideOptions,
  patchServices,
  rejectRoute,
  type ServerPatch,
  setField,
  setStatus,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_ROUTES, SERVER_ROUTES } from "../../patches/routes.ts";
import type { Session } from "../../server/sessions/types.ts";

/** Deleting a harness also removes its sessions, or just their responses. */
function cascadeDelete(target: "sessions" | "responses"): ServerPatch {
  return createStatefulPatch(({ sessions, responses }) => {
    const removeTarget = (session: Session): void =>
      target === "sessions" ? sessions.deleteSession(session) : responses.removeSessionResponses(session);
    return overrideMethod("retirement", "keepSessions", (original, harness) => {
      for (const session of sessions.byId.values()) if (session.harness === harness) removeTarget(session);
      return original(harness);
    });
  });
}

export default [
  defineDefect(
    "harness-delete-not-implemented",
    "harnesses.delete",
    rejectRoute(HARNESS_ROUTES.delete, 501, "not_implemented"),
  ),
  defineDefect(
    "harness-delete-answers-204",
    "harnesses.delete-answer-body",
    noRetirementPatch,
    mutateSuccessResponse(HARNESS_ROUTES.delete, setStatus(204)),
  ),
  defineDefect(
    "deleted-harness-remains",
    "harnesses.deleted-is-gone",
    overrideMethod("harnesses", "removeHarness", () => undefined),
  ),
  defineDefect(
    "deleted-harness-still-listed",
    "harnesses.deleted-is-gone",
    patchServices(({ harnesses }) => {
      const deletedIds = new Set<string>();
      harnesses.removeHarness = ({ id }) => void deletedIds.add(id);
      harnesses.findHarness = (id) => (deletedIds.has(id) ? undefined : harnesses.byId.get(id));
    }),
  ),
  defineDefect(
    "harness-delete-cascades-before-retirement",
    "harnesses.delete-always-keeps-history",
    overrideOptions({ versions: ["2026-10-04"] }),
    cascadeDelete("sessions"),
  ),
  defineDefect(
    "harness-delete-takes-sessions",
    "harnesses.delete-keeps-history harnesses.no-removal-without-window",
    noRetirementPatch,
    cascadeDelete("sessions"),
  ),
  defineDefect(
    "harness-delete-takes-responses",
    "harnesses.delete-keeps-history",
    noRetirementPatch,
    cascadeDelete("responses"),
  ),
  defineDefect(
    "orphaned-session-undeletable",
    "harnesses.kept-history-deletable",
    noRetirementPatch,
    createStatefulPatch(({ harnesses }) =>
      overrideMethod(
        "sessions",
        "deleteSession",
        (original, session) => harnesses.findHarness(session.harness.id) && original(session),
      ),
    ),
  ),
  defineDefect(
    "retirement-unannounced",
    "harnesses.delete-rule-declared",
    mutateSuccessResponse(SERVER_ROUTES.discovery, setField("capabilities.harness_retirement", false)),
  ),
  defineDefect(
    "retirement-without-marker",
    "harnesses.retire-response-marker harnesses.no-removal-without-window",
    mutateSuccessResponse(HARNESS_ROUTES.delete, deleteField("sessions"), deleteField("restorableUntil")),
  ),
  defineDefect(
    "retirement-without-window",
    "harnesses.retire-restorable-until",
    mutateSuccessResponse(HARNESS_ROUTES.delete, deleteField("restorableUntil")),
  ),
  defineDefect(
    "restore-window-in-milliseconds",
    "harnesses.retire-restorable-until",
    mutateSuccessResponse(
      HARNESS_ROUTES.delete,
      updateField("restorableUntil", (seconds) => seconds * 1000),
    ),
  ),
  defineDefect(
    "restore-window-as-duration",
    "harnesses.retire-restorable-until",
    overrideMethod("retirement", "computeRestoreDeadline", () => 86_400),
  ),
  defineDefect(
    "harness-retired-mid-task",
    "harnesses.retire-never-mid-task",
    overrideMethod("retirement", "cancelRunningTasks", () => undefined),
  ),
  defineDefect(
    "retirement-cancels-one-task",
    "harnesses.retire-never-mid-task",
    patchServices(({ retirement, runner, tasks }) => {
      retirement.cancelRunningTasks = (harness) => {
        const task = [...runner.running].find((runningTask) => runningTask.harness === harness);
        if (task) tasks.cancelTask(task);
      };
    }),
  ),
  defineDefect(
    "busy-harness-generic-code",
    "harnesses.retire-harness-busy",
    rejectWhileBusyPatch,
    mutateErrorResponse("harness_busy", setField("error.code", "session_busy")),
  ),
];
