import { expect, type ObservedValue } from "../index.ts";

/** Asserts that each of `fields` that is present `before` a request has the same value `after` it. */
export function expectUnchanged(before: ObservedValue, after: ObservedValue, fields: readonly string[]): void {
  for (const field of fields.filter((name) => before.getField(name).isPresent))
    expect(after).atField(field).toEqualSameField(before);
}
