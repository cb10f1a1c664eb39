import { type Exchange, TIMEOUTS_MS } from "../index.ts";

/** Whether a replica's lag cannot explain that `read` lacks a change from `changedAt`. */
export function isBeyondReadLag(read: Exchange, changedAt: number): boolean {
  return read.waitedMs !== undefined || read.request.sentAt - changedAt >= TIMEOUTS_MS.maxReadLag;
}
