import { type Exchange, expect, type ObservedValue, type StreamEvent, skipAssertion } from "../support/index.ts";
import { getAssembledStream, getFinalOutputItem, type StreamedItem } from "../support/streaming/assemble.ts";
import { findTerminalEvent, joinDeltas, joinPartText, TEXT_DELTA } from "../support/streaming/output.ts";
import {
  defineStreamAudit,
  filterEventsByType,
  findFinalResponse,
  type StreamAssertions,
} from "../support/streaming/streams.ts";

const TEXT_DONE = "response.output_text.done";

const PART_DONE = "response.content_part.done";

const SUMMARY_DELTA = "response.reasoning_summary_text.delta";

const SUMMARY_DONE = "response.reasoning_summary_part.done";

const ARGUMENTS_DELTA = "response.function_call_arguments.delta";

const ARGUMENTS_DONE = "response.function_call_arguments.done";

/** The item field that holds the parts (`list`), and the event field that indexes them (`index`). */
interface PartFields {
  list: string;
  index: string;
}

const CONTENT_PART_FIELDS: PartFields = { list: "content", index: "content_index" };

const SUMMARY_PART_FIELDS: PartFields = { list: "summary", index: "summary_index" };

function expectValidPayloads(stream: Exchange, type: string): void {
  for (const event of filterEventsByType(stream, type)) expect(event).toMatchSchema("EventPayload");
}

function buildEmptyPartAssertion(type: string): StreamAssertions[string] {
  return (stream) =>
    filterEventsByType(stream, type).map((event) => expect(event).atField("part.text").toBeEmptyOrAbsent());
}

/** Returns the text of the part at `index`, or of all parts if `index` is undefined. */
function getPartText(item: ObservedValue, { list }: PartFields, index: number | undefined): ObservedValue {
  return index === undefined
    ? item.deriveValue("text", joinPartText(item.getField(list)))
    : item.getField([list, index, "text"]);
}

/** Returns the final item from its output_item.done event, or else from the terminal event. */
function findFinishedItem(stream: Exchange, item: StreamedItem): ObservedValue | undefined {
  const finalResponse = findFinalResponse(stream);
  const candidates = [item.done?.getField("item"), finalResponse && getFinalOutputItem(finalResponse, item)];
  return candidates.find((candidate) => candidate?.isPresent);
}

/** Asserts that, for each part, the events of `type` yield the text of the finished item. */
function expectEventsMatchParts(
  stream: Exchange,
  type: string,
  partFields: PartFields,
  extractText: (events: StreamEvent[]) => string | undefined,
): void {
  for (const item of getAssembledStream(stream).items) {
    const finishedItem = findFinishedItem(stream, item);
    const events = filterEventsByType(item, type);
    const getPartIndex = (event: StreamEvent): number | undefined => event.getField(partFields.index).number;
    if (!finishedItem) {
      skipAssertion("the output item was not finished");
      continue;
    }
    for (const index of new Set(events.map(getPartIndex))) {
      const text = extractText(events.filter((event) => getPartIndex(event) === index));
      const part = getPartText(finishedItem, partFields, index);
      if (text === undefined || (text === "" && !part.isPresent)) continue;
      if (stream.missingEvidence && part.string !== undefined) expectCapturedText(part, text, type);
      else expect(part).toMeetCondition(part.value === text, `${JSON.stringify(text)}, the text of its ${type} events`);
    }
  }
}

/** A report on a capture withholds both texts, so it gives their lengths. Of a masked text, only the length is known. */
function expectCapturedText(part: ObservedValue, eventText: string, type: string): void {
  const partText = part.string ?? "";
  const isMasked = [partText, eventText].some((text) => part.location.exchange.isMaskedValue(text));
  expect(part.deriveValue("length", partText.length)).toMeetCondition(
    isMasked ? partText.length === eventText.length : partText === eventText,
    `the text of its ${type} events (${eventText.length} characters)`,
    `another text (${partText.length} characters)`,
  );
}

/** The joiner returns undefined if an event lacks `field`. The payload requirement reports that case. */
function buildFieldJoiner(field: string): (events: StreamEvent[]) => string | undefined {
  return (events) => {
    const fragments = events.map((event) => event.getField(field).string);
    return fragments.includes(undefined) ? undefined : fragments.join("");
  };
}

function buildTextEventAssertion(type: string, field: string, partFields: PartFields): StreamAssertions[string] {
  return (stream) => {
    expectValidPayloads(stream, type);
    expectEventsMatchParts(stream, type, partFields, buildFieldJoiner(field));
  };
}

function collectFinishedItems(stream: Exchange, type: string): ObservedValue[] {
  const finishedItems = getAssembledStream(stream).items.flatMap((item) => findFinishedItem(stream, item) ?? []);
  return finishedItems.filter((item) => item.getField("type").value === type);
}

export default [
  defineStreamAudit({
    id: "S-113",
    title: "The concatenated response.output_text.delta events equal the final text",
    eventTypePrefix: "response.output_text",
    verifies: {
      "streaming.text-delta": (stream) => expectValidPayloads(stream, TEXT_DELTA),
      "streaming.deltas-add-up": (stream) =>
        expectEventsMatchParts(stream, TEXT_DELTA, CONTENT_PART_FIELDS, buildFieldJoiner("delta")),
      "streaming.text-done": buildTextEventAssertion(TEXT_DONE, "text", CONTENT_PART_FIELDS),
      "streaming.annotation-added": (stream) => expectValidPayloads(stream, "response.output_text.annotation.added"),
    },
  }),
  defineStreamAudit({
    id: "S-114",
    title: "response.content_part.added has empty text, and response.content_part.done has the complete text",
    eventTypePrefix: "response.content_part",
    verifies: {
      "streaming.content-part-added": buildEmptyPartAssertion("response.content_part.added"),
      "streaming.content-part-done": buildTextEventAssertion(PART_DONE, "part.text", CONTENT_PART_FIELDS),
    },
  }),
  defineStreamAudit({
    id: "S-115",
    title:
      "In a stream, each reasoning summary part starts with empty text, and its delta events concatenate to its final text",
    eventTypePrefix: "response.reasoning_summary",
    verifies: {
      "streaming.reasoning-part-added": buildEmptyPartAssertion("response.reasoning_summary_part.added"),
      "streaming.reasoning-delta": buildTextEventAssertion(SUMMARY_DELTA, "delta", SUMMARY_PART_FIELDS),
      "streaming.reasoning-part-done": buildTextEventAssertion(SUMMARY_DONE, "part.text", SUMMARY_PART_FIELDS),
    },
  }),
  defineStreamAudit({
    id: "S-116",
    title:
      "A tool call and its result are streamed as function_call and function_call_output items with the same call_id",
    verifies: {
      "streaming.arguments-delta": (stream) => expectValidPayloads(stream, ARGUMENTS_DELTA),
      "streaming.arguments-done"(stream) {
        expectValidPayloads(stream, ARGUMENTS_DONE);
        for (const item of getAssembledStream(stream).items) {
          const doneArguments = filterEventsByType(item, ARGUMENTS_DONE)[0]?.getField("arguments");
          const deltas = filterEventsByType(item, ARGUMENTS_DELTA);
          const finishedArguments = item.done?.getField("item.arguments");
          if (doneArguments?.isPresent && finishedArguments?.isPresent)
            expect(doneArguments).toEqual(finishedArguments);
          else skipAssertion("the done event or the finished item has no arguments");
          if (doneArguments?.isPresent && deltas.length > 0) expect(doneArguments).toEqual(joinDeltas(deltas));
          else skipAssertion("the call has no done event with arguments, or no argument deltas");
        }
      },
      "streaming.tool-call-item"(stream) {
        for (const item of getAssembledStream(stream).items) {
          if (filterEventsByType(item, ARGUMENTS_DELTA, ARGUMENTS_DONE).length === 0) continue;
          expect(item.added).atField("item.type").toEqual("function_call");
        }
        for (const call of collectFinishedItems(stream, "function_call"))
          expect(call).toMatchSchema("OutputItemPayload");
      },
      "streaming.tool-result-item"(stream) {
        // Before its first call, a continuation may deliver the result of an earlier task's call.
        const firstItemType = getAssembledStream(stream)
          .items.map(({ added }) => added.getField("item.type").string)
          .find((type) => type?.startsWith("function_call"));
        const mayHaveEarlierCall =
          stream.requestJson.getField("previous_response_id").string && firstItemType !== "function_call";
        if (mayHaveEarlierCall || !findTerminalEvent(stream))
          return skipAssertion("the call may be in an earlier response, or the stream has no terminal event");
        const callIds = collectFinishedItems(stream, "function_call").map((call) => call.getField("call_id").value);
        for (const result of collectFinishedItems(stream, "function_call_output")) {
          expect(result.getField("call_id")).toSatisfy("the call_id of a call in this stream", (id) =>
            callIds.includes(id),
          );
        }
      },
    },
  }),
];
