import type { Exchange } from "./exchange.ts";

type Selector<Result> = (exchanges: readonly Exchange[]) => Result;

/** Caches by array identity, as many clauses select from one array. Its exchanges must not change in the meantime. */
export function memoizeSelector<Result>(select: Selector<Result>): Selector<Result> {
  const cache = new WeakMap<readonly Exchange[], Result>();
  return (exchanges) => cache.getOrInsertComputed(exchanges, select);
}
