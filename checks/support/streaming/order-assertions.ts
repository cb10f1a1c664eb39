import { expect, skipAssertion } from "../index.ts";
import { findTerminalEvent } from "./output.ts";
import { isStreamComplete, type StreamAssertions } from "./streams.ts";

export const SEQUENCE_NUMBER_ASSERTIONS: StreamAssertions = {
  "streaming.sequence-starts-at-zero": ({ events: [first] }) => {
    if (first) expect(first).atField("sequence_number").toEqual(0);
    else skipAssertion("the stream has no events");
  },
  "streaming.sequence-step-one"({ events }) {
    for (const event of events) {
      const previousSequenceNumber = events[event.index - 1]?.getField("sequence_number").number;
      if (previousSequenceNumber !== undefined)
        expect(event.getField("sequence_number")).toEqual(previousSequenceNumber + 1);
    }
  },
};

export const FIRST_EVENT_ASSERTIONS: StreamAssertions = {
  "streaming.created-first": ({ events: [first] }) => {
    if (first) expect(first).atField("type").toEqual("response.created");
    else skipAssertion("the stream has no events");
  },
};

/** Terminal event types of other protocols, which a UHP client would not recognise as terminal. */
const NON_UHP_TERMINAL_PATTERN = /^response\.(cancell?ed|done|succeeded|finished)$/;

export const TERMINAL_EVENT_ASSERTIONS: StreamAssertions = {
  "streaming.ends-with-terminal"(stream) {
    if (!isStreamComplete(stream) || stream.events.length === 0)
      return skipAssertion("the stream is incomplete or has no events");
    const terminalEvents = stream.events.filter((event) => event.isTerminal);
    expect(stream.deriveValue("terminal events", terminalEvents.length)).toEqual(1);
  },
  "streaming.terminal-last"(stream) {
    const terminalEvent = findTerminalEvent(stream);
    const laterTypes = terminalEvent && stream.events.slice(terminalEvent.index + 1).map((event) => event.type);
    if (terminalEvent) expect(terminalEvent.deriveValue("events after it", laterTypes)).toBeEmptyOrAbsent();
    else skipAssertion("the stream has no terminal event");
  },
  "streaming.terminal-types"(stream) {
    const lastEvent = stream.events.at(-1);
    if (!lastEvent || !(lastEvent.isTerminal || NON_UHP_TERMINAL_PATTERN.test(lastEvent.type))) return;
    expect(lastEvent).atField("type").toBeOneOf("response.completed", "response.incomplete", "response.failed");
  },
};
