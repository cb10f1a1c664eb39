import type { LedgerEntry } from "../../../src/driver/ownership.ts";
import type { TargetClient } from "../index.ts";

/**
 * The objects of `kind` that the first API key created and that a listing must therefore show. Excludes an object if the
 * run sent a DELETE for it, its parent or a child.
 */
export function collectLiveEntries(server: TargetClient, kind: LedgerEntry["kind"]): LedgerEntry[] {
  const entries = server.ownership.listEntries();
  const parentsOfDeleted = new Set(entries.filter((entry) => entry.wasDeleteSent).map(({ parent }) => parent));
  return entries
    .filter((entry) => entry.kind === kind && entry.request?.credential === "first")
    .filter((entry) => !entry.wasDeleteSent && !entry.parent?.wasDeleteSent && !parentsOfDeleted.has(entry));
}
