import { defineCheck, expect, type ObservedValue, skipAssertion } from "../support/index.ts";
import { isUnsupported } from "../support/memories/record-assertions.ts";
import type { TestRecord } from "../support/memories/test-record.ts";
import { buildReference } from "../support/memories/test-record.ts";
import {
  entityRelationshipProbe,
  extendedGraphProbe,
  orphanedReferenceProbe,
  referenceEdgeCasesProbe,
} from "./graph-probes.ts";

function expectReference(record: ObservedValue, rel: string, target: TestRecord): void {
  const references = record.getField("references");
  const expected = buildReference(rel, target);
  const isExpectedReference = (candidate: ObservedValue): boolean =>
    Object.entries(expected).every(([key, value]) => candidate.getField(key).value === value);
  expect(references).toMeetCondition(
    references.getItems().some(isExpectedReference),
    `a reference ${JSON.stringify(expected)}`,
  );
}

export default [
  defineCheck({
    id: "ME-250",
    title: "A record's references are returned as sent, for targets in the same memory and in another memory",
    uses: { related: entityRelationshipProbe, extended: extendedGraphProbe, edgeCases: referenceEdgeCasesProbe },
    verifies: {
      "memories.reference-round-trip": ({
        related: { fact, subject, object },
        edgeCases: { plain, first, second },
      }) => {
        expectReference(fact.written, "subject", subject);
        expectReference(fact.written, "object", object);
        for (const target of [first, second]) expectReference(plain.written, "about", target);
      },
      "memories.reference-across-memories memories.reference-round-trip": ({ extended: { read, source } }) =>
        expectReference(read, "cites", source),
      "memories.reference-same-memory-default": ({ edgeCases: { local, first } }) => {
        expect(local).toHaveStatus(200);
        expectReference(local, "about", first);
      },
    },
  }),
  defineCheck({
    id: "ME-251",
    title:
      "POST /v1/memories/{id}/records with two `subject` references or two `object` references returns 422 memory_invalid",
    uses: { edgeCases: referenceEdgeCasesProbe },
    verifies: {
      "memories.one-subject-one-object": ({
        edgeCases: { duplicateRelationWrites, duplicateRelationRevision, after },
      }) => {
        const exchanges = isUnsupported(duplicateRelationRevision)
          ? duplicateRelationWrites
          : [...duplicateRelationWrites, duplicateRelationRevision];
        for (const exchange of exchanges) expect(exchange).toHaveError(422, "memory_invalid");
        if (exchanges.every((exchange) => !exchange.ok))
          expect(after.getField("data").pluckField("title")).notToContain("Doubled");
        else skipAssertion("the invalid write request returned 2xx");
      },
    },
  }),
  defineCheck({
    id: "ME-252",
    title: "A reference to a record in a deleted memory is returned with only `record_id` and `available: false`",
    uses: { extended: extendedGraphProbe, read: orphanedReferenceProbe },
    verifies: {
      "memories.reference-unknown-same-as-forbidden": ({ extended: { source }, read }) =>
        expect(read).toHaveStatus(200).atField("references").toContain({ record_id: source.id, available: false }),
    },
  }),
];
