/** Finds the text that an agent produced or was configured with: replies, reasoning, tool calls and tool results. */
import type { Exchange } from "./exchange.ts";
import { iterateObjects, parseObjectPath } from "./object-references.ts";

/** Fields of a response, a stream event or a turn. */
const AGENT_OUTPUT_FIELDS = new Set(
  `output output_text instructions tools reasoning assistant item part delta text refusal arguments annotation
  input_request`.split(/\s+/),
);
const STRUCTURAL_FIELD = /^(type|kind|role|status|object)$|(^|_)id$/;

export function collectAgentOutput(exchange: Exchange): Set<string> {
  const texts = new Set<string>();
  const { kind } = parseObjectPath(exchange.request.path);
  if (kind !== "response" && kind !== "session" && !exchange.request.isLink) return texts;
  const stack: unknown[] = [];
  for (const object of iterateObjects([exchange.value, exchange.events.map(({ value }) => value)]))
    for (const field in object) if (AGENT_OUTPUT_FIELDS.has(field)) stack.push(object[field]);
  const visitedObjects = new Set<object>();
  while (stack.length > 0) {
    const value = stack.pop();
    if (typeof value === "string") texts.add(value);
    if (typeof value !== "object" || value === null || visitedObjects.has(value)) continue;
    visitedObjects.add(value);
    for (const [field, member] of Object.entries(value)) if (!STRUCTURAL_FIELD.test(field)) stack.push(member);
  }
  return texts;
}

/** The deltas of each output item of a stream, in order. */
export function collectDeltas({ events }: Exchange): string[][] {
  const deltaEvents = events.filter(({ value }) => typeof value.delta === "string");
  return Map.groupBy(deltaEvents, ({ type, value }) => JSON.stringify([type, value.item_id]))
    .values()
    .map((group) => group.map(({ value }) => value.delta as string))
    .toArray();
}
