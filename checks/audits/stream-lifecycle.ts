import { type Exchange, expect, type ObservedValue, skipAssertion } from "../support/index.ts";
import { expectFinalResponse } from "../support/streaming/final-response.ts";
import { findTerminalEvent } from "../support/streaming/output.ts";
import { defineStreamAudit, filterEventsByType, isStreamComplete } from "../support/streaming/streams.ts";

/** If either the event type or `response.status` indicates `status`, asserts that both do. Returns the response. */
function expectTerminalEventMatches(stream: Exchange, status: string): ObservedValue | undefined {
  const terminalEvent = findTerminalEvent(stream);
  const reportedStatus = terminalEvent?.getField("response.status").value;
  if (!terminalEvent || (reportedStatus !== status && terminalEvent.type !== `response.${status}`)) return undefined;
  if (reportedStatus === "cancelled") return undefined;
  expect(terminalEvent).atField("type").toEqual(`response.${status}`);
  expect(terminalEvent).atField("response.status").toEqual(status);
  return terminalEvent.getField("response");
}

export default [
  defineStreamAudit({
    id: "S-107",
    title: "Every stream's response.created has status in_progress, and its terminal event has the same response id",
    verifies: {
      "streaming.created-event"(stream) {
        const [created] = filterEventsByType(stream, "response.created");
        if (!created) return skipAssertion("the stream has no response.created event");
        expect(created).atField("response.status").toEqual("in_progress");
        const finalId = findTerminalEvent(stream)?.getField("response.id");
        if (finalId?.isPresent) expect(created).atField("response.id").toEqual(finalId);
        else skipAssertion("the terminal event has no response.id");
      },
      "streaming.terminal-has-full-response": expectFinalResponse,
    },
  }),
  defineStreamAudit({
    id: "S-108",
    title:
      "A stream's terminal event has the type that corresponds to response.status, and comes after any `error` event",
    verifies: {
      "streaming.completed-event": (stream) => expectTerminalEventMatches(stream, "completed"),
      "streaming.incomplete-event": (stream) => expectTerminalEventMatches(stream, "incomplete"),
      "streaming.failed-event"(stream) {
        const response = expectTerminalEventMatches(stream, "failed");
        if (response?.getField("status").value === "failed") expect(response).atField("error").toHaveType("object");
      },
      "streaming.error-event"(stream) {
        for (const error of filterEventsByType(stream, "error")) expect(error).toMatchSchema("EventPayload");
      },
      "streaming.error-then-terminal"(stream) {
        const error = filterEventsByType(stream, "error").at(-1);
        if (!error || !isStreamComplete(stream)) return;
        const hasLaterTerminalEvent = stream.events.slice(error.index).some((event) => event.isTerminal);
        expect(error).toMeetCondition(hasLaterTerminalEvent, "a terminal event after it", "the end of the stream");
      },
    },
  }),
];
