import {
  applyIf,
  defineDefect,
  deleteField,
  dropEvents,
  insertEventAfter,
  mutateEvent,
  mutateOutputItems,
  mutateSuccessResponse,
  overrideMethod,
  setField,
  updateField,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";

const [ITEM_ADDED_EVENT, ITEM_DONE_EVENT] = ["response.output_item.added", "response.output_item.done"];

export default [
  defineDefect(
    "message-never-announced",
    "streaming.added-before-references",
    dropEvents(({ type, item }) => type === ITEM_ADDED_EVENT && item.type === "message"),
  ),
  defineDefect(
    "tool-result-never-announced",
    "streaming.added-before-references",
    dropEvents(({ type, item }) => type === ITEM_ADDED_EVENT && item.type === "function_call_output"),
  ),
  defineDefect(
    "deltas-name-an-unknown-item",
    "streaming.added-before-references",
    mutateEvent("response.output_text.delta", setField("item_id", "msg_0")),
  ),
  defineDefect(
    "deltas-all-at-index-zero",
    "streaming.added-before-references",
    mutateEvent("response.output_text.delta", setField("output_index", 0)),
  ),
  defineDefect(
    "tool-call-never-done",
    "streaming.done-after-references",
    dropEvents(({ type, item }) => type === ITEM_DONE_EVENT && item.type === "function_call"),
  ),
  defineDefect(
    "cut-short-message-never-done",
    "streaming.done-after-references",
    overrideMethod("output", "closeOpenItems", () => {}),
  ),
  defineDefect(
    "delta-after-item-done",
    "streaming.done-after-references",
    insertEventAfter(
      ITEM_DONE_EVENT,
      ({ item, output_index }) =>
        item.type === "message" && {
          type: "response.output_text.delta",
          item_id: item.id,
          output_index,
          content_index: 0,
          delta: "",
        },
    ),
  ),
  defineDefect(
    "item-added-without-index",
    "streaming.item-added",
    mutateEvent(ITEM_ADDED_EVENT, deleteField("output_index")),
  ),
  defineDefect(
    "items-share-an-index",
    "streaming.item-added",
    mutateEvent(
      "*",
      updateField("output_index", () => 0),
    ),
  ),
  defineDefect("item-done-without-item", "streaming.item-done", mutateEvent(ITEM_DONE_EVENT, deleteField("item"))),
  defineDefect(
    "item-done-is-still-a-shell",
    "streaming.item-done",
    mutateEvent(
      ITEM_DONE_EVENT,
      updateField("item.output", () => ""),
    ),
  ),
  defineDefect(
    "terminal-output-empty",
    "streaming.terminal-has-full-response",
    mutateEvent("response.completed", setField("response.output", [])),
  ),
  defineDefect(
    "terminal-without-usage",
    "streaming.terminal-has-full-response",
    mutateEvent("response.completed", deleteField("response.usage")),
  ),
  defineDefect(
    "tool-results-only-in-terminal",
    "streaming.all-items-use-item-events",
    dropEvents(({ item }) => item?.type === "function_call_output"),
  ),
  defineDefect(
    "stored-tool-results-differ",
    "streaming.paths-agree",
    mutateSuccessResponse(
      RESPONSE_ROUTES.read,
      applyIf(
        { status: "completed" },
        mutateOutputItems(
          "function_call_output",
          updateField("output", (text) => `${text}\n`),
        ),
      ),
    ),
  ),
];
