/** Reads the server's listings, from which the ledger adopts the objects whose create returned no id. */

import { encodePath } from "../../common/address.ts";
import { InfrastructureError } from "../../common/infrastructure-error.ts";
import { type ApiKeyName, getListedObjects } from "../../driver/ownership.ts";
import { LISTING_PATHS, type ListedKind, type OwnershipProver } from "../../driver/ownership-prover.ts";
import { followCursors, getSessionCursor } from "../../driver/pagination.ts";
import { parseRunTag } from "../../driver/run-tag.ts";
import type { Target } from "../../driver/target.ts";
import { getResponseId } from "../../driver/task.ts";
import type { Capability } from "../../protocol/capabilities.ts";
import type { Exchange } from "../../traffic/exchange.ts";
import { formatReference } from "../../traffic/object-references.ts";
import type { ObservedValue } from "../../traffic/observed-value.ts";

const MAX_PAGE_COUNT = 1_000;
/** Each recent session costs a request, and a busy server has thousands. `cleanup` reads the later pages. */
const MAX_PAGE_COUNT_AFTER_RUN = 10;

const CAPABILITY_BY_KIND: [ListedKind, Capability][] = [
  ["harness", "harness_management"],
  ["environment", "environments"],
  ["memory", "memories"],
  ["session", "session_listing"],
];

export class ListingSearch {
  /** Why a listing could not be read. */
  readonly unsearched: string[] = [];
  /** The run tag of each listed object that has one and that the ledger did not adopt, by `formatReference`. */
  readonly unprovenTags = new Map<string, string>();
  private readonly prover: OwnershipProver;

  constructor(prover: OwnershipProver) {
    this.prover = prover;
  }

  /** After a run, only a kind with a baseline is searched: the run sent no create of any other. */
  async searchAll({ capabilities, keys }: Target): Promise<void> {
    const searches = (keys.second ? (["first", "second"] as const) : (["first"] as const)).flatMap((key) =>
      CAPABILITY_BY_KIND.filter(([, capability]) => capabilities.has(capability))
        .filter(([kind]) => this.prover.ledger.adoptsAnyRun || this.prover.findBaseline(kind, key))
        .map(([kind]) => (kind === "session" ? this.searchSessions(key) : this.searchNamed(kind, key))),
    );
    await Promise.all(searches.map((search) => search.catch((error) => this.recordError(error))));
  }

  private async searchNamed(kind: ListedKind, key: ApiKeyName): Promise<void> {
    const objects = getListedObjects(await this.fetchListing(LISTING_PATHS[kind], key));
    for (const object of objects) this.recordUnproven(kind, object, "name");
    if (kind !== "memory") return;
    // Deleting a memory deletes its descendants, and the plain listing shows none of them.
    const roots = this.prover.ledger
      .listEntries()
      .filter((entry) => entry.kind === kind && entry.key === key && !entry.isDeleted && !entry.parent);
    await Promise.all(roots.map(({ id }) => this.prover.tryRead(encodePath`/v1/memories?ancestor=${id}`, key)));
  }

  /** Sessions are listed newest first. Timestamps are compared only with the baseline's, so clock skew has no effect. */
  private async searchSessions(key: ApiKeyName): Promise<void> {
    const baseline = await this.prover.findBaseline("session", key);
    const isRecent = buildIsRecentPredicate(baseline ? getListedObjects(baseline) : []);
    const maxPageCount = this.prover.ledger.adoptsAnyRun ? MAX_PAGE_COUNT : MAX_PAGE_COUNT_AFTER_RUN;
    const searchPage = async (query: string): Promise<Exchange> => {
      const page = await this.fetchListing(LISTING_PATHS.session + query, key);
      const recentObjects = getListedObjects(page).filter(isRecent);
      await Promise.all(recentObjects.map((session) => this.searchTurns(session, key)));
      return page;
    };
    const { stopReason } = await followCursors(await searchPage(""), {
      getCursor: getSessionCursor,
      fetchPage: (cursor) => searchPage(encodePath`&cursor=${cursor}`),
      maxPageCount,
      shouldStop(page) {
        const sessions = getListedObjects(page);
        return sessions.length > 0 && !sessions.some(isRecent);
      },
    });
    if (stopReason === "page_limit") this.unsearched.push(`the sessions past the first ${maxPageCount} pages`);
  }

  private async searchTurns(session: ObservedValue, key: ApiKeyName): Promise<void> {
    const { ledger } = this.prover;
    const id = getSessionId(session);
    // The turns of a known session are read before it is deleted.
    if (!id || ledger.findEntry({ kind: "session", id })) return;
    const turns = await this.prover.client.send({ method: "GET", path: encodePath`/v1/sessions/${id}/turns`, key });
    if (ledger.findEntry({ kind: "session", id })?.ownership === "foreign") await this.readUntaggedInputs(turns, key);
    ledger.recordSessionHarness(id, session.getField("harness_id").string);
    this.recordUnproven("session", session, "title");
  }

  /** Only its input items tell a run's answer to an `input_request` from another client's message. */
  private async readUntaggedInputs(listing: Exchange, key: ApiKeyName): Promise<void> {
    const turns = listing.getField("turns").getItems();
    const ids = turns
      .filter((_, index) => turns[index - 1]?.getField("status").value === "incomplete")
      .map(getResponseId);
    await Promise.all(ids.map((id) => id && this.prover.tryRead(encodePath`/v1/responses/${id}/input_items`, key)));
  }

  private recordUnproven(kind: ListedKind, object: ObservedValue, field: string): void {
    const [id, run] = [object.getField("id").string, parseRunTag(object.getField(field))];
    if (id && run && !this.prover.ledger.findEntry({ kind, id }))
      this.unprovenTags.set(formatReference({ kind, id }), run.runTag);
  }

  private async fetchListing(listingPath: string, key: ApiKeyName): Promise<Exchange> {
    const exchange = await this.prover.client.send({ method: "GET", path: listingPath, key });
    if (!exchange.ok) this.unsearched.push(`${listingPath} with the ${key} key: status ${exchange.status}`);
    return exchange;
  }

  private recordError(error: unknown): void {
    if (!(error instanceof InfrastructureError)) throw error;
    this.unsearched.push(error.message);
  }
}

/** Whether a session was created or updated after `baseline` was listed. */
function buildIsRecentPredicate(baseline: ObservedValue[]): (session: ObservedValue) => boolean {
  const getTimestamp = (session: ObservedValue): number | undefined =>
    session.getField("updated_at").number ?? session.getField("created_at").number;
  const formatState = (session: ObservedValue): string =>
    JSON.stringify([getSessionId(session), getTimestamp(session), session.getField("status").value]);
  const states = new Set(baseline.map(formatState));
  const latestTimestamp = baseline.reduce((maximum, session) => Math.max(maximum, getTimestamp(session) ?? 0), 0);
  return (session) =>
    !states.has(formatState(session)) && (getTimestamp(session) ?? latestTimestamp) >= latestTimestamp;
}

function getSessionId(session: ObservedValue): string | undefined {
  return session.getField("id").string ?? session.getField("session_id").string;
}
