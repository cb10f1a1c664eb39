import {
  applyIf,
  defineDefect,
  type Json,
  mutateErrorResponse,
  mutateEvent,
  mutateRequest,
  mutateResponseObject,
  overrideMethod,
  replaceWithError,
  setField,
  updateField,
} from "../../patches/index.ts";
import { admitOnStaleSession } from "../../patches/races.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";
import { expiredQuestionPatch } from "../../patches/turns.ts";
import { ApiError, createInvalidInputError } from "../../server/errors.ts";

function isAnswer(input: Json): boolean {
  return input?.[0]?.type === "input_response";
}

export default [
  defineDefect(
    "question-consumed-after-await",
    "tasks.answer-twice",
    admitOnStaleSession(({ input }) => isAnswer(input)),
  ),
  defineDefect(
    "answer-needs-a-role",
    "tasks.answer-shape tasks.input-response-standalone",
    overrideMethod("questions", "parseAnswer", (original, ...args) => {
      if (original(...args)) throw createInvalidInputError("An input item needs a role.", "input");
      return undefined;
    }),
  ),
  defineDefect(
    "answer-opens-new-session",
    "tasks.answer-continues-session",
    mutateResponseObject(
      applyIf(({ call }) => isAnswer(call.body?.input), setField("metadata.session_id", "hsessanother")),
    ),
  ),
  defineDefect(
    "answer-always-first-option",
    "tasks.answer-reaches-harness",
    overrideMethod("questions", "formatAnswer", (original, question, answer) =>
      original(question, question.options?.[0]?.id ?? answer),
    ),
  ),
  defineDefect(
    "answer-not-pending-is-404",
    "tasks.answer-unknown-id",
    mutateErrorResponse("input_not_pending", replaceWithError(404, "response_not_found")),
  ),
  defineDefect(
    "answer-id-unchecked",
    "tasks.answer-unknown-id",
    overrideMethod(
      "questions",
      "requirePendingQuestion",
      (original, task, answer) => task.session.question ?? original(task, answer),
    ),
  ),
  defineDefect(
    "answer-leaves-question-pending",
    "tasks.answer-twice",
    overrideMethod("questions", "clearPendingQuestion", (original, task) =>
      task.input.answer ? undefined : original(task),
    ),
  ),
  defineDefect(
    "answer-options-unchecked",
    "tasks.answer-invalid",
    overrideMethod("questions", "requireValidAnswer", () => {}),
  ),
  defineDefect(
    "answer-unfit-is-400",
    "tasks.answer-invalid",
    mutateErrorResponse("input_response_invalid", replaceWithError(400, "invalid_input")),
  ),
  defineDefect(
    "answer-unfit-uses-question-up",
    "tasks.answer-invalid-stays-pending",
    overrideMethod("questions", "requireValidAnswer", (original, question, answer) => {
      question.askedBy.session.question = undefined;
      original(question, answer);
    }),
  ),
  defineDefect(
    "confirm-takes-any-text",
    "tasks.ask-confirm-yes-no",
    overrideMethod(
      "questions",
      "requireValidAnswer",
      (original, question, answer) => question.options && original(question, answer),
    ),
  ),
  defineDefect(
    "second-answer-item-ignored",
    "tasks.answer-at-most-one",
    mutateRequest(
      RESPONSE_ROUTES.create,
      updateField("input", (input) => (isAnswer(input) ? input.slice(0, 1) : input)),
    ),
  ),
  defineDefect(
    "unchained-answer-not-pending",
    "tasks.answer-needs-previous",
    mutateErrorResponse(
      "invalid_input",
      applyIf(
        ({ call }) => isAnswer(call.body?.input) && !call.body.previous_response_id,
        replaceWithError(409, "input_not_pending"),
      ),
    ),
  ),
  defineDefect(
    "expired-answer-accepted",
    "tasks.answer-expired",
    expiredQuestionPatch,
    overrideMethod("questions", "requireUnexpired", () => {}),
  ),
  defineDefect(
    "expired-answer-server-error",
    "errors.type-invalid-request-410",
    expiredQuestionPatch,
    mutateErrorResponse(410, setField("error.type", "server_error")),
  ),
  defineDefect(
    "question-blocks-other-input",
    "tasks.other-input-voids",
    overrideMethod("questions", "clearPendingQuestion", (original, task) => {
      if (task.session.question && !task.input.answer)
        throw new ApiError(409, "reference_answer_first", "Answer first.");
      original(task);
    }),
  ),
  defineDefect(
    "voided-question-unreported",
    "tasks.voided-reported",
    mutateResponseObject(setField("metadata.voided_input_requests", undefined)),
  ),
  defineDefect(
    "voided-question-stays-pending",
    "tasks.answer-after-void",
    overrideMethod("questions", "clearPendingQuestion", (original, task) => {
      const { question } = task.session;
      original(task);
      if (!task.input.answer) task.session.question = question;
    }),
  ),
  defineDefect(
    "secret-in-input-items",
    "tasks.secret-never-returned",
    overrideMethod("questions", "storeSecret", (original, task, secret) =>
      original({ ...task, turn: { ...task.turn } }, secret),
    ),
  ),
  defineDefect(
    "secret-in-first-event",
    "tasks.secret-never-returned",
    mutateEvent("response.created", ({ body, call }) => {
      body.input = call.body.input;
    }),
  ),
  defineDefect(
    "secret-passed-in-the-clear",
    "tasks.secret-by-reference",
    overrideMethod(
      "questions",
      "storeSecret",
      (original, task, secret) => `${original(task, secret)} It is ${secret}.`,
    ),
  ),
  defineDefect(
    "answer-by-label-accepted",
    "tasks.answer-invalid",
    overrideMethod("questions", "requireValidAnswer", (original, question, answer) =>
      original(question, question.options?.find(({ label }) => label === answer)?.id ?? answer),
    ),
  ),
  defineDefect(
    "answer-to-unknown-id-voids-question",
    "tasks.ask-stays-pending",
    overrideMethod("questions", "requirePendingQuestion", (original, task, answer) => {
      if (task.session.question?.id !== answer.input_request_id) task.session.question = undefined;
      return original(task, answer);
    }),
  ),
];
