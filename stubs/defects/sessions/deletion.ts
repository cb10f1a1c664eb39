import {
  createStatefulPatch,
  defineDefect,
  interceptRequest,
  overrideMethod,
  overrideOptions,
  rejectRoute,
  stubResponse,
} from "../../patches/index.ts";
import { SESSION_ROUTES } from "../../patches/routes.ts";
import type { Turn } from "../../server/sessions/types.ts";

export default [
  defineDefect(
    "session-deleted-at-old-path-only",
    "sessions.delete",
    rejectRoute(SESSION_ROUTES.delete, 405, "method_not_allowed"),
  ),
  defineDefect(
    "deleted-session-record-kept",
    "sessions.delete-then-404",
    createStatefulPatch(({ sessions }) =>
      overrideMethod("sessions", "deleteSession", (original, session) => {
        original(session);
        sessions.byId.set(session.id, session);
      }),
    ),
  ),
  defineDefect(
    "deleted-session-still-listed",
    "sessions.delete-history-unreadable",
    overrideMethod("listing", "removeSession", () => {}),
  ),
  defineDefect(
    "responses-outlive-session",
    "sessions.delete-responses-unreadable",
    overrideMethod("responses", "removeSessionResponses", () => {}),
  ),
  defineDefect(
    "busy-session-not-deleted",
    "sessions.delete-cancels-running",
    createStatefulPatch(({ sessions }) =>
      overrideMethod("sessions", "deleteSession", (original, session) => {
        sessions.requireIdle(session);
        original(session);
      }),
    ),
  ),
  defineDefect(
    "task-outlives-session",
    "sessions.delete-cancels-running",
    overrideMethod("sessions", "deleteSession", (original, session) => {
      session.running = undefined;
      original(session);
    }),
  ),
  defineDefect(
    "busy-session-delete-ignored",
    "sessions.delete-cancels-running sessions.delete-history-unreadable",
    overrideMethod("sessions", "deleteSession", (original, session) =>
      session.running ? undefined : original(session),
    ),
  ),
  defineDefect(
    "old-delete-path-has-no-effect",
    "sessions.delete-traces-alias",
    stubResponse(SESSION_ROUTES.deleteTrace, () => true),
  ),
  defineDefect(
    "session-cannot-be-deleted",
    "sessions.delete sessions.delete-traces-path-required",
    overrideOptions({ versions: ["2026-08-11"] }),
    rejectRoute([SESSION_ROUTES.delete, SESSION_ROUTES.deleteTrace], 405, "method_not_allowed"),
  ),
  defineDefect(
    "stopped-task-restores-session",
    "sessions.delete-history-unreadable",
    createStatefulPatch(({ sessions }) =>
      overrideMethod("sessions", "deleteSession", (original, session) => {
        const wasBusy = session.running;
        original(session);
        if (wasBusy) sessions.addSession(session);
      }),
    ),
  ),
  defineDefect(
    "old-delete-path-keeps-artifacts",
    "files.deleted-session-unreachable",
    interceptRequest(SESSION_ROUTES.deleteTrace, async ({ request, next, services: { artifacts } }) => {
      const sessionContainers = [...artifacts.containers].filter(([, session]) => request.url.endsWith(session.id));
      const response = await next(request);
      for (const [id, session] of sessionContainers) artifacts.containers.set(id, session);
      return response;
    }),
  ),
  defineDefect(
    "deleted-session-continues",
    "sessions.continue-unknown-response",
    createStatefulPatch(() => {
      const removedTurns = new Map<unknown, Turn>();
      return [
        overrideMethod("responses", "removeSessionResponses", (original, session) => {
          for (const turn of session.turns) removedTurns.set(turn.id, turn);
          original(session);
        }),
        overrideMethod(
          "tasks",
          "findPreviousTurn",
          (original, caller, request) => removedTurns.get(request.previous_response_id) ?? original(caller, request),
        ),
      ];
    }),
  ),
];
