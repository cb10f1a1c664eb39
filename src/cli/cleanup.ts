import { escapeControlCharacters, formatCount } from "../report/text.ts";
import { EXIT_CODES } from "../report/verdict.ts";
import {
  type CleanupOptions,
  type OrphanedResources,
  removeOrphanedResources,
} from "../runner/cleanup/orphaned-resources.ts";
import { type ConnectionFlags, parseConnectionFlags } from "./connection.ts";
import { printText } from "./outputs.ts";

export async function runCleanupCommand(flags: Omit<CleanupOptions, "url"> & ConnectionFlags): Promise<number> {
  const orphanedResources = await removeOrphanedResources({ ...flags, ...parseConnectionFlags(flags) });
  const lines = formatCleanupLines(orphanedResources, flags.dryRun ? "Would remove" : "Removed");
  await printText(process.stdout, `${lines.map(escapeControlCharacters).join("\n")}\n`);
  return orphanedResources.remaining.length + orphanedResources.unsearched.length > 0
    ? EXIT_CODES.failed
    : EXIT_CODES.ok;
}

function formatCleanupLines(
  { removed, remaining, kept, undeletableSessionCount, activeRunTags, unsearched }: OrphanedResources,
  verb: string,
): string[] {
  return [
    ...removed.map((object) => `${verb} ${object}`),
    ...remaining.map((object) => `Could not remove ${object}`),
    ...kept.map((object) => `Kept ${object}`),
    ...unsearched.map((reason) => `Could not search ${reason}`),
    ...activeRunTags.map(
      (runTag) => `Skipped run ${runTag}, which may be in progress. If it has ended, add --older-than 0.`,
    ),
    ...(undeletableSessionCount > 0
      ? [`The server has no endpoint to delete ${formatCount(undeletableSessionCount, "session")}.`]
      : []),
    `${verb} ${formatCount(removed.length, "object")}.`,
  ];
}
