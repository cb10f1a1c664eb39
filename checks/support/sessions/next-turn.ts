import type { TargetClient, Task, TaskFields, TaskHandle } from "../index.ts";

/** A `failed` task may have left its session unusable, and one that was not kept cannot be named. */
export function getContinuableId(task: Task | undefined): string | undefined {
  const isContinuable = /^(completed|incomplete|cancelled)$/.test(task?.status ?? "");
  return isContinuable && task?.getField("store").value !== false ? task?.getField("id").string : undefined;
}

/** Starts a task that continues `previous` if it can be continued. A rejection is left for a check to evaluate. */
export function tryStartNextTurn(
  server: TargetClient,
  previous: Task | undefined,
  fields: TaskFields,
): Promise<TaskHandle> {
  return server.tryStartTask({ ...fields, previous_response_id: getContinuableId(previous) });
}

export async function runNextTurn(server: TargetClient, previous: Task | undefined, fields: TaskFields): Promise<Task> {
  return (await tryStartNextTurn(server, previous, fields)).waitForTerminalStatus();
}
