import type { Exchange, ObservedValue, StreamEvent } from "../index.ts";

export const TEXT_DELTA = "response.output_text.delta";

/** The text of a list of parts, such as a message's `content`. */
export function joinPartText(parts: ObservedValue): string {
  return parts
    .getItems()
    .map((part) => part.getField("text").string ?? "")
    .join("");
}

/** Returns all assistant text of a response, concatenated without separators. */
export function getAssistantText(response: ObservedValue): string {
  const messages = response.getField("output").filterItems("type", "message");
  return messages.map((message) => joinPartText(message.getField("content"))).join("");
}

export function hasOutput(response: ObservedValue): boolean {
  return response.getField("output").getItems().length > 0;
}

export function joinDeltas(deltas: StreamEvent[]): string {
  return deltas.map((event) => event.getField("delta").string ?? "").join("");
}

/** Returns the content fields of an output item, omitting those that a server may regenerate on each read. */
export function normalizeOutputItem(item: ObservedValue): ObservedValue {
  const fields = ["id", "type", "call_id", "name", "arguments", "output"].map((name) => [
    name,
    item.getField(name).value,
  ]);
  const text = joinPartText(item.getField("content")) + joinPartText(item.getField("summary"));
  const normalizedItem = Object.fromEntries([...fields, ["text", text]].filter(([, value]) => value));
  return item.deriveValue("substance", item.isPresent ? normalizedItem : undefined);
}

export function normalizeOutput(output: ObservedValue): ObservedValue {
  const items = output.getItems().map((item) => normalizeOutputItem(item).value);
  return output.deriveValue("substance", Array.isArray(output.value) ? items : undefined);
}

/**
 * Whether no lag explains `stored`: it has the status of `final`, and an item with text that the same item of `final` does
 * not start with. Polling it further is pointless.
 */
export function contradictsFinalResponse(stored: ObservedValue, final: ObservedValue): boolean {
  const isContradicted = (item: ObservedValue): boolean => {
    const id = item.getField("id").string;
    const finalItem = id ? normalizeOutputItem(final.getField("output").findItem("id", id)) : undefined;
    const storedItem = normalizeOutputItem(item);
    return ["text", "arguments", "output"].some(
      (field) => finalItem?.getField(field).string?.startsWith(storedItem.getField(field).string ?? "") === false,
    );
  };
  return (
    stored.getField("status").value === final.getField("status").value &&
    stored.getField("output").getItems().some(isContradicted)
  );
}

export function findTerminalEvent(stream: Exchange): StreamEvent | undefined {
  return stream.events.find((event) => event.isTerminal);
}
