import { isDeepStrictEqual } from "node:util";
import { ApiError } from "../errors.ts";
import type { Harness } from "../harnesses/types.ts";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import type { Task } from "../tasks/types.ts";
import type { Caller } from "./auth.ts";

const RETENTION_MS = 24 * 60 * 60 * 1000;

interface ResourceByKind {
  task: Task;
  harness: Harness;
}

interface IdempotencyEntry<Kind extends keyof ResourceByKind> {
  resource: ResourceByKind[Kind];
  body: JsonObject;
  createdAt: number;
}

/** Task and harness creation is synchronous, so even a concurrent retry finds the first request's entry. */
export class IdempotencyService extends Service {
  private readonly entries: { [Kind in keyof ResourceByKind]: Map<string, IdempotencyEntry<Kind>> } = {
    task: new Map(),
    harness: new Map(),
  };

  /** Idempotency keys are scoped to the principal. */
  buildCacheKey(caller: Caller, key: string): string {
    return `${caller.principal} ${key}`;
  }

  findEntry<Kind extends keyof ResourceByKind>(
    kind: Kind,
    caller: Caller,
    key: string,
  ): IdempotencyEntry<Kind> | undefined {
    const entries = this.entries[kind];
    for (const [cacheKey, entry] of entries) {
      if (this.getNowMs() - entry.createdAt <= RETENTION_MS) break;
      entries.delete(cacheKey);
    }
    return entries.get(this.buildCacheKey(caller, key));
  }

  storeEntry<Kind extends keyof ResourceByKind>(
    kind: Kind,
    caller: Caller,
    key: string,
    body: JsonObject,
    resource: ResourceByKind[Kind],
  ): void {
    const cacheKey = this.buildCacheKey(caller, key);
    // Deleting first keeps the map in order of age.
    this.entries[kind].delete(cacheKey);
    this.entries[kind].set(cacheKey, { resource, body, createdAt: this.getNowMs() });
  }

  /** Starts a task, or returns the one that this key started. */
  startTask(caller: Caller, body: JsonObject, key: string | undefined): { task: Task; isRepeat: boolean } {
    const { tasks, responses } = this.services;
    if (!key || !caller.hasCapability("idempotency")) return { task: tasks.startTask(caller, body), isRepeat: false };
    const originalTask = this.findEntry("task", caller, key)?.resource;
    if (originalTask) {
      // Throws 404 if the response was deleted: it is neither replayed nor run again.
      responses.getTurn(caller, originalTask.turn.id);
      return { task: originalTask, isRepeat: true };
    }
    const task = tasks.startTask(caller, body);
    this.storeEntry("task", caller, key, body, task);
    return { task, isRepeat: false };
  }

  /** Creates a harness, or returns the one that this key created. */
  createHarness(caller: Caller, body: JsonObject, key: string | undefined): Harness {
    const { harnesses } = this.services;
    if (!key || !caller.hasCapability("harness_idempotency")) return harnesses.createHarness(caller, body);
    const originalEntry = this.findEntry("harness", caller, key);
    if (originalEntry && this.isHarnessKeyActive(originalEntry.resource)) {
      this.requireSameRequest(originalEntry.body, body);
      return originalEntry.resource;
    }
    const harness = harnesses.createHarness(caller, body);
    this.storeEntry("harness", caller, key, body, harness);
    return harness;
  }

  /** Deleting a harness frees its key. */
  isHarnessKeyActive(harness: Harness): boolean {
    return this.services.harnesses.findHarness(harness.id) !== undefined;
  }

  requireSameRequest(originalBody: JsonObject, repeatedBody: JsonObject): void {
    if (isDeepStrictEqual(originalBody, repeatedBody)) return;
    throw new ApiError(409, "idempotency_key_reused", "This idempotency key was used for a different request.");
  }
}
