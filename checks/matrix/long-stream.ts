/** A stream that stays active for longer than the write timeout that HTTP servers commonly set. */

import { skipWithoutCapability } from "../../src/definition/gates.ts";
import { buildSleepStep } from "../../src/driver/sleep-step.ts";
import { defineCheck, defineProbe, type Exchange, expect, TIMEOUTS_MS, throwNotApplicable } from "../support/index.ts";
import { findTerminalEvent } from "../support/streaming/output.ts";
import { requireTaskTimeoutFor } from "./scenario.ts";

/** Each command causes events, so the stream is never idle for longer than one of them. */
const COMMAND_COUNT = 6;
const COMMAND_MS = TIMEOUTS_MS.longStream / COMMAND_COUNT;

function getDurationMs({ headersReceivedAt, endedAt }: Exchange): number {
  return endedAt - headersReceivedAt;
}

function wasReset(exchange: Exchange): boolean {
  return exchange.stream?.closeReason === "reset" && !findTerminalEvent(exchange);
}

/** Whether the stream had survived a pause before its reset, which an idle timeout therefore does not explain. */
function wasResetWhileActive(exchange: Exchange): boolean {
  const activeMs = (exchange.events.at(-1)?.arrivedAt ?? 0) - exchange.headersReceivedAt;
  return wasReset(exchange) && activeMs >= 2 * COMMAND_MS;
}

/** One reset may be the network's, so a stream that was reset is followed by a second one. */
const longStreamProbe = defineProbe({
  taskCount: 1,
  notApplicableIf: skipWithoutCapability("streaming"),
  async run(server) {
    requireTaskTimeoutFor(server, TIMEOUTS_MS.longStream);
    // The commands differ, because an agent may stop at one that repeats.
    const steps = Array.from({ length: COMMAND_COUNT }, (_, index) => buildSleepStep(COMMAND_MS + index));
    const runStream = async (): Promise<Exchange> => (await server.runTask({ stream: true, steps })).createExchange;
    const first = await runStream();
    return wasReset(first) ? [first, await runStream()] : [first];
  },
});

export default [
  defineCheck({
    id: "T-713",
    title: "The stream of a task that runs for more than 30 seconds ends with a terminal event",
    isThorough: true,
    uses: { streams: longStreamProbe },
    verifies: {
      "streaming.ends-with-terminal"({ streams }) {
        const stream = streams.at(-1) as Exchange;
        const isConclusive = wasReset(stream)
          ? streams.every(wasResetWhileActive)
          : getDurationMs(stream) >= TIMEOUTS_MS.longStream - COMMAND_MS;
        if (!isConclusive) throwNotApplicable("the task ended early, or its stream was reset while it was idle");
        const durations = streams.map((exchange) => `${Math.round(getDurationMs(exchange) / 1000)} s`).join(" and ");
        expect(stream).toMeetCondition(
          !wasReset(stream),
          "a terminal event",
          `two active streams reset after ${durations}. Remove the write timeout of the server or its proxy`,
        );
      },
    },
  }),
];
