import { buildIdempotencyOptions } from "../contracts/idempotency.ts";
import { harnessModelsProbe } from "../harnesses/discovery-probes.ts";
import {
  defineProbe,
  type Exchange,
  markOptional,
  type TargetClient,
  type Task,
  type TaskFields,
  TIMEOUTS_MS,
} from "../index.ts";
import { LONG_TASK_STEPS } from "../long-task.ts";

interface DisconnectedTask {
  task: Task;
  /** The HTTP response, if it arrived before the client disconnected. */
  earlyExchange: Exchange | undefined;
}

/** Disconnects from a blocking task, and retrieves it through its idempotency key. */
export async function disconnectAndRecoverTask(server: TargetClient, fields: TaskFields): Promise<DisconnectedTask> {
  const requestOptions = buildIdempotencyOptions(server);
  const earlyExchange = await server.sendTaskAndDisconnect(fields, TIMEOUTS_MS.disconnect, requestOptions);
  return { earlyExchange, task: await (await server.tryStartTask(fields, requestOptions)).waitForTerminalStatus() };
}

/**
 * Sends tasks that request an unavailable model and, if the server supports idempotency, disconnects from each.
 * Stops after one runs on a substitute model. If none does, disconnects from a task with a short `timeout_seconds`.
 */
export const unavailableModelsProbe = defineProbe({
  taskCount: 1,
  reads: { models: markOptional(harnessModelsProbe) },
  async run(server, { models }) {
    const supportsIdempotency = server.target.capabilities.has("idempotency");
    const substitutedTasks: DisconnectedTask[] = [];
    const tryRunModel = async (model: string): Promise<Task> => {
      const disconnectedTask = supportsIdempotency ? await disconnectAndRecoverTask(server, { model }) : undefined;
      // The key or the disconnect may have caused the rejection, so repeat the request without them.
      if (!disconnectedTask?.task.createExchange.ok)
        return (await server.tryStartTask({ model })).waitForTerminalStatus();
      substitutedTasks.push(disconnectedTask);
      return disconnectedTask.task;
    };
    const unavailableModelId = models?.getField("models").findItem("available", false).getField("id").string;
    const listedAsUnavailable = unavailableModelId ? await tryRunModel(unavailableModelId) : undefined;
    // Availability may be probed live, so a model that ran may have recovered since it was listed.
    const hasRecovered =
      models &&
      listedAsUnavailable?.createExchange.ok &&
      (await server.get(models.request.path))
        .getField("models")
        .findItem("id", unavailableModelId)
        .getField("available").value !== false;
    const unavailableModelTask = hasRecovered ? undefined : listedAsUnavailable;
    const unknownModelTask = unavailableModelTask?.createExchange.ok
      ? undefined
      : await tryRunModel(server.createResourceName("no-such-model"));
    const abandonedTask = supportsIdempotency
      ? (substitutedTasks[0] ??
        (await disconnectAndRecoverTask(server, { steps: LONG_TASK_STEPS, timeout_seconds: 1 })))
      : undefined;
    return {
      unavailable: unavailableModelTask,
      abandoned: abandonedTask,
      tasks: [unavailableModelTask, unknownModelTask].filter((task) => task !== undefined),
    };
  },
});
