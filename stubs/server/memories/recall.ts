import { createMemoryError } from "./errors.ts";
import { type Actor, FACTS_VERSION, type Memory, type RecordVersion } from "./model.ts";
import { RECALL_SIGNALS, type RecallSignal } from "./providers.ts";
import { filterContradictions } from "./references.ts";
import type { Requests } from "./requests.ts";
import { MemoryService } from "./service.ts";
import type { AdjacentMemories, RecordWithMemory } from "./views.ts";

type RecallRequest = Requests["recall"];

interface SearchHit {
  record: RecordVersion;
  score: number | null;
  why: string[];
}

export interface RecallResult extends AdjacentMemories {
  results: (RecordWithMemory & Omit<SearchHit, "record">)[];
  degraded: string[];
  abstain: boolean;
}

/** Searches a memory and its descendants that the caller can read. */
export class RecallService extends MemoryService {
  recallRecords(actor: Actor, memory: Memory, request: RecallRequest): RecallResult {
    this.requireSignal(request);
    const scope = this.getSearchScope(actor, memory, request);
    const rankedHits = this.rankHits(
      scope.flatMap((scopedMemory) => this.searchMemory(scopedMemory, request)),
      request.limit,
    );
    const degradations = new Set(scope.flatMap((scopedMemory) => this.listDegradations(scopedMemory, request)));
    return this.buildResult(
      actor,
      memory,
      [...rankedHits, ...this.findContradictions(actor, rankedHits, request)],
      [...degradations],
    );
  }

  getRequestedSignals(request: RecallRequest): RecallSignal[] {
    return RECALL_SIGNALS.filter((signal) => request[signal]);
  }

  requireSignal(request: RecallRequest): void {
    if (this.getRequestedSignals(request).length > 0) return;
    throw createMemoryError("memory_invalid", "A recall needs at least one of query, text and filters.");
  }

  getSearchScope(actor: Actor, memory: Memory, request: RecallRequest): Memory[] {
    return this.memoryServices.access.getSearchScope(actor, memory, request.depth ?? undefined);
  }

  /** The requested signals that the provider of `memory` supports. */
  getSupportedSignals(memory: Memory, request: RecallRequest): RecallSignal[] {
    return this.getRequestedSignals(request).filter((signal) =>
      this.memoryServices.providers.getProvider(memory).recall.signals.includes(signal),
    );
  }

  supportsAsOf(memory: Memory, { as_of }: RecallRequest): boolean {
    return as_of == null || this.memoryServices.providers.supportsAsOf(memory, as_of);
  }

  listDegradations(memory: Memory, request: RecallRequest): string[] {
    const supportedSignals = this.getSupportedSignals(memory, request);
    const unsupportedSignals: string[] = this.getRequestedSignals(request).filter(
      (signal) => !supportedSignals.includes(signal),
    );
    if (!this.supportsAsOf(memory, request)) unsupportedSignals.push("as_of");
    return unsupportedSignals.map((part) => `${part}:not_supported`);
  }

  searchMemory(memory: Memory, request: RecallRequest): SearchHit[] {
    const supportedSignals = this.getSupportedSignals(memory, request);
    return this.listCandidates(memory, request).flatMap(
      (record) => this.matchRecord(record, request, supportedSignals) ?? [],
    );
  }

  listCandidates(memory: Memory, request: RecallRequest): RecordVersion[] {
    const as_of = this.supportsAsOf(memory, request) ? request.as_of : null;
    return this.memoryServices.store
      .selectRecords(memory, { include: request.include, as_of })
      .filter(({ type }) => request.types?.includes(type) ?? true);
  }

  /** A record must match `filters`, and at least one of `query` and `text`, where they are given. */
  matchRecord(
    record: RecordVersion,
    { query, text, filters }: RecallRequest,
    supportedSignals: RecallSignal[],
  ): SearchHit | undefined {
    const { signals } = this.memoryServices;
    const scores = {
      query: query ? signals.computeSimilarity(record, query) : 0,
      text: text && signals.containsAllTerms(record, text) ? 1 : 0,
      filters: filters && signals.matchesFilter(record, filters) ? 1 : 0,
    };
    const matchedSignals = supportedSignals.filter((signal) => scores[signal] > 0);
    const textSignals = supportedSignals.filter((signal) => signal !== "filters");
    if (matchedSignals.length === 0 || (supportedSignals.includes("filters") && scores.filters === 0)) return undefined;
    if (textSignals.length > 0 && textSignals.every((signal) => scores[signal] === 0)) return undefined;
    return {
      record,
      why: matchedSignals,
      score: matchedSignals.reduce((sum, signal) => sum + scores[signal], 0) / supportedSignals.length,
    };
  }

  rankHits(hits: SearchHit[], limit: number): SearchHit[] {
    return hits.toSorted((a, b) => Number(b.score) - Number(a.score)).slice(0, limit);
  }

  /** The records that contradict a record in `ranked`, without duplicates. */
  findContradictions(actor: Actor, ranked: SearchHit[], { as_of }: RecallRequest): SearchHit[] {
    if (actor.caller.version < FACTS_VERSION) return [];
    const { references, store } = this.memoryServices;
    const contradictingRecords = ranked
      .flatMap(({ record }) => filterContradictions(record.references))
      .flatMap((reference) => references.findReadableTarget(actor, reference) ?? []);
    return [...new Set(contradictingRecords)]
      .flatMap((other) => store.findVersionAsOf(other, as_of) ?? [])
      .filter((other) => this.shouldAppendContradiction(other, ranked))
      .map((record) => ({ record, score: null, why: ["contradicts"] }));
  }

  shouldAppendContradiction(other: RecordVersion, ranked: SearchHit[]): boolean {
    return other.status === "active" && !ranked.some(({ record }) => record.id === other.id);
  }

  buildResult(actor: Actor, memory: Memory, hits: SearchHit[], degraded: string[]): RecallResult {
    const { providers, views } = this.memoryServices;
    return {
      results: hits.map(({ record, score, why }) => ({
        ...views.serializeRecordWithMemory(actor, record),
        score,
        why,
      })),
      ...views.serializeAdjacentMemories(actor, memory),
      degraded,
      abstain: providers.getProvider(memory).recall.abstain && hits.length === 0,
    };
  }
}
