/** Decides from a connection's traffic which objects the run created. It sends no request: `ownership-guard.ts` does. */

import { isObject } from "../common/json.ts";
import type { Exchange, SentRequest, StreamEvent } from "../traffic/exchange.ts";
import {
  formatReference,
  iterateObjects,
  iterateReferences,
  OBJECT_KINDS,
  type ObjectKind,
  type ObjectReference,
  parseObjectPath,
} from "../traffic/object-references.ts";
import type { ObservedValue } from "../traffic/observed-value.ts";
import { hasTerminalStatus } from "../traffic/response-snapshots.ts";
import { isGeneratedName, parseRunTag } from "./run-tag.ts";
import { getResponseId, getResponseSessionId } from "./task.ts";

/**
 * `claimed`: only the HTTP response to a create says so. `proven`: a separate read agrees. `foreign`: a read shows
 * content that the run did not send. `preexisting`: its id was observed before the create, which nothing overrides.
 */
export type Ownership = "claimed" | "proven" | "foreign" | "preexisting";

export type ApiKeyName = "first" | "second";

/** An object that the server returned for a create of the run, or listed with a run tag. */
export interface LedgerEntry extends ObjectReference {
  ownership: Ownership;
  key: ApiKeyName;
  /** The `Authorization` header of its create, null for none, if a broken server accepted one that is neither key. */
  authorization?: string | null;
  runTag?: string;
  /** The request that created it, if its HTTP response arrived. */
  request?: SentRequest;
  /** A response's session, a session's harness, a memory's parent, or the object that holds a nested one. */
  parent?: LedgerEntry;
  isRunning?: boolean;
  isShared?: boolean;
  isDeleted?: boolean;
  /** Stays true whatever the DELETE or a later read returns, whereas a stale read resets `isDeleted`. */
  wasDeleteSent?: boolean;
  /** The last read of this session's turns returned `session_not_found`. */
  isMissing?: boolean;
}

interface TurnResult {
  /** Undefined if the turn has neither a known id nor a prompt. */
  isOwned?: boolean;
  runTag?: string;
  response?: LedgerEntry;
}

const NAMED_KINDS: readonly ObjectKind[] = ["harness", "environment", "memory"];
/** Sub-resources whose POST creates a nested object. */
const NESTED_CREATES = ["records", "observe", "grants", "snapshots", "consolidations", "share"];
const ANSWER_TYPES: unknown[] = ["input_response", "resume"];
const LISTING_FIELDS = ["harnesses", "environments", "sessions", "data"];

export class OwnershipLedger {
  private readonly entries = new Map<string, LedgerEntry>();
  /** Counts requests, since a clock may give many of them one timestamp. */
  private requestCount = 0;
  private firstTaskIndex: number | undefined;
  private readonly requestIndexes = new WeakMap<SentRequest, number>();
  private readonly indexByIdempotencyKey = new Map<string, number>();
  /** `requestCount` when each reference was first observed. */
  private readonly observedAt = new Map<string, number>();
  /** References that the run sent before any was observed: a lax server may echo them. */
  private readonly unknownReferences = new Set<string>();
  /** By name, the number of creates that have not returned a new object, and the index of the first. */
  private readonly unresolvedCreates = new Map<string, { count: number; requestIndex: number }>();
  private readonly entryByCreate = new WeakMap<SentRequest, LedgerEntry>();
  /** The parent of each memory and the harness of each session, where the child has no entry. */
  private readonly parentByUnknownChild = new Map<string, ObjectReference>();
  private readonly runTags = new Set<string>();
  private readonly sentPrompts = new Set<string>();
  /** Responses whose input items hold no message: an answer or a resume. */
  private readonly answerIds = new Set<string | undefined>();
  private readonly taskCounts = new Map<LedgerEntry, number>();

  /** The default memories that tasks were directed away from, and how to read each. */
  readonly userDefaultMemories = new Map<string, { key: ApiKeyName; version: string | undefined }>();

  /** `adoptsAnyRun` is for `cleanup`, which has no record of creates and so accepts the tag of any run. */
  adoptsAnyRun = false;

  /**
   * Whether the run created this object, as far as all traffic so far shows. Without `kind`, an id that another object
   * also has is not the run's.
   */
  isCreatedByRun(id: string, kind?: ObjectKind): boolean {
    const knownReferences = (kind ? [kind] : OBJECT_KINDS)
      .map((candidateKind) => formatReference({ kind: candidateKind, id }))
      .filter((reference) => this.entries.has(reference) || this.observedAt.has(reference));
    return (
      knownReferences.length > 0 && knownReferences.every((reference) => isUndisputed(this.entries.get(reference)))
    );
  }

  /** Whether the server has shown this object, and nothing shows that the run created it. */
  isForeign(reference: ObjectReference): boolean {
    const [name, entry] = [formatReference(reference), this.findEntry(reference)];
    return entry ? !isUndisputed(entry) : this.observedAt.has(name) && !this.unknownReferences.has(name);
  }

  findEntry(reference: ObjectReference): LedgerEntry | undefined {
    return this.entries.get(formatReference(reference));
  }

  findCreatedBy(request: SentRequest): LedgerEntry | undefined {
    return this.entryByCreate.get(request);
  }

  markProven(entry: LedgerEntry): void {
    entry.ownership = "proven";
    if (entry.request) this.countUnresolvedCreate(getSentName(entry.request), -1);
  }

  /** The harnesses and memories whose deletion could take a user's session or memory with it. */
  collectDependedOn(): Set<LedgerEntry> {
    const foreignEntries = this.listEntries().filter((entry) => entry.kind !== "response" && !isUndisputed(entry));
    const parents = this.parentByUnknownChild.values().map((parent) => this.findEntry(parent));
    const dependedOn = new Set([...parents, ...foreignEntries.map(({ parent }) => parent)].filter((entry) => !!entry));
    // A Set's iterator also visits what is added meanwhile.
    for (const { parent } of dependedOn) if (parent) dependedOn.add(parent);
    return dependedOn;
  }

  recordSessionHarness(sessionId: string, harnessId: string | undefined): void {
    this.recordParent({ kind: "session", id: sessionId }, { kind: "harness", id: harnessId ?? "" });
  }

  /** Oldest first. */
  listEntries(): LedgerEntry[] {
    return [...this.entries.values()].filter(({ kind }) => kind !== "nested");
  }

  recordRequest(request: SentRequest): void {
    const idempotencyKey = request.headers["idempotency-key"];
    const index = ++this.requestCount;
    // A replay returns what the first request with its key created.
    this.requestIndexes.set(
      request,
      idempotencyKey ? this.indexByIdempotencyKey.getOrInsert(idempotencyKey, index) : index,
    );
    const { kind, id, subresource } = parseObjectPath(request.path);
    if (!kind || request.isLink) return;
    const entry = id !== undefined && subresource === undefined ? this.findEntry({ kind, id }) : undefined;
    if (entry && request.method === "DELETE") entry.wasDeleteSent = true;
    for (const reference of [...iterateReferences(request.json), ...(id === undefined ? [] : [{ kind, id }])]) {
      if (!this.observedAt.has(formatReference(reference))) this.unknownReferences.add(formatReference(reference));
    }
    if (id !== undefined) return;
    if (request.method === "POST" && kind === "response") this.recordPrompts(request);
    else if (request.method === "POST") this.countUnresolvedCreate(getSentName(request), 1);
  }

  recordEvent(event: StreamEvent): void {
    const { exchange } = event.location;
    if (event.value.response === undefined || exchange.route !== "POST /v1/responses") return;
    this.recordResponse(event.getField("response"), exchange.request, true);
  }

  recordExchange(exchange: Exchange): void {
    const { request } = exchange;
    const { kind, id, subresource } = parseObjectPath(request.path);
    const session = subresource === "turns" && id ? this.findEntry({ kind: "session", id }) : undefined;
    if (session?.key === request.credential) session.isMissing = exchange.errorCode === "session_not_found";
    if (!exchange.ok || !exchange.route || !kind) return;
    if (id !== undefined) this.recordAccess({ kind, id }, subresource, exchange);
    else if (request.method === "GET")
      for (const item of getListedObjects(exchange)) this.recordListed(kind, item, request);
    else if (kind === "response") this.recordResponse(exchange, request, true);
    else this.recordCreate(kind, exchange);
    for (const reference of iterateReferences(exchange.value)) this.recordObservation(reference);
  }

  private recordCreate(kind: ObjectKind, exchange: Exchange): void {
    const id = exchange.getField("id").string || exchange.getField(kind === "upload" ? "file_id" : `${kind}_id`).string;
    if (!id) return;
    const { request } = exchange;
    const entry = this.claimEntry({ kind, id }, request);
    this.entryByCreate.set(request, entry);
    if (entry.request !== request) return;
    entry.runTag = parseRunTag(exchange.requestJson.getField("name"))?.runTag;
    this.compareName(entry, exchange, "claimed");
    this.recordMemoryParent(entry, exchange);
  }

  private recordResponse(response: ObservedValue, request: SentRequest, isCreate: boolean): void {
    const [id, sessionId] = [getResponseId(response), getResponseSessionId(response)];
    if (!id) return;
    const isNew = isCreate && !this.findEntry({ kind: "response", id });
    const entry = isCreate
      ? this.claimEntry({ kind: "response", id }, request)
      : this.findEntry({ kind: "response", id });
    if (!entry) return;
    entry.isRunning = (isNew || entry.isRunning) && !hasTerminalStatus(response);
    if (!sessionId || entry.parent) return;
    const session = this.claimEntry({ kind: "session", id: sessionId }, entry.request ?? request);
    const harnessId = response.getField("metadata.harness_id").string ?? getSentHarnessId(entry.request);
    session.parent ??= harnessId ? this.findEntry({ kind: "harness", id: harnessId }) : undefined;
    entry.parent = session;
    this.taskCounts.set(session, (this.taskCounts.get(session) ?? 0) + 1);
  }

  /** An object whose create returned no usable id is adopted by its exact name, once for each such create. */
  private recordListed(kind: ObjectKind, object: ObservedValue, request: SentRequest): void {
    const id = object.getField("id").string ?? object.getField(`${kind}_id`).string;
    if (!id) return;
    const entry = this.findEntry({ kind, id });
    this.recordObservation({ kind, id });
    if (!NAMED_KINDS.includes(kind)) return;
    if (entry) this.compareName(entry, object, "proven");
    else {
      const name = object.getField("name").string?.toLowerCase() ?? "";
      const isAdopted = this.adoptsAnyRun ? isGeneratedName(name) : this.isUnresolvedCreate(name, { kind, id });
      const runTag = parseRunTag(object.getField("name"))?.runTag;
      if (isAdopted && runTag) {
        this.addEntry({ kind, id, ownership: "proven", runTag, ...getCreator(request) });
        this.countUnresolvedCreate(name, -1);
      }
    }
    this.recordMemoryParent({ kind, id }, object);
  }

  private recordMemoryParent(child: ObjectReference, object: ObservedValue): void {
    const parentId = object.getField("parent_id");
    if (child.kind === "memory" && parentId.isPresent)
      this.recordParent(child, { kind: "memory", id: parentId.string ?? "" });
  }

  private recordParent(child: ObjectReference, parent: ObjectReference): void {
    const entry = this.findEntry(child);
    if (entry) entry.parent = this.findEntry(parent);
    else this.parentByUnknownChild.set(formatReference(child), parent);
  }

  private recordAccess(reference: ObjectReference, subresource: string | undefined, exchange: Exchange): void {
    const { request } = exchange;
    const { method } = request;
    if (reference.kind === "session" && subresource === "turns") this.recordTurns(reference.id, exchange);
    if (subresource === "input_items" && isAnswerListing(exchange)) this.answerIds.add(reference.id);
    const entry = this.findEntry(reference);
    if (!entry) return;
    // A broken server may report success to a key that changed nothing.
    const isOwner = request.credential === entry.key;
    if (subresource === undefined) {
      if (method !== "DELETE" || isOwner) entry.isDeleted = method === "DELETE";
      if (method === "GET" && NAMED_KINDS.includes(entry.kind)) this.compareName(entry, exchange, "proven");
      this.recordMemoryParent(entry, exchange);
    } else if (subresource === "share" && method !== "GET") {
      if (method === "POST" || isOwner) entry.isShared = method === "POST";
    } else if (subresource === "input_items") this.recordInputItems(entry, exchange);
    if (entry.kind === "response" && subresource !== "input_items") this.recordResponse(exchange, request, false);
    else if (subresource) this.recordNested(entry, subresource, exchange);
  }

  private recordNested(parent: LedgerEntry, subresource: string, { request, value }: Exchange): void {
    const isCreate = request.method === "POST" && NESTED_CREATES.includes(subresource);
    const isArtifactListing = parent.kind === "session" && subresource === "files";
    for (const object of iterateObjects(value)) {
      const { id, memory_id: memoryId } = object;
      const owner = typeof memoryId === "string" ? this.findEntry({ kind: "memory", id: memoryId }) : undefined;
      if (typeof id !== "string" || this.findEntry({ kind: "nested", id })) continue;
      if (memoryId === undefined ? isCreate || isArtifactListing : owner)
        this.addEntry({ kind: "nested", id, ownership: "claimed", key: parent.key, parent: owner ?? parent });
    }
  }

  /** A session is the run's only while every turn is, so each listing of its turns replaces the last result. */
  private recordTurns(id: string, exchange: Exchange): void {
    if (!Array.isArray(exchange.getField("turns").value)) return;
    const turns = exchange
      .getField("turns")
      .getItems()
      .filter((turn) => turn.getField("imported").value !== true);
    const results: TurnResult[] = [];
    for (const turn of turns) {
      // The answer to an `input_request` has no prompt of its own, so it belongs to the run that asked.
      const inheritedTag = this.answerIds.has(getResponseId(turn)) ? results.at(-1)?.runTag : undefined;
      results.push(this.recordTurn(turn, exchange.request, inheritedTag));
    }
    const runTag = results.find((result) => result.runTag)?.runTag;
    const ownership = this.wasObservedBefore({ kind: "session", id }, this.firstTaskIndex ?? 0)
      ? "preexisting"
      : "claimed";
    const session =
      this.findEntry({ kind: "session", id }) ??
      (runTag && this.addEntry({ kind: "session", id, ownership, runTag, ...getCreator(exchange.request) }));
    if (!session) return;
    for (const { response } of results) if (response) response.parent ??= session;
    if (session.ownership === "preexisting") return;
    // Turns of an unspecified shape identify nothing, but there must be no more of them than tasks.
    const isCountExplained = turns.length <= (this.taskCounts.get(session) ?? 0);
    const isProven = results.every(({ isOwned }) => isOwned ?? isCountExplained);
    session.ownership = isProven ? "proven" : "foreign";
  }

  private recordTurn(turn: ObservedValue, request: SentRequest, inheritedTag: string | undefined): TurnResult {
    const [id, prompt] = [getResponseId(turn), turn.getField("user").string];
    const parsedTag = prompt?.trimStart().startsWith("(") ? parseRunTag(turn.getField("user"))?.runTag : undefined;
    const runTag = parsedTag && (this.adoptsAnyRun || this.runTags.has(parsedTag)) ? parsedTag : inheritedTag;
    let response = id ? this.findEntry({ kind: "response", id }) : undefined;
    if (response) {
      if (prompt) this.comparePrompts(response, [prompt]);
      return { isOwned: isUndisputed(response), runTag, response };
    }
    if (id && runTag) {
      const isRunning = !hasTerminalStatus(turn);
      response = this.addEntry({
        kind: "response",
        id,
        ownership: "proven",
        runTag,
        isRunning,
        ...getCreator(request),
      });
    } else if (id) this.recordObservation({ kind: "response", id });
    // A branch copies turns under new ids.
    if (prompt || runTag) return { isOwned: !!runTag || this.sentPrompts.has(prompt ?? ""), runTag, response };
    return { isOwned: this.containsRunTag(JSON.stringify(turn.value)) || undefined };
  }

  private recordInputItems(response: LedgerEntry, exchange: Exchange): void {
    const prompts = collectTexts(exchange.value);
    if (prompts.length > 0) this.comparePrompts(response, prompts);
  }

  /** A server may return an earlier response for a new task, as a faulty idempotency cache does. */
  private comparePrompts(response: LedgerEntry, prompts: string[]): void {
    if (response.ownership !== "claimed") return;
    if (prompts.some((prompt) => this.containsRunTag(prompt) || this.sentPrompts.has(prompt)))
      response.ownership = "proven";
    else if (this.containsRunTag(String(response.request?.body))) response.ownership = "foreign";
  }

  /** `result` is what a matching name shows: an echo in the HTTP response to the create proves nothing. */
  private compareName(entry: LedgerEntry, object: ObservedValue, result: "claimed" | "proven"): void {
    // A broken server may return another object than the one that was requested.
    const name = (object.getField("id").string ?? entry.id) === entry.id ? object.getField("name").string : undefined;
    if (entry.ownership !== "claimed" || !entry.runTag || !name) return;
    if (!name.toLowerCase().includes(entry.runTag)) entry.ownership = "foreign";
    else if (result === "proven") this.markProven(entry);
  }

  private recordPrompts({ json, body }: SentRequest): void {
    this.firstTaskIndex ??= this.requestCount;
    const [runTag] = /uhpc(?:-[0-9a-z]+){3}/.exec(String(body)) ?? [];
    if (runTag) this.runTags.add(runTag);
    for (const prompt of collectTexts(json)) this.sentPrompts.add(prompt);
  }

  private containsRunTag(text: string): boolean {
    return this.runTags.values().some((runTag) => text.includes(runTag));
  }

  private countUnresolvedCreate(name: string | undefined, change: number): void {
    if (name) this.unresolvedCreates.getOrInsert(name, { count: 0, requestIndex: this.requestCount }).count += change;
  }

  private isUnresolvedCreate(name: string, reference: ObjectReference): boolean {
    const unresolvedRequests = this.unresolvedCreates.get(name);
    return (
      !!unresolvedRequests &&
      unresolvedRequests.count > 0 &&
      !this.wasObservedBefore(reference, unresolvedRequests.requestIndex)
    );
  }

  private wasObservedBefore(reference: ObjectReference, requestIndex: number): boolean {
    return (this.observedAt.get(formatReference(reference)) ?? requestIndex) < requestIndex;
  }

  private claimEntry(reference: ObjectReference, request: SentRequest): LedgerEntry {
    const ownership = this.wasObservedBefore(reference, this.requestIndexes.get(request) ?? 0)
      ? "preexisting"
      : "claimed";
    return this.findEntry(reference) ?? this.addEntry({ ...reference, ownership, request, ...getCreator(request) });
  }

  private addEntry(entry: LedgerEntry): LedgerEntry {
    this.entries.set(formatReference(entry), entry);
    this.parentByUnknownChild.delete(formatReference(entry));
    return entry;
  }

  private recordObservation(reference: ObjectReference): void {
    this.observedAt.getOrInsert(formatReference(reference), this.requestCount);
  }
}

function isUndisputed(entry: LedgerEntry | undefined): boolean {
  if (entry?.kind === "nested") return isUndisputed(entry.parent);
  return entry?.ownership === "claimed" || entry?.ownership === "proven";
}

export function getListedObjects(listing: ObservedValue): ObservedValue[] {
  return [listing, ...LISTING_FIELDS.map((field) => listing.getField(field))].flatMap((array) => array.getItems());
}

function isAnswerListing(inputItems: ObservedValue): boolean {
  const items = getListedObjects(inputItems);
  return items.length > 0 && items.every((item) => ANSWER_TYPES.includes(item.getField("type").value));
}

function getCreator({ credential, headers }: SentRequest): Pick<LedgerEntry, "key" | "authorization"> {
  if (credential === "first" || credential === "second") return { key: credential };
  return { key: "first", authorization: headers.authorization ?? null };
}

function getSentName({ json }: SentRequest): string | undefined {
  return isObject(json) && typeof json.name === "string" ? json.name.toLowerCase() : undefined;
}

function getSentHarnessId(request: SentRequest | undefined): string | undefined {
  return iterateReferences(request?.json).find(({ kind }) => kind === "harness")?.id;
}

/** The text of a task's `input`, or of a listing of input items. */
function collectTexts(json: unknown): string[] {
  return iterateObjects(json)
    .flatMap(({ input, content, text }) => [input, content, text])
    .filter((value): value is string => typeof value === "string" && value !== "")
    .toArray();
}
