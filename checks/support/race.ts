/** Tests a requirement that says "at most one" with requests that reach the server at the same instant. */

import { type RequestOptions, type TargetClient, TIMEOUTS_MS } from "./index.ts";

/**
 * Calls `send` `requestCount` times and returns the results in order. Each call must pass `options` to one request.
 * Those requests skip the request queue, open their connections, and are written together once all are connected.
 *
 *     const creates = await sendConcurrently(server, 4, (options) => server.post(path, body, options));
 */
export async function sendConcurrently<Result>(
  server: TargetClient,
  requestCount: number,
  send: (options: Pick<RequestOptions, "waitForRelease">, index: number) => Promise<Result>,
): Promise<Result[]> {
  const { promise: released, resolve: release } = Promise.withResolvers<void>();
  const readyIndexes = new Set<number>();
  const markReady = (index: number): Promise<void> => {
    if (readyIndexes.add(index).size === requestCount) release();
    return released;
  };
  // A request may wait for another to finish: for a task reservation, or for a server that accepts one connection.
  const cancelTimer = server.clock.schedule(TIMEOUTS_MS.connectAttempt, release);
  const results = Array.from({ length: requestCount }, (_, index) =>
    send({ waitForRelease: () => markReady(index) }, index).finally(() => void markReady(index)),
  );
  // No request may still be in flight when one of them throws.
  await Promise.allSettled(results);
  cancelTimer();
  return Promise.all(results);
}
