import type { Clock } from "./clock.ts";
import type { InfrastructureError } from "./infrastructure-error.ts";

/** A signal that aborts at `getDeadline()`, which may be extended, or when `runSignal` aborts. */
export class Deadline {
  private readonly clock: Clock;
  private readonly runSignal: AbortSignal;
  private readonly getDeadline: () => number;
  private readonly createTimeoutError: () => InfrastructureError;
  private readonly controller = new AbortController();
  private cancelTimer: () => void = () => {};
  private readonly onRunAborted = (): void => this.abort(this.runSignal.reason);

  constructor(
    clock: Clock,
    runSignal: AbortSignal,
    getDeadline: () => number,
    createTimeoutError: () => InfrastructureError,
  ) {
    this.clock = clock;
    this.runSignal = runSignal;
    this.getDeadline = getDeadline;
    this.createTimeoutError = createTimeoutError;
    if (runSignal.aborted) this.onRunAborted();
    else {
      runSignal.addEventListener("abort", this.onRunAborted);
      this.scheduleTimer();
    }
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  private abort(reason: unknown): void {
    this.clear();
    this.controller.abort(reason);
  }

  clear(): void {
    this.cancelTimer();
    this.runSignal.removeEventListener("abort", this.onRunAborted);
  }

  private scheduleTimer(): void {
    const remainingMs = this.getDeadline() - this.clock.now();
    if (remainingMs > 0) this.cancelTimer = this.clock.schedule(remainingMs, () => this.scheduleTimer());
    else this.abort(this.createTimeoutError());
  }
}
