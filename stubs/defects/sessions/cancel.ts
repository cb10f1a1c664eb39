import { sleep } from "../../../src/common/clock.ts";
import {
  applyIf,
  createFailedOutcome,
  createStatefulPatch,
  defineDefect,
  dropEvents,
  interceptRequest,
  mutateResponseObject,
  mutateRouteErrorResponse,
  mutateSuccessResponse,
  overrideMethod,
  patchServices,
  rejectRoute,
  setField,
  setStatus,
  stubResponse,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES, SESSION_ROUTES } from "../../patches/routes.ts";
import { ApiError } from "../../server/errors.ts";

export default [
  defineDefect(
    "cancel-not-implemented",
    "sessions.cancel-response",
    rejectRoute(RESPONSE_ROUTES.cancel, 501, "not_implemented"),
  ),
  defineDefect(
    "cancel-answers-a-receipt",
    "sessions.cancel-response",
    mutateSuccessResponse(RESPONSE_ROUTES.cancel, setField("", { cancelled: true })),
  ),
  defineDefect(
    "cancel-never-ends",
    "sessions.cancel-reaches-terminal",
    mutateResponseObject(applyIf({ status: "cancelled" }, setField("status", "in_progress"))),
  ),
  defineDefect(
    "cancelled-reads-failed",
    "sessions.cancel-status-cancelled",
    mutateResponseObject(applyIf({ status: "cancelled" }, setField("status", "failed"))),
  ),
  defineDefect(
    "cancel-does-nothing",
    "sessions.cancel-stops-work",
    overrideMethod("responses", "cancelResponse", () => {}),
  ),
  defineDefect(
    "session-cancel-does-nothing",
    "sessions.cancel-stops-work",
    stubResponse(SESSION_ROUTES.cancel, () => true),
  ),
  defineDefect(
    "session-cancel-not-implemented",
    "sessions.cancel-session",
    rejectRoute(SESSION_ROUTES.cancel, 501, "not_implemented"),
  ),
  defineDefect(
    "session-cancel-fails-the-task",
    "sessions.cancel-status-cancelled",
    patchServices(({ sessions, runner }) => {
      sessions.cancelRunningTask = ({ running }) =>
        running && runner.finishTask(running, createFailedOutcome("harness_error", "It was killed."));
    }),
  ),
  defineDefect(
    "cancel-is-slow",
    "sessions.cancel-within-one-second",
    interceptRequest(RESPONSE_ROUTES.cancel, async ({ request, next, clock }) => {
      const response = await next(request);
      await sleep(clock, 3_000, request.signal);
      return response;
    }),
  ),
  defineDefect(
    "cancelled-with-a-harness-error",
    "errors.cancelled",
    mutateResponseObject(
      applyIf(
        { status: "cancelled" },
        setField("error", { type: "harness_error", code: "harness_error", message: "Killed." }),
      ),
    ),
  ),
  defineDefect(
    "cancel-drops-output",
    "sessions.cancel-keeps-output",
    overrideMethod("runner", "recordOutcome", (original, task, outcome) => {
      if (outcome.status === "cancelled") task.turn.output = [];
      original(task, outcome);
    }),
  ),
  defineDefect(
    "cancelled-stream-just-closes",
    "streaming.cancelled-terminal",
    dropEvents(({ response }) => response?.status === "cancelled"),
  ),
  defineDefect(
    "late-cancel-is-a-conflict",
    "sessions.cancel-terminal-succeeds",
    overrideMethod("responses", "cancelResponse", (original, turn) => {
      if (turn.status !== "in_progress") throw new ApiError(409, "session_busy", "The task has ended.");
      original(turn);
    }),
  ),
  defineDefect(
    "late-cancel-rewrites-status",
    "sessions.cancel-terminal-no-change",
    overrideMethod("responses", "cancelResponse", (original, turn) => {
      original(turn);
      turn.status = "cancelled";
    }),
  ),
  defineDefect(
    "stale-cancel-stops-the-next-task",
    "sessions.cancel-terminal-no-change",
    patchServices(({ responses, sessions }) => {
      responses.cancelResponse = (turn) => sessions.cancelRunningTask(turn.session);
    }),
  ),
  defineDefect(
    "cancel-forgets-the-session",
    "sessions.cancel-keeps-session",
    createStatefulPatch(({ sessions }) =>
      overrideMethod("sessions", "cancelRunningTask", (original, session) => {
        if (!session.running) sessions.byId.delete(session.id);
        original(session);
      }),
    ),
  ),
  defineDefect(
    "cancel-of-unknown-response-misnamed",
    "sessions.cancel-response-not-found",
    mutateRouteErrorResponse(RESPONSE_ROUTES.cancel, "response_not_found", setField("error.code", "not_found")),
  ),
  defineDefect(
    "cancel-of-unknown-session-succeeds",
    "sessions.cancel-session-not-found",
    mutateRouteErrorResponse(SESSION_ROUTES.cancel, "session_not_found", setStatus(200), setField("", {})),
  ),
  defineDefect(
    "late-cancel-rewrites-incomplete",
    "sessions.cancel-terminal-no-change",
    overrideMethod("responses", "cancelResponse", (original, turn) => {
      original(turn);
      if (turn.status === "incomplete") Object.assign(turn, { status: "cancelled", incompleteReason: null });
    }),
  ),
  defineDefect(
    "idle-cancel-stops-the-next-task",
    "sessions.cancel-then-continue",
    createStatefulPatch(() => {
      const cancelledSessions = new WeakSet<object>();
      return [
        overrideMethod("sessions", "cancelRunningTask", (original, session) => {
          if (!session.running) cancelledSessions.add(session);
          original(session);
        }),
        overrideMethod("agent", "runTurn", async (original, task) =>
          cancelledSessions.delete(task.session) ? { status: "cancelled" } : original(task),
        ),
      ];
    }),
  ),
  defineDefect(
    "session-cancel-stops-the-whole-harness",
    "sessions.cancel-session",
    interceptRequest(SESSION_ROUTES.cancel, async ({ request, call, next, services }) => {
      const response = await next(request);
      const session = response.ok ? services.sessions.byId.get(call.url.pathname.split("/").at(-2) ?? "") : undefined;
      for (const task of services.runner.running)
        if (task.harness === session?.harness) services.tasks.cancelTask(task);
      return response;
    }),
  ),
];
