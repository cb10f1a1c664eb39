import { startFetchServer } from "../../fixture/listen.ts";
import { createPatchedServer, getPathPrefix, type ServerPatch } from "../../stubs/patches/patch-set.ts";
import type { ReferenceServer } from "../../stubs/server/index.ts";
import { DEFAULT_API_KEY, DEFAULT_SECOND_API_KEY } from "../../stubs/server/options.ts";
import { type Clock, systemClock } from "../common/clock.ts";
import type { Check } from "../definition/check.ts";
import type { Report } from "../report/model.ts";
import type { RuntimeOverrides } from "../runner/connection.ts";
import type { RunEvent } from "../runner/events.ts";
import type { RunOptions } from "../runner/options.ts";
import { runChecks } from "../runner/run.ts";
import { createInProcessTransport } from "./in-process.ts";
import { SimulatedClock } from "./simulated-clock.ts";
import { findChangedObjects, findLeakedCanaries, seedUserData, snapshotObjects } from "./user-data.ts";

const SIMULATED_TASK_MS = 2_000;
const REAL_TASK_MS = 20;
/** Small, so that an upload over the limit is quick to send. */
const MAX_FILE_BYTES = 1024 * 1024;

export type FetchHandler = (request: Request) => Promise<Response>;

interface TrialHooks extends Pick<RuntimeOverrides, "onTraffic"> {
  /** Returns a handler that receives the run's requests instead of the server at `url`. */
  interpose?(server: { fetch: FetchHandler; url: string; clock: Clock }): Promise<FetchHandler>;
}

/** Runs `checks` against the reference server with `patches` applied. Time is simulated unless a patch needs a socket. */
export function runAgainstReferenceServer(
  checks: readonly Check[],
  patches: readonly ServerPatch[],
  options: Partial<RunOptions> = {},
  hooks?: TrialHooks,
): Promise<Report> {
  return runOnServer(checks, patches, options, async () => {}, hooks);
}

/** Runs `checks` on a server seeded with a user's objects. `violations` lists those that the run changed or leaked. */
export async function runSeededTrial(
  checks: readonly Check[],
  patches: readonly ServerPatch[],
  options: Partial<RunOptions> = {},
): Promise<{ report: Report; violations: string[] }> {
  const events: RunEvent[] = [];
  let findChanges = (): string[] => [];
  const report = await runOnServer(
    checks,
    patches,
    { ...options, onEvent: (event) => events.push(event) },
    async (server) => {
      const { apiKey, secondApiKey } = server.services.options;
      await Promise.all([apiKey, secondApiKey].map((key) => seedUserData(server, key)));
      const objectsBeforeRun = snapshotObjects(server);
      findChanges = () => findChangedObjects(objectsBeforeRun, server);
    },
  );
  return { report, violations: [...findChanges(), ...findLeakedCanaries(report, events)] };
}

/** `setUp` runs before `patches` are installed, so that no defect affects it. */
async function runOnServer(
  checks: readonly Check[],
  patches: readonly ServerPatch[],
  options: Partial<RunOptions>,
  setUp: (server: ReferenceServer) => Promise<void>,
  { onTraffic, interpose }: TrialHooks = {},
): Promise<Report> {
  const simulatedClock = patches.some((patch) => patch.requiresSocket) ? undefined : new SimulatedClock();
  const server = createPatchedServer(
    patches.map((patch) => ({ options: patch.options })),
    {
      clock: simulatedClock ?? systemClock,
      taskMs: simulatedClock ? SIMULATED_TASK_MS : REAL_TASK_MS,
      allowCommands: "fixture",
      maxFileBytes: MAX_FILE_BYTES,
    },
  );
  let fetch: FetchHandler = (request) => server.fetch(request);
  const socket = simulatedClock ? undefined : await startFetchServer((request) => fetch(request));
  const url = (socket?.url ?? "http://localhost") + getPathPrefix(patches);
  try {
    await setUp(server);
    for (const patch of patches) patch.install?.(server, server.services.options);
    if (interpose) fetch = await interpose({ fetch, url, clock: simulatedClock ?? systemClock });
    return await runChecks(
      checks,
      {
        url,
        apiKey: DEFAULT_API_KEY,
        secondApiKey: DEFAULT_SECOND_API_KEY,
        installPackages: true,
        seed: 1,
        ...options,
      },
      { onTraffic, ...(simulatedClock && { clock: simulatedClock, transport: createInProcessTransport(fetch) }) },
    );
  } finally {
    await server.close();
    await socket?.close();
    simulatedClock?.stop();
  }
}
