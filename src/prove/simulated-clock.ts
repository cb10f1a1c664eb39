import type { Clock } from "../common/clock.ts";

/** Event loop iterations allowed for pending work before the clock advances. */
const IDLE_TURN_COUNT = 2;

/** A clock that advances to the next timer whenever the event loop is idle, so that waits take no real time. */
export class SimulatedClock implements Clock {
  private time = Date.now();
  private readonly timers = new Set<{ at: number; action: () => void }>();
  private pendingIoCount = 0;
  private isTickScheduled = false;

  now(): number {
    return this.time;
  }

  schedule(ms: number, action: () => void): () => void {
    const timer = { at: this.time + ms, action };
    this.timers.add(timer);
    this.scheduleTick();
    return () => void this.timers.delete(timer);
  }

  async awaitRealIo<T>(work: Promise<T>): Promise<T> {
    this.pendingIoCount++;
    try {
      return await work;
    } finally {
      this.pendingIoCount--;
      this.scheduleTick();
    }
  }

  /** Drops every timer, so that nothing keeps the process alive. */
  stop(): void {
    this.timers.clear();
  }

  private scheduleTick(): void {
    if (this.isTickScheduled) return;
    this.isTickScheduled = true;
    setImmediate(() => this.fireNextTimer(IDLE_TURN_COUNT));
  }

  private fireNextTimer(turnsLeft: number): void {
    if (turnsLeft > 1) return void setImmediate(() => this.fireNextTimer(turnsLeft - 1));
    this.isTickScheduled = false;
    if (this.pendingIoCount > 0 || this.timers.size === 0) return;
    const nextTimer = [...this.timers].reduce((soonest, timer) => (timer.at < soonest.at ? timer : soonest));
    this.timers.delete(nextTimer);
    this.time = Math.max(this.time, nextTimer.at);
    this.scheduleTick();
    nextTimer.action();
  }
}
