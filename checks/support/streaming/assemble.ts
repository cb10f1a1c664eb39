import type { Exchange, ObservedValue, StreamEvent } from "../index.ts";

export const ITEM_ADDED = "response.output_item.added";
export const ITEM_DONE = "response.output_item.done";
const ITEM_EVENT_PATTERN =
  /^response\.(output_item\.done$|(content_part|output_text|reasoning_summary_(part|text)|function_call_arguments)\.)/;

/** An output item, as a client would assemble it from a stream. */
export interface StreamedItem {
  added: StreamEvent;
  /** All later events for this item, including `done`. */
  events: StreamEvent[];
  done: StreamEvent | undefined;
}

interface AssembledStream {
  items: StreamedItem[];
  /** Events for an item that had not been added. */
  orphans: StreamEvent[];
}

const assemblyCache = new WeakMap<Exchange, AssembledStream>();

/** Requires a stream that has ended. The result is cached, because many audits use it. */
export function getAssembledStream(stream: Exchange): AssembledStream {
  const assembly = assemblyCache.get(stream) ?? assembleStream(stream);
  assemblyCache.set(stream, assembly);
  return assembly;
}

/** Returns an empty result if an event identifies no item and could belong to several, which is allowed. */
function assembleStream(stream: Exchange): AssembledStream {
  const assembly: AssembledStream = { items: [], orphans: [] };
  for (const event of stream.events) {
    if (event.type === ITEM_ADDED) assembly.items.push({ added: event, events: [], done: undefined });
    if (!ITEM_EVENT_PATTERN.test(event.type)) continue;
    const candidates = assembly.items.filter(({ added }) => !hasConflictingLocator(event, added));
    const matchedItem = candidates.findLast(({ added }) => getSharedLocators(event, added).length > 0);
    const openItems = candidates.filter((item) => !item.done);
    if (!matchedItem && openItems.length > 1) return { items: [], orphans: [] };
    const item = matchedItem ?? openItems[0];
    if (!item) assembly.orphans.push(event);
    item?.events.push(event);
    if (item && event.type === ITEM_DONE) item.done ??= event;
  }
  return assembly;
}

/** Returns the element of `response.output` at the item's `output_index`. */
export function getFinalOutputItem(response: ObservedValue, { added }: StreamedItem): ObservedValue {
  return response.getField(["output", added.getField("output_index").number ?? "output_index"]);
}

function getItemLocators(event: StreamEvent): unknown[] {
  return [
    event.getField("item_id").string || event.getField("item.id").string || undefined,
    event.getField("output_index").number,
  ];
}

function getSharedLocators(event: StreamEvent, added: StreamEvent): [unknown, unknown][] {
  const addedLocator = getItemLocators(added);
  const locatorPairs = getItemLocators(event).map((locator, index): [unknown, unknown] => [
    locator,
    addedLocator[index],
  ]);
  return locatorPairs.filter((pair) => !pair.includes(undefined));
}

function hasConflictingLocator(event: StreamEvent, added: StreamEvent): boolean {
  return getSharedLocators(event, added).some(([locator, addedLocator]) => locator !== addedLocator);
}
