import { buildIdempotencyOptions } from "../contracts/idempotency.ts";
import type { Exchange, TargetClient, Task, TaskFields, TaskHandle } from "../index.ts";
import { sendConcurrently } from "../race.ts";

/** The exchanges of one request that was repeated with the same idempotency key. */
export interface RepeatedExchanges {
  concurrent: Exchange[];
  after: Exchange;
  /** GET /v1/sessions after the repeats, if the server supports session_listing. */
  sessions: Exchange | undefined;
}

/**
 * Sends a task three times concurrently, so that two overlap even if one is throttled, and once more after all
 * have returned. If the first is rejected, `handle` is a task sent without the key.
 */
export async function tryStartTaskWithRepeats(
  server: TargetClient,
  fields: TaskFields,
): Promise<{ handle: TaskHandle; repeats?: RepeatedExchanges }> {
  const requestOptions = buildIdempotencyOptions(server);
  const [handle, ...during] = (await sendConcurrently<TaskHandle | Exchange>(server, 3, (options, index) =>
    index === 0
      ? server.tryStartTask(fields, { ...requestOptions, ...options })
      : server.sendTaskExpectingRejection(fields, { ...requestOptions, ...options }),
  )) as [TaskHandle, ...Exchange[]];
  const { createExchange } = await handle.waitForTerminalStatus();
  const concurrentExchanges = [createExchange, ...during];
  if (!concurrentExchanges.some(({ ok }) => ok)) return { handle: await server.tryStartTask(fields) };
  const repeatAfterCompletion = await server.sendTaskExpectingRejection(fields, requestOptions);
  const sessions = server.target.capabilities.has("session_listing") ? await server.get("/v1/sessions") : undefined;
  return {
    handle: createExchange.ok ? handle : await server.tryStartTask(fields),
    repeats: { concurrent: concurrentExchanges, after: repeatAfterCompletion, sessions },
  };
}

/** Runs a task with an idempotency key, if supported, and repeats the request during and after the run. */
export async function runTaskWithRepeats(
  server: TargetClient,
  fields: TaskFields,
): Promise<{ task: Task; repeats?: Record<"during" | "after", Exchange> }> {
  const requestOptions = server.target.capabilities.has("idempotency") ? buildIdempotencyOptions(server) : undefined;
  const handle = await server.tryStartTask(fields, requestOptions);
  if (!requestOptions || !handle.isRunning) return { task: await handle.waitForTerminalStatus() };
  const [during, task] = await Promise.all([
    server.sendTaskExpectingRejection(fields, requestOptions),
    handle.waitForTerminalStatus(),
  ]);
  return { task, repeats: { during, after: await server.sendTaskExpectingRejection(fields, requestOptions) } };
}
