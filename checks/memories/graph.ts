import {
  defineCheck,
  defineProbe,
  type Exchange,
  expect,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
  throwNotApplicable,
} from "../support/index.ts";
import { expectRecords, isPartial, requireComplete } from "../support/memories/record-assertions.ts";
import { findEntry, findRecord, getRecords, isSameRecord } from "../support/memories/record-lookup.ts";
import type { TestRecord } from "../support/memories/test-record.ts";
import { entityRelationshipProbe, extendedGraphProbe, forgottenTargetProbe, graphReadsProbe } from "./graph-probes.ts";
import { isDegraded } from "./recall-assertions.ts";

function findEdge(exchange: Exchange, from: TestRecord, to: TestRecord): ObservedValue {
  const edges = exchange.getField("edges");
  const edge = edges
    .getItems()
    .find(
      (candidate) =>
        isSameRecord(candidate.getField("from"), from, "record_id") &&
        isSameRecord(candidate.getField("to"), to, "record_id"),
    );
  return edge ?? edges.deriveValue(`edge from ${from.id} to ${to.id}`, undefined);
}

function expectEdge(edge: ObservedValue, rel: string): void {
  expect(edge).toHaveType("object");
  if (edge.isPresent) expect(edge).toMatchFields({ rel, available: true });
  else skipAssertion("the edge is absent from the graph");
}

/** `[other]` if it is two hops from `center`, through a fact. Empty if the provider linked the two directly. */
function getRecordsBeyondOneHop(exchange: Exchange, center: TestRecord, other: TestRecord): TestRecord[] {
  return findEdge(exchange, center, other).isPresent || findEdge(exchange, other, center).isPresent ? [] : [other];
}

const entityGraphProbe = defineProbe({
  reads: { related: entityRelationshipProbe },
  run: async (_, { related }) =>
    related.provider.keepsEntities
      ? related
      : throwNotApplicable("the memory provider's graph.entities field is neither 'derived' nor 'stated'"),
});

export default [
  defineCheck({
    id: "ME-10",
    title:
      "POST /v1/memories/{id}/graph with `around` set to an entity returns it, a linked entity, and the fact and edges that link them",
    uses: { related: entityGraphProbe },
    verifies: {
      "memories.entity-type": ({ related: { subject } }) => expect(subject.written).atField("type").toEqual("entity"),
      "memories.graph": ({ related }) => expect(related.twoHops).toHaveStatus(200).toMatchSchema("MemoryGraph"),
      "memories.graph-around": ({ related: { twoHops, oneHop, subject, object, fact } }) => {
        expectRecords(twoHops, [subject, fact, object]);
        if (twoHops.ok) expectRecords(oneHop, [], getRecordsBeyondOneHop(oneHop, subject, object));
        else skipAssertion("the graph request did not return 2xx");
      },
      "memories.graph-nodes": ({ related: { twoHops, object, memory } }) => {
        const node = findEntry(twoHops.getField("nodes"), object);
        if (node.isPresent) expect(node).atField("memory.id").toEqual(memory.id);
        else skipAssertion("the node is absent from the graph");
      },
      "memories.graph-edges": ({ related: { twoHops, subject, object, fact } }) => {
        if (!findRecord(twoHops, object).isPresent) return skipAssertion("the record is absent from the graph");
        if (!findEdge(twoHops, fact, subject).isPresent || !findEdge(twoHops, fact, object).isPresent)
          requireComplete(twoHops);
        expectEdge(findEdge(twoHops, fact, subject), "subject");
        expectEdge(findEdge(twoHops, fact, object), "object");
      },
    },
  }),
  defineCheck({
    id: "ME-253",
    title:
      "POST /v1/memories/{id}/graph without the `around` field returns the records of the memory and its descendants, and those they reference",
    uses: { related: entityRelationshipProbe, extended: extendedGraphProbe, reads: graphReadsProbe },
    verifies: {
      "memories.graph": ({ reads: { fromRoot } }) => expect(fromRoot).toHaveStatus(200).toMatchSchema("MemoryGraph"),
      "memories.graph-whole": ({ related: { subject, object, fact }, extended: { unreferencedRecord }, reads }) => {
        expectRecords(reads.fromRoot, [unreferencedRecord, subject, object, fact]);
        if (reads.fromRoot.ok) expectRecords(reads.fromChild, [fact], [unreferencedRecord]);
        else skipAssertion("the graph request did not return 2xx");
      },
      "memories.graph-nodes": ({ related: { memory, fact }, reads: { fromRoot } }) => {
        const node = findEntry(fromRoot.getField("nodes"), fact);
        if (!node.isPresent) return skipAssertion("the node is absent from the graph");
        for (const field of ["id", "name"])
          expect(node.getField("memory")).atField(field).toEqualSameField(memory.created);
        expect(node.getField("record")).atField("title").toEqualSameField(fact.written);
      },
      "memories.graph-edges": ({ related: { fact, subject }, reads: { fromRoot } }) => {
        if (!findRecord(fromRoot, fact).isPresent) return skipAssertion("the record is absent from the graph");
        const edge = findEdge(fromRoot, fact, subject);
        if (!edge.isPresent) requireComplete(fromRoot);
        for (const end of ["from", "to"]) expect(edge.getField([end, "memory_id"])).toEqual(fact.address.memory_id);
      },
      "memories.graph-edge-leaves-subtree": ({ extended: { citing, source, read }, reads: { fromChild } }) => {
        if (!read.getField("references").findItem("rel", "cites").isPresent || !fromChild.ok)
          return skipAssertion("the record has no cites reference, or the graph request did not return 2xx");
        expectRecords(fromChild, [source]);
        if (!findEdge(fromChild, citing, source).isPresent) requireComplete(fromChild);
        expectEdge(findEdge(fromChild, citing, source), "cites");
      },
    },
  }),
  defineCheck({
    id: "ME-254",
    title:
      "POST /v1/memories/{id}/graph obeys the `hops`, `types` and `limit` fields, and sets `truncated` only if the limit omits nodes",
    uses: { related: entityRelationshipProbe, reads: graphReadsProbe },
    verifies: {
      "memories.graph-around": ({ related: { subject, object, fact }, reads: { noHops, defaultHops } }) => {
        expectRecords(requireSuccess(noHops, "memories.graph"), [fact], [subject, object]);
        expectRecords(defaultHops, [object, fact], getRecordsBeyondOneHop(defaultHops, object, subject));
      },
      "memories.graph-types": ({ related: { fact }, reads: { facts } }) => {
        expectRecords(requireSuccess(facts, "memories.graph"), [fact]);
        for (const record of getRecords(facts)) expect(record).atField("type").toEqual("fact");
      },
      "memories.graph-limit": ({ reads: { limited, exactlyFull, noHops, fromChild } }) => {
        expect(requireSuccess(limited, "memories.graph").deriveValue("nodes", getRecords(limited).length)).toBeBetween(
          0,
          2,
        );
        if (getRecords(fromChild).length > 2 && !isDegraded(limited))
          expect(limited).atField("truncated").toEqual(true);
        else skipAssertion("the graph has at most 2 records, or is degraded");
        if (getRecords(noHops).length === 1 && !isPartial(noHops))
          expect(exactlyFull).atField("truncated").toEqual(false);
        else skipAssertion("the graph with 0 hops is partial or does not have exactly 1 record");
      },
    },
  }),
  defineCheck({
    id: "ME-255",
    title:
      "POST /v1/memories/{id}/graph omits a record with status forgotten, even when an active record references it",
    uses: { forgotten: forgottenTargetProbe },
    verifies: {
      "memories.forget-leaves-reads": ({ forgotten: { target, exchange } }) => expectRecords(exchange, [], [target]),
    },
  }),
];
