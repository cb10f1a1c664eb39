/** Searches a response body for a memory's id or name, without false positives. */
import type { ObservedValue } from "../index.ts";

/** A shorter id may be a serial number, which a record, a member or a cursor can have too. */
const MIN_UNIQUE_ID_LENGTH = 16;

/** Collects, recursively, the values of the fields that UHP defines as memory ids. */
function collectMemoryIds(node: ObservedValue): unknown[] {
  // Writers and sources also have `name`; `kind` distinguishes them from a memory.
  const isMemory = node.getField("name").isPresent && !node.getField("kind").isPresent;
  const idFields = ["memory_id", "parent_id", ...(isMemory ? ["id"] : [])].map((name) => node.getField(name));
  const childNodes = [...node.getItems(), ...node.getEntries().map(([, member]) => member)];
  return [
    ...[...idFields, ...node.getField("ancestors").getItems()].map(({ value }) => value),
    ...childNodes.flatMap(collectMemoryIds),
  ];
}

export function containsMemoryIdentifier(body: ObservedValue, identifier: string): boolean {
  if (identifier.length < MIN_UNIQUE_ID_LENGTH) return collectMemoryIds(body).includes(identifier);
  const [, ...suffixes] = JSON.stringify(body.value ?? null).split(identifier);
  // A match followed by a letter or digit is the prefix of a different id.
  return suffixes.some((rest) => !/^[a-z\d]/i.test(rest));
}
