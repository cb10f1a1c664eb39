import {
  applyIf,
  createStatefulPatch,
  defineDefect,
  interceptRequest,
  mutateErrorResponse,
  mutateEvent,
  overrideMethod,
  patchServices,
  replaceWithError,
  runAfterTask,
  setField,
} from "../../patches/index.ts";
import { admitOnStaleSession } from "../../patches/races.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";
import { ApiError } from "../../server/errors.ts";

const RELEASE_DELAY_MS = 300;

export default [
  defineDefect(
    "streamed-tasks-report-one-session",
    "architecture.session-implicit",
    mutateEvent(
      "*",
      applyIf(
        ({ call, body }) => !call.body.previous_response_id && body.response?.status !== "in_progress",
        setField("response.metadata.session_id", "hsess0"),
      ),
    ),
  ),
  defineDefect(
    "busy-with-any-task",
    "lifecycle.concurrent-sessions",
    patchServices(({ sessions, runner }) => {
      sessions.requireIdle = () => {
        if (runner.running.size > 0) throw new ApiError(409, "session_busy", "A task is in progress.");
      };
    }),
  ),
  defineDefect(
    "two-tasks-in-one-session",
    "lifecycle.one-task-per-session lifecycle.session-busy",
    overrideMethod("sessions", "requireIdle", () => {}),
  ),
  defineDefect(
    "background-task-takes-no-session-lock",
    "lifecycle.one-task-per-session lifecycle.session-busy",
    overrideMethod("sessions", "requireIdle", (original, session) => {
      if (!session.running?.request.background) original(session);
    }),
    // Cancel finds a task through its session, so the first task must be found again when the second ends.
    createStatefulPatch(({ runner }) =>
      runAfterTask((task) => {
        task.session.running = [...runner.running].find(({ session }) => session === task.session);
      }),
    ),
  ),
  defineDefect(
    "busy-session-is-400",
    "lifecycle.session-busy",
    mutateErrorResponse("session_busy", replaceWithError(400, "invalid_input")),
  ),
  defineDefect(
    "busy-session-queues",
    "lifecycle.session-busy",
    interceptRequest(RESPONSE_ROUTES.create, async ({ request, call, next, services: { responses, tasks } }) => {
      const session = responses.byId.get(call.body?.previous_response_id)?.session;
      while (session?.running) await tasks.waitForTask(session.running);
      return next(request);
    }),
  ),
  defineDefect(
    "busy-estimate-is-text",
    "lifecycle.busy-retry-after-ms",
    mutateErrorResponse("session_busy", setField("error.detail", { retry_after_ms: "soon" })),
  ),
  defineDefect(
    "session-released-after-terminal-event",
    "lifecycle.session-idle-after-terminal",
    createStatefulPatch(({ runner }, clock) =>
      overrideMethod("runner", "finishTask", (original, task, outcome) => {
        if (!runner.running.has(task)) return;
        original(task, outcome);
        task.session.running = task;
        clock.schedule(RELEASE_DELAY_MS, () => Object.assign(task.session, { running: undefined }));
      }),
    ),
  ),
  defineDefect(
    "session-lock-taken-after-await",
    "lifecycle.one-task-per-session",
    admitOnStaleSession(({ input }) => typeof input === "string"),
  ),
];
