import { createUnknownId, defineProbe, type Exchange, encodePath } from "../support/index.ts";
import { FORGED_WRITER, MAX_TITLE_LENGTH } from "../support/memories/record-assertions.ts";
import { buildListingPath, fetchAllPages, listRecords } from "../support/memories/record-listing.ts";
import { buildHasRecordsPredicate } from "../support/memories/record-lookup.ts";
import { createIsolatedMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import { eraseRecords, rememberRecord, reviseRecord, tryCreateRecord } from "../support/memories/test-record.ts";
import { buildTopicSentence } from "./search.ts";

export const FORGED_TIME = "2001-02-03T04:05:06Z";
export const VALIDITY_PERIOD = { valid_from: "2024-01-02T03:04:05Z", valid_to: "2099-06-07T10:00:00+02:00" };
export const PAGE_SIZE = 4;

export const statedRecordsProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const memory = await createIsolatedMemory(server, rootMemory, "stated");
    const fact = await rememberRecord(server, memory, {
      content: buildTopicSentence("in March"),
      attributes: { account: "quillon" },
    });
    return {
      memory,
      provider: rootMemory.provider,
      fact,
      read: await server.pollUntilFound(fact.path),
      forged: await tryCreateRecord(server, memory, { content: "The writer is forged.", written_by: FORGED_WRITER }),
      titled: await tryCreateRecord(server, memory, { type: "note", title: "Dock hours", content: "Open until six." }),
      titleOnly: await tryCreateRecord(server, memory, { title: "The depot is in Leeds" }),
    };
  },
});

export const recordEdgeCasesProbe = defineProbe({
  changes: { stated: statedRecordsProbe },
  async run(server, { stated: { memory } }) {
    const tryCreateInMemory = (fields: object): Promise<Exchange> => tryCreateRecord(server, memory, fields);
    const attributes = { Label: "déjà vu 雪", rate: 2.5, count: 0, paid: false, tags: ["b", "a"], site: { floor: 3 } };
    const detailedRecord = await rememberRecord(server, memory, {
      content: "Two lines,\n  “déjà vu” 雪",
      attributes,
      time: VALIDITY_PERIOD,
    });
    const episode = await tryCreateInMemory({ type: "episode", content: "The lorry left at noon." });
    return {
      detailed: await server.pollUntilFound(detailedRecord.path),
      detailedWrite: detailedRecord.written,
      episode,
      typed: [
        await tryCreateInMemory({ type: "procedure", content: "To book a dock, ring the gate." }),
        await tryCreateInMemory({ type: "link", title: "The tariff", attributes: { address: "urn:example:tariff" } }),
      ],
      forgedServerFields: await tryCreateInMemory({
        content: "The stamps are forged.",
        trust: "trusted",
        time: { written_at: FORGED_TIME },
      }),
      maxLengthTitle: await tryCreateInMemory({ title: "é".repeat(MAX_TITLE_LENGTH), content: [] }),
      overlongTitle: await tryCreateInMemory({ title: "t".repeat(MAX_TITLE_LENGTH + 1) }),
      empty: await tryCreateInMemory({}),
    };
  },
});

export const revisedEpisodeProbe = defineProbe({
  reads: { stated: statedRecordsProbe },
  changes: { edges: recordEdgeCasesProbe },
  async run(server, { stated: { memory }, edges: { episode } }) {
    const id = episode.getField("id").string;
    if (!episode.ok || !id) return undefined;
    const recordPath = memory.path + encodePath`/records/${id}`;
    await server.send({ method: "PATCH", path: recordPath, json: { content: "The lorry never left." } });
    return server.get(recordPath);
  },
});

export const recordListingProbe = defineProbe({
  reads: { stated: statedRecordsProbe, edges: recordEdgeCasesProbe },
  async run(server, { stated: { memory, fact, titled }, edges }) {
    const writtenRecords = [fact.written, titled, edges.detailed, ...edges.typed]
      .filter(({ ok }) => ok)
      .flatMap((exchange) => exchange.getField("id").string ?? [])
      .map((id) => ({ id }));
    const query = { limit: PAGE_SIZE };
    return {
      written: writtenRecords,
      fullListing: await listRecords(server, memory, {
        query: { limit: 50 },
        until: buildHasRecordsPredicate(...writtenRecords),
      }),
      pages: await fetchAllPages(server, await server.get(buildListingPath(memory, query)), memory, { query }),
      notes: await listRecords(server, memory, { query: { type: "note" } }),
    };
  },
});

/** Requests a record through its memory's parent, and requests an unknown record id. */
export const misaddressedRecordProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const parent = await createIsolatedMemory(server, rootMemory, "outer");
    const memory = await createIsolatedMemory(server, rootMemory, "inner", parent);
    const record = await rememberRecord(server, memory, { content: buildTopicSentence("in April") });
    const sendRecordRequests = async (id: string): Promise<{ plain: Exchange[]; history: Exchange }> => {
      const misaddressedRecord = { ...record, path: parent.path + encodePath`/records/${id}` };
      const history = await server.get(`${misaddressedRecord.path}/history`);
      const misaddressedRead = await server.get(misaddressedRecord.path);
      return {
        history,
        plain: [
          misaddressedRead,
          await reviseRecord(server, misaddressedRecord, { content: "No." }),
          await server.delete(misaddressedRecord.path),
        ],
      };
    };
    const [foreign, unknown] = [
      await sendRecordRequests(record.id),
      await sendRecordRequests(createUnknownId("hrec_")),
    ];
    const readAfterRequests = await server.get(record.path);
    await eraseRecords(server, parent, record.id);
    return { record, foreign, unknown, after: readAfterRequests, afterErase: await server.get(record.path) };
  },
});
