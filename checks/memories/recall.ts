import {
  defineCheck,
  type Exchange,
  expect,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
} from "../support/index.ts";
import { RECALL_SIGNALS } from "../support/memories/providers.ts";
import { expectRecords } from "../support/memories/record-assertions.ts";
import { findEntry, findRecord } from "../support/memories/record-lookup.ts";
import type { TestMemory } from "../support/memories/test-memory.ts";
import type { TestRecord } from "../support/memories/test-record.ts";
import {
  expectDegradedEntryFormat,
  expectMissingSignalReported,
  expectRecalledOnce,
  findDegradedEntries,
  isContradictionResult,
  isDegraded,
  isSubtreeCapped,
} from "./recall-assertions.ts";
import {
  filteredRecallProbe,
  recallSignalsProbe,
  recallTreeProbe,
  recallTypesAndLimitProbe,
  subtreeTypesAndLimitProbe,
  textRecallProbe,
} from "./recall-probes.ts";
import { requireSignal } from "./search.ts";

function findRecallResult(exchange: Exchange, record: TestRecord): ObservedValue {
  return findEntry(exchange.getField("results"), record);
}

function expectAdjacentMemory(adjacentMemory: ObservedValue, { created }: TestMemory): void {
  for (const field of ["id", "name", "description"]) expect(adjacentMemory).atField(field).toEqualSameField(created);
  expect(adjacentMemory).atField("records").toHaveType("object");
}

/** Expects the `included` records and none of `excluded`, unless `degraded` names `requestField`. */
function expectRecordsUnlessDegraded(
  exchange: Exchange,
  requestField: string,
  included: TestRecord[],
  excluded: TestRecord[],
): void {
  if (findDegradedEntries(exchange, requestField).length > 0) expect(exchange).toHaveStatus(200);
  else expectRecords(exchange, included, excluded);
}

export default [
  defineCheck({
    id: "ME-03",
    title: "POST /recall searches the memory and its descendants, never its ancestors, and names each result's memory",
    uses: { tree: recallTreeProbe },
    verifies: {
      "memories.recall-answer": ({ tree }) => expect(tree.fromChild).toHaveStatus(200).toMatchSchema("MemoryRecall"),
      "memories.recall-query": ({ tree }) => tree.signal === "query" && expectRecords(tree.fromChild, [tree.inChild]),
      "memories.recall-text": ({ tree }) => tree.signal === "text" && expectRecords(tree.fromChild, [tree.inChild]),
      "memories.recall-subtree": ({ tree: { fromRoot, fromChild, inChild } }) => {
        if (findRecord(fromChild, inChild).isPresent && !isSubtreeCapped(fromRoot)) expectRecords(fromRoot, [inChild]);
        else skipAssertion("recall from the child did not return its record, or the subtree is capped");
      },
      "memories.recall-result-memory": ({ tree: { fromRoot, inChild, child } }) => {
        if (findRecord(fromRoot, inChild).isPresent)
          expect(findRecallResult(fromRoot, inChild)).atField("memory.id").toEqual(child.id);
        else skipAssertion("the record is absent from the results");
      },
      "memories.recall-parent": ({ tree }) => expect(tree.fromChild).atField("parent.id").toEqual(tree.root.id),
      "memories.recall-children": ({ tree: { fromRoot, child } }) =>
        expect(fromRoot.getField("children").findItem("id", child.id))
          .atField("description")
          .toEqualSameField(child.created),
      "memories.recall-depth": ({ tree }) => expectRecordsUnlessDegraded(tree.depthZero, "depth", [], [tree.inChild]),
      "memories.recall-never-up": ({ tree }) => expectRecords(tree.fromChild, [], [tree.inRoot]),
    },
  }),
  defineCheck({
    id: "ME-04",
    title:
      "POST /v1/memories/{id}/recall lists an unsupported search signal in the `degraded` field, and returns 422 if the request has no signal",
    uses: { signalRecalls: recallSignalsProbe },
    verifies: {
      "memories.provider-signal-gap": ({ signalRecalls: { provider, recallsBySignal } }) =>
        RECALL_SIGNALS.map((signal) => expectMissingSignalReported(recallsBySignal[signal], provider, signal)),
      "memories.degraded-spelling": ({ signalRecalls: { provider, recallsBySignal } }) =>
        RECALL_SIGNALS.map((signal) => expectDegradedEntryFormat(recallsBySignal[signal], provider, signal)),
      "memories.recall-needs-a-signal": ({ signalRecalls }) => expect(signalRecalls.withoutSignal).toHaveStatus(422),
    },
  }),
  defineCheck({
    id: "ME-240",
    title:
      "POST /v1/memories/{id}/recall searches all descendant memories unless the `depth` field limits it, while GET /records lists only one memory",
    uses: { tree: recallTreeProbe },
    verifies: {
      "memories.recall-subtree": ({ tree: { fromRoot, fromChild, inRoot, inChild, inSibling, inGrandchild } }) => {
        if (!findRecord(fromChild, inChild).isPresent || isSubtreeCapped(fromRoot))
          return skipAssertion("recall from the child did not return its record, or the subtree is capped");
        expectRecords(fromRoot, [inRoot, inChild, inSibling, inGrandchild]);
      },
      "memories.recall-depth": ({ tree: { fromRoot, depthZero, depthOne, inRoot, inChild, inGrandchild } }) => {
        const filterIndexedRecords = (...records: TestRecord[]): TestRecord[] =>
          records.filter((record) => findRecord(fromRoot, record).isPresent);
        expectRecordsUnlessDegraded(depthZero, "depth", filterIndexedRecords(inRoot), [inChild, inGrandchild]);
        expectRecordsUnlessDegraded(depthOne, "depth", filterIndexedRecords(inRoot, inChild), [inGrandchild]);
      },
      "memories.recall-never-up": ({ tree: { fromChild, inRoot, inSibling } }) =>
        expectRecords(requireSuccess(fromChild, "memories.recall-answer"), [], [inRoot, inSibling]),
      "memories.record-list": ({ tree: { listed, inRoot, inChild, inSibling, inGrandchild } }) =>
        expectRecords(listed, [inChild], [inRoot, inSibling, inGrandchild]),
    },
  }),
  defineCheck({
    id: "ME-241",
    title: "POST /recall returns each result's memory, and the parent and direct children of the requested memory",
    uses: { tree: recallTreeProbe },
    verifies: {
      "memories.recall-result-memory": ({ tree: { fromRoot, inChild, child } }) => {
        for (const result of fromRoot.getField("results").getItems())
          expect(result.getField("memory.id")).toEqual(result.getField("record.memory_id"));
        const result = findRecallResult(fromRoot, inChild);
        if (result.isPresent) expect(result.getField("memory")).atField("name").toEqualSameField(child.created);
        else skipAssertion("the record is absent from the results");
      },
      "memories.recall-parent": ({ tree: { fromRoot, fromChild, root } }) => {
        expectAdjacentMemory(requireSuccess(fromChild, "memories.recall-answer").getField("parent"), root);
        if (root.created.getField("parent_id").value === null) expect(fromRoot).atField("parent").toBeUndefined();
        else skipAssertion("parent_id of the test memory is not null");
      },
      "memories.recall-children": ({ tree: { fromRoot, child, sibling } }) => {
        const children = requireSuccess(fromRoot, "memories.recall-answer").getField("children");
        expect(children.pluckField("id")).toHaveSameMembers([child.id, sibling.id]);
        expectAdjacentMemory(children.findItem("id", child.id), child);
      },
    },
  }),
  defineCheck({
    id: "ME-242",
    title:
      "POST /v1/memories/{id}/recall returns matching records for each search signal that the provider declares, and names it in the `why` field",
    uses: { signalRecalls: recallSignalsProbe },
    verifies: {
      "memories.recall-query": ({ signalRecalls: { provider, recallsBySignal, goldTierRecord } }) => {
        if (provider.signals.includes("query")) expectRecords(recallsBySignal.query, [goldTierRecord]);
        else skipAssertion("the provider does not declare the query signal");
      },
      "memories.recall-text": ({
        signalRecalls: { provider, recallsBySignal, goldTierRecord, note, offTopicRecord },
      }) => {
        if (provider.signals.includes("text"))
          expectRecords(recallsBySignal.text, [goldTierRecord, note], [offTopicRecord]);
        else skipAssertion("the provider does not declare the text signal");
      },
      "memories.recall-filters": ({
        signalRecalls: { provider, recallsBySignal, goldTierRecord, note, offTopicRecord },
      }) => {
        if (provider.signals.includes("filters"))
          expectRecords(recallsBySignal.filters, [goldTierRecord, note], [offTopicRecord]);
        else skipAssertion("the provider does not declare the filters signal");
      },
      "memories.recall-why": ({ signalRecalls: { provider, recallsBySignal, goldTierRecord } }) => {
        requireSignal(provider);
        for (const signal of provider.signals) {
          const result = findRecallResult(recallsBySignal[signal], goldTierRecord);
          if (result.isPresent) expect(result).atField("why").toEqual([signal]);
          else skipAssertion("the record is absent from the results");
        }
      },
    },
  }),
  defineCheck({
    id: "ME-243",
    title:
      "POST /v1/memories/{id}/recall matches the `text` field against record titles, and returns a valid MemoryRecall when nothing matches",
    uses: { signalRecalls: recallSignalsProbe, textRecalls: textRecallProbe },
    verifies: {
      "memories.title-searched": ({ signalRecalls, textRecalls }) =>
        expectRecords(textRecalls.byTitle, [signalRecalls.note]),
      "memories.recall-answer": ({ textRecalls }) =>
        expect(textRecalls.withoutMatch).toHaveStatus(200).toMatchSchema("MemoryRecall"),
    },
  }),
  defineCheck({
    id: "ME-244",
    title:
      "The `filters` field of POST /v1/memories/{id}/recall selects by type and attribute, supports and/or, and works with `text` or `query`",
    uses: { signalRecalls: recallSignalsProbe, filtered: filteredRecallProbe },
    verifies: {
      "memories.recall-filters": ({
        signalRecalls: { goldTierRecord, note, offTopicRecord },
        filtered: { byTier, byType },
      }) => {
        expectRecords(byTier, [goldTierRecord, offTopicRecord], [note]);
        expectRecordsUnlessDegraded(byType, "filters", [note], [goldTierRecord, offTopicRecord]);
      },
      "memories.recall-filters-combined": ({
        signalRecalls: { goldTierRecord, note, offTopicRecord },
        filtered: { both, either },
      }) => {
        expectRecordsUnlessDegraded(both, "filters", [goldTierRecord], [note, offTopicRecord]);
        expectRecordsUnlessDegraded(either, "filters", [note, offTopicRecord], [goldTierRecord]);
      },
      "memories.recall-signals-fused": ({
        signalRecalls: { goldTierRecord, note, offTopicRecord },
        filtered: { fused },
      }) => {
        if (!fused) return skipAssertion("no recall with several signals was sent");
        const { exchange, recallSignal } = fused;
        expectRecalledOnce(exchange, goldTierRecord);
        if (isDegraded(exchange)) return skipAssertion("the recall response is degraded");
        // A result may match only one signal, but then `why` must show that the other signal was applied too.
        const reasons = exchange.getField("results").pluckField("why");
        if (findRecord(exchange, note).isPresent) expect(reasons).toContainTextDeep("filters");
        if (findRecord(exchange, offTopicRecord).isPresent) expect(reasons).toContainTextDeep(recallSignal);
      },
    },
  }),
  defineCheck({
    id: "ME-245",
    title:
      "POST /v1/memories/{id}/recall applies the `types` and `limit` fields to the combined results of the memory and its descendants",
    uses: {
      signalRecalls: recallSignalsProbe,
      narrowed: recallTypesAndLimitProbe,
      tree: recallTreeProbe,
      subtree: subtreeTypesAndLimitProbe,
    },
    verifies: {
      "memories.recall-types": ({ signalRecalls: { goldTierRecord, note }, narrowed, tree, subtree }) => {
        expectRecordsUnlessDegraded(narrowed.notes, "types", [note], [goldTierRecord]);
        expectRecordsUnlessDegraded(subtree.notes, "types", [], [tree.inChild, tree.inGrandchild]);
      },
      "memories.recall-limit": ({ narrowed, subtree }) => {
        for (const { limitOne } of [narrowed, subtree]) {
          const rankedResults = limitOne
            .getField("results")
            .getItems()
            .filter((result) => !isContradictionResult(result));
          expect(limitOne.deriveValue("ranked results", rankedResults.length)).toHaveStatus(200).toBeBetween(0, 1);
        }
      },
    },
  }),
];
