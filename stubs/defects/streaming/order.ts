import {
  applyIf,
  defineDefect,
  dropEvents,
  insertEventAfter,
  mutateEvent,
  overrideMethod,
  rewriteSseFrames,
  updateField,
} from "../../patches/index.ts";

export default [
  defineDefect(
    "sequence-starts-at-one",
    "streaming.sequence-starts-at-zero",
    mutateEvent(
      "*",
      updateField("sequence_number", (n) => n + 1),
    ),
  ),
  defineDefect(
    "sequence-has-gaps",
    "streaming.sequence-step-one",
    mutateEvent(
      "*",
      updateField("sequence_number", (n) => n * 2),
    ),
  ),
  defineDefect(
    "sequence-runs-on-through-the-session",
    "streaming.sequence-starts-at-zero",
    mutateEvent(
      "*",
      applyIf(
        ({ call }) => call.body.previous_response_id,
        updateField("sequence_number", (n) => n + 20),
      ),
    ),
  ),
  defineDefect(
    "no-created-event",
    "streaming.created-first",
    dropEvents(({ type }) => type === "response.created"),
  ),
  defineDefect(
    "no-terminal-event",
    "streaming.ends-with-terminal",
    dropEvents(({ type }) => type === "response.completed"),
  ),
  defineDefect(
    "two-terminal-events",
    "streaming.ends-with-terminal",
    insertEventAfter("response.completed", (event) => event),
  ),
  defineDefect(
    "event-after-terminal",
    "streaming.terminal-last",
    insertEventAfter("response.completed", () => ({ type: "acme.usage" })),
  ),
  defineDefect(
    "cancelled-has-its-own-event",
    "streaming.terminal-types streaming.cancelled-terminal",
    overrideMethod("events", "getTerminalEventType", (_, status) => `response.${status}`),
  ),
  defineDefect(
    "stream-stays-open",
    "streaming.ends-with-terminal",
    rewriteSseFrames(async function* (frames) {
      yield* frames;
      await new Promise(() => {});
    }),
  ),
];
