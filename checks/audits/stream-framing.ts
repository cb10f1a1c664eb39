import { SPEC_DEADLINES } from "../../src/common/limits.ts";
import { expect } from "../support/index.ts";
import {
  CONTENT_TYPE_ASSERTIONS,
  DONE_SENTINEL,
  EVENT_SCHEMA_ASSERTIONS,
  expectOnlyJsonData,
  getNonJsonMessages,
} from "../support/streaming/framing-assertions.ts";
import { defineStreamAudit, isStreamComplete } from "../support/streaming/streams.ts";

export default [
  defineStreamAudit({
    id: "S-101",
    title: "Every stream has status 200, Content-Type: text/event-stream and Cache-Control: no-cache",
    verifies: {
      ...CONTENT_TYPE_ASSERTIONS,
      "streaming.cache-control": (stream) =>
        expect(stream)
          .atHeader("cache-control")
          .toMatch(/(^|,)\s*no-cache\s*(,|$)/i, "the directive no-cache"),
      "streaming.status-200": (stream) => expect(stream).toHaveStatus(200),
    },
  }),
  defineStreamAudit({
    id: "S-102",
    title:
      "Every stream contains only complete JSON events and comments, never sends [DONE], and is never silent for more than 30 s",
    verifies: {
      "streaming.sse-json-data"(stream) {
        expectOnlyJsonData(stream);
        const isUnterminated = isStreamComplete(stream) && stream.stream?.isUnterminated;
        expect(stream).toMeetCondition(
          !isUnterminated,
          "a blank line after the last message",
          "no blank line, so an SSE client discards the message",
        );
      },
      "streaming.no-done-sentinel": (stream) =>
        expect(stream.deriveValue("other data", getNonJsonMessages(stream))).notToContain(DONE_SENTINEL),
      "errors.keep-alive"(stream) {
        const arrivalTimes = [stream.headersReceivedAt, ...stream.events.map((event) => event.arrivedAt)];
        if (
          !arrivalTimes.some((time, index) => time - (arrivalTimes[index - 1] ?? time) > SPEC_DEADLINES.keepAlive.limit)
        )
          return;
        const longestSilence = stream.deriveValue(
          "longest silence in ms",
          Math.round(stream.stream?.longestSilenceMs ?? 0),
        );
        expect(longestSilence).toBeBetween(0, SPEC_DEADLINES.keepAlive.limit + SPEC_DEADLINES.keepAlive.tolerance);
      },
    },
  }),
  defineStreamAudit({
    id: "S-103",
    title: "Each event of every stream in the run matches the Event schema",
    verifies: EVENT_SCHEMA_ASSERTIONS,
  }),
];
