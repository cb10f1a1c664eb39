import { truncateText } from "../../common/truncate.ts";
import { OwnershipProver } from "../../driver/ownership-prover.ts";
import { parseRunTagText } from "../../driver/run-tag.ts";
import { formatReference } from "../../traffic/object-references.ts";
import { type RuntimeOverrides, runWithConnection } from "../connection.ts";
import type { RunOptions } from "../options.ts";
import { discoverTarget } from "../planning/discover.ts";
import { LEFT_BEHIND_REASONS, planRemoval } from "./removal-plan.ts";
import { createCleanupClient, removeResources } from "./remove-resources.ts";
import { ListingSearch } from "./tagged-resources.ts";

const MINUTE_MS = 60_000;
const MAX_RUN_MINUTES = 360;
const MAX_NAME_LENGTH = 300;

export interface CleanupOptions extends RunOptions {
  dryRun?: boolean;
  /** The age in minutes at which a run counts as ended, even if its process exists. */
  olderThan?: number;
}

export interface OrphanedResources {
  /** In a dry run, those that would be removed. */
  removed: string[];
  remaining: string[];
  /** Objects with the tag of an ended run that may be a user's, each with its reason. */
  kept: string[];
  /** The number of sessions that remain because the server has no endpoint to delete them. */
  undeletableSessionCount: number;
  /** The tags of runs that may be in progress. */
  activeRunTags: string[];
  unsearched: string[];
}

/** Removes the objects that have the run tag of an ended run. */
export function removeOrphanedResources(
  options: CleanupOptions,
  overrides: RuntimeOverrides = {},
): Promise<OrphanedResources> {
  return runWithConnection(
    options,
    overrides,
    async ({ settings, client: unversionedClient, clock, secrets, ownership }) => {
      ownership.adoptsAnyRun = true;
      const { target, client } = await discoverTarget(settings, unversionedClient);
      const prover = new OwnershipProver(client, ownership);
      const search = new ListingSearch(prover);
      await search.searchAll(target);
      const endedBefore = clock.now() - (options.olderThan ?? MAX_RUN_MINUTES) * MINUTE_MS;
      const runTags = new Set([
        ...ownership.listEntries().map(({ runTag }) => runTag),
        ...search.unprovenTags.values(),
      ]);
      const endedTags = new Set(runTags.values().filter((runTag) => runTag && hasRunEnded(runTag, endedBefore)));
      const { removable, kept } = await planRemoval(prover, ({ runTag }) => endedTags.has(runTag), false);
      const { remaining, undeletable } = options.dryRun
        ? { remaining: [], undeletable: [] }
        : await removeResources(createCleanupClient(client), removable);
      const remainingObjects = new Set([...remaining, ...undeletable]);
      const unprovenResources = [...search.unprovenTags].filter(([, runTag]) => endedTags.has(runTag));
      const maskName = (text: string): string => truncateText(secrets.maskKeys(text), MAX_NAME_LENGTH);
      return {
        removed: removable
          .filter((object) => !remainingObjects.has(object))
          .map(formatReference)
          .map(maskName),
        remaining: remaining.map(formatReference).map(maskName),
        kept: [...kept, ...unprovenResources.map(([reference]) => reference + LEFT_BEHIND_REASONS.unproven)].map(
          maskName,
        ),
        undeletableSessionCount: undeletable.length,
        activeRunTags: [...runTags.difference(endedTags)].filter((runTag) => runTag !== undefined),
        unsearched: search.unsearched.map(maskName),
      };
    },
  );
}

/** For a run on another host, only the age is known. */
function hasRunEnded(runTag: string, endedBefore: number): boolean {
  const { startedAt = Number.POSITIVE_INFINITY, pid } = parseRunTagText(runTag) ?? {};
  return startedAt <= endedBefore || (pid !== undefined && !isProcessRunning(pid));
}

function isProcessRunning(pid: number): boolean {
  try {
    // Signal 0 is not sent: it only asks whether the process exists.
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}
