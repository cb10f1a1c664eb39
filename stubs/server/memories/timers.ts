import { MemoryService } from "./service.ts";

/** The provider's pending background work, which ends with the server. */
export class TimerService extends MemoryService {
  private readonly pending = new Set<() => void>();

  scheduleAction(ms: number, action: () => void): void {
    const cancelTimer = this.services.options.clock.schedule(ms, () => {
      this.pending.delete(cancelTimer);
      try {
        action();
      } catch (cause) {
        this.services.faults.recordError(cause);
      }
    });
    this.pending.add(cancelTimer);
  }

  cancelTimers(): void {
    for (const cancelTimer of this.pending) cancelTimer();
    this.pending.clear();
  }
}
