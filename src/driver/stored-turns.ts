/** Finds the run's turns in a user's default memory, where a server that ignores `metadata.memory` stores them. */
import { encodePath } from "../common/address.ts";
import { InfrastructureError } from "../common/infrastructure-error.ts";
import type { Exchange } from "../traffic/exchange.ts";
import type { ApiKeyName } from "./ownership.ts";
import type { OwnershipProver } from "./ownership-prover.ts";
import { appendQuery, followCursors, type Query } from "./pagination.ts";

const PAGE_SIZE = 100;
const MAX_PAGE_COUNT = 100;

type SearchResult = "found" | "absent" | "incomplete";

/** Returns `left_behind` entries: the memories that hold `runTag`, and those that could not be read to the end. */
export async function findStoredTurns(
  prover: OwnershipProver,
  runTag: string,
): Promise<Record<"stored" | "unsearched", string[]>> {
  const storedIds: string[] = [];
  const unsearchedIds: string[] = [];
  for (const [id, { key, version }] of prover.ledger.userDefaultMemories) {
    const result = await searchRecords(prover.withClient(prover.client.withSettings({ version })), id, key, runTag);
    const entry = `records with ${runTag} in memory ${id}`;
    if (result === "found") storedIds.push(entry);
    if (result === "incomplete") unsearchedIds.push(`any ${entry}, which the run could not search to the end`);
  }
  return { stored: storedIds, unsearched: unsearchedIds };
}

async function searchRecords(
  prover: OwnershipProver,
  id: string,
  key: ApiKeyName,
  runTag: string,
): Promise<SearchResult> {
  const fetchPage = (query: Query): Promise<Exchange> =>
    prover.client.send({ method: "GET", path: appendQuery(encodePath`/v1/memories/${id}/records`, query), key });
  const containsRunTag = (page: Exchange): boolean => page.ok && page.text.includes(runTag);
  try {
    const { last, stopReason } = await followCursors(await fetchPage({ limit: PAGE_SIZE }), {
      getCursor: (page) => page.getField("next").string,
      fetchPage: (cursor) => fetchPage({ limit: PAGE_SIZE, cursor }),
      maxPageCount: MAX_PAGE_COUNT,
      shouldStop: containsRunTag,
    });
    if (containsRunTag(last)) return "found";
    return stopReason === "last_page" ? "absent" : "incomplete";
  } catch (error) {
    if (error instanceof InfrastructureError) return "incomplete";
    throw error;
  }
}
