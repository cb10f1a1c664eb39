import { type Exchange, type TargetClient, throwNotApplicable } from "../support/index.ts";
import type { Provider, Signal } from "../support/memories/providers.ts";
import type { TestMemory } from "../support/memories/test-memory.ts";

export const SEARCH_TOPIC = "Quillon";

/** An equivalent recall request for each signal. Every record from `buildSearchableRecord` matches all three. */
export const RECALL_QUERIES: Record<Signal, object> = {
  query: { query: `When does ${SEARCH_TOPIC} Freight renew its contract?` },
  text: { text: SEARCH_TOPIC },
  filters: { filters: buildEqualsFilter("attributes.account", SEARCH_TOPIC) },
};

export function buildEqualsFilter(field: string, value: unknown): object {
  return { field, op: "eq", value };
}

export function buildTopicSentence(detail: string): string {
  return `${SEARCH_TOPIC} Freight renews its contract ${detail}.`;
}

export function buildSearchableRecord(detail: string, attributes: object = {}): object {
  return { content: buildTopicSentence(detail), attributes: { account: SEARCH_TOPIC, ...attributes } };
}

/** The first `preferred` signal that the provider declares. The default order puts the most exact first. */
export function findRecallSignal(
  provider: Provider,
  preferred: Signal[] = ["text", "filters", "query"],
): Signal | undefined {
  return preferred.find((signal) => provider.signals.includes(signal));
}

export function buildRecallQuery(provider: Provider): object {
  return RECALL_QUERIES[findRecallSignal(provider) ?? "text"];
}

export function requireSignal(provider: Provider, preferred?: Signal[]): Signal {
  return (
    findRecallSignal(provider, preferred) ??
    throwNotApplicable("the memory provider's recall.signals has none of the signals that this check requires")
  );
}

/** Sends POST /recall, and polls until `predicate` is true, to allow for indexing lag. */
export function recallRecords(
  server: TargetClient,
  memory: TestMemory,
  recallQuery: object,
  predicate: (exchange: Exchange) => boolean = () => true,
): Promise<Exchange> {
  const request = { method: "POST", path: `${memory.path}/recall`, json: { limit: 20, ...recallQuery } };
  return server.pollUntil(request, predicate);
}

export function fetchGraph(
  server: TargetClient,
  memory: TestMemory,
  json: object,
  predicate: (exchange: Exchange) => boolean = () => true,
): Promise<Exchange> {
  return server.pollUntil({ method: "POST", path: `${memory.path}/graph`, json }, predicate);
}
