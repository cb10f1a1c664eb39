import { deleteBusyHarness, harnessToRetireProbe } from "../harnesses/delete-probes.ts";
import {
  defineProbe,
  type Exchange,
  encodePath,
  markOptional,
  type Step,
  type StreamEvent,
  type TargetClient,
  type TaskFields,
  type TaskHandle,
  TIMEOUTS_MS,
} from "../index.ts";
import { buildVersionOptions, getNonDefaultVersion } from "../lifecycle/probes.ts";
import { LONG_TASK_STEPS, MEDIUM_TASK_STEPS, SLEEPING_TASK_STEPS } from "../long-task.ts";
import { buildSleepCommand } from "../sleep-command.ts";
import { followUpTaskProbe } from "./follow-up-probes.ts";
import { requireAcceptedTask } from "./task-helpers.ts";

export const deletedResponseProbe = defineProbe({
  deletes: { followUp: followUpTaskProbe },
  async run(server, { followUp: { continuation, previous } }) {
    const { id } = requireAcceptedTask(continuation, "sessions.continue");
    const responsePath = encodePath`/v1/responses/${id}`;
    const deletion = await server.delete(responsePath);
    const read = await server.pollUntil(responsePath, ({ ok }) => !ok || !deletion.ok);
    // Each route may have its own cache, so this read gets the full wait too.
    const items = await server.pollUntil(`${responsePath}/input_items`, ({ ok }) => !ok || read.ok);
    return {
      id,
      deletion,
      read,
      items,
      earlier: previous ? await server.get(encodePath`/v1/responses/${previous}`) : undefined,
    };
  },
});

interface RunningResponseDeletion {
  handle: TaskHandle;
  deletion: Exchange;
  /** The first event that shows whether the task continued after the deletion. */
  conclusiveEvent: StreamEvent | undefined;
}

async function deleteStreamingResponse(server: TargetClient, fields: TaskFields): Promise<RunningResponseDeletion> {
  const handle = await server.startTask(
    { stream: true, ...fields },
    { requirementId: "tasks.stream-true", ...buildVersionOptions(getNonDefaultVersion(server.target)) },
  );
  const deletion = await server.delete(encodePath`/v1/responses/${handle.id}`);
  const isConclusiveEvent = (event: StreamEvent): boolean =>
    event.isTerminal ||
    (event.type.endsWith(".delta") && event.arrivedAt > deletion.endedAt + TIMEOUTS_MS.eventsInFlight);
  return { handle, deletion, conclusiveEvent: await handle.waitForEvent(isConclusiveEvent) };
}

async function endSession(server: TargetClient, { handle, deletion }: RunningResponseDeletion): Promise<void> {
  const sessionId = handle.task.getField("metadata.session_id").string;
  if (handle.isRunning && sessionId) await server.post(encodePath`/v1/sessions/${sessionId}/cancel`);
  await handle.waitForTerminalStatus(TIMEOUTS_MS.cancel);
  // The deletion removed the prompt with the run tag, so `cleanup` could not find this session after a kill.
  if (deletion.ok && sessionId && server.target.class === "full")
    await server.delete(encodePath`/v1/sessions/${sessionId}`);
}

/**
 * Deletes a streaming task, waits for a further delta or a terminal event, and then cancels its session.
 * On a server that retires harnesses, the task's harness is deleted before the cancel.
 * The stream also tests whether a non-default UHP-Version is honoured.
 */
export const deleteRunningResponseProbe = defineProbe({
  bypassQueue: true,
  taskCount: 1,
  reads: { harness: markOptional(harnessToRetireProbe) },
  async run(server, { harness }) {
    const metadata = harness && { harness_id: harness.id };
    let attempt = await deleteStreamingResponse(server, { steps: MEDIUM_TASK_STEPS, metadata });
    const completedEarly =
      attempt.conclusiveEvent?.type === "response.completed" &&
      attempt.conclusiveEvent.arrivedAt <= attempt.deletion.endedAt;
    if (completedEarly) {
      await endSession(server, attempt);
      const sleepStep: Step = { do: "runCommand", command: buildSleepCommand(server) };
      attempt = await deleteStreamingResponse(server, { steps: [sleepStep], metadata });
    }
    const { handle, deletion, conclusiveEvent } = attempt;
    const retirement =
      harness &&
      (await deleteBusyHarness(server, harness, handle, completedEarly ? SLEEPING_TASK_STEPS : LONG_TASK_STEPS));
    await endSession(server, attempt);
    return { deletion, conclusiveEvent, retirement, stream: handle.task.createExchange };
  },
});
