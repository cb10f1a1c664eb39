import {
  defineCheck,
  expect,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
  throwInconclusive,
} from "../support/index.ts";
import { expectMemoriesNotLeaked } from "../support/memories/memory-assertions.ts";
import { expectRecords, expectRecordsUnlessPartial, requireComplete } from "../support/memories/record-assertions.ts";
import { findRecord, getReferenceTargets, isSameRecord } from "../support/memories/record-lookup.ts";
import type { TestRecord } from "../support/memories/test-record.ts";
import {
  permissionTreeProbe,
  permissionTreeRecordsProbe,
  secondMemberGraphProbe,
  secondMemberPrimeProbe,
  secondMemberRecallProbe,
  secondMemberReferenceReadsProbe,
  unreadableContradictionProbe,
  unreadableReferenceProbe,
} from "./permission-tree-probes.ts";

function findReference({ id, address }: TestRecord, record: ObservedValue): ObservedValue {
  const references = record.getField("references");
  const candidates = references.filterItems("record_id", id);
  // A reference that the reader may not follow has no memory_id.
  return (
    candidates.find((each) => each.getField("memory_id").value === address.memory_id) ??
    candidates.find((each) => !each.getField("memory_id").value) ??
    references.findItem("record_id", id)
  );
}

function expectUnredactedReference(record: ObservedValue, target: TestRecord): void {
  expect(getReferenceTargets(record, "derived_from")).toContain(target.id);
  expect(findReference(target, record)).atField("memory_id").toEqual(target.address.memory_id);
}

/** Expects the redacted form of a reference whose `target` the caller cannot read. */
function expectRedactedReference(record: ObservedValue, target: TestRecord): void {
  expect(findReference(target, record)).toEqual({ record_id: target.id, available: false });
}

/** As `expectRedactedReference`, for a result that may omit the record or its references. */
function expectRedactedIfPresent(record: ObservedValue, target: TestRecord): void {
  if (record.getField("references.0").isPresent) expectRedactedReference(record, target);
  else skipAssertion("the result has no references of the record");
}

export default [
  defineCheck({
    id: "ME-130",
    title: "POST /recall returns only the records, children and parent that the caller can read",
    uses: {
      permissionTree: permissionTreeProbe,
      records: permissionTreeRecordsProbe,
      exchange: secondMemberRecallProbe,
    },
    verifies: {
      "memories.recall-only-readable": ({ records, exchange }) =>
        expectRecords(exchange, [records.referencingRecord], [records.secret, ...records.restrictedRecords]),
      "memories.reference-unreadable": ({ records, exchange }) =>
        expectRedactedIfPresent(findRecord(exchange, records.referencingRecord), records.secret),
      "memories.recall-granted-inside-cutoff": ({ records, exchange }) =>
        expectRecords(exchange, [records.grantedBelowRestricted]),
      "memories.recall-children-only-readable": ({ permissionTree, exchange }) =>
        expect(exchange.getField("children").pluckField("id")).notToContain(permissionTree.restrictedChild.id),
      "memories.recall-parent-hidden": ({ exchange }) => expect(exchange).atField("parent").toBeUndefined(),
      "memories.existence-not-revealed": ({
        permissionTree: { top, sibling, restrictedChild, belowRestricted },
        exchange,
      }) => expectMemoriesNotLeaked(exchange, [top, sibling, restrictedChild, belowRestricted]),
    },
  }),
  defineCheck({
    id: "ME-131",
    title: "GET /v1/memories/{id}/prime with the depth parameter returns only records that the caller can read",
    uses: { records: permissionTreeRecordsProbe, exchange: secondMemberPrimeProbe },
    verifies: {
      "memories.reference-unreadable": ({ records, exchange }) =>
        expectRedactedIfPresent(findRecord(exchange, records.referencingRecord), records.secret),
      "memories.prime-only-readable": ({ records, exchange }) =>
        expectRecords(exchange, [records.referencingRecord], [records.secret, ...records.restrictedRecords]),
    },
  }),
  defineCheck({
    id: "ME-132",
    title:
      "A reference to a record that the caller cannot read is returned with only `record_id` and `available: false`",
    uses: {
      permissionTree: permissionTreeProbe,
      records: permissionTreeRecordsProbe,
      referencingRecord: secondMemberReferenceReadsProbe,
    },
    verifies: {
      "memories.reference-unreadable": ({
        records: { referencingRecord, secret },
        referencingRecord: { read, lists, graph },
      }) => {
        const recordViews = [read, ...[...lists, graph].map((exchange) => findRecord(exchange, referencingRecord))];
        for (const recordView of recordViews.filter(({ isPresent }) => isPresent))
          expectRedactedReference(recordView, secret);
      },
      "memories.graph-unreadable-target": ({
        records: { referencingRecord, secret },
        referencingRecord: { graph },
      }) => {
        expectRecords(requireSuccess(graph, "memories.graph"), [referencingRecord], [secret]);
        const edge =
          graph
            .getField("edges")
            .getItems()
            .find((each) => isSameRecord(each.getField("to"), secret, "record_id")) ??
          requireComplete(graph).getField("edges").findItem("to.record_id", secret.id);
        expect(edge).atField("available").toEqual(false);
        for (const field of ["rel", "to.memory_id"]) expect(edge).atField(field).toBeEmptyOrAbsent();
      },
      "memories.existence-not-revealed": ({
        permissionTree: { top, sibling, restrictedChild, belowRestricted },
        referencingRecord: { read, lists, graph },
      }) =>
        [read, ...lists, graph].map((exchange) =>
          expectMemoriesNotLeaked(exchange, [top, sibling, restrictedChild, belowRestricted]),
        ),
    },
  }),
  defineCheck({
    id: "ME-133",
    title: "A writer can reference a record that it cannot read, and its later revisions do not remove that reference",
    uses: { records: permissionTreeRecordsProbe, unreadableReference: unreadableReferenceProbe },
    verifies: {
      "memories.reference-write-needs-no-read": ({ records, unreadableReference }) =>
        expectUnredactedReference(unreadableReference.asWritten, records.secret),
      "memories.reference-unreadable": ({ records: { secret }, unreadableReference: { written } }) => {
        if (findReference(secret, written).isPresent) expectRedactedReference(written, secret);
        else skipAssertion("the record has no reference to the restricted record");
      },
      "memories.reference-hidden-survives-revision": ({
        records: { secret },
        unreadableReference: { asWritten, revisions },
      }) => {
        if (!findReference(secret, asWritten).isPresent)
          return skipAssertion("the record has no reference to the restricted record");
        for (const readAfterRevision of revisions) {
          const storedReferences = readAfterRevision
            .getField("references")
            .getItems()
            .filter((each) => isSameRecord(each, secret, "record_id"))
            .map(({ value }) => value);
          expect(readAfterRevision.deriveValue("references to the hidden record", storedReferences)).toEqual([
            findReference(secret, asWritten).value,
          ]);
        }
      },
    },
  }),
  defineCheck({
    id: "ME-134",
    title: "POST /recall omits a contradicting record that the caller cannot read",
    uses: { hidden: unreadableContradictionProbe },
    verifies: {
      "memories.recall-contradiction-readable-only": ({ hidden: { fact, contradictedFact, exchange } }) => {
        if (!findRecord(requireSuccess(exchange, "memories.read-privilege"), fact).isPresent) {
          throwInconclusive(
            "the recall did not return the contradicting fact. Run again when indexing has caught up",
            exchange,
          );
        }
        expectRecords(exchange, [], [contradictedFact]);
      },
    },
  }),

  defineCheck({
    id: "ME-672",
    title:
      "POST /v1/memories/{id}/graph returns only records that the caller can read, even if the `around` field names an unreadable record",
    uses: { records: permissionTreeRecordsProbe, graphs: secondMemberGraphProbe },
    verifies: {
      "memories.graph-whole": ({
        records: { referencingRecord, grantedBelowRestricted, secret, restrictedRecords },
        graphs: { whole, aroundHidden },
      }) => {
        expectRecordsUnlessPartial(
          requireSuccess(whole, "memories.graph"),
          [referencingRecord, grantedBelowRestricted],
          [secret, ...restrictedRecords],
        );
        if (aroundHidden.ok) expectRecordsUnlessPartial(aroundHidden, [], restrictedRecords);
        else expect(aroundHidden).toHaveClientErrorStatus();
      },
    },
  }),
];
