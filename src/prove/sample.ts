import { hash } from "node:crypto";

/** The first `size` of `items`, in an order that depends only on `seed` and their ids. */
export function selectSample<Item extends { id: string }>(items: readonly Item[], seed: string, size?: number): Item[] {
  const getRank = ({ id }: Item): string => hash("sha1", `${seed} ${id}`);
  return items.toSorted((a, b) => getRank(a).localeCompare(getRank(b))).slice(0, size);
}
