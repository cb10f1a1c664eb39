import type { RequestBody } from "../traffic/segmented-body.ts";

export interface WireRequest {
  method: string;
  origin: string;
  /** Sent without normalization, including dot segments. */
  path: string;
  headers: Record<string, string>;
  body: RequestBody | undefined;
  /** Aborts both the wait for the HTTP response and the reading of its body. */
  signal: AbortSignal;
  /** Called once the connection is open; the request is written when it resolves. */
  waitForRelease?: () => Promise<void>;
  capitalizesHeaderNames?: boolean;
  /** Requests with the same name share one connection, for as long as the server keeps it open. */
  connectionName?: string;
}

interface WireResponse {
  status: number;
  /** Names are in lower case. */
  headers: Record<string, string>;
  /** With any content coding removed. */
  body: AsyncIterable<Uint8Array>;
}

/** Carries requests to a server: over the network, or for `prove` within the process. */
export interface Transport {
  send(request: WireRequest): Promise<WireResponse>;
  close(): Promise<void>;
}

/** Settles with `promise`, or rejects as soon as `signal` aborts. */
export function raceWithAbort<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason);
    signal.addEventListener("abort", onAbort);
    // A task's signal outlives each of its retries, and Node warns of an eleventh listener.
    void promise.then(resolve, reject).then(() => signal.removeEventListener("abort", onAbort));
  });
}
