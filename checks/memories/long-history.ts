import {
  defineCheck,
  defineProbe,
  type Exchange,
  encodePath,
  expect,
  requireSuccess,
  skipAssertion,
} from "../support/index.ts";
import { hasNextPage } from "../support/memories/memory-assertions.ts";
import { requireVersionHistory } from "../support/memories/providers.ts";
import { parseTimestamp, requireSupported } from "../support/memories/record-assertions.ts";
import { getRecords, getRecordText, isStated } from "../support/memories/record-lookup.ts";
import { createIsolatedMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import { rememberRecord, waitForNextTimestamp } from "../support/memories/test-record.ts";
import { sendConcurrently } from "../support/race.ts";

/** Past a cap of 10 or 20 versions. */
const VERSION_COUNT = 21;
const CONCURRENT_REVISION_COUNT = 4;
/** The number of versions that precede the `as_of` instant. */
const AS_OF_VERSION_COUNT = 11;
const HOUR_MS = 3_600_000;

const buildDraft = (draft: number): object => ({ content: `draft ${draft}.`, attributes: { draft } });

/** The same instant with the UTC offsets -05:00 and +09:00. Compared as strings, one is too early and one too late. */
function formatWithOffsets(timestampMs: number): string[] {
  const formatLocalTime = (offsetHours: number): string =>
    new Date(timestampMs + offsetHours * HOUR_MS).toISOString().slice(0, -1);
  return [`${formatLocalTime(-5)}-05:00`, `${formatLocalTime(9)}+09:00`];
}

/** A note with 21 versions. The last 4 revisions are concurrent. */
const longHistoryProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    requireVersionHistory(rootMemory.provider);
    const memory = await createIsolatedMemory(server, rootMemory, "history");
    const record = await rememberRecord(server, memory, { type: "note", ...buildDraft(1) });
    const sendRevision = (draft: number, options = {}): Promise<Exchange> =>
      server.send({ method: "PATCH", path: record.path, json: buildDraft(draft), ...options });
    const sequentialWrites = [record.written];
    while (sequentialWrites.length < VERSION_COUNT - CONCURRENT_REVISION_COUNT) {
      if (sequentialWrites.length === AS_OF_VERSION_COUNT) await waitForNextTimestamp(server, record);
      const reviseExchange = await sendRevision(sequentialWrites.length + 1);
      sequentialWrites.push(requireSuccess(requireSupported(reviseExchange, "revision"), "memories.revise"));
    }
    const concurrentWrites = await sendConcurrently(server, CONCURRENT_REVISION_COUNT, (options, index) =>
      sendRevision(sequentialWrites.length + 1 + index, options),
    );
    // A server may reject a concurrent revision as a conflict.
    const successfulWrites = [...sequentialWrites, ...concurrentWrites.filter(({ ok }) => ok)];
    const lastVersion = Math.max(...successfulWrites.map((write) => write.getField("version").number ?? 0));
    const history = await server.pollUntil(
      `${record.path}/history`,
      (read) => !read.ok || hasNextPage(read) || read.getField("data").findItem("version", lastVersion).isPresent,
    );
    const [from = 0, to = 0] = sequentialWrites
      .slice(AS_OF_VERSION_COUNT - 1)
      .map((write) => parseTimestamp(write.getField("time.written_at")));
    const pastReads = [];
    for (const asOf of from < to ? formatWithOffsets(to - 1) : [])
      pastReads.push(await server.get(record.path + encodePath`?as_of=${asOf}`));
    const recordRead = await server.pollUntil(
      record.path,
      (exchange) => (exchange.getField("version").number ?? Infinity) >= lastVersion,
    );
    return { writes: successfulWrites, lastVersion, history, pastReads, read: recordRead };
  },
});

export default [
  defineCheck({
    id: "ME-650",
    title:
      "After 20 PATCH requests to a record, 4 of them concurrent, its history lists each version once, and the as_of parameter returns each",
    uses: { revisions: longHistoryProbe },
    verifies: {
      "memories.revise": ({ revisions: { writes, lastVersion, read } }) => {
        const versions = writes.map((write) => write.getField("version").value);
        for (const [index, write] of writes.entries())
          expect(write)
            .atField("version")
            .toMeetCondition(versions.indexOf(versions[index]) === index, "a version that no other revision returned");
        expect(read).toHaveStatus(200).atField("version").toBeBetween(lastVersion, Infinity);
      },
      "memories.history": ({ revisions: { writes, history } }) => {
        if (hasNextPage(history)) return skipAssertion("the record history has more than one page");
        const versions = getRecords(history);
        const expectedNumbers = Array.from(
          { length: Math.max(versions.length, writes.length) },
          (_, index) => index + 1,
        );
        expect(history.getField("data").pluckField("version")).toHaveStatus(200).toEqual(expectedNumbers);
        for (const writeExchange of writes) {
          const version = history.getField("data").findItem("version", writeExchange.getField("version").value);
          if (!version.isPresent || !isStated(version)) continue;
          expect(getRecordText(version)).toEqual(writeExchange.requestJson.getField("content"));
          expect(version).atField("attributes.draft").toEqualSameField(writeExchange.requestJson);
        }
      },
      "memories.history-superseded": ({ revisions: { history } }) => {
        for (const version of getRecords(history).slice(0, -1)) expect(version).atField("status").toEqual("superseded");
      },
      "memories.as-of": ({ revisions: { writes, pastReads } }) => {
        if (pastReads.length === 0) skipAssertion("two successive versions have the same time.written_at");
        for (const read of pastReads)
          expect(getRecordText(read))
            .toHaveStatus(200)
            .toEqual(writes[AS_OF_VERSION_COUNT - 1]?.requestJson.getField("content"));
      },
    },
  }),
];
