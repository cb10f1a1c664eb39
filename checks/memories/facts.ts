import { defineCheck, expect, type ObservedValue, skipAssertion, throwInconclusive } from "../support/index.ts";
import {
  expectActiveWithoutEnd,
  expectRecords,
  expectTimestamp,
  requireSupported,
} from "../support/memories/record-assertions.ts";
import {
  findRecord,
  getReferenceTargets,
  getWriterPrincipal,
  hasReferenceTo,
  isStated,
} from "../support/memories/record-lookup.ts";
import {
  contradictionProbe,
  factSequenceProbe,
  JANUARY,
  JUNE,
  MARCH,
  nonEndingFactsProbe,
  removedContradictionProbe,
  revisedContradictionProbe,
} from "./facts-probes.ts";
import { expectRecalledOnce, isContradictionResult } from "./recall-assertions.ts";
import { requireSignal } from "./search.ts";

function expectNoClosedOrConflicts(written: ObservedValue): void {
  for (const listField of ["closed", "conflicts"]) expect(written).atField(listField).toBeEmptyOrAbsent();
}

function expectFactUnaffected(record: ObservedValue): void {
  expectActiveWithoutEnd(record);
  expect(getReferenceTargets(record, "contradicts")).toEqual([]);
}

export default [
  defineCheck({
    id: "ME-11",
    title:
      'POST /records of a fact with `holds: "one"` ends the value with an earlier valid_from, and reports a conflict if valid_from is equal',
    uses: { factSequence: factSequenceProbe },
    verifies: {
      "memories.holds-answer-lists": ({
        factSequence: { first, second, conflictingFact, earliest, intermediateFact },
      }) => {
        for (const { written } of [first, second, conflictingFact, earliest, intermediateFact]) {
          for (const listField of ["closed", "conflicts"]) expect(written).atField(listField).toHaveType("array");
        }
        expectNoClosedOrConflicts(first.written);
      },
      "memories.holds-ends-earlier": ({ factSequence: { first, second, firstEnded } }) => {
        expect(second.written).atField("closed").toEqual([first.id]);
        expectTimestamp(firstEnded.getField("time.valid_to"), JUNE);
      },
      "memories.holds-ending-writer": ({ factSequence: { firstEnded } }) => {
        if (!firstEnded.getField("time.valid_to").string) return skipAssertion("the first fact has no time.valid_to");
        expect(firstEnded).atField("written_by.kind").toEqual("provider");
        expect(firstEnded).atField("written_by.on_behalf_of").toBeNonEmpty();
      },
      "memories.holds-lists-not-stored": ({ factSequence: { firstEnded } }) =>
        ["closed", "conflicts"].map((listField) =>
          expect(firstEnded).toHaveStatus(200).atField(listField).toBeUndefined(),
        ),
      "memories.holds-history-keeps-world-time": ({ factSequence: { history } }) => {
        if (history?.getField("data").findItem("version", 1).isPresent)
          expect(history.getField("data").findItem("version", 1)).atField("time.valid_to").toBeEmptyOrAbsent();
        else skipAssertion("the record history has no version 1");
      },
      "memories.holds-same-instant-conflicts": ({ factSequence: { second, conflictingFact, secondFinal } }) => {
        expect(conflictingFact.written).atField("conflicts").toEqual([second.id]);
        expect(getReferenceTargets(conflictingFact.written, "contradicts")).toContain(second.id);
        expect(getReferenceTargets(secondFinal, "contradicts")).toContain(conflictingFact.id);
        for (const record of [conflictingFact.written, secondFinal]) expectActiveWithoutEnd(record);
      },
      "memories.holds-late-fact": ({ factSequence: { first, earliest, intermediateFact, firstFinal } }) => {
        expectNoClosedOrConflicts(earliest.written);
        expectTimestamp(earliest.written.getField("time.valid_to"), JANUARY);
        expect(intermediateFact.written).atField("closed").toEqual([first.id]);
        expectTimestamp(intermediateFact.written.getField("time.valid_to"), JUNE);
        expectTimestamp(firstFinal.getField("time.valid_to"), MARCH);
      },
    },
  }),
  defineCheck({
    id: "ME-12",
    title:
      "A `contradicts` reference between two facts appears on both, and POST /recall that matches one fact also returns the other",
    uses: { contradiction: contradictionProbe },
    verifies: {
      "memories.contradicts-on-both": ({ contradiction: { firstRead, second } }) =>
        expect(getReferenceTargets(firstRead, "contradicts")).toContain(second.id),
      "memories.recall-brings-contradiction": ({ contradiction: { first, second, firstRead, recalled } }) => {
        if (!recalled || !hasReferenceTo(firstRead, "contradicts", second))
          return skipAssertion("recall was not requested, or the fact has no contradicts reference");
        const topResult = recalled.getField("results.0.record");
        const isTestFact = [first.id, second.id].includes(topResult.getField("id").string ?? "");
        if (!isTestFact && !isStated(topResult))
          throwInconclusive(
            "the first result of POST /recall is a provider-generated record, not one of the two test facts",
            recalled,
          );
        expectRecords(recalled, [first, second]);
        expect(recalled).toMatchSchema("MemoryRecall");
        const contradictionResults = recalled.getField("results").getItems().filter(isContradictionResult);
        expect(recalled.deriveValue("results brought by contradicts", contradictionResults.length)).toEqual(1);
        for (const result of contradictionResults) {
          expect(result).atField("why").toEqual(["contradicts"]);
          expect(result).atField("score").toBeEmptyOrAbsent();
        }
      },
    },
  }),
  defineCheck({
    id: "ME-260",
    title:
      "When a new fact ends an older one, the older fact gets a new active version with written_by.on_behalf_of set to the new fact's writer",
    uses: { factSequence: factSequenceProbe },
    verifies: {
      "memories.holds-ends-earlier": ({ factSequence: { firstEnded } }) => {
        expect(firstEnded).toHaveStatus(200).atField("status").toEqual("active");
        expect(firstEnded).atField("version").toBeBetween(2, Number.POSITIVE_INFINITY);
        expectTimestamp(firstEnded.getField("time.valid_from"), JANUARY);
      },
      "memories.holds-ending-writer": ({ factSequence: { second, firstEnded } }) => {
        if (firstEnded.getField("time.valid_to").string)
          expect(firstEnded).atField("written_by.on_behalf_of").toEqual(getWriterPrincipal(second.written));
        else skipAssertion("the first fact has no time.valid_to");
      },
      "memories.holds-lists-not-stored": ({ factSequence: { secondFinal, conflictingFinal } }) => {
        expect(secondFinal).toHaveStatus(200).atField("closed").toBeUndefined();
        expect(conflictingFinal).toHaveStatus(200).atField("conflicts").toBeUndefined();
      },
    },
  }),
  defineCheck({
    id: "ME-261",
    title:
      'A new fact ends an older fact only if it has `holds: "one"`, the same subject and predicate, and a different value',
    uses: { nonEndingFacts: nonEndingFactsProbe },
    verifies: {
      "memories.holds-scope": ({ nonEndingFacts: { unrelated, untouched } }) => {
        for (const { written } of unrelated) expectNoClosedOrConflicts(written);
        untouched.forEach(expectFactUnaffected);
      },
      "memories.holds-same-value": ({ nonEndingFacts: { repeats, repeated, untouched } }) => {
        if (untouched.some((record) => record.getField("version").value !== 1))
          return skipAssertion("a stated fact has a version other than 1");
        for (const { written } of repeats) expectNoClosedOrConflicts(written);
        expectFactUnaffected(repeated);
      },
      "memories.valid-from-defaults-to-stated-at": ({ nonEndingFacts: { datedFact } }) =>
        expectTimestamp(datedFact.written.getField("time.valid_from"), JUNE),
    },
  }),
  defineCheck({
    id: "ME-262",
    title:
      "Two facts linked by a `contradicts` reference both keep status active, and the reference remains after a PATCH",
    uses: { contradiction: contradictionProbe, extended: revisedContradictionProbe },
    verifies: {
      "memories.contradicts-closes-nothing": ({ contradiction: { firstRead, second } }) =>
        [firstRead, second.written].map(expectActiveWithoutEnd),
      "memories.reference-survives-target-revision": ({ contradiction: { first, second, firstRead }, extended }) => {
        if (!requireSupported(extended.revised, "revision").ok)
          return skipAssertion("the revision request did not return 2xx");
        expect(getReferenceTargets(extended.secondRead, "contradicts")).toContain(first.id);
        if (hasReferenceTo(firstRead, "contradicts", second))
          expect(getReferenceTargets(extended.revised, "contradicts")).toContain(second.id);
        else skipAssertion("the fact has no contradicts reference");
      },
    },
  }),
  defineCheck({
    id: "ME-263",
    title:
      "POST /recall returns a record that contradicts a result once, after the ranked results, and only while that record is active",
    uses: { contradiction: contradictionProbe, extended: revisedContradictionProbe },
    verifies: {
      "memories.recall-brings-contradiction": ({ contradiction: { provider }, extended: { recalled } }) => {
        requireSignal(provider);
        const contradictionFlags = recalled?.getField("results").getItems().map(isContradictionResult) ?? [];
        if (recalled && contradictionFlags.includes(true))
          expect(recalled.deriveValue("brought along", contradictionFlags)).toEqual(contradictionFlags.toSorted());
        else skipAssertion("recall returned no contradicting record");
      },
      "memories.recall-contradiction-once": ({ contradiction: { first }, extended: { recalled } }) => {
        if (recalled && findRecord(recalled, first).isPresent) expectRecalledOnce(recalled, first);
        else skipAssertion("the recall request was not sent or did not return the record");
      },
      "memories.recall-contradiction-active-only": ({ contradiction: { first }, extended: { recallAfterForget } }) => {
        if (recallAfterForget?.ok) expectRecords(recallAfterForget, [], [first]);
        else skipAssertion("the recall after the forget request did not return 2xx");
      },
    },
  }),
  defineCheck({
    id: "ME-264",
    title:
      "POST /recall returns each of two contradicting facts once if both match, and a `contradicts` reference that a PATCH removes leaves both facts",
    uses: { contradiction: contradictionProbe, removed: removedContradictionProbe },
    verifies: {
      "memories.recall-contradiction-once": ({ contradiction: { first, second }, removed: { recalled } }) => {
        if (!recalled) return skipAssertion("the recall request was not sent");
        for (const record of [first, second])
          if (findRecord(recalled, record).isPresent) expectRecalledOnce(recalled, record);
      },
      "memories.contradicts-on-both": ({ removed: { source, targetRead } }) => {
        if (targetRead?.ok) expect(getReferenceTargets(targetRead, "contradicts")).notToContain(source.id);
        else skipAssertion("the revision did not remove the reference");
      },
    },
  }),
];
