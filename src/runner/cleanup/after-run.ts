import { Deadline } from "../../common/deadline.ts";
import { InfrastructureError } from "../../common/infrastructure-error.ts";
import { TIMEOUTS_MS } from "../../common/limits.ts";
import type { OwnershipProver } from "../../driver/ownership-prover.ts";
import { findStoredTurns } from "../../driver/stored-turns.ts";
import type { Client } from "../../http/client.ts";
import { formatReference } from "../../traffic/object-references.ts";
import type { Connection } from "../connection.ts";
import type { PreparedRun } from "../planning/prepare.ts";
import { LEFT_BEHIND_REASONS, planRemoval } from "./removal-plan.ts";
import { createCleanupClient, removeResources } from "./remove-resources.ts";
import { ListingSearch } from "./tagged-resources.ts";

/** Deletes the objects that the run created, except under `--keep`, which only stops its tasks. */
export function cleanUpAfterRun(
  { client, target }: PreparedRun,
  { emitEvent, settings }: Connection,
  runProver: OwnershipProver,
  maySearch: boolean,
): Promise<{ leftBehind: string[]; kept?: string[] }> {
  return runWithCleanupClient(client, async (cleanupClient) => {
    const prover = runProver.withClient(cleanupClient);
    const search = new ListingSearch(prover);
    if (maySearch) await search.searchAll(target);
    const { removable, kept } = await planRemoval(prover, () => true, target.capabilities.has("harness_retirement"));
    if (settings.keep) {
      const { tasks = [], objects = [] } = Object.groupBy(removable, ({ kind }) =>
        kind === "running task" ? "tasks" : "objects",
      );
      const { remaining } = await removeResources(cleanupClient, tasks);
      return { leftBehind: [...remaining.map(formatReference), ...kept], kept: objects.map(formatReference) };
    }
    emitEvent({ type: "cleaning", objects: removable.length });
    const { remaining, undeletable } = await removeResources(cleanupClient, removable);
    const unprovenResources = [...search.unprovenTags].filter(([, runTag]) => runTag === target.runTag);
    const leftBehind = [
      ...remaining.map(formatReference),
      ...(maySearch ? Object.values(await findStoredTurns(prover, target.runTag)).flat() : []),
      ...undeletable.map((session) => formatReference(session) + LEFT_BEHIND_REASONS.noEndpoint),
      ...unprovenResources.map(([reference]) => reference + LEFT_BEHIND_REASONS.unproven),
      ...kept,
      ...search.unsearched.map(
        (cause) => `any object whose id never came, which the run could not search for: ${cause}`,
      ),
    ];
    return { leftBehind };
  });
}

/** Calls `callback` with a cleanup client that aborts all requests once the server stops responding. */
function runWithCleanupClient<T>(client: Client, callback: (cleanupClient: Client) => Promise<T>): Promise<T> {
  const cleanupClient = createCleanupClient(client);
  const { clock, exchanges, abortSignal, requestTimeoutMs } = cleanupClient.settings;
  const startedAt = clock.now();
  const getDeadline = (): number =>
    Math.max(startedAt, exchanges.at(-1)?.headersReceivedAt ?? 0) +
    requestTimeoutMs +
    TIMEOUTS_MS.cleanupInactivityMargin;
  const inactivityDeadline = new Deadline(
    clock,
    abortSignal,
    getDeadline,
    () => new InfrastructureError("stopped", "The server stopped responding"),
  );
  return callback(cleanupClient.withSettings({ abortSignal: inactivityDeadline.signal })).finally(() =>
    inactivityDeadline.clear(),
  );
}
