import {
  defineProbe,
  type Exchange,
  INVALID_BODY_STATUSES,
  requireSuccess,
  throwNotApplicable,
} from "../support/index.ts";
import { isUnsupported } from "../support/memories/record-assertions.ts";
import { listRecords } from "../support/memories/record-listing.ts";
import { createIsolatedMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import { rememberRecord } from "../support/memories/test-record.ts";
import { buildSearchableRecord, SEARCH_TOPIC } from "./search.ts";

export const FORBIDDEN_WRITE_TEXT = "Unwritten";

/** The protocol defines no query language, so a provider may reject the suite's statement as invalid. */
export function skipIfStatementRejected(exchange: Exchange): void {
  if (!isUnsupported(exchange) && INVALID_BODY_STATUSES.includes(exchange.status))
    throwNotApplicable(
      "the provider rejected the suite's query, which is not written in the provider's query language",
    );
}

/** A memory with a parent and a child. Each of the three has a record that matches the topic. */
const queryTreeProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const queries = rootMemory.provider.document.getField("queries");
    const [named, free] = [queries.getField("named").value === true, queries.getField("free")];
    if (!named && !free.value)
      throwNotApplicable("the memory provider declares neither queries.named nor queries.free");
    const parent = await createIsolatedMemory(server, rootMemory, "above");
    const memory = await createIsolatedMemory(server, rootMemory, "queried", parent);
    const child = await createIsolatedMemory(server, rootMemory, "below", memory);
    for (const treeMemory of [parent, memory, child])
      await rememberRecord(server, treeMemory, buildSearchableRecord("in March"));
    return { memory, named, free, language: free.getField("languages.0").string };
  },
});

// Query languages are provider-specific. A single word is harmless in all of them, but most will reject it.
export const namedQueryProbe = defineProbe({
  changes: { tree: queryTreeProbe },
  async run(server, { tree: { memory, named, language } }) {
    if (!named) throwNotApplicable("the memory provider does not declare queries.named");
    const queryPath = `${memory.path}/queries/renewals`;
    const params = { type: "object", required: ["account"], properties: { account: { type: "string" } } };
    const query = { params, requires: "read", language, body: SEARCH_TOPIC };
    const firstDefinition = await server.put(queryPath, {
      ...query,
      description: "A first try.",
      params: { type: "object" },
    });
    skipIfStatementRejected(firstDefinition);
    requireSuccess(firstDefinition, "memories.query-define");
    return {
      memory,
      defined: await server.put(queryPath, { ...query, description: "Renewals." }),
      listed: await server.get(`${memory.path}/queries`),
      runExchange: await server.post(queryPath, { params: { account: SEARCH_TOPIC } }),
      mismatched: [
        await server.post(queryPath, { params: {} }),
        await server.post(queryPath, { params: { account: 7 } }),
      ],
    };
  },
});

export const freeQueryProbe = defineProbe({
  changes: { tree: queryTreeProbe },
  async run(server, { tree: { memory, free, language } }) {
    if (!free.value) throwNotApplicable("the memory provider does not declare queries.free");
    const runFreeQuery = (fields: object): Promise<Exchange> =>
      server.post(`${memory.path}/query`, { language, ...fields });
    const freeQueryExchange = await runFreeQuery({ statement: SEARCH_TOPIC });
    skipIfStatementRejected(freeQueryExchange);
    if (free.getField("write").value === true) return { memory, runExchange: freeQueryExchange };
    await runFreeQuery({ statement: FORBIDDEN_WRITE_TEXT, write: true });
    return { memory, runExchange: freeQueryExchange, after: await listRecords(server, memory) };
  },
});
