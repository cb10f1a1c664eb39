import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import type { StreamEvent, Task, TaskStatus } from "./types.ts";

const KEEP_ALIVE_MS = 15_000;

/** Every task emits events, so streaming and non-streaming responses share one execution path. */
export class EventService extends Service {
  emitEvent(task: Task, type: string, payload: JsonObject): void {
    const event = { type, sequence_number: task.events.length, ...payload };
    task.events.push(event);
    for (const handleEvent of task.listeners) handleEvent(event);
  }

  /** Emits an event that contains the current response object. */
  emitResponseEvent(task: Task, type: string): void {
    this.emitEvent(task, type, { response: this.services.responses.serializeResponse(task.turn) });
  }

  /** A cancelled task has no event type of its own. */
  getTerminalEventType(status: TaskStatus): string {
    return status === "cancelled" ? "response.failed" : `response.${status}`;
  }

  formatFrame(event: StreamEvent): string {
    return `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
  }

  getKeepAliveMs(): number {
    return KEEP_ALIVE_MS;
  }

  /** The task's events from the first, then each as it happens. Closing the stream leaves the task running. */
  createStream(task: Task): ReadableStream<Uint8Array> {
    let cancelSubscription = (): void => {};
    return new ReadableStream({
      start: (controller) => {
        const sendText = (text: string): void => controller.enqueue(Buffer.from(text));
        for (const event of task.events) sendText(this.formatFrame(event));
        if (task.ended.signal.aborted) controller.close();
        else cancelSubscription = this.subscribeToEvents(task, sendText, () => controller.close());
      },
      cancel: () => {
        cancelSubscription();
        this.onClientDisconnect(task);
      },
    });
  }

  /** Policy: a client disconnect has no effect on the task. */
  onClientDisconnect(_task: Task): void {}

  /** Returns a function that unsubscribes. */
  private subscribeToEvents(task: Task, sendFrame: (text: string) => void, close: () => void): () => void {
    const { signal } = task.ended;
    const handleEvent = (event: StreamEvent): void => sendFrame(this.formatFrame(event));
    const stopKeepAlive = this.startKeepAlive(sendFrame);
    const cancelSubscription = (): void => {
      stopKeepAlive();
      task.listeners.delete(handleEvent);
      signal.removeEventListener("abort", endStream);
    };
    const endStream = (): void => {
      cancelSubscription();
      close();
    };
    task.listeners.add(handleEvent);
    signal.addEventListener("abort", endStream);
    return cancelSubscription;
  }

  /** Sends a comment at each interval, and returns a function that stops it. */
  startKeepAlive(sendFrame: (text: string) => void): () => void {
    const scheduleKeepAlive = (): (() => void) =>
      this.services.options.clock.schedule(this.getKeepAliveMs(), () => {
        sendFrame(": keep-alive\n\n");
        cancelTimer = scheduleKeepAlive();
      });
    let cancelTimer = scheduleKeepAlive();
    return () => cancelTimer();
  }
}
