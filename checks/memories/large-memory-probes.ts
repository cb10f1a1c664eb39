import { BOUNDARY_COUNTS, METACHARACTER_TEXT, MULTIBYTE_TEXT } from "../support/boundary-values.ts";
import { samplePaging } from "../support/contracts/paging.ts";
import { defineProbe, type Exchange, requireSuccess } from "../support/index.ts";
import { isPrimeAvailable } from "../support/memories/providers.ts";
import { isPartial } from "../support/memories/record-assertions.ts";
import { listRecords } from "../support/memories/record-listing.ts";
import { buildHasRecordsPredicate, buildLacksRecordPredicate } from "../support/memories/record-lookup.ts";
import { createIsolatedMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import { rememberRecord, type TestRecord } from "../support/memories/test-record.ts";
import {
  buildEqualsFilter,
  buildRecallQuery,
  buildSearchableRecord,
  fetchGraph,
  recallRecords,
  requireSignal,
} from "./search.ts";

/** The attribute values that only the procedures have. The other records have the near misses. */
const PROCEDURE_ATTRIBUTES = { label: `${MULTIBYTE_TEXT} ${METACHARACTER_TEXT}`, rank: 0, paid: false };
const NOTE_ATTRIBUTES = { label: `${MULTIBYTE_TEXT} ${METACHARACTER_TEXT} 2`, rank: 10, paid: true };

/**
 * 53 records on one topic. The first, the middle and the last are standing procedures, so a server that filters
 * after it applies a limit misses one in any order. The notes are written concurrently, so their timestamps may be equal.
 */
export const largeMemoryProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory, rootMemory: { provider } }) {
    const memory = await createIsolatedMemory(server, rootMemory, "large");
    const notes: TestRecord[] = [];
    const procedures: TestRecord[] = [];
    const rememberProcedure = (): Promise<TestRecord> =>
      rememberRecord(server, memory, {
        ...buildSearchableRecord(`by step ${procedures.length}`, { ...PROCEDURE_ATTRIBUTES, standing: true }),
        type: "procedure",
      });
    const rememberNote = (_: unknown, index: number): Promise<TestRecord> =>
      rememberRecord(server, memory, {
        ...buildSearchableRecord(`in week ${notes.length + index}`, NOTE_ATTRIBUTES),
        type: "note",
      });
    const batchSize = 5;
    while (notes.length + 3 < BOUNDARY_COUNTS.past50) {
      if (notes.length % 25 === 0) procedures.push(await rememberProcedure());
      notes.push(...(await Promise.all(Array.from({ length: batchSize }, rememberNote))));
    }
    procedures.push(await rememberProcedure());
    const records = [...procedures, ...notes];
    return {
      provider,
      memory,
      procedures,
      notes,
      records,
      listed: await listRecords(server, memory, { until: buildHasRecordsPredicate(...records) }),
    };
  },
});

export const largeMemoryReadsProbe = defineProbe({
  reads: { large: largeMemoryProbe },
  run: async (server, { large: { provider, memory, procedures, records } }) => ({
    graph: await fetchGraph(server, memory, { limit: 100 }, buildHasRecordsPredicate(...records)),
    graphByType: await fetchGraph(server, memory, { types: ["procedure"], limit: procedures.length }),
    primed: isPrimeAvailable(provider, server.target)
      ? await server.pollUntil(`${memory.path}/prime?budget=4000`, buildHasRecordsPredicate(...procedures))
      : undefined,
    read: await server.pollUntil(
      memory.path,
      (read) => (read.getField("records.count").number ?? Infinity) >= records.length,
    ),
  }),
});

/** Recalls whose `limit` is far below the number of records that match their signal. */
export const largeMemoryRecallProbe = defineProbe({
  reads: { large: largeMemoryProbe },
  async run(server, { large: { provider, memory, procedures } }) {
    requireSignal(provider, ["text", "filters"]);
    const recallProcedures = (fields: object): Promise<Exchange> =>
      recallRecords(
        server,
        memory,
        { ...fields, limit: 5 },
        (exchange) => isPartial(exchange) || buildHasRecordsPredicate(...procedures)(exchange),
      );
    const byType = await recallProcedures({ ...buildRecallQuery(provider), types: ["procedure"] });
    const byAttribute = [];
    for (const [key, value] of provider.signals.includes("filters") ? Object.entries(PROCEDURE_ATTRIBUTES) : [])
      byAttribute.push(await recallProcedures({ filters: buildEqualsFilter(`attributes.${key}`, value) }));
    return { byType, byAttribute };
  },
});

/** Forgets the middle procedure, then pages under each filter. */
export const filteredPagingProbe = defineProbe({
  changes: { large: largeMemoryProbe },
  async run(server, { large: { provider, memory, procedures } }) {
    const forgottenRecords = procedures.slice(1, 2);
    const query = { type: "procedure" };
    for (const record of forgottenRecords) {
      requireSuccess(await server.delete(record.path), "memories.forget");
      await listRecords(server, memory, { query, until: buildLacksRecordPredicate(record) });
    }
    const listing = {
      path: `${memory.path}/records`,
      itemsField: "data",
      getCursor: (page: Exchange) => page.getField("next").string || undefined,
    };
    const filters = provider.keepsVersions ? [query, { ...query, include: "all" }] : [query];
    return {
      active: procedures.filter((record) => !forgottenRecords.includes(record)),
      samples: await samplePaging(server, listing, filters),
      inPages: await listRecords(server, memory, { query: { limit: 13 } }),
    };
  },
});
