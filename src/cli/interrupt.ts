import { TIMEOUTS_MS } from "../common/limits.ts";
import { EXIT_CODES } from "../report/verdict.ts";

/** Every catchable signal that ends a process by default, except those that report a crash or that Node reserves. */
export const TERMINATION_SIGNALS = [
  "SIGINT",
  "SIGTERM",
  "SIGHUP",
  "SIGQUIT",
  "SIGABRT",
  "SIGBREAK",
  "SIGUSR2",
  "SIGALRM",
  "SIGVTALRM",
  "SIGXCPU",
  "SIGIO",
  "SIGPWR",
  "SIGSTKFLT",
] as const;

/** Aborts `work` on a termination signal and lets it clean up. Only a further Ctrl-C exits at once. */
export async function runInterruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  let interruptedAt = 0;
  const handleSignal = (name: NodeJS.Signals): void => {
    if (!controller.signal.aborted) {
      interruptedAt = performance.now();
      console.error("\nInterrupted: cancelling tasks and cleaning up. Press Ctrl-C again to exit at once.");
      controller.abort();
    } else if (name === "SIGINT" && performance.now() - interruptedAt > TIMEOUTS_MS.duplicateSignal) {
      process.exit(EXIT_CODES.interrupted);
    }
  };
  for (const name of TERMINATION_SIGNALS) process.on(name, handleSignal);
  try {
    return await work(controller.signal);
  } catch (error) {
    if (controller.signal.aborted) process.exit(EXIT_CODES.interrupted);
    throw error;
  } finally {
    for (const name of TERMINATION_SIGNALS) process.off(name, handleSignal);
  }
}
