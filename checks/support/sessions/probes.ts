import { Inconclusive } from "../../../src/assert/skip-signals.ts";
import { outlastsRoundTrips } from "../../../src/driver/round-trips.ts";
import {
  defineProbe,
  type Exchange,
  encodePath,
  hasTerminalStatus,
  isFailedWithoutError,
  type Step,
  type TargetClient,
  type TaskHandle,
  TIMEOUTS_MS,
} from "../index.ts";
import { runWithLongTask } from "../long-task.ts";
import { blockingTaskProbe } from "../tasks/probes.ts";
import { isFieldIgnored } from "../tasks/task-helpers.ts";

/** A second task in the blocking task's session. */
export const continuedTaskProbe = defineProbe({
  taskCount: 1,
  changes: { first: blockingTaskProbe },
  run: (server, { first }) =>
    server.runTask({ previous_response_id: first.id }, { requirementId: "sessions.continue" }),
});

function startLongTask(server: TargetClient, steps: Step[]): Promise<TaskHandle> {
  return server.startTask({ background: true, steps }, { requirementId: "tasks.background-returns-early" });
}

/** Sends a second task to the session of a running task. Undefined if the task limit allows no further request. */
async function trySendSecondTask(server: TargetClient, { id }: TaskHandle): Promise<Exchange | undefined> {
  try {
    return await server.sendTaskExpectingRejection({ previous_response_id: id, background: true }, { retry: false });
  } catch (error) {
    if (error instanceof Inconclusive) return undefined;
    throw error;
  }
}

/**
 * Starts a long background task, reads it once and sends a second task to its session while it runs, cancels it, and
 * waits for a terminal status.
 * If that read reports `failed` without an error, a second task is started and cancelled without being read.
 * If `background` is in `metadata.ignored_fields`, a streamed task is cancelled instead.
 */
export const cancelledTaskProbe = defineProbe({
  bypassQueue: true,
  taskCount: 1,
  run(server) {
    // A queued second task outlasts the first, so after an accepted one the retry sends none.
    let canSendSecondTask = server.target.capabilities.has("sessions");
    return runWithLongTask(
      async (steps) => {
        const startPromise = startLongTask(server, steps);
        const wasPostHeld = await outlastsRoundTrips(server, startPromise, TIMEOUTS_MS.bufferingThreshold);
        const firstHandle = await startPromise;
        const responseRead = await server.get(encodePath`/v1/responses/${firstHandle.id}`);
        let [handle, running] = [firstHandle, responseRead];
        if (isFailedWithoutError(responseRead)) {
          handle = await startLongTask(server, steps);
          running = handle.task.createExchange;
        } else if (isFieldIgnored(firstHandle.task, "background")) {
          handle = await server.startTask({ stream: true, steps }, { requirementId: "tasks.stream-true" });
          running = await server.get(encodePath`/v1/responses/${handle.id}`);
        }
        const isBusy = handle === firstHandle && responseRead.ok && !hasTerminalStatus(responseRead);
        const secondTask = canSendSecondTask && isBusy ? await trySendSecondTask(server, firstHandle) : undefined;
        if (secondTask?.ok) canSendSecondTask = false;
        const cancelExchange = await handle.cancel();
        const terminalTaskPromise = handle.waitForCancellation((timeoutMs) =>
          handle.waitForTerminalStatus(cancelExchange.ok ? timeoutMs : 0),
        );
        const outlastedCancel = await outlastsRoundTrips(server, terminalTaskPromise, TIMEOUTS_MS.stopIgnored);
        return {
          backgroundTask: firstHandle.task,
          wasPostHeld,
          read: responseRead,
          secondTask,
          running,
          cancel: cancelExchange,
          outlastedCancel,
          task: await terminalTaskPromise,
        };
      },
      ({ task, outlastedCancel, wasPostHeld }) => task.status === "completed" && !outlastedCancel && !wasPostHeld,
    );
  },
});
