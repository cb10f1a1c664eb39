/** Cancels a running task in any mode. */
import { outlastsRoundTrips } from "../../src/driver/round-trips.ts";
import { containsText } from "../../src/traffic/text-search.ts";
import {
  type Exchange,
  encodePath,
  getOutputText,
  hasTerminalStatus,
  type TargetClient,
  type Task,
  type TaskFields,
  TIMEOUTS_MS,
} from "../support/index.ts";
import { getListedSessionId } from "../support/sessions/listing-assertions.ts";
import { TEXT_DELTA } from "../support/streaming/output.ts";

export interface Cancellation {
  exchange: Exchange;
  /** Whether the task was observed in progress before the request. */
  wasRunning: boolean;
  /** Whether the task went on while requests that followed the cancel were answered. */
  outlastedCancel: boolean;
}

interface CancelledTask {
  task: Task;
  /** Absent if the task ended first, or its session was not found. */
  cancellation?: Cancellation;
}

interface SessionHints {
  /** A token in the first line of the task's prompt. */
  nonce: string;
  previous: Task | undefined;
}

export function runAndCancelTask(
  server: TargetClient,
  fields: TaskFields,
  hints: SessionHints,
): Promise<CancelledTask> {
  return fields.stream || fields.background ? cancelByResponse(server, fields) : cancelBySession(server, fields, hints);
}

/** Waits briefly for the first text, so that the task has output to keep. */
async function cancelByResponse(server: TargetClient, fields: TaskFields): Promise<CancelledTask> {
  const handle = await server.tryStartTask(fields);
  if (handle.isRunning && fields.stream)
    await handle.waitForEvent(({ type }) => type === TEXT_DELTA, TIMEOUTS_MS.firstText);
  const runningTaskRead =
    handle.isRunning &&
    (await server.pollWithTimeout(
      TIMEOUTS_MS.firstText,
      encodePath`/v1/responses/${handle.id}`,
      (exchange) => Boolean(fields.stream) || hasTerminalStatus(exchange) || getOutputText(exchange) !== "",
    ));
  if (!runningTaskRead || !handle.isRunning) return { task: await handle.waitForTerminalStatus() };
  const exchange = await handle.cancel();
  const terminalTaskPromise = handle.waitForCancellation((timeoutMs) => handle.waitForTerminalStatus(timeoutMs));
  return waitForEnd(server, terminalTaskPromise, {
    exchange,
    wasRunning: runningTaskRead.getField("status").value === "in_progress",
  });
}

/** A blocking task shows its id only when it ends, so its session is cancelled. */
async function cancelBySession(
  server: TargetClient,
  fields: TaskFields,
  { nonce, previous }: SessionHints,
): Promise<CancelledTask> {
  let hasReturned = false;
  const terminalTaskPromise = server
    .tryStartTask(fields)
    .then((handle) => handle.waitForTerminalStatus())
    .finally(() => {
      hasReturned = true;
    });
  // Its rejection is thrown where it is awaited.
  terminalTaskPromise.catch(() => {});

  const findSessionId = (listing: Exchange): string | undefined => {
    const sessions = listing.getField("sessions").getItems();
    const session = sessions.find((candidate) => containsText(candidate, nonce));
    return session && getListedSessionId(session);
  };
  // Not `pollUntil`, which would record the task's duration as the listing's lag, and so extend other waits.
  const pollListing = (): Promise<Exchange> =>
    server.pollWithTimeout(server.taskTimeoutMs, "/v1/sessions", (read) => hasReturned || !!findSessionId(read));
  const sessionId = previous?.sessionId ?? findSessionId(await pollListing());
  if (!sessionId) return { task: await terminalTaskPromise };

  const hasRunningTurn = (read: Exchange): boolean =>
    read
      .getField("turns")
      .filterItems("status", "in_progress")
      .some((turn) => turn.getField("id").value !== previous?.id);
  await Promise.race([terminalTaskPromise, server.sleepFor(TIMEOUTS_MS.firstText)]);
  const turns =
    server.target.capabilities.has("session_listing") &&
    (await server.get(encodePath`/v1/sessions/${sessionId}/turns`));
  if (hasReturned) return { task: await terminalTaskPromise };
  const exchange = await server.post(encodePath`/v1/sessions/${sessionId}/cancel`);
  return waitForEnd(server, terminalTaskPromise, { exchange, wasRunning: turns && hasRunningTurn(turns) });
}

async function waitForEnd(
  server: TargetClient,
  ending: Promise<Task>,
  cancellation: Omit<Cancellation, "outlastedCancel">,
): Promise<CancelledTask> {
  const outlastedCancel = await outlastsRoundTrips(server, ending, TIMEOUTS_MS.stopIgnored);
  return { task: await ending, cancellation: { ...cancellation, outlastedCancel } };
}
