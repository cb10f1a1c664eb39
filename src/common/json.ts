import { createLimitError, LIMITS } from "./limits.ts";

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value of a JSON text, or undefined if it is not JSON. */
export function parseJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (exceedsNestingDepth(LIMITS.nestingDepth, value))
    throw createLimitError("the JSON nesting depth", LIMITS.nestingDepth, "levels");
  return value;
}

export function exceedsNestingDepth(maxDepth: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return maxDepth === 0 || Object.values(value).some((child) => exceedsNestingDepth(maxDepth - 1, child));
}

/** An upper bound on the values in a JSON text, from its punctuation outside strings. It allocates nothing. */
export function countJsonValues(text: string): number {
  let valueCount = 1;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') index = findClosingQuote(text, index);
    else if (character === "," || character === "[" || character === "{") valueCount++;
  }
  return valueCount;
}

function findClosingQuote(text: string, openingIndex: number): number {
  for (let index = text.indexOf('"', openingIndex + 1); index >= 0; index = text.indexOf('"', index + 1)) {
    let backslashCount = 0;
    while (text[index - 1 - backslashCount] === "\\") backslashCount++;
    if (backslashCount % 2 === 0) return index;
  }
  return text.length;
}
