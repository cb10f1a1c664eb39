import {
  applyIf,
  defineVariant,
  deleteField,
  dropEvents,
  insertEventAfter,
  type Json,
  mutateEvent,
  rewriteEvents,
  TEXT_DELTA,
} from "../../patches/index.ts";

export default [
  defineVariant(
    "two-event-streams",
    dropEvents(({ type, response }) => !response || type === "response.in_progress"),
  ),
  defineVariant(
    "no-deltas",
    dropEvents(({ type }) => type.endsWith(".delta")),
  ),
  defineVariant(
    "no-part-events",
    dropEvents(({ type }) => /_part\.|output_text\.done/.test(type)),
  ),
  defineVariant(
    "whole-message-in-one-delta",
    rewriteEvents(async function* (events) {
      for await (const event of events) {
        const { text, ...location } = event;
        if (event.type === "response.output_text.done") yield { ...location, type: TEXT_DELTA, delta: text };
        if (event.type !== TEXT_DELTA) yield event;
      }
    }),
  ),
  defineVariant(
    "items-interleave",
    rewriteEvents(async function* (events) {
      const deferredEvents: Json[] = [];
      for await (const event of events) {
        if (event.response) yield* deferredEvents.splice(0).reverse();
        if (event.type === "response.output_item.done") deferredEvents.push(event);
        else yield event;
      }
    }),
  ),
  defineVariant("events-located-by-index-alone", mutateEvent("*", deleteField("item_id"))),
  defineVariant(
    "events-not-located",
    mutateEvent(
      "*",
      applyIf(
        ({ body }) => !body.item,
        deleteField("item_id"),
        deleteField("output_index"),
        deleteField("content_index"),
      ),
    ),
  ),
  defineVariant(
    "vendor-events",
    insertEventAfter("response.in_progress", () => ({ type: "acme.progress", percent: 5 })),
  ),
  defineVariant(
    "passing-error-event",
    insertEventAfter("response.in_progress", () => ({
      type: "error",
      code: "provider_error",
      message: "Retrying.",
      param: null,
    })),
  ),
];
