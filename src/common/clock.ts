/** The time source of the suite and the reference server. `prove` uses a simulated one. */
export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Calls `callback` after `ms`, and returns a function that cancels the timer. */
  schedule(ms: number, callback: () => void): () => void;
  /** Wraps real I/O (a socket, a child process), during which simulated time must not advance. */
  awaitRealIo<T>(promise: Promise<T>): Promise<T>;
}

const MAX_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => performance.timeOrigin + performance.now(),
  schedule(ms, callback) {
    const timer = setTimeout(callback, Math.min(ms, MAX_TIMER_MS));
    return () => clearTimeout(timer);
  },
  awaitRealIo: (promise) => promise,
};

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const cancelTimer = clock.schedule(ms, finishSleep);
    signal?.addEventListener("abort", finishSleep);
    function finishSleep(): void {
      cancelTimer();
      signal?.removeEventListener("abort", finishSleep);
      resolve();
    }
  });
}
