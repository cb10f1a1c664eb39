import type { TargetClient } from "./target-client.ts";
import { requireAccepted, type Task } from "./task.ts";
import type { TaskHandle } from "./task-handle.ts";
import { MINIMAL_TASK_STEPS, type TaskFields } from "./task-request.ts";

/** One feature of a combined task. It needs distinct evidence, because other features share the task. */
export interface Feature extends TaskFields {
  /** Content parts to follow the prompt. With this key, even empty, `input` is an array of one user message. */
  parts?: object[];
  /** Further fields of that message. Requires `parts`. */
  messageFields?: object;
}

/**
 * Runs one task with `common` and all `features`, and returns the task that included each feature.
 * If it is rejected, each feature is sent alone, so a rejection in `task.createExchange` is due to that feature.
 */
export async function runCombinedTask<Name extends string>(
  server: TargetClient,
  features: Record<Name, Feature>,
  common: Feature = {},
  tryStart: (fields: TaskFields) => Promise<TaskHandle> = (fields) => server.tryStartTask(fields),
): Promise<Record<Name, Task>> {
  const runWithFeatures = async (includedFeatures: Feature[]): Promise<Task> => {
    const handle = await tryStart(mergeTaskFields(server, [common, ...includedFeatures]));
    if (handle.task.createExchange.ok) requireAccepted(handle.task);
    return handle.waitForTerminalStatus();
  };
  const featureEntries = Object.entries<Feature>(features);
  const combinedTask = await runWithFeatures(featureEntries.map(([, feature]) => feature));
  const tasks = new Map<string, Task>();
  for (const [name, feature] of featureEntries) {
    tasks.set(
      name,
      combinedTask.createExchange.ok || featureEntries.length === 1 ? combinedTask : await runWithFeatures([feature]),
    );
  }
  // If the server also rejects a task with no feature, the rejections are not attributed to the features.
  if (![...tasks.values()].some((task) => task.createExchange.ok))
    await server.startTask(mergeTaskFields(server, [common]));
  return Object.fromEntries(tasks) as Record<Name, Task>;
}

/** Concatenates steps and parts, and merges metadata. For any other field the last value wins. */
function mergeTaskFields(server: TargetClient, features: Feature[]): TaskFields {
  const { parts, messageFields, ...fields }: Feature = Object.assign({}, ...features);
  const requestedSteps = features.flatMap((feature) => feature.steps ?? []);
  const steps = requestedSteps.length > 0 ? requestedSteps : MINIMAL_TASK_STEPS;
  const content = [
    { type: "input_text", text: server.buildPrompt(...steps) },
    ...features.flatMap((feature) => feature.parts ?? []),
  ];
  const metadata = Object.assign({}, ...features.map((feature) => feature.metadata));
  return { ...fields, steps, metadata, ...(parts && { input: [{ ...messageFields, role: "user", content }] }) };
}
