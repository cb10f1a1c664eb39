import { hash } from "node:crypto";
import type { Exchange } from "../traffic/exchange.ts";
import { CREATE_RESPONSE_ROUTE } from "../traffic/response-snapshots.ts";
import { copyBodyBytes } from "../traffic/segmented-body.ts";
import { evictOldestEntry } from "./bounded-map.ts";

const MAX_KEY_COUNT = 20_000;

/** Marks replayed tasks, also where the first attempt got no HTTP response or precedes the capture. */
export class ReplayDetector {
  private readonly bodyHashByKey = new Map<string, string>();

  markReplay(exchange: Exchange): void {
    const { request, route, status, events, missingEvidence } = exchange;
    const key = request.headers["idempotency-key"];
    // A rejected request started no task.
    if (route !== CREATE_RESPONSE_ROUTE || !key || (status >= 400 && status < 500)) return;
    const bodyHash = hash("sha1", copyBodyBytes(request.body));
    const firstBodyHash = this.bodyHashByKey.get(key);
    if (firstBodyHash === undefined) this.bodyHashByKey.set(key, bodyHash);
    evictOldestEntry(this.bodyHashByKey, MAX_KEY_COUNT);
    // The server responds to the first request with the key, not to this one.
    if (firstBodyHash !== undefined && firstBodyHash !== bodyHash) missingEvidence?.add("requestBody");
    // The specification does not define the format of a replayed stream: it may start late, or omit the item events.
    const isAbridged = events[0]?.type !== "response.created" || events.every((event) => event.value.response);
    if (exchange.stream && (firstBodyHash !== undefined || isAbridged)) missingEvidence?.add("body");
  }
}
