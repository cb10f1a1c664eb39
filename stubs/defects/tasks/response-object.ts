import { generateId } from "../../../fixture/ids.ts";
import {
  applyIf,
  changeFieldType,
  createStatefulPatch,
  defineDefect,
  deleteField,
  mutateEvent,
  mutateResponseObject,
  mutateSuccessResponse,
  overrideMethod,
  setField,
  setStatus,
  updateField,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect("task-answers-201", "tasks.create", mutateSuccessResponse(RESPONSE_ROUTES.create, setStatus(201))),
  defineDefect(
    "response-created-at-is-text",
    "schema.response-valid",
    mutateSuccessResponse(RESPONSE_ROUTES.create, changeFieldType("created_at")),
  ),
  defineDefect(
    "first-event-response-has-no-model",
    "schema.response-valid",
    mutateEvent("response.created", deleteField("response.model")),
  ),
  defineDefect(
    "blocking-task-answers-early",
    "streaming.blocking-returns-terminal",
    mutateSuccessResponse(RESPONSE_ROUTES.create, setField("status", "in_progress")),
  ),
  defineDefect("response-model-empty", "tasks.response-model", mutateResponseObject(setField("model", ""))),
  defineDefect(
    "response-without-session-id",
    "lifecycle.session-id-reported",
    mutateResponseObject(deleteField("metadata.session_id")),
  ),
  defineDefect(
    "session-id-unprefixed",
    "architecture.session-id-prefix",
    overrideMethod("sessions", "buildSession", (original, caller, harness) => ({
      ...original(caller, harness),
      id: generateId(""),
    })),
  ),
  defineDefect("response-without-usage", "tasks.response-usage-key", mutateResponseObject(deleteField("usage"))),
  defineDefect(
    "usage-count-is-text",
    "tasks.response-usage-key",
    mutateResponseObject(changeFieldType("usage.input_tokens")),
  ),
  defineDefect("usage-is-zeros", "tasks.response-usage-not-fabricated", mutateResponseObject(setField("usage.*", 0))),
  defineDefect(
    "response-id-unprefixed",
    "tasks.response-id",
    overrideMethod("turns", "buildTurn", (original, session, fields) =>
      original(session, { ...fields, id: generateId("") }),
    ),
  ),
  defineDefect("response-object-misnamed", "tasks.response-object", mutateResponseObject(setField("object", "task"))),
  defineDefect(
    "response-created-at-in-milliseconds",
    "tasks.response-created-at",
    mutateResponseObject(updateField("created_at", (seconds) => seconds * 1000)),
  ),
  defineDefect(
    "running-response-has-null-output",
    "tasks.response-output",
    mutateResponseObject(applyIf({ status: "in_progress" }, setField("output", null))),
  ),
  defineDefect(
    "incomplete-is-called-timeout",
    "lifecycle.status-vocabulary",
    mutateResponseObject(applyIf({ status: "incomplete" }, setField("status", "timeout"))),
  ),
  defineDefect(
    "response-without-error-key",
    "tasks.response-error-key",
    mutateResponseObject(applyIf({ error: null }, deleteField("error"))),
  ),
  defineDefect("response-without-store", "tasks.response-store", mutateResponseObject(deleteField("store"))),
  defineDefect(
    "response-without-incomplete-details",
    "tasks.response-incomplete-details-key",
    mutateResponseObject(applyIf({ incomplete_details: null }, deleteField("incomplete_details"))),
  ),
  defineDefect(
    "continuation-names-no-previous",
    "tasks.response-previous-id",
    mutateResponseObject(setField("previous_response_id", null)),
  ),
  defineDefect(
    "first-response-without-previous-key",
    "tasks.response-previous-id-null",
    mutateResponseObject(applyIf({ previous_response_id: null }, deleteField("previous_response_id"))),
  ),
  defineDefect(
    "stream-ends-under-a-new-id",
    "architecture.response-is-one-task",
    mutateEvent(
      "response.incomplete",
      updateField("response.id", (id) => `${id}0`),
    ),
  ),
  defineDefect(
    "unstored-response-id-used-again",
    "architecture.response-is-one-task",
    createStatefulPatch(() => {
      let nextResponseId = generateId("resp_");
      return overrideMethod("tasks", "acceptTask", (original, task) => {
        task.turn.id = nextResponseId;
        if (task.turn.store) nextResponseId = generateId("resp_");
        original(task);
      });
    }),
  ),
];
