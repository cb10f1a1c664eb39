import type { Exchange } from "./exchange.ts";
import type { ObservedValue } from "./observed-value.ts";

/** Whether `text` occurs at any depth of the value. `text` must need no JSON escaping. */
export function containsText(observed: ObservedValue, text: string): boolean {
  return JSON.stringify(observed.value ?? null).includes(text);
}

export function hasBodyText(exchange: Exchange, text: string): boolean {
  const escapedText = JSON.stringify(text).slice(1, -1);
  const isInEvents = exchange.events.some((event) => JSON.stringify(event.value).includes(escapedText));
  return isInEvents || exchange.bytes.includes(text) || exchange.bytes.includes(escapedText);
}
