/** Sets up named queries and record operations, if the provider supports them and accepts generic input. */
import { encodePath, type TargetClient } from "../support/index.ts";
import type { Privilege } from "../support/memories/memory-assertions.ts";
import type { Provider } from "../support/memories/providers.ts";
import type { TestMemory } from "../support/memories/test-memory.ts";
import { tryCreateRecord } from "../support/memories/test-record.ts";
import { SEARCH_TOPIC } from "./search.ts";

interface RunnableEndpoint {
  name: string;
  /** A POST to this path runs the query or operation. */
  path: string;
}

export async function tryDefineNamedQuery(
  server: TargetClient,
  { document }: Provider,
  memory: TestMemory,
  requires: Privilege,
): Promise<RunnableEndpoint | undefined> {
  if (document.getField("queries.named").value !== true) return undefined;
  const name = `needs_${requires}`;
  const queryPath = `${memory.path}/queries/${name}`;
  const language = document.getField("queries.free.languages.0").string;
  const defineExchange = await server.put(queryPath, {
    description: "Renewals.",
    requires,
    language,
    body: SEARCH_TOPIC,
  });
  return defineExchange.ok ? { name, path: queryPath } : undefined;
}

/** Creates a record of a registered type that has an operation with the privilege `requires`. */
export async function tryCreateRecordWithOperation(
  server: TargetClient,
  { document }: Provider,
  memory: TestMemory,
  requires: Privilege,
): Promise<(RunnableEndpoint & { recordId: string }) | undefined> {
  if (document.getField("types").value !== true) return undefined;
  for (const type of (await server.get("/v1/memories/types")).getField("data").getItems()) {
    const name = type.getField("operations").findItem("requires", requires).getField("name").string;
    if (!name) continue;
    const writeExchange = await tryCreateRecord(server, memory, {
      type: type.getField("type").value,
      title: "Call the depot",
    });
    const recordId = writeExchange.ok && writeExchange.getField("id").string;
    return recordId
      ? { name, recordId, path: memory.path + encodePath`/records/${recordId}/operations/${name}` }
      : undefined;
  }
  return undefined;
}
