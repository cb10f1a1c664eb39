import { unknownHarnessProbe } from "../support/errors/probes.ts";
import { defineCheck, expect, throwBlocked } from "../support/index.ts";

/** The stack trace patterns that the official suite uses. */
const OFFICIAL_TRACE_PATTERN = /Traceback|File "\/|\n {2}File | {2}at /;

export default [
  defineCheck({
    id: "E-04",
    title: "error.message contains no stack trace",
    uses: { exchange: unknownHarnessProbe },
    verifies: {
      "errors.message-no-stack-trace"({ exchange }) {
        const message = exchange.getField("error.message");
        const text = message.string ?? throwBlocked("errors.field-message", message, "a message");
        expect(message).toMeetCondition(!OFFICIAL_TRACE_PATTERN.test(text), "a message without a stack trace");
      },
    },
  }),
];
