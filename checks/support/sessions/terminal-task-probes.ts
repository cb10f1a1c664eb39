import { CREATE_RESPONSE_ROUTE, collectResponseSnapshots, getStatus } from "../../../src/traffic/response-snapshots.ts";
import {
  createUnknownId,
  defineProbe,
  defineTrafficProbe,
  type Exchange,
  encodePath,
  hasTerminalStatus,
  markOptional,
  type ObservedValue,
  type Probe,
  requireSuccess,
  type TargetClient,
  type Task,
  throwBlocked,
} from "../index.ts";
import { abandonedTaskProbe } from "../streaming/disconnect-probes.ts";
import { runTaskWithRepeats } from "../tasks/idempotent-requests.ts";
import { blockingTaskProbe } from "../tasks/probes.ts";
import { cancelledStreamProbe } from "./running-probes.ts";
import { fetchSession } from "./transcript.ts";

export type LateCancel = Record<"before" | "cancel" | "after", Exchange>;

/** Cancels a terminal task, with a GET before and after. */
async function cancelFinishedTask(server: TargetClient, id: string): Promise<LateCancel> {
  const responsePath = encodePath`/v1/responses/${id}`;
  const readBefore = requireSuccess(await server.pollUntil(responsePath, hasTerminalStatus), "tasks.get-stored");
  return {
    before: readBefore,
    cancel: await server.post(`${responsePath}/cancel`),
    after: await server.get(responsePath),
  };
}

export const lateCancelProbe = defineProbe({
  changes: { task: blockingTaskProbe },
  run: (server, { task }) => cancelFinishedTask(server, task.id),
});

/** Runs last. Cancels one incomplete and one failed task of the run, if they are still readable. */
export const unsuccessfulTaskCancelsProbe: Probe<LateCancel[]> = {
  ...defineTrafficProbe(abandonedTaskProbe),
  async run(server) {
    const createdResponses = collectResponseSnapshots(server.getExchanges()).filter(
      ({ exchange }) => exchange.route === CREATE_RESPONSE_ROUTE && exchange.request.credential === "first",
    );
    const cancelOneWithStatus = async (status: string): Promise<LateCancel[]> => {
      for (const { id } of createdResponses.filter(({ response }) => getStatus(response) === status)) {
        if (getStatus(await server.get(encodePath`/v1/responses/${id}`)) === status)
          return [await cancelFinishedTask(server, id)];
      }
      return [];
    };
    return (await Promise.all(["incomplete", "failed"].map(cancelOneWithStatus))).flat();
  },
};

export const unknownIdCancelsProbe = defineProbe({
  run: async (server) => ({
    response: await server.post(encodePath`/v1/responses/${createUnknownId("resp_")}/cancel`),
    session: await server.post(encodePath`/v1/sessions/${createUnknownId("hsess")}/cancel`),
  }),
});

/** Returns the cancelled task, or blocks the check if it is unreadable or has no terminal status. */
function requireTerminalTask({ task }: { task: Task }): Task {
  requireSuccess(task.location.exchange, "sessions.cancel-keeps-session");
  return hasTerminalStatus(task)
    ? task
    : throwBlocked("sessions.cancel-reaches-terminal", task.getField("status"), "a terminal status");
}

/** Cancels the cancelled task again by both routes, and reads its session if session_listing is supported. */
export const repeatedCancelsProbe = defineProbe({
  changes: { cancelledStream: cancelledStreamProbe },
  async run(server, { cancelledStream }) {
    const { id, sessionId } = requireTerminalTask(cancelledStream);
    const sessionCancel = await server.post(encodePath`/v1/sessions/${sessionId}/cancel`);
    return {
      sessionCancel,
      responseCancel: await cancelFinishedTask(server, id),
      session: await fetchSession(server, cancelledStream.task),
    };
  },
});

/** Prefers the default model (probably the cheapest), then one of another backend (most likely listed in error). */
function findAlternativeModel(currentModel: string | undefined, listing: ObservedValue): string | undefined {
  const candidates = listing
    .getField("models")
    .filterItems("available", true)
    .filter((model) => model.getField("id").value !== currentModel);
  const isDefault = (model: ObservedValue): boolean => model.getField("id").value === listing.getField("default").value;
  const hasOtherBackend = (model: ObservedValue): boolean =>
    ![listing.getField("backend").string, undefined].includes(model.getField("backend").string);
  return (candidates.find(isDefault) ?? candidates.find(hasOtherBackend) ?? candidates[0])?.getField("id").string;
}

/** Continues the cancelled task after the repeated cancels with a one-word task, on another model if available. */
export const modelSwitchTaskProbe = defineProbe({
  taskCount: 1,
  changes: { cancelledStream: cancelledStreamProbe, repeated: markOptional(repeatedCancelsProbe) },
  async run(server, { cancelledStream }) {
    const previousTask = requireTerminalTask(cancelledStream);
    const listing = await server.get(encodePath`/v1/harnesses/${server.target.harness?.id ?? ""}/models`);
    const model = findAlternativeModel(previousTask.getField("model").string, listing);
    const fields = { stream: true, previous_response_id: previousTask.id };
    const switchedModelTask = model ? await runTaskWithRepeats(server, { ...fields, model }) : undefined;
    const { task: next, repeats } = switchedModelTask?.task.createExchange.ok
      ? switchedModelTask
      : await runTaskWithRepeats(server, fields);
    return { previous: previousTask, model, switched: switchedModelTask?.task, next, repeats };
  },
});
