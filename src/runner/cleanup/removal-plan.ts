/** Turns ledger entries into the objects to remove and those that must stay, for the end of a run and `cleanup` alike. */

import type { LedgerEntry } from "../../driver/ownership.ts";
import type { OwnershipProver } from "../../driver/ownership-prover.ts";
import { formatReference } from "../../traffic/object-references.ts";

/** An object to remove. A running task has its response's id, and a share its session's. */
export interface OwnedResource extends Pick<LedgerEntry, "id" | "key" | "authorization" | "request"> {
  kind: "running task" | "share" | "session" | "response" | "harness" | "environment" | "memory";
}

/** What follows an object's kind and id in `left_behind`. */
export const LEFT_BEHIND_REASONS = {
  upload: ", which the protocol cannot delete",
  retired: ", which the server retired with a deleted harness",
  noEndpoint: ", which the server has no endpoint to delete",
  unprovenSession: ", which may hold other work",
  unproven: ", which the run cannot prove that it created",
  hasDependents: ", which another client's objects depend on",
} as const;

/** Whether the protocol has a request that deletes the object in this `left_behind` entry. */
export function isDeletable(leftBehind: string): boolean {
  return !leftBehind.endsWith(LEFT_BEHIND_REASONS.upload) && !leftBehind.endsWith(LEFT_BEHIND_REASONS.retired);
}

export interface RemovalPlan {
  removable: OwnedResource[];
  /** Each with its reason. */
  kept: string[];
}

export async function planRemoval(
  prover: OwnershipProver,
  isSelected: (entry: LedgerEntry) => boolean,
  retiresSessions: boolean,
): Promise<RemovalPlan> {
  const listEntries = (): LedgerEntry[] =>
    prover.ledger.listEntries().filter((entry) => !entry.isDeleted && isSelected(entry));
  const reasons = new Map<LedgerEntry, string | undefined>();
  const recordReasonToKeep = async (entry: LedgerEntry): Promise<void> => {
    reasons.set(entry, await findReasonToKeep(prover, entry, retiresSessions));
  };
  // Sessions go first: their turns prove their responses, and show those whose id never came.
  const sessions = listEntries().filter(({ kind }) => kind === "session");
  await Promise.all(sessions.map(recordReasonToKeep));
  const otherEntries = listEntries().filter((entry) => !reasons.has(entry));
  await Promise.all(otherEntries.map(recordReasonToKeep));

  const plan: RemovalPlan = { removable: [], kept: [] };
  const dependedOn = prover.ledger.collectDependedOn();
  for (const entry of [...sessions, ...otherEntries]) {
    const { kind, parent } = entry;
    const reason = reasons.get(entry) ?? (dependedOn.has(entry) ? LEFT_BEHIND_REASONS.hasDependents : undefined);
    if (entry.isShared) plan.removable.push({ ...entry, kind: "share" });
    if (entry.isRunning && !reason) plan.removable.push({ ...entry, kind: "running task" });
    // Deleting a response would take a turn out of the session that is kept.
    if (kind === "response" && parent && prover.ledger.isForeign(parent)) continue;
    if (reason) plan.kept.push(formatReference(entry) + reason);
    else if (kind !== "upload" && kind !== "nested") plan.removable.push({ ...entry, kind });
  }
  return plan;
}

async function findReasonToKeep(
  prover: OwnershipProver,
  entry: LedgerEntry,
  retiresSessions: boolean,
): Promise<string | undefined> {
  if (entry.kind === "upload") return LEFT_BEHIND_REASONS.upload;
  if (entry.kind === "response" && entry.parent?.isDeleted && !prover.ledger.isForeign(entry)) return undefined;
  const isProven = await prover.proveOwnership(entry);
  if (entry.kind !== "session") return isProven ? undefined : LEFT_BEHIND_REASONS.unproven;
  if (entry.isMissing && retiresSessions && entry.parent?.isDeleted) return LEFT_BEHIND_REASONS.retired;
  return isProven ? undefined : LEFT_BEHIND_REASONS.unprovenSession;
}
