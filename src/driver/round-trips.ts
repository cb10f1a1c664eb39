import { TIMEOUTS_MS } from "../common/limits.ts";
import type { TargetClient } from "./target-client.ts";

/**
 * Whether `promise` was still pending after a sequence of control requests that, with their pauses, lasts at least
 * `durationMs`. A stall of either machine stalls the sequence too, so unlike elapsed time this shows an order of
 * events: the server answered each of these later requests first.
 */
export async function outlastsRoundTrips(
  server: TargetClient,
  promise: Promise<unknown>,
  durationMs: number,
): Promise<boolean> {
  let isPending = true;
  const markSettled = (): void => {
    isPending = false;
  };
  const settledPromise = promise.then(markSettled, markSettled);
  for (let pausedMs = 0; isPending && pausedMs < durationMs; pausedMs += TIMEOUTS_MS.controlInterval) {
    await Promise.race([settledPromise, server.sleepFor(TIMEOUTS_MS.controlInterval)]);
    if (isPending) await Promise.race([settledPromise, server.get("/v1/uhp")]);
  }
  return isPending;
}
