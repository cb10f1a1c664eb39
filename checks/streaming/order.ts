import { throwInconclusive } from "../support/index.ts";
import {
  FIRST_EVENT_ASSERTIONS,
  SEQUENCE_NUMBER_ASSERTIONS,
  TERMINAL_EVENT_ASSERTIONS,
} from "../support/streaming/order-assertions.ts";
import { findTerminalEvent } from "../support/streaming/output.ts";
import { defineFirstStreamCheck } from "../support/streaming/streams.ts";

export default [
  defineFirstStreamCheck({
    id: "S-04",
    title: "sequence_number starts at 0 and increases by 1 with each event",
    verifies: SEQUENCE_NUMBER_ASSERTIONS,
  }),
  defineFirstStreamCheck({
    id: "S-05",
    title: "The first event is response.created",
    verifies: FIRST_EVENT_ASSERTIONS,
  }),
  defineFirstStreamCheck({
    id: "S-06",
    title: "A stream has exactly one terminal event, which is its last event",
    verifies: {
      ...TERMINAL_EVENT_ASSERTIONS,
      "streaming.ends-with-terminal streaming.terminal-last"(stream) {
        if (stream.stream?.closeReason !== "reset" || findTerminalEvent(stream)) return;
        throwInconclusive("the connection was reset before a terminal event. Check whether a proxy closes it", stream);
      },
    },
  }),
];
