/** Placeholders for withheld values that keep the relations which audits compare, and nothing of the content. */
import { isObject, type JsonObject } from "../common/json.ts";
import { WITHHELD_PLACEHOLDER } from "../traffic/evidence.ts";
import type { StreamEvent } from "../traffic/exchange.ts";

const DELTA_LOCATOR_FIELDS = ["type", "item_id", "output_index", "content_index", "summary_index"];

/** A cursor may hold a user's data. Equal cursors get equal aliases. */
export class CursorAliases {
  private readonly aliasByCursor = new Map<string, string>();

  getAlias(cursor: string): string {
    return cursor && this.aliasByCursor.getOrInsert(cursor, `cursor-${this.aliasByCursor.size + 1}`);
  }
}

/**
 * Gives each masked `text` its original length, and each run of masked deltas its total length, so that the two still
 * add up. `redactedEvents` is changed in place. The length of one delta is withheld, as token lengths reveal a text.
 */
export function restoreTextLengths(events: readonly StreamEvent[], redactedEvents: JsonObject[]): void {
  const deltaRuns: [original: string, redactedEvent: JsonObject][][] = [];
  let previousLocator: string | undefined;
  for (const [index, { value }] of events.entries()) {
    const redactedEvent = redactedEvents[index] ?? {};
    padMaskedTexts(value, redactedEvent);
    if (typeof value.delta !== "string" || value.delta === "") continue;
    const locator = JSON.stringify(DELTA_LOCATOR_FIELDS.map((field) => value[field]));
    if (locator !== previousLocator) deltaRuns.push([]);
    deltaRuns.at(-1)?.push([value.delta, redactedEvent]);
    previousLocator = locator;
  }
  for (const run of deltaRuns) {
    if (run.every(([original, { delta }]) => delta === original)) continue;
    const totalLength = run.reduce((sum, [original]) => sum + original.length, 0);
    for (const [index, [, redactedEvent]] of run.entries())
      redactedEvent.delta = WITHHELD_PLACEHOLDER.repeat(index === 0 ? totalLength - run.length + 1 : 1);
  }
}

function padMaskedTexts(original: unknown, redacted: unknown): void {
  if (Array.isArray(original) && Array.isArray(redacted))
    for (const [index, item] of original.entries()) padMaskedTexts(item, redacted[index]);
  if (!isObject(original) || !isObject(redacted)) return;
  if (typeof original.text === "string" && redacted.text !== original.text)
    redacted.text = WITHHELD_PLACEHOLDER.repeat(original.text.length);
  for (const [field, member] of Object.entries(original)) padMaskedTexts(member, redacted[field]);
}
