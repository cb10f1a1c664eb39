import type { Actor, RecordVersion } from "./model.ts";
import { MemoryService } from "./service.ts";

export interface CachedResponse {
  status: 200 | 202;
  json: string;
}

/** `Idempotency-Key` on writes. Writes are synchronous, so even a concurrent retry finds the cached response. */
export class MemoryIdempotencyService extends MemoryService {
  private readonly cachedResponses = new Map<string, CachedResponse>();

  /** `route` is the method and the path. A rejected write throws, so it does not consume `key`. */
  executeOnce(actor: Actor, route: string, key: string | undefined, write: () => CachedResponse): CachedResponse {
    if (!key) return write();
    const cacheKey = this.buildCacheKey(actor, route, key);
    const cachedResponse = this.cachedResponses.get(cacheKey) ?? write();
    this.cachedResponses.set(cacheKey, cachedResponse);
    return cachedResponse;
  }

  buildCacheKey(actor: Actor, route: string, key: string): string {
    return JSON.stringify([actor.id, route, key]);
  }

  /** An erased record must not reappear in a replayed response. Its id may be unique only within its memory. */
  evictResponsesContaining({ id, memoryId }: RecordVersion): void {
    for (const [cacheKey, { json }] of this.cachedResponses) {
      if (json.includes(`"id":${JSON.stringify(id)}`) && json.includes(memoryId)) this.cachedResponses.delete(cacheKey);
    }
  }
}
