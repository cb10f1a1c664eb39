import { defineProbe, type Exchange, encodePath, requireId, throwInconclusive } from "../support/index.ts";
import { requireVersionHistory } from "../support/memories/providers.ts";
import { FORGED_WRITER, parseTimestamp, requireSupported } from "../support/memories/record-assertions.ts";
import { listRecords } from "../support/memories/record-listing.ts";
import { buildHasRecordsPredicate } from "../support/memories/record-lookup.ts";
import { createIsolatedMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import {
  fetchRecordHistory,
  rememberRecord,
  reviseRecord,
  type TestRecord,
  waitForNextTimestamp,
} from "../support/memories/test-record.ts";
import {
  buildRecallQuery,
  buildSearchableRecord,
  buildTopicSentence,
  findRecallSignal,
  recallRecords,
  requireSignal,
  SEARCH_TOPIC,
} from "./search.ts";

export const [ORIGINAL_TEXT, REVISED_TEXT] = [buildTopicSentence("in March"), buildTopicSentence("in June")];
export const ENDED_AT = "2025-02-03T00:00:00Z";

/** Two records, a snapshot, and a third record. The first is then revised. */
export const versionTimelineProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const memory = await createIsolatedMemory(server, rootMemory, "versions");
    const validityPeriod = { valid_from: "2024-01-01T00:00:00Z" };
    const retainedRecord = await rememberRecord(server, memory, {
      ...buildSearchableRecord("in March"),
      title: "Renewal",
      time: validityPeriod,
    });
    const droppedRecord = await rememberRecord(server, memory, buildSearchableRecord("by post"));
    await waitForNextTimestamp(server, droppedRecord);
    const snapshot = await server.post(`${memory.path}/snapshots`, {
      name: server.createResourceName("point"),
      message: "Before.",
    });
    if (snapshot.ok) await waitForNextTimestamp(server, droppedRecord);
    const postSnapshotRecord = await rememberRecord(server, memory, buildSearchableRecord("by phone"));
    const reviseExchange = await reviseRecord(server, retainedRecord, { content: REVISED_TEXT });
    const history = reviseExchange.ok
      ? await fetchRecordHistory(server, rootMemory.provider, retainedRecord)
      : undefined;
    return {
      memory,
      provider: rootMemory.provider,
      retained: retainedRecord,
      forgotten: droppedRecord,
      postSnapshot: postSnapshotRecord,
      snapshot,
      revised: reviseExchange,
      history,
    };
  },
});

export const secondRevisionProbe = defineProbe({
  changes: { timeline: versionTimelineProbe },
  async run(server, { timeline: { memory, provider, retained, revised } }) {
    requireSupported(revised, "revision");
    const revisionFields = {
      title: "Renewal, moved",
      attributes: { account: SEARCH_TOPIC, tier: "gold" },
      time: { valid_from: retained.written.requestJson.getField("time.valid_from").value, valid_to: ENDED_AT },
    };
    const thirdVersionWrite = await reviseRecord(server, retained, revisionFields);
    const isCurrent = (exchange: Exchange): boolean =>
      !thirdVersionWrite.ok || exchange.text.includes(revisionFields.title);
    const recordRead = await server.pollUntil(retained.path, isCurrent);
    const recordListing = await listRecords(server, memory, { until: isCurrent });
    const isIndexed = (exchange: Exchange): boolean => !exchange.ok || isCurrent(exchange);
    const recallExchange =
      findRecallSignal(provider) && (await recallRecords(server, memory, buildRecallQuery(provider), isIndexed));
    const history = await fetchRecordHistory(server, provider, retained);
    const forgedWriterRevision = await reviseRecord(server, retained, {
      title: "Renewal, forged",
      written_by: FORGED_WRITER,
    });
    return {
      third: thirdVersionWrite,
      read: recordRead,
      listed: recordListing,
      recalled: recallExchange,
      history,
      forged: forgedWriterRevision,
    };
  },
});

const forgetAfterSnapshotProbe = defineProbe({
  changes: { timeline: versionTimelineProbe },
  async run(server, { timeline }) {
    await server.delete(timeline.forgotten.path);
    return timeline;
  },
});

/** The last millisecond before `later` was written, by the server's clock. */
function getTimestampBefore(later: TestRecord, earlier: TestRecord): string {
  const [from, to] = [
    parseTimestamp(earlier.written.getField("time.written_at")),
    parseTimestamp(later.written.getField("time.written_at")),
  ];
  if (from < to) return new Date(to - 1).toISOString();
  return throwInconclusive(
    "the second record's time.written_at is not later than the first's, so no as_of value lies between them",
    earlier.written,
    later.written,
  );
}

export const asOfReadsProbe = defineProbe({
  reads: { past: forgetAfterSnapshotProbe },
  async run(server, { past: { memory, provider, retained, forgotten, postSnapshot } }) {
    requireVersionHistory(provider);
    const asOf = getTimestampBefore(postSnapshot, forgotten);
    const query = encodePath`?as_of=${asOf}`;
    return {
      retained: await server.get(retained.path + query),
      forgotten: await server.get(forgotten.path + query),
      postSnapshot: await server.get(postSnapshot.path + query),
      listed: await listRecords(server, memory, { query: { as_of: asOf } }),
    };
  },
});

export const asOfRecallProbe = defineProbe({
  reads: { past: forgetAfterSnapshotProbe },
  async run(server, { past: { memory, provider, retained, forgotten, postSnapshot } }) {
    requireSignal(provider);
    const recallQuery = buildRecallQuery(provider);
    // The late record's absence from an as_of recall is meaningful only after it has been indexed.
    await recallRecords(server, memory, recallQuery, buildHasRecordsPredicate(retained, postSnapshot));
    return recallRecords(server, memory, { ...recallQuery, as_of: getTimestampBefore(postSnapshot, forgotten) });
  },
});

export const snapshotReadsProbe = defineProbe({
  reads: { past: forgetAfterSnapshotProbe },
  async run(server, { past: { memory, provider, snapshot } }) {
    const id = requireId(requireSupported(snapshot, "snapshots"), "memories.snapshot-create");
    const supportsAsOf = provider.keepsVersions || provider.document.getField("history.content").value === "snapshots";
    const snapshotTime = snapshot.getField("at").string;
    return {
      id,
      snapshots: await server.get(`${memory.path}/snapshots`),
      listed:
        supportsAsOf && snapshotTime
          ? await listRecords(server, memory, { query: { as_of: snapshotTime } })
          : undefined,
    };
  },
});
