import {
  applyIf,
  defineDefect,
  filterList,
  type Mutation,
  mutateEvent,
  mutateResponseObject,
  overrideMethod,
  overrideOptions,
  type ServerPatch,
  setField,
  updateField,
} from "../../patches/index.ts";
import { listQuestionCallsPatch } from "../../patches/turns.ts";

function mutateInputRequiredResponse(...mutations: Mutation[]): ServerPatch {
  return mutateResponseObject(
    applyIf(({ body }) => body.incomplete_details?.reason === "input_required", ...mutations),
  );
}

function overrideInputRequest(overrides: object): ServerPatch {
  return mutateInputRequiredResponse(
    updateField("output.*", (item) => (item.type === "input_request" ? { ...item, ...overrides } : item)),
  );
}

function dropOutputItems(type: string): ServerPatch {
  return mutateInputRequiredResponse(filterList("output", (item) => item.type !== type));
}

export default [
  defineDefect(
    "question-reads-completed",
    "tasks.ask-ends-incomplete",
    mutateInputRequiredResponse(setField("status", "completed")),
  ),
  defineDefect(
    "question-reason-misnamed",
    "tasks.ask-ends-incomplete",
    mutateInputRequiredResponse(setField("incomplete_details.reason", "waiting")),
  ),
  defineDefect("question-item-missing", "tasks.item-input-request", dropOutputItems("input_request")),
  defineDefect("question-id-unprefixed", "tasks.ask-item-id", overrideInputRequest({ id: "question-1" })),
  defineDefect("question-kind-unknown", "tasks.ask-item-kind", overrideInputRequest({ kind: "select" })),
  defineDefect("question-prompt-missing", "tasks.ask-item-prompt", overrideInputRequest({ prompt: undefined })),
  defineDefect("question-options-missing", "tasks.ask-item-options", overrideInputRequest({ options: undefined })),
  defineDefect("question-not-in-message", "tasks.ask-text-in-message", dropOutputItems("message")),
  defineDefect(
    "question-kind-not-passed-on",
    "tasks.ask-user-tool",
    listQuestionCallsPatch,
    overrideMethod("questions", "parseInputRequest", (original, json) => ({
      ...original(json),
      kind: "free_text",
      options: undefined,
    })),
  ),
  defineDefect(
    "question-stream-ends-completed",
    "streaming.incomplete-event-question",
    mutateEvent(
      "response.incomplete",
      applyIf(
        ({ body }) => body.response.incomplete_details?.reason === "input_required",
        setField("type", "response.completed"),
      ),
    ),
  ),
  defineDefect(
    "question-clears-workspace",
    "tasks.ask-keeps-workspace",
    overrideMethod("questions", "askQuestion", (original, task, ...rest) => {
      task.session.files.clear();
      return original(task, ...rest);
    }),
  ),
  defineDefect(
    "question-forgotten",
    "tasks.ask-stays-pending",
    overrideMethod("questions", "askQuestion", (original, task, ...rest) =>
      original(task, ...rest).finally(() => {
        task.session.question = undefined;
      }),
    ),
  ),
  defineDefect(
    "question-pending-is-first",
    "tasks.ask-last-item",
    mutateInputRequiredResponse(updateField("output", (items) => [...items, { ...items.at(-1), id: "inreq_later" }])),
  ),
  defineDefect(
    "question-sent-without-capability",
    "tasks.no-input-request-without-capability",
    overrideOptions({ capabilities: { input_requests: false } }),
    mutateResponseObject(
      applyIf(
        { status: "completed" },
        updateField("output", (items) => [
          ...items,
          { id: "inreq_more", type: "input_request", kind: "confirm", prompt: "More?" },
        ]),
      ),
    ),
  ),
];
