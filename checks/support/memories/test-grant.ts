import { createHarness, type TestHarness } from "../harnesses/test-harness.ts";
import {
  type Exchange,
  encodePath,
  type ObservedValue,
  requireId,
  requireSuccess,
  type TargetClient,
  throwBlocked,
} from "../index.ts";
import type { Privilege } from "./memory-assertions.ts";
import type { TestMemory } from "./test-memory.ts";

export interface TestGrant {
  id: string;
  memoryId: string;
  /** `/v1/memories/{id}/grants/{grant_id}` */
  path: string;
  created: Exchange;
}

interface TestAgent {
  harness: TestHarness;
  principal: string;
  /** `/v1/harnesses/{id}/memories` */
  path: string;
  /** The GET of `path` before any grant or settings change. */
  initialSettings: Exchange;
}

export function tryCreateGrant(
  server: TargetClient,
  memory: TestMemory,
  principal: string,
  privileges: Privilege[],
): Promise<Exchange> {
  return server.post(`${memory.path}/grants`, { principal, privileges });
}

export async function createGrant(
  server: TargetClient,
  memory: TestMemory,
  { principal }: { principal: string },
  ...privileges: Privilege[]
): Promise<TestGrant> {
  const created = await tryCreateGrant(server, memory, principal, privileges);
  const id = requireId(created, "memories.grant-create");
  return { id, memoryId: memory.id, path: memory.path + encodePath`/grants/${id}`, created };
}

/** Blocks the check unless `principal` has one grant on `memory`, with no privilege beyond `privileges`. */
export async function requireGrantReplaced(
  server: TargetClient,
  memory: TestMemory,
  { principal }: { principal: string },
  ...privileges: Privilege[]
): Promise<void> {
  const findStalePrivileges = (listed: Exchange): ObservedValue | undefined => {
    const privilegeLists = listed
      .getField("data")
      .filterItems("principal", principal)
      .filter((grant) => grant.getField("memory_id").value === memory.id)
      .map((grant) => grant.getField("privileges"));
    const isStale = (list: ObservedValue): boolean =>
      list.getItems().some(({ value }) => !privileges.includes(value as Privilege));
    return privilegeLists.find(isStale) ?? privilegeLists[1];
  };
  const stalePrivileges = findStalePrivileges(
    await server.pollUntil(`${memory.path}/grants`, (listed) => !findStalePrivileges(listed)),
  );
  if (stalePrivileges)
    throwBlocked("memories.grant-replaces", stalePrivileges, "only the privileges of the second grant");
}

export async function createAgent(server: TargetClient, label: string): Promise<TestAgent> {
  const harness = await createHarness(server, label);
  const settingsPath = `${harness.path}/memories`;
  const initialSettings = requireSuccess(await server.get(settingsPath), "memories.harness-read");
  const principal = initialSettings.getField("principal");
  if (!principal.string?.includes(":")) return throwBlocked("memories.harness-read", principal, "a principal");
  return { harness, principal: principal.string, path: settingsPath, initialSettings };
}

export async function configureAgentMemories(server: TargetClient, agent: TestAgent, settings: object): Promise<void> {
  requireSuccess(await server.put(agent.path, settings), "memories.harness-settings");
}
