import { defineCheck, defineTrafficProbe, type Exchange, expect } from "../support/index.ts";
import { contextSetupTaskProbe } from "../support/sessions/conversation-context-probes.ts";
import {
  CONTENT_TYPE_ASSERTIONS,
  EVENT_SCHEMA_ASSERTIONS,
  expectOnlyJsonData,
} from "../support/streaming/framing-assertions.ts";
import { streamedTaskProbe } from "../support/streaming/probes.ts";
import { defineFirstStreamCheck } from "../support/streaming/streams.ts";

/** The form of an idempotent replay, and of a stream in the background, is unspecified. */
function isFirstStreamRequest({ ok, request, requestJson }: Exchange): boolean {
  const isUnspecified = "idempotency-key" in request.headers || requestJson.getField("background").value === true;
  return ok && requestJson.getField("stream").value === true && !isUnspecified;
}

export default [
  defineCheck({
    id: "S-01",
    title: "POST /v1/responses with stream: true returns server-sent events with JSON data",
    uses: { task: streamedTaskProbe },
    verifies: {
      "tasks.stream-true": ({ task }) =>
        expect(task.createExchange.deriveValue("events", task.events.length)).toBeBetween(1, Infinity),
      "streaming.sse-json-data": ({ task }) => task.createExchange.stream && expectOnlyJsonData(task.createExchange),
    },
  }),
  defineFirstStreamCheck({
    id: "S-02",
    title: "A stream has Content-Type: text/event-stream",
    verifies: CONTENT_TYPE_ASSERTIONS,
  }),
  defineFirstStreamCheck({
    id: "S-03",
    title: "Each stream event has type and sequence_number and matches the Event schema",
    verifies: EVENT_SCHEMA_ASSERTIONS,
  }),
  defineCheck({
    id: "S-421",
    title: "A task with stream: true returns an event stream on every turn, and with Accept: */*",
    uses: { exchanges: defineTrafficProbe(contextSetupTaskProbe) },
    verifies: {
      "tasks.stream-true"({ exchanges }) {
        for (const exchange of exchanges.filter(isFirstStreamRequest))
          expect(exchange).toMeetCondition(!exchange.isPresent, "an event stream", "one JSON value");
      },
    },
  }),
];
