import { type Exchange, expect, type StreamEvent } from "../index.ts";
import type { StreamAssertions } from "./streams.ts";

export const DONE_SENTINEL = "[DONE]";

export function getNonJsonMessages(stream: Exchange): string[] {
  return (stream.stream?.nonJsonMessages ?? []).map((data) => data.trim()).filter(Boolean);
}

export function expectOnlyJsonData(stream: Exchange): void {
  const nonJsonMessages = getNonJsonMessages(stream).filter((data) => data !== DONE_SENTINEL);
  expect(stream.deriveValue("data that is not a JSON object", nonJsonMessages)).toBeEmptyOrAbsent();
}

function buildEventAssertion(assertEvent: (event: StreamEvent) => unknown): StreamAssertions[string] {
  return ({ events }) => events.forEach(assertEvent);
}

export const CONTENT_TYPE_ASSERTIONS: StreamAssertions = {
  "streaming.content-type": (stream) =>
    expect(stream)
      .atHeader("content-type")
      .toMatch(/^text\/event-stream\s*(;|$)/i, "the media type text/event-stream"),
};

export const EVENT_SCHEMA_ASSERTIONS: StreamAssertions = {
  "streaming.event-type": buildEventAssertion((event) => expect(event).atField("type").toHaveType("string")),
  "streaming.event-sequence-number": buildEventAssertion((event) =>
    expect(event).atField("sequence_number").toHaveType("integer"),
  ),
  "schema.event-valid": buildEventAssertion((event) => expect(event).toMatchSchema("Event")),
};
