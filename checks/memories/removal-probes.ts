import { defineProbe, type Exchange, encodePath, requireSuccess } from "../support/index.ts";
import { isPrimeAvailable } from "../support/memories/providers.ts";
import { requireErased } from "../support/memories/record-assertions.ts";
import { listRecords } from "../support/memories/record-listing.ts";
import { buildHasRecordsPredicate, buildLacksRecordPredicate } from "../support/memories/record-lookup.ts";
import { createIsolatedMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import { eraseRecords, fetchRecordHistory, rememberRecord, reviseRecord } from "../support/memories/test-record.ts";
import {
  buildRecallQuery,
  buildSearchableRecord,
  buildTopicSentence,
  fetchGraph,
  findRecallSignal,
  recallRecords,
} from "./search.ts";

/** Appears in every version of the record to erase, and in no request that searches for it. */
export const ERASED_TOKEN = "marzipan";

export const forgottenRecordProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const { provider } = rootMemory;
    const memory = await createIsolatedMemory(server, rootMemory, "removal");
    const record = await rememberRecord(server, memory, buildSearchableRecord("in July", { standing: true }));
    const otherRecord = await rememberRecord(server, memory, buildSearchableRecord("by letter", { standing: true }));
    const recallExchange =
      findRecallSignal(provider) &&
      (await recallRecords(server, memory, buildRecallQuery(provider), buildHasRecordsPredicate(record)));
    const forgetExchange = requireSuccess(await server.delete(record.path), "memories.forget");
    return {
      memory,
      provider,
      record,
      otherRecord,
      wasRecalled: Boolean(recallExchange?.ok && buildHasRecordsPredicate(record)(recallExchange)),
      forgotten: forgetExchange,
      read: await server.pollUntil(record.path, (exchange) => exchange.getField("status").value !== "active"),
      listed: await listRecords(server, memory, {
        until: (listing) =>
          buildLacksRecordPredicate(record)(listing) && buildHasRecordsPredicate(otherRecord)(listing),
      }),
    };
  },
});

export const readsAfterForgetProbe = defineProbe({
  reads: { removed: forgottenRecordProbe },
  async run(server, { removed: { memory, provider, record, wasRecalled } }) {
    const recallQuery = buildRecallQuery(provider);
    const supportsPrime = isPrimeAvailable(provider, server.target);
    return {
      present: [
        await fetchGraph(server, memory, {}, buildLacksRecordPredicate(record)),
        await listRecords(server, memory, { query: { include: "active" }, until: buildLacksRecordPredicate(record) }),
        ...(supportsPrime ? [await server.pollUntil(`${memory.path}/prime`, buildLacksRecordPredicate(record))] : []),
        ...(wasRecalled ? [await recallRecords(server, memory, recallQuery, buildLacksRecordPredicate(record))] : []),
      ],
      listedAll: await listRecords(server, memory, { query: { include: "all" } }),
      recalledAll: wasRecalled ? await recallRecords(server, memory, { ...recallQuery, include: "all" }) : undefined,
      history: await fetchRecordHistory(server, provider, record),
    };
  },
});

export const eraseAfterForgetProbe = defineProbe({
  changes: { removed: forgottenRecordProbe },
  async run(server, { removed: { memory, record } }) {
    const eraseExchange = await eraseRecords(server, memory, record.id);
    return {
      erased: eraseExchange,
      read: await server.pollUntil(record.path, (exchange) => !eraseExchange.ok || !exchange.ok),
    };
  },
});

/** Erases an active record with two versions, then searches for it with every read endpoint. */
export const erasedRecordProbe = defineProbe({
  changes: { removed: forgottenRecordProbe },
  async run(server, { removed: { memory, provider, otherRecord } }) {
    const record = await rememberRecord(server, memory, buildSearchableRecord(`for ${ERASED_TOKEN}`));
    await reviseRecord(server, record, { content: buildTopicSentence(`for more ${ERASED_TOKEN}`) });
    const recallQuery = buildRecallQuery(provider);
    if (findRecallSignal(provider)) await recallRecords(server, memory, recallQuery, buildHasRecordsPredicate(record));
    const exchange = await eraseRecords(server, memory, record.id);
    const eraseExchange = requireErased(exchange);
    const isTokenAbsent = (read: Exchange): boolean => !read.text.includes(ERASED_TOKEN);
    const asOf = record.written.getField("time.written_at").string ?? "";
    return {
      record,
      erased: eraseExchange,
      reads: [
        await server.pollUntil(record.path, isTokenAbsent),
        await listRecords(server, memory, { query: { include: "all" }, until: isTokenAbsent }),
        await recallRecords(server, memory, { ...recallQuery, include: "all" }, isTokenAbsent),
        await fetchGraph(server, memory, {}, isTokenAbsent),
        await server.get(record.path + encodePath`?as_of=${asOf}`),
        await listRecords(server, memory, { query: { as_of: asOf } }),
      ],
      history: await server.pollUntil(`${record.path}/history`, isTokenAbsent),
      otherRecord: await server.get(otherRecord.path),
    };
  },
});
