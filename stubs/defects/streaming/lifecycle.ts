import {
  applyIf,
  createFailedOutcome,
  defineDefect,
  deleteField,
  insertEventAfter,
  mutateEvent,
  mutateRequest,
  overrideMethod,
  overrideTaskOutcome,
  rewriteEvents,
  type ServerPatch,
  setField,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";

const ERROR_EVENT = { type: "error", code: "provider_error", message: "The model did not answer.", param: null };
const failStreamedTaskPatch = overrideTaskOutcome((outcome, task) =>
  task.request.stream && task.stepCount > 0 ? createFailedOutcome("harness_error", "It broke.") : outcome,
);

function overrideTerminalEventType(status: string, type: string): ServerPatch {
  return overrideMethod("events", "getTerminalEventType", (original, actual) =>
    actual === status ? type : original(actual),
  );
}

export default [
  defineDefect(
    "created-as-queued",
    "streaming.created-event",
    mutateEvent("response.created", setField("response.status", "queued")),
  ),
  defineDefect(
    "created-with-a-passing-id",
    "streaming.created-event",
    mutateEvent(
      "response.completed",
      applyIf(({ body }) => !body.response.previous_response_id, setField("response.id", "resp_final")),
    ),
  ),
  defineDefect(
    "terminal-without-response",
    "streaming.terminal-has-full-response",
    mutateEvent("response.completed", deleteField("response")),
  ),
  defineDefect(
    "terminal-still-in-progress",
    "streaming.terminal-has-full-response streaming.completed-event",
    mutateEvent("response.completed", setField("response.status", "in_progress")),
  ),
  defineDefect(
    "streamed-response-has-no-object",
    "streaming.paths-agree",
    mutateEvent("response.completed", deleteField("response.object")),
  ),
  defineDefect(
    "success-announced-as-incomplete",
    "streaming.completed-event",
    overrideTerminalEventType("completed", "response.incomplete"),
  ),
  defineDefect(
    "incomplete-announced-as-completed",
    "streaming.incomplete-event",
    overrideMethod("budgets", "getStepLimit", () => 1),
    overrideTerminalEventType("incomplete", "response.completed"),
  ),
  defineDefect(
    "failure-announced-as-completed",
    "streaming.failed-event",
    failStreamedTaskPatch,
    overrideTerminalEventType("failed", "response.completed"),
  ),
  defineDefect(
    "failed-event-without-error",
    "streaming.failed-event",
    failStreamedTaskPatch,
    mutateEvent("response.failed", setField("response.error", null)),
  ),
  defineDefect(
    "error-event-is-nested",
    "streaming.error-event",
    insertEventAfter("response.in_progress", () => ({ type: "error", error: ERROR_EVENT })),
  ),
  defineDefect(
    "error-event-ends-the-stream",
    "streaming.error-then-terminal",
    failStreamedTaskPatch,
    rewriteEvents(async function* (events) {
      for await (const event of events) yield event.response?.status === "failed" ? ERROR_EVENT : event;
    }),
  ),
  defineDefect(
    "blocking-task-answers-at-once",
    "streaming.blocking-returns-terminal",
    mutateRequest(
      RESPONSE_ROUTES.create,
      applyIf(({ body }) => body?.input, setField("background", true)),
    ),
  ),
];
