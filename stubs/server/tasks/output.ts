import { generateId } from "../../../fixture/ids.ts";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import type { ItemStatus, OutputItem, Task, TextPart } from "./types.ts";

type MessageItem = Extract<OutputItem, { type: "message" }>;

function buildTextPart(text: string, annotations: JsonObject[] = []): TextPart {
  return { type: "output_text", text, annotations };
}

export function buildMessageItem(
  id: string,
  status: ItemStatus,
  text: string,
  annotations?: JsonObject[],
): MessageItem {
  return { id, type: "message", role: "assistant", status, content: [buildTextPart(text, annotations)] };
}

/** Builds a turn's `output`, and emits the corresponding stream events. */
export class OutputService extends Service {
  /** Returns the item's index. A task that has ended takes no more output. */
  openItem(task: Task, item: OutputItem): number {
    task.ended.signal.throwIfAborted();
    const index = task.turn.output.push(item) - 1;
    this.services.events.emitEvent(task, "response.output_item.added", { output_index: index, item });
    return index;
  }

  closeItem(task: Task, index: number, item: OutputItem): void {
    task.turn.output[index] = item;
    this.services.events.emitEvent(task, "response.output_item.done", { output_index: index, item });
  }

  /** Adds an item that has no events of its own. */
  addItem(task: Task, item: OutputItem): void {
    this.closeItem(task, this.openItem(task, { ...item, status: "in_progress" }), item);
  }

  addReasoning(task: Task, text: string): void {
    const item = { id: generateId("rs_"), type: "reasoning" } as const;
    const part = { type: "summary_text", text } as const;
    const index = this.openItem(task, { ...item, status: "in_progress", summary: [] });
    this.emitItemEvent(task, index, "reasoning_summary_part.added", { summary_index: 0, part: { ...part, text: "" } });
    this.emitItemEvent(task, index, "reasoning_summary_text.delta", { summary_index: 0, delta: text });
    this.emitItemEvent(task, index, "reasoning_summary_part.done", { summary_index: 0, part });
    this.closeItem(task, index, { ...item, status: "completed", summary: [part] });
  }

  /** Returns the call's id. */
  addToolCall(task: Task, name: string, json: string): string {
    const item = { id: generateId("fc_"), type: "function_call", call_id: generateId("call_"), name } as const;
    const index = this.openItem(task, { ...item, status: "in_progress", arguments: "" });
    for (const delta of this.services.pace.splitText(json, 2)) {
      this.emitItemEvent(task, index, "function_call_arguments.delta", { delta });
    }
    this.emitItemEvent(task, index, "function_call_arguments.done", { arguments: json });
    this.closeItem(task, index, { ...item, status: "completed", arguments: json });
    return item.call_id;
  }

  addToolResult(task: Task, callId: string, output: string): void {
    this.addItem(task, {
      id: generateId("fco_"),
      type: "function_call_output",
      status: "completed",
      call_id: callId,
      output,
    });
  }

  /** Writes a message incrementally, with one delta event per chunk. An unfinished one stays open until the task ends. */
  async streamMessage(
    task: Task,
    chunks: AsyncIterable<string> | Iterable<string>,
    { isUnfinished = false } = {},
  ): Promise<void> {
    const id = generateId("msg_");
    const index = this.openItem(task, { ...buildMessageItem(id, "in_progress", ""), content: [] });
    this.emitItemEvent(task, index, "content_part.added", { content_index: 0, part: buildTextPart("") });
    let text = "";
    for await (const delta of chunks) {
      task.ended.signal.throwIfAborted();
      text += delta;
      task.turn.output[index] = buildMessageItem(id, "in_progress", text);
      this.emitItemEvent(task, index, "output_text.delta", { content_index: 0, delta });
    }
    task.ended.signal.throwIfAborted();
    if (!isUnfinished) this.closeMessage(task, index, id, "completed", text);
  }

  closeMessage(task: Task, index: number, id: string, status: ItemStatus, text: string): void {
    const annotations = this.services.artifacts.buildCitations(task, text);
    for (const [annotation_index, annotation] of annotations.entries()) {
      this.emitItemEvent(task, index, "output_text.annotation.added", {
        content_index: 0,
        annotation_index,
        annotation,
      });
    }
    this.emitItemEvent(task, index, "output_text.done", { content_index: 0, text });
    this.emitItemEvent(task, index, "content_part.done", { content_index: 0, part: buildTextPart(text, annotations) });
    this.closeItem(task, index, buildMessageItem(id, status, text, annotations));
  }

  /** A task that ends early keeps its partial text. Only message items stay open across an `await`. */
  closeOpenItems(task: Task): void {
    for (const [index, item] of task.turn.output.entries()) {
      if (item.type !== "message" || item.status !== "in_progress") continue;
      this.closeMessage(task, index, item.id, "incomplete", item.content[0]?.text ?? "");
    }
  }

  private emitItemEvent(task: Task, index: number, name: string, payload: JsonObject): void {
    const itemLocation = { item_id: task.turn.output[index]?.id, output_index: index };
    this.services.events.emitEvent(task, `response.${name}`, { ...itemLocation, ...payload });
  }
}
