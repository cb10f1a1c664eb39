import {
  changeFieldType,
  defineDefect,
  deleteField,
  longReasoningPatch,
  mutateEvent,
  mutateRequest,
  mutateStreamResponse,
  overrideMethod,
  rewriteSseFrames,
  type ServerPatch,
  setField,
  setHeader,
  setStatus,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";

function appendToStream(text: string): ServerPatch {
  return rewriteSseFrames(async function* (frames) {
    yield* frames;
    yield text;
  });
}

export default [
  defineDefect(
    "stream-flag-ignored",
    "tasks.stream-true",
    mutateRequest(RESPONSE_ROUTES.create, deleteField("stream")),
  ),
  defineDefect("stream-answers-201", "streaming.status-200", mutateStreamResponse(setStatus(201))),
  defineDefect(
    "stream-is-text-plain",
    "streaming.content-type",
    mutateStreamResponse(setHeader("content-type", "text/plain")),
  ),
  defineDefect(
    "stream-may-be-cached",
    "streaming.cache-control",
    mutateStreamResponse(setHeader("cache-control", null)),
  ),
  defineDefect("stream-has-plain-text-data", "streaming.sse-json-data", appendToStream("data: goodbye\n\n")),
  defineDefect("stream-ends-with-done", "streaming.no-done-sentinel", appendToStream("data: [DONE]\n\n")),
  defineDefect(
    "last-frame-not-closed",
    "streaming.sse-json-data",
    rewriteSseFrames(async function* (frames) {
      for await (const frame of frames) yield frame.includes('"response.completed"') ? frame.trimEnd() : frame;
    }),
  ),
  defineDefect("event-without-type", "streaming.event-type", mutateEvent("response.in_progress", deleteField("type"))),
  defineDefect(
    "event-without-number",
    "streaming.event-sequence-number",
    mutateEvent("response.in_progress", deleteField("sequence_number")),
  ),
  defineDefect(
    "content-index-is-text",
    "schema.event-valid",
    mutateEvent("response.output_text.delta", changeFieldType("content_index")),
  ),
  defineDefect(
    "tool-event-has-null-item-id",
    "schema.event-valid",
    mutateEvent("response.function_call_arguments.delta", setField("item_id", null)),
  ),
  defineDefect(
    "no-keep-alive",
    "errors.keep-alive",
    overrideMethod("events", "startKeepAlive", () => () => {}),
    longReasoningPatch,
  ),
];
