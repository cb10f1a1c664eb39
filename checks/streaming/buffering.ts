import { outlastsRoundTrips } from "../../src/driver/round-trips.ts";
import { buildSleepStep, hasSlept } from "../../src/driver/sleep-step.ts";
import {
  defineCheck,
  defineProbe,
  type Exchange,
  encodePath,
  expect,
  hasTerminalStatus,
  markOptional,
  requireSuccess,
  type StreamEvent,
  skipAssertion,
  type TargetClient,
  TIMEOUTS_MS,
  throwInconclusive,
} from "../support/index.ts";
import { cancelledStreamProbe } from "../support/sessions/running-probes.ts";
import { findTerminalEvent, getAssistantText, joinDeltas, TEXT_DELTA } from "../support/streaming/output.ts";
import { streamedTaskProbe } from "../support/streaming/probes.ts";
import { filterEventsByType } from "../support/streaming/streams.ts";

/** `unknown`: the task may have been too short to show either. */
type Delivery = "progressive" | "buffered" | "unknown";

interface ObservedStream {
  stream: Exchange;
  delivery: Delivery;
}

/** Arrival times only ever show that a stream is progressive. A stall or an instant agent also bunches its events. */
function isSpreadOut(stream: Exchange, [first] = stream.events): boolean {
  const terminalEvent = findTerminalEvent(stream);
  return (
    first !== undefined &&
    terminalEvent !== undefined &&
    terminalEvent.arrivedAt - first.arrivedAt > TIMEOUTS_MS.minEventSpread
  );
}

/**
 * Decides by order, on a task that sleeps. It is progressive if a read after its first event finds it running.
 * It is buffered if the stream stayed silent while later requests were answered, and began only after the sleep.
 */
async function observeSleepingTask(server: TargetClient): Promise<ObservedStream> {
  const steps = [buildSleepStep(TIMEOUTS_MS.bufferingThreshold + TIMEOUTS_MS.agentSleep)];
  const startPromise = server.startTask({ stream: true, steps }, { requirementId: "tasks.stream-true" });
  const [handle, wasSilent] = await Promise.all([
    startPromise,
    outlastsRoundTrips(server, startPromise, TIMEOUTS_MS.bufferingThreshold),
  ]);
  const stream = handle.task.createExchange;
  const terminalEventPromise = handle.waitForEvent((event) => event.isTerminal);
  if (await outlastsRoundTrips(server, terminalEventPromise, TIMEOUTS_MS.controlInterval)) {
    const responseRead = requireSuccess(await server.get(encodePath`/v1/responses/${handle.id}`), "tasks.get-stored");
    if (!hasTerminalStatus(responseRead)) return { stream, delivery: "progressive" };
  }
  return { stream, delivery: wasSilent && hasSlept(await handle.waitForTerminalStatus()) ? "buffered" : "unknown" };
}

/** Spends a second task only where `stream` does not show progressive delivery. */
async function observeDelivery(server: TargetClient, stream: Exchange): Promise<ObservedStream> {
  if (isSpreadOut(stream)) return { stream, delivery: "progressive" };
  return findTerminalEvent(stream) ? observeSleepingTask(server) : { stream, delivery: "unknown" };
}

const shortStreamDeliveryProbe = defineProbe({
  bypassQueue: true,
  reads: { task: streamedTaskProbe },
  run: (server, { task }) => observeDelivery(server, task.createExchange),
});

const longStreamDeliveryProbe = defineProbe({
  bypassQueue: true,
  reads: { cancelledStream: cancelledStreamProbe },
  async run(server, { cancelledStream: { stream, midStreamRead } }): Promise<ObservedStream> {
    // The id that this read used came from an event.
    const wasReadRunning = midStreamRead.getField("status").value === "in_progress" && stream.events.length > 0;
    return wasReadRunning ? { stream, delivery: "progressive" } : observeDelivery(server, stream);
  },
});

function expectProgressive({ stream, delivery }: ObservedStream): void {
  if (delivery === "unknown") {
    if (!findTerminalEvent(stream)) return;
    throwInconclusive(
      "no streamed task ran long enough to detect buffering. Use a harness that has a shell, so that the agent can run a slow command",
      stream,
    );
  }
  const actual = `all ${stream.events.length} after the task had ended. If a proxy is in front, turn off its buffering`;
  expect(stream).toMeetCondition(delivery === "progressive", "events as they occur", actual);
}

function filterOutputEvents({ events }: Exchange): StreamEvent[] {
  return events.filter((event) => event.type.startsWith("response.output_"));
}

export default [
  defineCheck({
    id: "S-09",
    title: "Stream events are sent incrementally, not buffered until the task ends",
    uses: { observed: shortStreamDeliveryProbe },
    verifies: { "streaming.not-buffered": ({ observed }) => expectProgressive(observed) },
  }),
  defineCheck({
    id: "S-117",
    title: "A long task's text deltas arrive while it runs, without buffering after the first event",
    uses: {
      cancelledStream: cancelledStreamProbe,
      observed: longStreamDeliveryProbe,
      shortTask: markOptional(streamedTaskProbe),
    },
    verifies: {
      "streaming.not-buffered"({ cancelledStream: { stream, midStreamRead, wasTextDelayed }, observed }) {
        // One late delta may be a whole message. Two, whose text a read had already shown, were held back.
        const [first, second] = filterEventsByType(stream, TEXT_DELTA);
        if (first && second && getAssistantText(midStreamRead).startsWith(joinDeltas([first, second]))) {
          const actual = `it ${Math.round(first.arrivedAt - midStreamRead.endedAt)} ms after a read of the response had shown its text`;
          expect(first).toMeetCondition(!wasTextDelayed, "this event when it occurred", actual);
        } else skipAssertion("the response read during the stream did not contain the first two deltas");
        expectProgressive(observed);
      },
      "streaming.not-buffered streaming.output-not-deferred"({
        cancelledStream: { stream, cancel, streamedText, wasTextDelayed },
        observed,
        shortTask,
      }) {
        const [first] = filterOutputEvents(stream);
        // One delta may be a whole message. Buffering that is certain has its own finding.
        const isComparable =
          filterEventsByType(stream, TEXT_DELTA).length > 1 && !wasTextDelayed && observed.delivery !== "buffered";
        const wasBeforeCancel = streamedText !== "" || (first !== undefined && first.arrivedAt < cancel.request.sentAt);
        if (!first || !shortTask || !(isComparable || wasBeforeCancel))
          return skipAssertion("the long task has fewer than two deltas, or is known to be buffered");
        const isProgressive =
          wasBeforeCancel || isSpreadOut(shortTask.createExchange, filterOutputEvents(shortTask.createExchange));
        expect(first).toMeetCondition(
          isProgressive,
          "output events while the task runs",
          "all of them after it was cancelled",
        );
      },
    },
  }),
];
