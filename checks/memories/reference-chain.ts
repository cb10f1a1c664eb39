import { BOUNDARY_DEPTHS } from "../support/boundary-values.ts";
import { defineCheck, defineProbe, type Exchange, expect, skipAssertion } from "../support/index.ts";
import {
  expectErasedTextAbsent,
  expectRecordsUnlessPartial,
  isErasureComplete,
  requireErased,
} from "../support/memories/record-assertions.ts";
import { listRecords } from "../support/memories/record-listing.ts";
import { buildHasRecordsPredicate } from "../support/memories/record-lookup.ts";
import { createIsolatedMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import { buildReference, eraseRecords, rememberRecord, type TestRecord } from "../support/memories/test-record.ts";
import { fetchGraph } from "./search.ts";

const MAX_HOP_COUNT = 3;
const [CHAIN_TOKEN, SEPARATE_TOKEN] = ["tamarind", "quince"];

/** A `source` note, and a chain of 7 notes that each quote the one before and are `derived_from` it. */
const referenceChainProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const memory = await createIsolatedMemory(server, rootMemory, "chain");
    const rememberNote = (index: number, references: object[]): Promise<TestRecord> =>
      rememberRecord(server, memory, { type: "note", content: `copy ${index} of ${CHAIN_TOKEN}.`, references });
    const source = await rememberNote(0, []);
    const derivedRecords: TestRecord[] = [];
    while (derivedRecords.length < BOUNDARY_DEPTHS.past5)
      derivedRecords.push(
        await rememberNote(derivedRecords.length + 1, [
          buildReference("derived_from", derivedRecords.at(-1) ?? source),
        ]),
      );
    const graphs = [];
    // From each end, so that references are followed in both directions.
    for (const chain of [[source, ...derivedRecords], [source, ...derivedRecords].toReversed()]) {
      const [near, far] = [chain.slice(0, MAX_HOP_COUNT + 1), chain.slice(MAX_HOP_COUNT + 1)];
      const request = { around: chain[0]?.id, hops: MAX_HOP_COUNT };
      graphs.push({
        near,
        far,
        exchange: await fetchGraph(server, memory, request, buildHasRecordsPredicate(...near)),
      });
    }
    return { memory, source, derived: derivedRecords, graphs };
  },
});

/** Erases the source of the chain and a separate note in one request. */
const eraseChainProbe = defineProbe({
  deletes: { chain: referenceChainProbe },
  async run(server, { chain: { memory, source, derived } }) {
    const unrelatedRecord = await rememberRecord(server, memory, { type: "note", content: `a ${SEPARATE_TOKEN}.` });
    const exchange = await eraseRecords(server, memory, source.id, unrelatedRecord.id);
    const eraseExchange = requireErased(exchange);
    // A server may count only what its provider wrote as derived. One that counts a stated record must follow the chain.
    const isErasureCascading = eraseExchange
      .getField("erased")
      .getItems()
      .some(({ value }) => value === derived[0]?.id);
    const tokens = isErasureCascading ? [SEPARATE_TOKEN, CHAIN_TOKEN] : [SEPARATE_TOKEN];
    const isErasureVisible = ({ text }: Exchange): boolean =>
      !isErasureComplete(eraseExchange) || tokens.every((token) => !text.includes(token));
    return {
      separate: unrelatedRecord,
      erased: eraseExchange,
      cascades: isErasureCascading,
      after: await listRecords(server, memory, { until: isErasureVisible }),
    };
  },
});

export default [
  defineCheck({
    id: "ME-660",
    title:
      "POST /v1/memories/{id}/graph with `hops: 3` follows a chain of references for exactly 3 steps in each direction",
    uses: { chain: referenceChainProbe },
    verifies: {
      "memories.graph-around": ({ chain: { graphs } }) => {
        for (const { exchange, near, far } of graphs) {
          // A reference that the provider added may shorten the path.
          const edges = exchange.getField("edges").getItems();
          const hasShortcut = edges.some((edge) => edge.getField("rel").value !== "derived_from");
          expectRecordsUnlessPartial(exchange, near, hasShortcut ? [] : far);
        }
      },
    },
  }),

  defineCheck({
    id: "ME-661",
    title:
      "POST /erase removes every record in record_ids, and either removes all records derived from them or lists those in the `unreachable` field",
    uses: { chain: referenceChainProbe, erasure: eraseChainProbe },
    verifies: {
      "memories.erase": ({ chain: { source }, erasure: { separate, erased, after } }) => {
        for (const { id } of [source, separate]) expect(erased).atField("erased").toContain(id);
        if (isErasureComplete(erased)) expectErasedTextAbsent(after, SEPARATE_TOKEN);
        else skipAssertion("the erasure was not reported as complete");
      },
      "memories.erase-derived": ({ erasure: { erased, cascades, after } }) => {
        if (cascades && isErasureComplete(erased)) expectErasedTextAbsent(after, CHAIN_TOKEN);
        else skipAssertion("the erasure was not reported as complete, or included no stated derived record");
      },
    },
  }),
];
