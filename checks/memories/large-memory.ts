import { expectPagesMatchUnpaged, expectPagesWithinLimit } from "../support/contracts/paging.ts";
import { defineCheck, expect, skipAssertion } from "../support/index.ts";
import { expectRecordsUnlessPartial, isPartial } from "../support/memories/record-assertions.ts";
import { getRecords, isSameRecord } from "../support/memories/record-lookup.ts";
import {
  filteredPagingProbe,
  largeMemoryProbe,
  largeMemoryReadsProbe,
  largeMemoryRecallProbe,
} from "./large-memory-probes.ts";

export default [
  defineCheck({
    id: "ME-645",
    title:
      "In a memory with 53 records, GET /records, POST /graph and GET /prime include the first and last record, and records.count counts them",
    uses: { large: largeMemoryProbe, reads: largeMemoryReadsProbe },
    verifies: {
      "memories.record-list": ({ large: { listed, records } }) => expectRecordsUnlessPartial(listed, records),
      "memories.counts": ({ large: { records }, reads: { read } }) => {
        const count = read.getField("records.count");
        if (count.number === undefined) skipAssertion("records.count is not a number");
        else expect(count).toBeBetween(records.length, Infinity);
      },
      "memories.graph-whole": ({ large: { records }, reads: { graph } }) => expectRecordsUnlessPartial(graph, records),
      "memories.graph-types": ({ large: { procedures }, reads: { graphByType } }) =>
        expectRecordsUnlessPartial(graphByType, procedures),
      "memories.prime-standing-only": ({ large: { procedures, notes }, reads: { primed } }) =>
        primed ? expectRecordsUnlessPartial(primed, procedures, notes) : skipAssertion("priming is unsupported"),
    },
  }),

  defineCheck({
    id: "ME-646",
    title:
      "POST /v1/memories/{id}/recall applies the `types` and `filters` fields before `limit`, and filters match 0, false and special characters",
    uses: { large: largeMemoryProbe, recalls: largeMemoryRecallProbe },
    verifies: {
      "memories.recall-types": ({ large: { procedures }, recalls: { byType } }) =>
        expectRecordsUnlessPartial(byType, procedures),
      "memories.recall-filters": ({ large: { procedures, notes }, recalls: { byAttribute } }) => {
        if (byAttribute.length === 0) skipAssertion("the provider does not declare the filters signal");
        for (const exchange of byAttribute)
          if (isPartial(exchange)) skipAssertion("the recall response is degraded");
          else expectRecordsUnlessPartial(exchange, procedures, notes);
      },
    },
  }),

  defineCheck({
    id: "ME-647",
    title:
      "Paging through GET /v1/memories/{id}/records returns each record once, for any limit, type or include parameter and after a deletion",
    uses: { large: largeMemoryProbe, paging: filteredPagingProbe },
    verifies: {
      "memories.record-list-paging": ({ large: { notes }, paging: { active, samples, inPages } }) => {
        expectPagesMatchUnpaged(samples);
        expectPagesWithinLimit(samples);
        const records = [...active, ...notes];
        const listedOnceCount = records.filter(
          (record) => getRecords(inPages).filter((listed) => isSameRecord(listed, record)).length === 1,
        ).length;
        expect(inPages.deriveValue("records listed once", listedOnceCount)).toHaveStatus(200).toEqual(records.length);
      },
      "memories.record-list-type": ({ paging: { active, samples } }) => {
        for (const { unpaged } of samples.filter((sample) => sample.unpaged.stopReason === "last_page")) {
          const listedIds = unpaged.last.deriveValue("record ids", unpaged.keys);
          for (const { id } of active) expect(listedIds).toContain(id);
          for (const record of unpaged.pages.flatMap(getRecords)) expect(record).atField("type").toEqual("procedure");
        }
      },
    },
  }),
];
