/**
 * A harness with a default memory stores each turn permanently. `metadata.memory` replaces that default for one
 * session, so a task on a user's harness names a memory that the run creates, grants to the harness's agent and deletes.
 */

import { throwInconclusive } from "../assert/skip-signals.ts";
import { encodePath } from "../common/address.ts";
import { isObject, parseJson } from "../common/json.ts";
import type { ApiRequest } from "../http/request.ts";
import { CAPABILITIES } from "../protocol/capabilities.ts";
import { UNSUPPORTED_ENDPOINT_STATUSES } from "../protocol/endpoints.ts";
import { PROTOCOL_VERSIONS } from "../protocol/versions.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { MemoryFieldTest } from "./memory-field-test.ts";
import { type ApiKeyName, getListedObjects } from "./ownership.ts";
import { LISTING_PATHS, type OwnershipProver } from "./ownership-prover.ts";
import { generateName } from "./run-tag.ts";
import { findStoredTurns } from "./stored-turns.ts";
import type { Target } from "./target.ts";

const HARNESS_ID_ADVICE = "Set --harness-id to a harness without a default memory";

export class TaskMemory {
  private readonly target: Target;
  private readonly prover: OwnershipProver;
  private readonly mayStoreTurns: boolean;
  private readonly memoryIdByKey = new Map<ApiKeyName, Promise<string | undefined>>();
  private readonly memoryIdByHarness = new Map<string, Promise<string | undefined>>();
  private readonly memoryFieldTest: MemoryFieldTest;
  private acceptedTaskCount = 0;
  /** Resolves with the `left_behind` entries of the latest search of the user's default memories. */
  private storedTurns: Promise<string[]> = Promise.resolve([]);

  constructor(target: Target, prover: OwnershipProver) {
    this.target = target;
    // A test of an older version hides the chapter from discovery, and the server may store turns all the same.
    const offeredVersions = target.discovery
      .getField("versions")
      .getItems()
      .map((item) => item.value);
    const version = PROTOCOL_VERSIONS.findLast(
      (candidate) => candidate >= CAPABILITIES.memories.since && offeredVersions.includes(candidate),
    );
    const isHidden = target.version < CAPABILITIES.memories.since && version !== undefined;
    this.mayStoreTurns = isHidden || target.capabilities.has("memories");
    this.prover = isHidden ? prover.withClient(prover.client.withSettings({ version })) : prover;
    this.memoryFieldTest = new MemoryFieldTest(target, this.prover);
  }

  async sendTask(
    request: ApiRequest,
    key: ApiKeyName,
    send: (request: ApiRequest) => Promise<Exchange>,
  ): Promise<Exchange> {
    const body = typeof request.body === "string" ? parseJson(request.body) : request.json;
    const metadata = isObject(body) ? (body.metadata ?? {}) : undefined;
    if (!this.mayStoreTurns || !isObject(body) || !isObject(metadata) || "memory" in metadata) return send(request);
    const namedIds = this.getNamedHarnessIds(metadata.harness_id, body.previous_response_id);
    const harnessIds = namedIds ?? (await this.listUserHarnessIds(key));
    const memory = (await Promise.all(harnessIds.map((id) => this.getTaskMemoryId(id, key)))).find(Boolean);
    if (!memory) return send(request);
    if (await this.memoryFieldTest.isFieldIgnored(key, send))
      throwInconclusive(`The server ignored metadata.memory: it accepted an unknown memory id. ${HARNESS_ID_ADVICE}`);
    await this.requireNoStoredTurns();
    const json = { ...body, metadata: { ...metadata, memory } };
    const exchange = await send({ ...request, ...(request.json ? { json } : { body: JSON.stringify(json) }) });
    // A server may store a turn late, so the search is repeated after 1, 2, 4, 8 ... tasks.
    if (exchange.ok && Number.isInteger(Math.log2(++this.acceptedTaskCount)))
      this.storedTurns = findStoredTurns(this.prover, this.target.runTag).then(({ stored }) => stored);
    // Every harness with a default memory holds the grant, so the server chose one that stores no turns.
    const isUnneeded = !namedIds && exchange.errorCode === "memory_not_found";
    return isUnneeded ? send(request) : exchange;
  }

  private async requireNoStoredTurns(): Promise<void> {
    const [storedTurns] = await this.storedTurns;
    if (storedTurns)
      throwInconclusive(`The server ignored metadata.memory and stored ${storedTurns}. ${HARNESS_ID_ADVICE}`);
  }

  /** The harnesses on which a task may start a session. Undefined if a lax server may choose its default harness. */
  private getNamedHarnessIds(harnessId: unknown, previousId: unknown): string[] | undefined {
    const { ledger } = this.prover;
    const isOwnedAndPresent = (id: unknown, kind: "harness" | "response"): id is string =>
      typeof id === "string" && ledger.isCreatedByRun(id, kind) && !ledger.findEntry({ kind, id })?.isDeleted;
    if (this.isUserHarness(harnessId) || isOwnedAndPresent(harnessId, "harness")) return [harnessId];
    return isOwnedAndPresent(previousId, "response") ? [] : undefined;
  }

  private isUserHarness(id: unknown): id is string {
    if (typeof id !== "string") return false;
    return id === this.target.harness?.id || this.prover.ledger.isForeign({ kind: "harness", id });
  }

  /** No endpoint names the server's default harness, so each one is a candidate. */
  private async listUserHarnessIds(key: ApiKeyName): Promise<string[]> {
    const baseline = await this.prover.takeBaseline("harness", key);
    const listing = baseline?.ok ? baseline : await this.requireRead(LISTING_PATHS.harness, key);
    return getListedObjects(listing)
      .map((harness) => harness.getField("id").value)
      .filter((id) => this.isUserHarness(id));
  }

  /** Stops the task unless the read succeeds, its route is not served, or the key is invalid for the task too. */
  private async requireRead(path: string, key: ApiKeyName): Promise<Exchange> {
    const exchange = await this.prover.client.send({ method: "GET", path, key });
    if (exchange.ok || [401, ...UNSUPPORTED_ENDPOINT_STATUSES].includes(exchange.status)) return exchange;
    return throwInconclusive(
      `A task could be stored in a user's default memory: ${exchange.route} returned ${exchange.status}. ` +
        "Fix that endpoint, or use a key that may read it",
    );
  }

  /** The memory that a task on this harness must name, if any. */
  private async getTaskMemoryId(harnessId: string, key: ApiKeyName): Promise<string | undefined> {
    const memoryId = await this.prepareHarness(harnessId, key);
    if (!memoryId || !this.prover.ledger.isCreatedByRun(harnessId, "harness")) return memoryId;
    // A server may give every new harness a default memory, which a probe may have replaced since.
    return (await this.findUserDefault(harnessId, key)) && memoryId;
  }

  /** The harness's memory settings, if its default memory is a user's. With `observe` off, `memory_remember` still writes there. */
  private async findUserDefault(harnessId: string, key: ApiKeyName): Promise<Exchange | undefined> {
    const settings = await this.requireRead(encodePath`/v1/harnesses/${harnessId}/memories`, key);
    const id = settings.getField("default_memory_id").string;
    if (!id || this.prover.ledger.isCreatedByRun(id, "memory")) return undefined;
    this.prover.ledger.userDefaultMemories.set(id, { key, version: this.prover.client.settings.version });
    return settings;
  }

  private prepareHarness(harnessId: string, key: ApiKeyName): Promise<string | undefined> {
    const cacheKey = `${key} ${harnessId}`;
    return this.memoryIdByHarness.getOrInsertComputed(cacheKey, async () => {
      const settings = await this.findUserDefault(harnessId, key).catch((error) => {
        // The next task repeats a read that failed.
        this.memoryIdByHarness.delete(cacheKey);
        throw error;
      });
      if (!settings) return undefined;
      const memoryId = await this.memoryIdByKey.getOrInsertComputed(key, () => this.createMemory(key));
      const json = { principal: settings.getField("principal").value, privileges: ["read", "write"] };
      const grantPath = encodePath`/v1/memories/${memoryId ?? ""}/grants`;
      if (memoryId && (await this.prover.client.send({ method: "POST", path: grantPath, json, key })).ok)
        return memoryId;
      return throwInconclusive(
        `A task would be stored in the default memory of harness ${harnessId}, and the server did not create and grant ` +
          `a temporary memory. ${HARNESS_ID_ADVICE}`,
      );
    });
  }

  private async createMemory(key: ApiKeyName): Promise<string | undefined> {
    const { prover } = this;
    const [providers] = await Promise.all([
      prover.tryRead("/v1/memories/providers", key),
      prover.takeBaseline("memory", key),
    ]);
    for (const provider of [
      ...(providers?.getField("data").getItems() ?? []).map((item) => item.getField("id").string),
      undefined,
    ]) {
      const name = generateName(this.target.runTag, "turns");
      const json = {
        name,
        description: "Temporary. Holds the turns of a conformance run.",
        provider,
        restricted: true,
      };
      const { request } = await this.prover.client.send({ method: "POST", path: "/v1/memories", json, key });
      const entry = prover.ledger.findCreatedBy(request);
      if (entry && (await prover.proveOwnership(entry))) return entry.id;
    }
    return undefined;
  }
}
