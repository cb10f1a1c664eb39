/** Sends the reads from which `OwnershipLedger` gets its proof. They are in no report, since they may show a user's objects. */
import { encodePath } from "../common/address.ts";
import { InfrastructureError } from "../common/infrastructure-error.ts";
import type { Client } from "../http/client.ts";
import type { Exchange } from "../traffic/exchange.ts";
import type { ObjectKind } from "../traffic/object-references.ts";
import type { ApiKeyName, LedgerEntry, OwnershipLedger } from "./ownership.ts";

const SESSION_PAGE_SIZE = 100;

export const LISTING_PATHS = {
  harness: "/v1/harnesses",
  environment: "/v1/environments",
  memory: "/v1/memories",
  session: `/v1/sessions?limit=${SESSION_PAGE_SIZE}`,
} as const;

export type ListedKind = keyof typeof LISTING_PATHS;

export function isNamedKind(kind: ObjectKind | undefined): kind is Exclude<ListedKind, "session"> {
  return kind === "harness" || kind === "environment" || kind === "memory";
}

export class OwnershipProver {
  readonly ledger: OwnershipLedger;
  readonly client: Client;
  private readonly baselines: Map<string, Promise<Exchange | undefined>>;

  constructor(client: Client, ledger: OwnershipLedger, baselines = new Map<string, Promise<Exchange | undefined>>()) {
    this.client = client;
    this.ledger = ledger;
    this.baselines = baselines;
  }

  withClient(client: Client): OwnershipProver {
    return new OwnershipProver(client, this.ledger, this.baselines);
  }

  /** Lists a kind once, before the first create of it, so that the ledger knows which ids existed. */
  takeBaseline(kind: ListedKind, key: ApiKeyName): Promise<Exchange | undefined> {
    return this.baselines.getOrInsertComputed(`${kind} ${key}`, () => this.tryRead(LISTING_PATHS[kind], key));
  }

  findBaseline(kind: ListedKind, key: ApiKeyName): Promise<Exchange | undefined> | undefined {
    return this.baselines.get(`${kind} ${key}`);
  }

  /** Whether `entry` may be changed now. */
  async proveOwnership(entry: LedgerEntry): Promise<boolean> {
    const { kind, id, key } = entry;
    if (entry.ownership === "preexisting") return false;
    if (kind === "session") return this.proveSession(entry);
    if (entry.ownership !== "claimed") return entry.ownership === "proven";
    if (!isNamedKind(kind)) return this.proveResponse(entry);
    const exchange = await this.tryRead(LISTING_PATHS[kind] + encodePath`/${id}`, key);
    // The read shows no name: an object that existed would have been readable, or in the baseline.
    const isNew = exchange?.status === 404 || (exchange?.ok && (await this.findBaseline(kind, key))?.ok);
    // A failed read proves nothing, but a listing may show the name.
    if (!exchange?.ok && !isNew)
      await this.tryRead(LISTING_PATHS[kind] + (entry.parent ? encodePath`?ancestor=${entry.parent.id}` : ""), key);
    if (entry.ownership === "claimed" && isNew) this.ledger.markProven(entry);
    return this.ledger.findEntry(entry)?.ownership === "proven";
  }

  /** Undefined if no HTTP response came. */
  async tryRead(requestPath: string, key: ApiKeyName): Promise<Exchange | undefined> {
    try {
      return await this.client.send({ method: "GET", path: requestPath, key });
    } catch (error) {
      if (error instanceof InfrastructureError) return undefined;
      throw error;
    }
  }

  private async proveResponse(response: LedgerEntry): Promise<boolean> {
    const exchange = await this.tryRead(encodePath`/v1/responses/${response.id}/input_items`, response.key);
    // Not every server returns a prompt. The new id is then the proof, provided that the read itself did not fail.
    const isConclusive = exchange?.ok || exchange?.errorCode === "response_not_found";
    const isProven = isConclusive || (response.parent !== undefined && (await this.proveOwnership(response.parent)));
    return isProven && !this.ledger.isForeign(response);
  }

  /** A user may add a turn at any time, so an earlier proof holds only for a session that can no longer be read. */
  private async proveSession(session: LedgerEntry): Promise<boolean> {
    const exchange = await this.tryRead(encodePath`/v1/sessions/${session.id}/turns`, session.key);
    // A session that is hidden or not yet replicated: one that existed would have been readable, or in the baseline.
    if (session.isMissing && session.ownership === "claimed")
      return (await this.findBaseline("session", session.key))?.ok === true;
    const isCurrent = Array.isArray(exchange?.getField("turns").value) || exchange?.status === 404;
    return isCurrent && session.ownership === "proven";
  }
}
