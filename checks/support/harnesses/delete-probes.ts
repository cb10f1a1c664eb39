import { skipWithoutHarnessCreation } from "../../../src/definition/gates.ts";
import { outlastsRoundTrips } from "../../../src/driver/round-trips.ts";
import {
  defineProbe,
  type Exchange,
  encodePath,
  markOptional,
  requireSuccess,
  type Step,
  type StreamEvent,
  type Target,
  type TargetClient,
  type TaskHandle,
  TIMEOUTS_MS,
} from "../index.ts";
import { simpleSkillProbe } from "./skill-probes.ts";
import { addHarnessId, harnessStepLimitProbe } from "./task-probes.ts";
import { createHarness, type TestHarness } from "./test-harness.ts";
import { harnessWithToolsProbe } from "./write-probes.ts";
import { deleteResource } from "./writes.ts";

export const configuredDeletionsProbe = defineProbe({
  deletes: { withSkills: markOptional(simpleSkillProbe), tools: markOptional(harnessWithToolsProbe) },
  async run(server, { withSkills, tools }) {
    const createdHarnesses = [withSkills, tools].flatMap((result) => result?.harness ?? []);
    const harnesses = createdHarnesses.length > 0 ? createdHarnesses : [await createHarness(server, "deleted")];
    return Promise.all(harnesses.map((harness) => deleteResource(server, harness.path)));
  },
});

export interface HistoryReads {
  before: Record<"response" | "session" | "turns", Exchange>;
  after: HistoryReads["before"];
}

/** Deletes a harness after its task, and reads the task's response, session and turns before and after. */
export const deletionWithHistoryProbe = defineProbe({
  deletes: { used: harnessStepLimitProbe },
  async run(server, { used: { harness, task } }) {
    const [response, session] = [encodePath`/v1/responses/${task.id}`, encodePath`/v1/sessions/${task.sessionId}`];
    const readHistory = async (): Promise<HistoryReads["before"]> => ({
      response: await server.get(response),
      session: await server.get(session),
      turns: await server.get(`${session}/turns`),
    });
    await server.pollUntilFound(session);
    const historyBefore = await readHistory();
    const deleteExchange = requireSuccess((await deleteResource(server, harness.path)).exchange, "harnesses.delete");
    return { response, session, before: historyBefore, deleted: deleteExchange, after: await readHistory() };
  },
});

export function supportsRetirement({ capabilities }: Target): boolean {
  return capabilities.has("harness_retirement");
}

/** Deletes the response and the session of a deleted harness. */
export const historyDeletionProbe = defineProbe({
  notApplicableIf: (target) =>
    (target.version < "2026-10-19" || supportsRetirement(target)) &&
    "required only from version 2026-10-19, on a server without harness_retirement",
  deletes: { history: deletionWithHistoryProbe },
  run: async (server, { history }) => ({
    response: await deleteResource(server, history.response),
    session: await deleteResource(server, history.session),
  }),
});

/** `taskCount` reserves the second task of `deleteBusyHarness`, which starts it because no task outlives its probe. */
export const harnessToRetireProbe = defineProbe({
  taskCount: 1,
  notApplicableIf: (target) =>
    skipWithoutHarnessCreation(target) ||
    (!supportsRetirement(target) && "the server does not report the capability harness_retirement"),
  run: (server) => createHarness(server, "busy"),
});

/** The outcome of a task's stream, which is observable even if the response was retired. */
export interface StreamOutcome {
  terminalEvent: StreamEvent | undefined;
  /** Whether it went on while requests that followed the delete were answered. */
  keptRunning: boolean;
  isStreaming: boolean;
  waitedMs: number;
}

interface BusyDeletion extends Record<"deleted" | "read", Exchange> {
  outcomes: StreamOutcome[];
}

/**
 * Starts a second task on a harness that is running `first`, and deletes the harness. A server that runs one task
 * at a time has only the second running by then. Returns undefined if neither task is running.
 */
export async function deleteBusyHarness(
  server: TargetClient,
  harness: TestHarness,
  first: TaskHandle,
  steps: Step[],
): Promise<BusyDeletion | undefined> {
  const secondHandle = await server.tryStartTask(addHarnessId(harness, { stream: true, steps }));
  const runningHandles = [first, secondHandle].filter((handle) => handle.isRunning);
  if (runningHandles.length === 0) return undefined;
  const deleteExchange = await server.delete(harness.path);
  const readAfterDelete = await server.get(harness.path);
  const waitForStreamOutcome = async (handle: TaskHandle): Promise<StreamOutcome> => {
    const terminalEventPromise = handle.waitForCancellation((timeoutMs) =>
      handle.waitForEvent((event) => event.isTerminal, deleteExchange.ok ? timeoutMs : 0),
    );
    const keptRunning = await outlastsRoundTrips(server, terminalEventPromise, TIMEOUTS_MS.bufferingThreshold);
    return {
      terminalEvent: await terminalEventPromise,
      waitedMs: server.clock.now() - deleteExchange.endedAt,
      keptRunning,
      isStreaming: handle.task.createExchange.stream?.closeReason === "open",
    };
  };
  return {
    deleted: deleteExchange,
    read: readAfterDelete,
    outcomes: await Promise.all(runningHandles.map(waitForStreamOutcome)),
  };
}
