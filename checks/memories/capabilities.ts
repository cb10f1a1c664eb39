import {
  defineCheck,
  type Exchange,
  expect,
  requireSuccess,
  skipAssertion,
  throwNotApplicable,
} from "../support/index.ts";
import { providerListProbe } from "../support/memories/providers.ts";
import { expectActiveWithoutEnd, isUnsupported } from "../support/memories/record-assertions.ts";
import { findRecord } from "../support/memories/record-lookup.ts";
import { declaredOperationsProbe, mixedProviderRecallProbe, undeclaredFeaturesProbe } from "./capabilities-probes.ts";
import { expectDegradedEntryFormat, expectMissingSignalReported, isDegraded } from "./recall-assertions.ts";

const HISTORY_MODES = ["versions", "snapshots", "none"];

function expectProviderFieldOneOf(listed: Exchange, field: string, allowedValues: unknown[]): void {
  for (const providerDocument of requireSuccess(listed, "memories.providers-list").getField("data").getItems()) {
    expect(providerDocument)
      .atField(field)
      .toBeOneOf(...allowedValues);
  }
}

function requireDefinedResults<Result>(results: (Result | undefined)[], featureName: string): Result[] {
  const definedResults = results.filter((exchange) => exchange !== undefined);
  return definedResults.length > 0
    ? definedResults
    : throwNotApplicable(`every memory provider supports ${featureName}`);
}

function expectOperationSupported(exchange: Exchange | undefined): void {
  if (!exchange) skipAssertion("the memory provider does not declare the operation");
  else
    expect(exchange).toHaveStatusMatching(
      "no memory_unsupported, because the provider declares the operation",
      () => !isUnsupported(exchange),
    );
}

export default [
  defineCheck({
    id: "ME-330",
    title:
      "GET /v1/memories/providers returns valid `isolation`, `derivation`, `history` and `consolidate` fields for each provider",
    uses: { listed: providerListProbe },
    verifies: {
      "memories.providers-list": ({ listed }) => {
        expect(listed).toHaveStatus(200).atField("data").toHaveType("array");
        for (const providerDocument of listed.getField("data").getItems()) {
          expect(providerDocument).atField("id").toBeNonEmpty();
          expect(providerDocument).atField("isolation").toBeOneOf("container", "enforced_filter");
        }
      },
      "memories.provider-derivation": ({ listed }) =>
        expectProviderFieldOneOf(listed, "derivation", ["write_time", "background", "agent", "none"]),
      "memories.provider-history": ({ listed }) =>
        ["history.content", "history.structure"].map((field) => expectProviderFieldOneOf(listed, field, HISTORY_MODES)),
      "memories.provider-consolidate": ({ listed }) =>
        expectProviderFieldOneOf(listed, "consolidate", ["runs", "trigger", false]),
      "memories.provider-entities": ({ listed }) => {
        const declaredEntitySupport = listed
          .getField("data")
          .getItems()
          .map((document) => document.getField("graph.entities"));
        for (const entityMode of declaredEntitySupport.filter(({ isPresent }) => isPresent))
          expect(entityMode).toBeOneOf("derived", "stated", "none");
      },
    },
  }),
  defineCheck({
    id: "ME-331",
    title:
      "A request for a feature that the memory provider does not declare returns 422 memory_unsupported or names it in the `degraded` field",
    uses: { undeclaredFeatures: undeclaredFeaturesProbe },
    verifies: {
      "memories.unsupported-refused": ({ undeclaredFeatures }) =>
        requireDefinedResults(
          undeclaredFeatures.flatMap((providerResult) => providerResult.unsupportedExchanges),
          "named queries, free queries and consolidation",
        ).map((exchange) => expect(exchange).toHaveError(422, "memory_unsupported")),
      "memories.provider-signal-gap": ({ undeclaredFeatures }) =>
        undeclaredFeatures.map(({ provider, recalls }) =>
          recalls.map(({ exchange, signal }) => expectMissingSignalReported(exchange, provider, signal)),
        ),
      "memories.degraded-spelling": ({ undeclaredFeatures }) =>
        undeclaredFeatures.map(({ provider, recalls }) =>
          recalls.map(({ exchange, signal }) => expectDegradedEntryFormat(exchange, provider, signal)),
        ),
      "memories.provider-entities": ({ undeclaredFeatures }) =>
        requireDefinedResults(
          undeclaredFeatures.map((providerResult) => providerResult.entity),
          "entities",
        ).map((exchange) => expect(exchange).toHaveError(422, "memory_unsupported")),
    },
  }),
  defineCheck({
    id: "ME-332",
    title:
      "If the provider does not declare `prime`, GET /prime returns no records; if it does not declare `holds`, a new fact does not end an older one",
    uses: { undeclaredFeatures: undeclaredFeaturesProbe },
    verifies: {
      "memories.provider-no-prime": ({ undeclaredFeatures }) =>
        requireDefinedResults(
          undeclaredFeatures.map((providerResult) => providerResult.unsupportedPrime),
          "prime",
        ).map((exchange) => expect(exchange).toHaveStatus(200).atField("records").toEqual([])),
      "memories.provider-no-holds": ({ undeclaredFeatures }) => {
        for (const { first, second } of requireDefinedResults(
          undeclaredFeatures.map((providerResult) => providerResult.factsWithoutHolds),
          "holds",
        )) {
          for (const list of ["closed", "conflicts"]) expect(second).atField(list).toBeUndefined();
          for (const key of ["holds", "predicate", "value"])
            expect(second).atField(["attributes", key]).toEqualSameField(second.requestJson);
          expectActiveWithoutEnd(first);
        }
      },
    },
  }),
  defineCheck({
    id: "ME-333",
    title:
      "POST /v1/memories/{id}/recall sets the `degraded` field if a descendant memory's provider lacks the requested search signal",
    uses: { mixed: mixedProviderRecallProbe },
    verifies: {
      "memories.recall-nothing-ignored": ({ mixed: { signal, record, exchange } }) =>
        expect(exchange)
          .toHaveStatus(200)
          .atField("degraded")
          .toMeetCondition(
            isDegraded(exchange) || findRecord(exchange, record).isPresent,
            `an entry, because the child's provider lacks the ${signal} signal and its record was not returned`,
          ),
    },
  }),
  defineCheck({
    id: "ME-334",
    title: "A memory provider that declares `revise` or `erase` does not reject that operation with memory_unsupported",
    uses: { operations: declaredOperationsProbe },
    verifies: {
      "memories.revise": ({ operations }) => expectOperationSupported(operations.revised),
      "memories.erase": ({ operations }) => expectOperationSupported(operations.erased),
    },
  }),
];
