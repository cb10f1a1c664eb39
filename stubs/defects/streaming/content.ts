import {
  applyIf,
  defineDefect,
  deleteField,
  dropEvents,
  insertEventAfter,
  mutateEvent,
  renameField,
  setField,
  TEXT_DELTA,
  updateField,
} from "../../patches/index.ts";
import { decodeAsLatin1 } from "../../patches/text.ts";

const ARGUMENTS_EVENT_PREFIX = "response.function_call_arguments";
const dropFirstCharacter = (text: string): string => text.slice(1);

export default [
  defineDefect("delta-named-text", "streaming.text-delta", mutateEvent(TEXT_DELTA, renameField("delta", "text"))),
  defineDefect(
    "deltas-differ-from-answer",
    "streaming.deltas-add-up",
    mutateEvent(
      TEXT_DELTA,
      updateField("delta", (text) => text.toUpperCase()),
    ),
  ),
  defineDefect(
    "deltas-trimmed",
    "streaming.deltas-add-up",
    mutateEvent(
      TEXT_DELTA,
      updateField("delta", (text) => text.trim()),
    ),
  ),
  defineDefect(
    "deltas-sent-twice",
    "streaming.deltas-add-up",
    insertEventAfter(TEXT_DELTA, (event) => event),
  ),
  defineDefect(
    "deltas-in-latin-1",
    "streaming.deltas-add-up",
    mutateEvent(TEXT_DELTA, updateField("delta", decodeAsLatin1)),
  ),
  defineDefect(
    "text-done-is-empty",
    "streaming.text-done",
    mutateEvent("response.output_text.done", setField("text", "")),
  ),
  defineDefect(
    "annotation-event-is-bare",
    "streaming.annotation-added",
    mutateEvent("response.output_text.annotation.added", deleteField("annotation")),
  ),
  defineDefect(
    "part-opens-with-text",
    "streaming.content-part-added",
    mutateEvent("response.content_part.added", setField("part.text", "...")),
  ),
  defineDefect(
    "part-done-is-cut",
    "streaming.content-part-done",
    mutateEvent("response.content_part.done", updateField("part.text", dropFirstCharacter)),
  ),
  defineDefect(
    "summary-opens-with-text",
    "streaming.reasoning-part-added",
    mutateEvent("response.reasoning_summary_part.added", setField("part.text", "...")),
  ),
  defineDefect(
    "summary-delta-is-cut",
    "streaming.reasoning-delta",
    mutateEvent("response.reasoning_summary_text.delta", updateField("delta", dropFirstCharacter)),
  ),
  defineDefect(
    "summary-done-without-part",
    "streaming.reasoning-part-done",
    mutateEvent("response.reasoning_summary_part.done", deleteField("part")),
  ),
  defineDefect(
    "arguments-delta-misnamed",
    "streaming.arguments-delta",
    mutateEvent(`${ARGUMENTS_EVENT_PREFIX}.delta`, renameField("delta", "arguments")),
  ),
  defineDefect(
    "arguments-done-is-parsed",
    "streaming.arguments-done",
    mutateEvent(
      `${ARGUMENTS_EVENT_PREFIX}.done`,
      updateField("arguments", (json) => JSON.parse(json)),
    ),
  ),
  defineDefect(
    "arguments-delta-lost",
    "streaming.arguments-done",
    dropEvents(({ type, delta }) => type === `${ARGUMENTS_EVENT_PREFIX}.delta` && delta.startsWith("{")),
  ),
  defineDefect(
    "tool-call-streamed-as-tool-use",
    "streaming.tool-call-item",
    mutateEvent(
      "response.output_item.added",
      updateField("item.type", (type) => (type === "function_call" ? "tool_use" : type)),
    ),
  ),
  defineDefect(
    "streamed-result-has-own-call-id",
    "streaming.tool-result-item",
    mutateEvent(
      "*",
      applyIf(({ body }) => body.item?.type === "function_call_output", setField("item.call_id", "call_0")),
    ),
  ),
];
