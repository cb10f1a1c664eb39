import {
  defineProbe,
  type Exchange,
  encodePath,
  requireSuccess,
  type TargetClient,
  Task,
  type TaskHandle,
} from "../index.ts";
import { contradictsFinalResponse, hasOutput, normalizeOutput } from "./output.ts";

export const streamedTaskProbe = defineProbe({
  taskCount: 1,
  run: (server) =>
    server.runTask({ stream: true }, { requirementId: "tasks.stream-true", headers: { accept: "text/event-stream" } }),
});

/** Polls a terminal task until its stored status and output match those of `task`, or can no longer do so. */
export async function pollStoredResponse(server: TargetClient, task: Task): Promise<Exchange> {
  const expectedOutput = JSON.stringify(normalizeOutput(task.getField("output")).value);
  const matchesTask = (read: Exchange): boolean =>
    read.getField("status").value === task.status &&
    JSON.stringify(normalizeOutput(read.getField("output")).value) === expectedOutput;
  const isFinal = (read: Exchange): boolean => matchesTask(read) || contradictsFinalResponse(read, task);
  return requireSuccess(await server.pollUntil(encodePath`/v1/responses/${task.id}`, isFinal), "tasks.get-stored");
}

/** Disconnects from a stream and polls its task until it ends. The output may be stored later than the status. */
export async function disconnectAndPollTask(
  server: TargetClient,
  handle: TaskHandle,
): Promise<{ reread: Exchange; task: Task }> {
  await handle.disconnect();
  const responsePath = encodePath`/v1/responses/${handle.id}`;
  const responseRead = await server.pollUntilFound(responsePath);
  const task = await handle.waitForTerminalStatus();
  if (task.status !== "completed" || hasOutput(task)) return { reread: responseRead, task };
  const readWithOutput = await server.pollUntil(responsePath, hasOutput);
  return {
    reread: responseRead,
    task: hasOutput(readWithOutput) ? new Task(task.createExchange, readWithOutput) : task,
  };
}
