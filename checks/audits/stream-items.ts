import { expect, skipAssertion } from "../support/index.ts";
import { getAssembledStream, getFinalOutputItem, ITEM_ADDED, ITEM_DONE } from "../support/streaming/assemble.ts";
import { findTerminalEvent, normalizeOutputItem } from "../support/streaming/output.ts";
import { defineStreamAudit, filterEventsByType, findFinalResponse } from "../support/streaming/streams.ts";

export default [
  defineStreamAudit({
    id: "S-110",
    title:
      "response.output_item.added precedes all other events for an item, and response.output_item.done follows them",
    eventTypePrefix: "response.output_",
    verifies: {
      "streaming.added-before-references"(stream) {
        const { items, orphans } = getAssembledStream(stream);
        const hasNoOrphans = orphans.length === 0;
        if (items.length === 0 && hasNoOrphans) return;
        const expected = `an earlier ${ITEM_ADDED} with this item's id and output_index`;
        expect(orphans[0] ?? stream).toMeetCondition(hasNoOrphans, expected, "none");
      },
      "streaming.done-after-references"(stream) {
        for (const { added, events, done } of getAssembledStream(stream).items) {
          const lastEvent = events.at(-1) ?? added;
          if (done)
            expect(lastEvent).toMeetCondition(
              lastEvent === done,
              `no event about an item after its ${ITEM_DONE}`,
              "this one",
            );
          else if (findTerminalEvent(stream))
            expect(added).toMeetCondition(false, `a later ${ITEM_DONE} for this item`, "none");
        }
      },
      "streaming.item-added"(stream) {
        const usedIndexes = new Set<unknown>();
        for (const addedEvent of filterEventsByType(stream, ITEM_ADDED)) {
          const index = addedEvent.getField("output_index");
          expect(addedEvent).toMatchSchema("EventPayload").atField("item.type").toHaveType("string");
          if (index.isPresent)
            expect(index).toMeetCondition(!usedIndexes.has(index.value), "an index that no earlier item has");
          else skipAssertion("the event has no output_index");
          usedIndexes.add(index.value);
        }
      },
    },
  }),
  defineStreamAudit({
    id: "S-111",
    title: "The streamed output items equal the output in the terminal event",
    eventTypePrefix: "response.output_item",
    verifies: {
      "streaming.item-done": (stream) =>
        filterEventsByType(stream, ITEM_DONE).map((done) => expect(done).toMatchSchema("EventPayload")),
      "streaming.item-done streaming.terminal-has-full-response"(stream) {
        const finalResponse = findFinalResponse(stream);
        if (!finalResponse?.isPresent) return skipAssertion("the stream has no terminal event with a response");
        for (const item of getAssembledStream(stream).items) {
          const finishedItem = item.done?.getField("item");
          if (!finishedItem?.isPresent || !item.added.getField("output_index").isPresent) {
            skipAssertion("the item is unfinished or has no output_index");
            continue;
          }
          expect(normalizeOutputItem(getFinalOutputItem(finalResponse, item))).toEqual(
            normalizeOutputItem(finishedItem),
          );
        }
      },
      "streaming.all-items-use-item-events"(stream) {
        const output = findTerminalEvent(stream)?.getField("response.output");
        const addedCount = filterEventsByType(stream, ITEM_ADDED).length;
        if (!output || addedCount === 0) return skipAssertion("the stream has no final output or no added items");
        expect(output.deriveValue("items", output.getItems().length)).toBeBetween(0, addedCount);
      },
    },
  }),
];
