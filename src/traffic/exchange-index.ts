import type { Exchange } from "./exchange.ts";

/**
 * Returns a lookup of exchanges by key, oldest first, for an array that only grows. `getKey` is called once for each
 * exchange, possibly before its body has arrived. An exchange without a key is not indexed.
 */
export function createExchangeIndex(
  getKey: (exchange: Exchange) => string | undefined,
): (exchanges: readonly Exchange[], key: string | undefined) => readonly Exchange[] {
  const indexes = new WeakMap<readonly Exchange[], { length: number; groups: Map<unknown, Exchange[]> }>();
  return (exchanges, key) => {
    const index = indexes.getOrInsertComputed(exchanges, () => ({ length: 0, groups: new Map() }));
    for (const exchange of exchanges.slice(index.length)) {
      const exchangeKey = getKey(exchange);
      if (exchangeKey !== undefined) index.groups.getOrInsertComputed(exchangeKey, () => []).push(exchange);
    }
    index.length = exchanges.length;
    return index.groups.get(key) ?? [];
  };
}

export const findExchangesByProbeId = createExchangeIndex(({ probeId }) => probeId);
