import {
  type HarnessFields,
  parseCreatedHarness,
  type TestHarness,
  tryCreateHarness,
} from "../support/harnesses/test-harness.ts";
import { createHarnessIfAllowed } from "../support/harnesses/writes.ts";
import { type Exchange, expect, type TargetClient, type Task, throwInconclusive } from "../support/index.ts";

/** Creates a harness with `fullFields`, or with `reducedFields` if that is rejected, as for a transport. */
export async function createHarnessWithFallback(
  server: TargetClient,
  fullFields: HarnessFields,
  reducedFields: HarnessFields,
  requirementId: string,
): Promise<{ harness: TestHarness; rejection?: Exchange }> {
  const createExchange = await tryCreateHarness(server, "run", fullFields);
  if (createExchange.ok) return { harness: parseCreatedHarness(server, createExchange, requirementId) };
  return {
    harness: await createHarnessIfAllowed(server, "run", reducedFields, requirementId),
    rejection: createExchange,
  };
}

/**
 * Runs a task with a failing MCP server. A task failure is attributed to that server only if
 * the task completes without it, and then fails with it again.
 */
export async function runWithFailingServer<Run extends { task: Task }>(
  runAttempt: (includeFailingServer: boolean) => Promise<Run>,
): Promise<Run & { taskWithFailingServer?: Task }> {
  const firstAttempt = await runAttempt(true);
  if (firstAttempt.task.status !== "failed") return { ...firstAttempt, taskWithFailingServer: firstAttempt.task };
  const controlAttempt = await runAttempt(false);
  return {
    ...controlAttempt,
    taskWithFailingServer: controlAttempt.task.status === "completed" ? (await runAttempt(true)).task : undefined,
  };
}

export function expectServerFailureTolerated({
  task,
  taskWithFailingServer,
}: {
  task: Task;
  taskWithFailingServer?: Task;
}): void {
  if (!taskWithFailingServer)
    throwInconclusive(
      "the task also fails without the failing MCP server. Use a model that completes a short task",
      task,
    );
  expect(taskWithFailingServer).atField("status").notToEqual("failed");
}
