/** Removes the oldest entry of `map` if it has more than `maxSize` entries. */
export function evictOldestEntry(map: Map<string, unknown>, maxSize: number): void {
  if (map.size > maxSize) map.delete(map.keys().next().value ?? "");
}
