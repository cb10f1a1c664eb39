import { outlastsRoundTrips } from "../../../src/driver/round-trips.ts";
import {
  defineProbe,
  type Exchange,
  encodePath,
  hasTerminalStatus,
  markOptional,
  requireSuccess,
  type Step,
  type StreamEvent,
  type TargetClient,
  Task,
  type TaskHandle,
  TIMEOUTS_MS,
} from "../index.ts";
import { LONG_TASK_STEPS, SLEEPING_TASK_STEPS } from "../long-task.ts";
import { findTerminalEvent, getAssistantText, joinDeltas, TEXT_DELTA } from "../streaming/output.ts";
import { cancelledTaskProbe } from "./probes.ts";

interface BusySessionRequests {
  exchanges: Exchange[];
  /** The stream of the running task, and a GET of that task after the second tasks were sent. */
  stream: Exchange;
  after: Exchange;
  /** Whether that task was still running at that time. */
  wasStillRunning: boolean;
  /** Those of `exchanges` that stayed pending while later requests completed, as in a queue. */
  queued: Exchange[];
}

interface SessionCancellation
  extends Record<"stream" | "midStreamRead" | "running" | "cancel" | "readAfterCancel", Exchange> {
  /** The text streamed before the cancel was sent. */
  streamedText: string;
  wasTextDelayed: boolean;
  /** Whether the task went on while requests that followed the cancel were answered. */
  outlastedCancel: boolean;
  task: Task;
}

const isTextDelta = (event: StreamEvent): boolean => event.type === TEXT_DELTA;

/** A long streaming task, and a GET of it while it runs. */
interface StreamingTask {
  handle: TaskHandle;
  midStreamRead: Exchange;
  /** Whether text that this read showed stayed out of the stream while later requests were answered. */
  wasTextDelayed: boolean;
}

/** Reads a task after its first text delta. If the GET has text that the stream lacks, waits longer for the stream. */
async function waitForStreamedText(server: TargetClient, steps: Step[], started?: TaskHandle): Promise<StreamingTask> {
  const handle = started ?? (await server.startTask({ stream: true, steps }, { requirementId: "tasks.stream-true" }));
  await handle.waitForEvent(isTextDelta, TIMEOUTS_MS.firstText);
  const midStreamRead = await server.pollUntilFound(encodePath`/v1/responses/${handle.id}`);
  const wasTextDelayed =
    getAssistantText(midStreamRead) !== "" &&
    (await outlastsRoundTrips(server, handle.waitForEvent(isTextDelta), TIMEOUTS_MS.bufferingThreshold));
  return { handle, midStreamRead, wasTextDelayed };
}

/** If `read` reports a terminal status while the stream is still open, the stream takes precedence. */
async function isStillRunning(handle: TaskHandle, read: Exchange): Promise<boolean> {
  if (!hasTerminalStatus(read)) return true;
  const terminalEvent = await handle.waitForEvent((event) => event.isTerminal, TIMEOUTS_MS.minConsistency);
  return !terminalEvent && handle.task.createExchange.stream?.closeReason === "open";
}

/**
 * Sends second tasks to a busy session, in every mode and by each response id of the session.
 * Stops at the first accepted one, because each further one would be billed and could block until the long task ends.
 */
async function sendTasksToBusySession(
  server: TargetClient,
  { handle, midStreamRead }: StreamingTask,
  earlierId = handle.id,
): Promise<BusySessionRequests> {
  const tasks = [
    { previous_response_id: handle.id, background: true },
    { previous_response_id: handle.id, stream: true },
    { previous_response_id: earlierId },
  ];
  const exchanges: Exchange[] = [];
  const queuedExchanges: Exchange[] = [];
  for (const fields of (await isStillRunning(handle, midStreamRead)) ? tasks : []) {
    if (exchanges.at(-1)?.ok) break;
    const attempt = server.sendTaskExpectingRejection(fields, { retry: false });
    if (await outlastsRoundTrips(server, attempt, TIMEOUTS_MS.bufferingThreshold)) queuedExchanges.push(await attempt);
    exchanges.push(await attempt);
  }
  const readAfterAttempt = await server.get(encodePath`/v1/responses/${handle.id}`);
  return {
    exchanges,
    queued: queuedExchanges,
    stream: handle.task.createExchange,
    after: readAfterAttempt,
    wasStillRunning: await isStillRunning(handle, readAfterAttempt),
  };
}

/** The second tasks that reached the session while the first one ran. */
export function findBusySessionExchanges({
  exchanges,
  queued,
  stream,
  after,
  wasStillRunning,
}: BusySessionRequests): Exchange[] {
  // Cancelling an accepted second task may also have cancelled the first, which was therefore still running.
  const outlastedRequests = wasStillRunning || after.getField("status").value === "cancelled";
  // A server that queues the second task responds only after the first has ended.
  const endedAt = findTerminalEvent(stream)?.arrivedAt ?? 0;
  return exchanges.filter(
    (exchange) =>
      ![429, 503].includes(exchange.status) &&
      (exchange.errorCode === "session_busy" ||
        outlastedRequests ||
        (queued.includes(exchange) && endedAt - exchange.request.sentAt > TIMEOUTS_MS.bufferingThreshold)),
  );
}

/** Whether the long task completed before the second tasks or the cancel could reach it. */
function hasCompletedEarly({ task, outlastedCancel, busyRequests }: CancelledStream): boolean {
  if (task.status === "completed") return !outlastedCancel;
  return (
    busyRequests.after.getField("status").value === "completed" && findBusySessionExchanges(busyRequests).length === 0
  );
}

/** A request that was delayed until the first task had ended looks like a queued one, so that result must recur. */
async function confirmQueueing(
  server: TargetClient,
  steps: Step[],
  requests: BusySessionRequests,
): Promise<BusySessionRequests> {
  if (requests.wasStillRunning || !requests.queued.some(({ ok }) => ok)) return requests;
  const streamingTask = await waitForStreamedText(server, steps);
  const repeatedRequests = await sendTasksToBusySession(server, streamingTask);
  await streamingTask.handle.release();
  return repeatedRequests;
}

/** Cancels a task's session, and waits for the task and its stream to end. */
async function cancelSessionAndWait(
  server: TargetClient,
  { handle, midStreamRead, wasTextDelayed }: StreamingTask,
): Promise<SessionCancellation> {
  const [responsePath, stream] = [encodePath`/v1/responses/${handle.id}`, handle.task.createExchange];
  const runningTaskRead = requireSuccess(await server.get(responsePath), "tasks.get-stored");
  const streamedText = joinDeltas(stream.events.filter(isTextDelta));
  const cancelExchange = await server.post(
    encodePath`/v1/sessions/${new Task(stream, runningTaskRead).sessionId}/cancel`,
  );
  if (!cancelExchange.ok) await handle.cancel();
  const terminalReadPromise = handle.waitForCancellation((timeoutMs) =>
    server.pollWithTimeout(timeoutMs, responsePath, (read) => !read.ok || hasTerminalStatus(read)),
  );
  const outlastedCancel = await outlastsRoundTrips(server, terminalReadPromise, TIMEOUTS_MS.stopIgnored);
  const lastRead = await terminalReadPromise;
  // A response may be missing for a moment, while its final state is stored.
  const task = new Task(stream, lastRead.status === 404 ? await server.get(responsePath) : lastRead);
  if (hasTerminalStatus(task)) await handle.waitForCancellation((timeoutMs) => handle.waitForTerminalStatus(timeoutMs));
  const readAfterCancel = await server.pollUntil(responsePath, (read) => getAssistantText(read).includes(streamedText));
  return {
    stream,
    midStreamRead,
    running: runningTaskRead,
    streamedText,
    wasTextDelayed,
    cancel: cancelExchange,
    outlastedCancel,
    task,
    readAfterCancel,
  };
}

interface CancelledStream extends SessionCancellation {
  earlier: Task | undefined;
  continuation: Task | undefined;
  busyRequests: BusySessionRequests;
  staleCancel: Exchange | undefined;
}

/**
 * A long streamed task that continues the cancelled one. While it runs, second tasks are sent to its session
 * and the earlier task is cancelled again. Neither may affect it. Then its session is cancelled.
 * If the continuation is rejected or a second task is accepted, a task in a new session is used instead.
 */
async function runCancelledStream(server: TargetClient, steps: Step[], earlier?: Task): Promise<CancelledStream> {
  const continuationHandle =
    earlier && (await server.tryStartTask({ stream: true, steps, previous_response_id: earlier.id }));
  const earlierId = continuationHandle?.task.createExchange.ok ? earlier?.id : undefined;
  const firstStream = await waitForStreamedText(server, steps, earlierId ? continuationHandle : undefined);
  const continuation = earlierId
    ? new Task(firstStream.handle.task.createExchange, firstStream.midStreamRead)
    : continuationHandle?.task;

  const busyRequests = await sendTasksToBusySession(server, firstStream, earlierId);
  const wasSecondTaskAccepted = busyRequests.exchanges.some((exchange) => exchange.ok);
  if (wasSecondTaskAccepted) await firstStream.handle.release();
  const confirmedRequests = await confirmQueueing(server, steps, busyRequests);
  const cancelsEarlier = earlierId && !wasSecondTaskAccepted;
  const staleCancel = cancelsEarlier ? await server.post(encodePath`/v1/responses/${earlierId}/cancel`) : undefined;
  const cancellation = await cancelSessionAndWait(
    server,
    wasSecondTaskAccepted ? await waitForStreamedText(server, steps) : firstStream,
  );
  return { earlier, continuation, busyRequests: confirmedRequests, staleCancel, ...cancellation };
}

export const cancelledStreamProbe = defineProbe({
  bypassQueue: true,
  taskCount: 1,
  changes: { cancelled: markOptional(cancelledTaskProbe) },
  async run(server, { cancelled }) {
    const earlierTask = cancelled?.task.status === "cancelled" ? cancelled.task : undefined;
    const firstStream = await runCancelledStream(server, LONG_TASK_STEPS, earlierTask);
    if (!hasCompletedEarly(firstStream)) return firstStream;
    // `earlier` is no longer the last response of its session, so the retry starts a new session.
    return {
      ...(await runCancelledStream(server, SLEEPING_TASK_STEPS)),
      earlier: earlierTask,
      continuation: firstStream.continuation,
    };
  },
});
