import { defineCheck, type Exchange, expect, requireSuccess, skipAssertion, throwBlocked } from "../support/index.ts";
import { expectRecords, requireComplete } from "../support/memories/record-assertions.ts";
import { findRecord, getRecordIds, getRecords, isSameRecord } from "../support/memories/record-lookup.ts";
import type { TestRecord } from "../support/memories/test-record.ts";
import { primeDepthProbe, primeOverBudgetProbe, primeProbe } from "./prime-probes.ts";

function expectPrimedBefore(primed: Exchange, newer: TestRecord, older: TestRecord): void {
  const [newerIndex = -1, olderIndex = -1] = [newer, older].map((record) =>
    getRecords(primed).findIndex((candidate) => isSameRecord(candidate, record)),
  );
  if (newerIndex < 0 || olderIndex < 0) skipAssertion("the priming response lacks one of the two records");
  else
    expect(getRecordIds(primed)).toMeetCondition(newerIndex < olderIndex, `${newer.id}, the newer, before ${older.id}`);
}

export default [
  defineCheck({
    id: "ME-13",
    title:
      "GET /v1/memories/{id}/prime returns the records marked `standing: true`, newest first, within the budget parameter",
    uses: { primed: primeProbe },
    verifies: {
      "memories.prime": ({ primed: { provider, fullBudget } }) => {
        expect(fullBudget).toHaveStatus(200).toMatchSchema("MemoryPrime");
        if (provider.supportsPrime && fullBudget.getField("records.0").isPresent)
          expect(fullBudget).atField("tokens").toBeBetween(1, Number.POSITIVE_INFINITY);
        else skipAssertion("priming is unsupported or returned no records");
      },
      "memories.provider-no-prime": ({ primed: { provider, fullBudget } }) =>
        !provider.supportsPrime && expect(fullBudget).atField("records").toEqual([]),
      "memories.prime-standing-only": ({ primed: { provider, fullBudget, older, newer, nonStandingRecord } }) => {
        if (provider.supportsPrime && fullBudget.ok) expectRecords(fullBudget, [older, newer], [nonStandingRecord]);
        else skipAssertion("priming is unsupported or did not return 2xx");
      },
      "memories.prime-newest-first": ({ primed: { fullBudget, older, newer } }) =>
        expectPrimedBefore(fullBudget, newer, older),
      "memories.prime-budget": ({ primed: { fullBudget, minimalBudget } }) => {
        if (fullBudget.getField("records.1").isPresent)
          expect(getRecordIds(minimalBudget))
            .toHaveStatus(200)
            .toEqual([fullBudget.getField("records.0.id").value]);
        else skipAssertion("the priming response has fewer than 2 records");
      },
      "memories.prime-truncated": ({ primed: { fullBudget, minimalBudget, older, newer } }) => {
        if (![older, newer].every((record) => findRecord(fullBudget, record).isPresent))
          return skipAssertion("the priming response lacks one of the two records");
        expect(fullBudget).atField("truncated").toEqual(false);
        if (!minimalBudget.getField("records.1").isPresent) expect(minimalBudget).atField("truncated").toEqual(true);
        else skipAssertion("the priming response with the minimal budget has more than 1 record");
      },
      "memories.prime-depth": ({ primed: { provider, fromRoot, older, newer } }) => {
        if (provider.supportsPrime) expectRecords(requireSuccess(fromRoot, "memories.prime"), [], [older, newer]);
        else skipAssertion("the provider does not support priming");
      },
    },
  }),
  defineCheck({
    id: "ME-270",
    title:
      "GET /v1/memories/{id}/prime?depth=N includes records from N levels of descendant memories, and none from ancestors",
    uses: { primed: primeProbe, deeper: primeDepthProbe },
    verifies: {
      "memories.prime-depth": ({
        primed: { older },
        deeper: { ancestorRecord, descendantRecord, fromChild, fromRoot },
      }) => {
        expectRecords(requireSuccess(fromChild, "memories.prime"), [older, descendantRecord], [ancestorRecord]);
        expectRecords(fromRoot, [ancestorRecord, older], [descendantRecord]);
      },
      "memories.prime-newest-first": ({
        primed: { older },
        deeper: { ancestorRecord, descendantRecord, fromChild, fromRoot },
      }) => {
        expectPrimedBefore(fromChild, descendantRecord, older);
        expectPrimedBefore(fromRoot, ancestorRecord, older);
      },
      "memories.prime-standing-only": ({ deeper: { standingFalseRecord, fromChild } }) =>
        expectRecords(requireSuccess(fromChild, "memories.prime"), [], [standingFalseRecord]),
    },
  }),
  defineCheck({
    id: "ME-271",
    title: "GET /v1/memories/{id}/prime stops at the first record that would exceed the budget parameter",
    uses: { overBudget: primeOverBudgetProbe },
    verifies: {
      "memories.prime-budget": ({ overBudget: { records, fullBudget, smallBudget } }) => {
        if (!records.every((record) => findRecord(requireSuccess(fullBudget, "memories.prime"), record).isPresent))
          throwBlocked(
            "memories.prime-standing-only",
            getRecordIds(requireComplete(fullBudget)),
            "every standing record",
          );
        // A provider may add standing records between the two reads.
        const getTestRecordIds = (exchange: Exchange): unknown[] =>
          getRecordIds(requireSuccess(exchange, "memories.prime"))
            .getItems()
            .map(({ value }) => value)
            .filter((id) => records.some((record) => record.id === id));
        const returnedIds = getTestRecordIds(smallBudget);
        expect(smallBudget.deriveValue("records taken", returnedIds)).toEqual(
          getTestRecordIds(fullBudget).slice(0, returnedIds.length),
        );
      },
    },
  }),
];
