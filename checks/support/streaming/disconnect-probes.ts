import { buildSleepStep } from "../../../src/driver/sleep-step.ts";
import { defineProbe, TIMEOUTS_MS, throwInconclusive, throwNotApplicable } from "../index.ts";
import { contextRecallTaskProbe } from "../sessions/conversation-context-probes.ts";
import { disconnectAndRecoverTask, unavailableModelsProbe } from "../tasks/unavailable-model-probes.ts";
import { findTerminalEvent, hasOutput } from "./output.ts";
import { disconnectAndPollTask } from "./probes.ts";

const IDEMPOTENCY_REQUIRED_MESSAGE =
  "the capability idempotency is required to retrieve a blocking task after a disconnect";

/** The recalling task or, if that ended before the suite disconnected, a task that sleeps. */
export const disconnectedStreamProbe = defineProbe({
  reads: { contextRecall: contextRecallTaskProbe },
  async run(server, { contextRecall: { task, reread } }) {
    if (!findTerminalEvent(task.createExchange)) return { task, reread };
    return disconnectAndPollTask(
      server,
      await server.startTask({ stream: true, steps: [buildSleepStep(TIMEOUTS_MS.agentSleep)] }),
    );
  },
});

/**
 * A failure or empty output after a disconnect may have another cause. Only in that case,
 * runs one short task twice: with and without a disconnect.
 */
export const disconnectRetryProbe = defineProbe({
  reads: { contextRecall: disconnectedStreamProbe },
  async run(server, { contextRecall: { task } }) {
    const needsRetry = task.status === "completed" ? !hasOutput(task) : /^(failed|incomplete)$/.test(task.status ?? "");
    if (!needsRetry) return undefined;
    const { task: dropped } = await disconnectAndPollTask(server, await server.startTask({ stream: true }));
    return { dropped, connected: await server.runTask({ stream: true }) };
  },
});

/** A blocking task whose client disconnected. */
export const abandonedTaskProbe = defineProbe({
  notApplicableIf: ({ capabilities }) => !capabilities.has("idempotency") && IDEMPOTENCY_REQUIRED_MESSAGE,
  reads: { unavailable: unavailableModelsProbe },
  async run(server, { unavailable }) {
    const abandonedTask = unavailable.abandoned ?? throwNotApplicable(IDEMPOTENCY_REQUIRED_MESSAGE);
    const { task, earlyExchange } = abandonedTask.earlyExchange
      ? await disconnectAndRecoverTask(server, { steps: [buildSleepStep(TIMEOUTS_MS.bufferingThreshold)] })
      : abandonedTask;
    if (earlyExchange)
      throwInconclusive(
        "the server responded before the client disconnected. Select a slower model with --model",
        earlyExchange,
      );
    return task;
  },
});
