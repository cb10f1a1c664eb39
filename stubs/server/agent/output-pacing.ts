import { sleep } from "../../../src/common/clock.ts";
import { Service } from "../service.ts";
import type { Task } from "../tasks/types.ts";

const MIN_SLOW_REPLY_MS = 20_000;
const CHUNK_COUNT = 4;
const SLOW_CHUNK_COUNT = 40;
const HIGH_SURROGATE = /[\ud800-\udbff]/;

/** Spreads the agent's work over time, as a model would. */
export class OutputPacingService extends Service {
  /** Waits, and throws if the task ends meanwhile. */
  async delayTask(task: Task, ms: number): Promise<void> {
    if (ms > 0) await sleep(this.services.options.clock, ms, task.ended.signal);
    task.ended.signal.throwIfAborted();
  }

  /** The part of `options.taskMs` that has not yet elapsed. */
  getRemainingMs(task: Task): number {
    return task.startedAt + this.services.options.taskMs - this.getNowMs();
  }

  getSlowReplyMs(): number {
    return Math.max(MIN_SLOW_REPLY_MS, 10 * this.services.options.taskMs);
  }

  /** A reasoning step or tool call takes a fifth of the remaining time, so that any number of steps fit. */
  delayStep(task: Task): Promise<void> {
    return this.delayTask(task, this.getRemainingMs(task) / 5);
  }

  /** Yields `text` in chunks: the first immediately, the rest spread over the reply's duration. */
  async *streamText(task: Task, text: string, isSlow: boolean): AsyncGenerator<string> {
    const chunks = this.splitText(text, isSlow ? SLOW_CHUNK_COUNT : CHUNK_COUNT);
    const end = this.getNowMs() + (isSlow ? this.getSlowReplyMs() : this.getRemainingMs(task));
    for (const [index, chunk] of chunks.entries()) {
      yield chunk;
      await this.delayTask(task, (end - this.getNowMs()) / (chunks.length - index));
    }
  }

  /** Splits `text` into at most `count` chunks, never inside a surrogate pair. */
  splitText(text: string, count: number): string[] {
    const size = Math.ceil(text.length / count);
    const chunks: string[] = [];
    for (let start = 0, end = size; start < text.length; start = end, end += size) {
      if (HIGH_SURROGATE.test(text.charAt(end - 1))) end++;
      chunks.push(text.slice(start, end));
    }
    return chunks;
  }
}
