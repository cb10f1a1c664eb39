import type { Exchange } from "../traffic/exchange.ts";
import { parseObjectPath } from "../traffic/object-references.ts";

/** The approximate heap size of the retained exchanges. */
const MAX_RETAINED_BYTES = 16 * 1024 * 1024;
const EXCHANGE_BYTES = 4_096;
const EVENT_BYTES = 512;
/** Of one object: its first exchanges, which created it, and its latest, where a poll counts once. */
const FIRST_EXCHANGE_COUNT = 2;
const LATEST_EXCHANGE_COUNT = 8;

/** Retains recent exchanges by the objects that they concern, so that a proxy can audit in bounded memory. */
export class RelatedExchanges {
  private readonly exchangesByKey = new Map<string, Exchange[]>();
  /** In insertion order. */
  private readonly keysByExchange = new Map<Exchange, string[]>();
  private retainedBytes = 0;

  /** Retains `exchanges`, and returns them with the earlier exchanges that concern the same objects. */
  addExchanges(exchanges: readonly Exchange[]): Exchange[] {
    const relatedExchanges = new Set<Exchange>();
    for (const exchange of exchanges) {
      const keys = listObjectKeys(exchange);
      relatedExchanges.add(exchange);
      if (keys.length === 0) continue;
      for (const key of keys) {
        const exchangesWithKey = this.exchangesByKey.getOrInsert(key, []);
        for (const member of exchangesWithKey) relatedExchanges.add(member);
        if (exchangesWithKey.push(exchange) > FIRST_EXCHANGE_COUNT + LATEST_EXCHANGE_COUNT)
          exchangesWithKey.splice(findEvictableIndex(exchangesWithKey), 1);
      }
      this.keysByExchange.set(exchange, keys);
      this.retainedBytes += estimateBytes(exchange);
    }
    this.evictOldest();
    return [...relatedExchanges].sort((a, b) => a.id - b.id);
  }

  private evictOldest(): void {
    for (const [exchange, keys] of this.keysByExchange) {
      if (this.retainedBytes <= MAX_RETAINED_BYTES) return;
      this.keysByExchange.delete(exchange);
      this.retainedBytes -= estimateBytes(exchange);
      for (const key of keys) {
        const exchangesWithKey = this.exchangesByKey.get(key)?.filter((member) => member !== exchange) ?? [];
        if (exchangesWithKey.length > 0) this.exchangesByKey.set(key, exchangesWithKey);
        else this.exchangesByKey.delete(key);
      }
    }
  }
}

/** The oldest read that is repeated before the next write, so that a poll does not evict the write that it awaits. */
function findEvictableIndex(exchanges: readonly Exchange[]): number {
  const index = exchanges.findIndex(({ route, status }, position) => {
    const laterMatch = exchanges
      .slice(position + 1)
      .find((later) => later.request.method !== "GET" || (later.route === route && later.status === status));
    return position >= FIRST_EXCHANGE_COUNT && laterMatch !== undefined && laterMatch.route === route;
  });
  return Math.max(index, FIRST_EXCHANGE_COUNT);
}

function listObjectKeys(exchange: Exchange): string[] {
  const { request, responses } = exchange;
  const keys = [
    parseObjectPath(request.path).id,
    request.headers["idempotency-key"],
    exchange.requestJson.getField("previous_response_id").string,
    exchange.route === "GET /v1/sessions" ? exchange.route : undefined,
    ...responses.flatMap((response) => [
      response.getField("id").string,
      response.getField("metadata.session_id").string,
    ]),
  ];
  return [...new Set(keys.filter((key) => key !== undefined))];
}

function estimateBytes({ bytes, events, request }: Exchange): number {
  // A body is held as bytes and as parsed values.
  return EXCHANGE_BYTES + 4 * (bytes.length + (request.body?.length ?? 0)) + EVENT_BYTES * events.length;
}
