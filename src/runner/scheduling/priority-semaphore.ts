import pLimit, { type LimitFunction } from "p-limit";

/** Limits how many probes run agent tasks at once. A free slot goes to the waiting probe of highest priority. */
export class PrioritySemaphore {
  private readonly limit: LimitFunction;
  private readonly waiting: { priority: number; start(): Promise<void> }[] = [];

  constructor(concurrency: number) {
    this.limit = pLimit(concurrency);
  }

  runWithPriority<T>(priority: number, callback: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ priority, start: () => callback().then(resolve, reject) });
      void this.limit(() =>
        this.waiting
          .sort((a, b) => b.priority - a.priority)
          .shift()
          ?.start(),
      );
    });
  }

  /** Called when the server throttles a task. */
  reduceConcurrency(): void {
    this.limit.concurrency = Math.max(1, Math.min(this.limit.concurrency, this.limit.activeCount) - 1);
  }
}
