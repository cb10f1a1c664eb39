import {
  defineProbe,
  type Exchange,
  encodePath,
  requireId,
  requireNewObject,
  requireSuccess,
  type TargetClient,
  throwBlocked,
  UnusableCapability,
} from "../index.ts";
import { type Provider, parseProviders, providerListProbe } from "./providers.ts";

/** A memory that this run created. */
export interface TestMemory {
  id: string;
  /** `/v1/memories/{id}` */
  path: string;
  created: Exchange;
}

/** `fields` must include `parent_id` or `provider`, because a server need not have a default for either. */
export async function createMemory(server: TargetClient, label: string, fields: object = {}): Promise<TestMemory> {
  return parseCreatedMemory(server, await tryCreateMemory(server, label, fields));
}

export function tryCreateMemory(server: TargetClient, label: string, fields: object = {}): Promise<Exchange> {
  const memory = {
    name: server.createResourceName(label),
    description: `A conformance run's ${label} memory.`,
    ...fields,
  };
  return server.post("/v1/memories", memory);
}

export function parseCreatedMemory(server: TargetClient, created: Exchange): TestMemory {
  const id = requireId(created, "memories.create");
  requireNewObject(server, created, "memories.create");
  return { id, path: encodePath`/v1/memories/${id}`, created };
}

/** A listed provider may be unreachable, or forbidden for this caller. */
function isProviderUnavailable(created: Exchange): boolean {
  return created.errorCode === "memory_unavailable" || created.status === 403;
}

/** A memory without parent_id, on the first provider that accepts one. Other probes use the same provider. */
export const rootMemoryProbe = defineProbe({
  reads: { listed: providerListProbe },
  async run(server, { listed }): Promise<TestMemory & { provider: Provider }> {
    const documents = requireSuccess(listed, "memories.providers-list").getField("data");
    if (!Array.isArray(documents.value)) throwBlocked("memories.providers-list", documents, "an array");
    let rejection = listed;
    for (const provider of parseProviders(listed)) {
      if (!provider.id) throwBlocked("memories.providers-list", provider.document.getField("id"), "an id");
      const createExchange = await tryCreateMemory(server, "home", { provider: provider.id });
      if (!isProviderUnavailable(createExchange)) return { ...parseCreatedMemory(server, createExchange), provider };
      rejection = createExchange;
    }
    const cause = rejection.ok
      ? "the server lists no memory provider"
      : `no memory provider accepts a create (status ${rejection.status} ${rejection.errorCode ?? "with no code"})`;
    throw new UnusableCapability("memories", `${cause}. Connect a provider that this key may use`, rejection);
  },
});

/** Creates a memory on the provider under test, outside the root memory: under `parent`, or without parent_id. */
export function createIsolatedMemory(
  server: TargetClient,
  { provider }: { provider: Provider },
  label: string,
  parent?: TestMemory,
): Promise<TestMemory> {
  return createMemory(server, label, { provider: provider.id, parent_id: parent?.id });
}

/** Creates a restricted memory, so that it inherits no group or role grant from a server-assigned parent. */
export function createRestrictedMemory(
  server: TargetClient,
  { provider }: { provider: Provider },
  label: string,
): Promise<TestMemory> {
  return createMemory(server, label, { provider: provider.id, restricted: true });
}

export function createChildMemory(
  server: TargetClient,
  parent: TestMemory,
  label: string,
  fields: object = {},
): Promise<TestMemory> {
  return createMemory(server, label, { parent_id: parent.id, ...fields });
}

/** Moves `memory` under `parent`. Blocks the probe if the move does not take effect. */
export async function moveMemory(server: TargetClient, memory: TestMemory, parent: TestMemory): Promise<Exchange> {
  const moveExchange = requireSuccess(await server.put(memory.path, { parent_id: parent.id }), "memories.move");
  const parentId = (await server.get(memory.path)).getField("parent_id");
  return parentId.isPresent && parentId.value !== parent.id
    ? throwBlocked("memories.move", parentId, "the new parent's id")
    : moveExchange;
}
