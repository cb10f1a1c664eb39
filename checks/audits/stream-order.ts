import { type Exchange, expect, skipAssertion, throwInconclusive } from "../support/index.ts";
import {
  FIRST_EVENT_ASSERTIONS,
  SEQUENCE_NUMBER_ASSERTIONS,
  TERMINAL_EVENT_ASSERTIONS,
} from "../support/streaming/order-assertions.ts";
import { findTerminalEvent } from "../support/streaming/output.ts";
import { defineStreamAudit } from "../support/streaming/streams.ts";

function expectClosedAfterTerminal(stream: Exchange): void {
  const terminalEvent = findTerminalEvent(stream);
  if (!terminalEvent) {
    skipAssertion("the stream has no terminal event");
    return;
  }
  const actual = `a stream still open ${Math.round((stream.endedAt - terminalEvent.arrivedAt) / 1000)} s later`;
  if (stream.stream?.closeReason === "not_awaited")
    throwInconclusive(`${actual} may still close. Increase --task-timeout`, stream);
  expect(stream).toMeetCondition(
    stream.stream?.closeReason !== "left_open",
    "the stream to end after its terminal event",
    actual,
  );
}

export default [
  defineStreamAudit({
    id: "S-104",
    title: "Every stream starts with response.created, and its sequence_number counts from 0 without gaps",
    verifies: { ...FIRST_EVENT_ASSERTIONS, ...SEQUENCE_NUMBER_ASSERTIONS },
  }),
  defineStreamAudit({
    id: "S-105",
    title: "Every stream in the run has exactly one terminal event, which is its last event",
    verifies: TERMINAL_EVENT_ASSERTIONS,
  }),
  defineStreamAudit({
    id: "S-106",
    title: "Every stream closes after its terminal event",
    verifies: { "streaming.ends-with-terminal": expectClosedAfterTerminal },
  }),
];
