import { buildIdempotentSender, expectReplay } from "../support/contracts/idempotency.ts";
import { defineCheck, defineProbe, type Exchange, expect, skipAssertion } from "../support/index.ts";
import { listRecords } from "../support/memories/record-listing.ts";
import { buildHasRecordsPredicate, findRecord, getRecords, isStated } from "../support/memories/record-lookup.ts";
import { createIsolatedMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import { parseCreatedRecord } from "../support/memories/test-record.ts";

interface RepeatedRequest {
  first: Exchange;
  repeat: Exchange;
}

const repeatedWritesProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const sendRequestTwice = async (method: string, requestPath: string, json: object): Promise<RepeatedRequest> => {
      const sendRequest = buildIdempotentSender(server, method, requestPath, json);
      return { first: await sendRequest(), repeat: await sendRequest() };
    };
    const memory = await createIsolatedMemory(server, rootMemory, "repeated");
    const rememberExchanges = await sendRequestTwice("POST", `${memory.path}/records`, {
      type: "fact",
      content: "The gate is blue.",
    });
    const record = parseCreatedRecord(memory, rememberExchanges.first, "memories.remember");
    const reviseExchanges = await sendRequestTwice("PATCH", record.path, { content: "The gate is green." });
    const createExchanges = await sendRequestTwice("POST", "/v1/memories", {
      name: server.createResourceName("once"),
      parent_id: memory.id,
    });
    const snapshotExchanges = await sendRequestTwice("POST", `${memory.path}/snapshots`, {
      name: server.createResourceName("once"),
    });
    return {
      record,
      remembered: rememberExchanges,
      revised: reviseExchanges,
      pairs: [rememberExchanges, reviseExchanges, createExchanges, snapshotExchanges],
      after: await listRecords(server, memory, { until: buildHasRecordsPredicate(record) }),
    };
  },
});

export default [
  defineCheck({
    id: "ME-320",
    title:
      "A memory write repeated with the same Idempotency-Key returns the first result and creates no record or version",
    uses: { writes: repeatedWritesProbe },
    verifies: {
      "memories.idempotency-key memories.idempotency-key-always": ({
        writes: { record, remembered, revised, pairs, after },
      }) => {
        for (const { first, repeat } of pairs.filter((pair) => pair.first.ok)) expectReplay(repeat, first);
        const latestWrite = revised.first.ok ? revised : remembered;
        if (latestWrite.repeat.ok) expect(latestWrite.repeat).atField("version").toEqualSameField(latestWrite.first);
        else skipAssertion("the repeated request did not return 2xx");
        const otherRecords = getRecords(after).filter(
          (candidate) => isStated(candidate) && candidate.getField("id").value !== record.id,
        );
        expect(after.deriveValue("further stated records", otherRecords.length)).toEqual(0);
        const currentVersion = findRecord(after, record);
        if (isStated(currentVersion)) expect(currentVersion).atField("version").toEqualSameField(latestWrite.first);
        else skipAssertion("the record was not read as a stated record");
      },
    },
  }),
];
