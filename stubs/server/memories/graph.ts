import { createMemoryError } from "./errors.ts";
import type { Actor, Memory, RecordReference, RecordVersion } from "./model.ts";
import type { Requests } from "./requests.ts";
import { MemoryService } from "./service.ts";
import type { RecordWithMemory } from "./views.ts";

interface Edge {
  from: { memory_id: string; record_id: string };
  to: { memory_id?: string; record_id: string };
  rel?: string;
  available: boolean;
}

interface GraphResult {
  object: "memory.graph";
  nodes: RecordWithMemory[];
  edges: Edge[];
  truncated: boolean;
  degraded: string[];
}

/** Active records as nodes, and their references as edges. */
export class GraphService extends MemoryService {
  queryGraph(actor: Actor, memory: Memory, request: Requests["graph"]): GraphResult {
    const inScope = this.listRecordsInScope(actor, memory);
    const reachedRecords = this.traverseGraph(
      actor,
      this.findStartRecords(inScope, request.around),
      inScope,
      request.hops,
    );
    const matchingRecords = reachedRecords.filter(({ type }) => request.types?.includes(type) ?? true);
    const nodes = matchingRecords.slice(0, request.limit);
    return {
      object: "memory.graph",
      nodes: nodes.map((record) => this.memoryServices.views.serializeRecordWithMemory(actor, record)),
      edges: this.buildEdges(actor, nodes),
      truncated: matchingRecords.length > nodes.length,
      degraded: [],
    };
  }

  listRecordsInScope(actor: Actor, memory: Memory): RecordVersion[] {
    return this.memoryServices.access
      .getSearchScope(actor, memory)
      .flatMap((scopedMemory) => this.memoryServices.store.listActiveRecords(scopedMemory));
  }

  findStartRecords(inScope: RecordVersion[], around: string | undefined): RecordVersion[] {
    if (around === undefined) return inScope;
    const centerRecord = inScope.find(({ id }) => id === around);
    if (!centerRecord) throw createMemoryError("memory_record_not_found", "No such record in this memory or below it.");
    return [centerRecord];
  }

  /** Breadth-first order, so `limit` truncates the most distant records. */
  traverseGraph(actor: Actor, start: RecordVersion[], inScope: RecordVersion[], hops: number): RecordVersion[] {
    if (hops === 0) return start;
    const reachedRecords = new Set([
      ...start,
      ...this.findReferencedRecords(actor, start),
      ...this.findReferringRecords(start, inScope),
    ]);
    return this.traverseGraph(actor, [...reachedRecords], inScope, hops - 1);
  }

  findReferencedRecords(actor: Actor, records: RecordVersion[]): RecordVersion[] {
    return records
      .flatMap(({ references }) => references)
      .flatMap((reference) => this.memoryServices.references.findReadableTarget(actor, reference)?.head ?? [])
      .filter(({ status }) => status === "active");
  }

  findReferringRecords(records: RecordVersion[], inScope: RecordVersion[]): RecordVersion[] {
    const ids = new Set(records.map(({ id }) => id));
    return inScope.filter(({ references }) => references.some(({ record_id }) => ids.has(record_id)));
  }

  /** The references between `nodes`, plus those whose target the caller cannot read. */
  buildEdges(actor: Actor, nodes: RecordVersion[]): Edge[] {
    const ids = new Set(nodes.map(({ id }) => id));
    return nodes
      .flatMap((node) => node.references.map((reference) => this.buildEdge(actor, node, reference)))
      .filter(({ available, to }) => !available || ids.has(to.record_id));
  }

  buildEdge(actor: Actor, node: RecordVersion, reference: RecordReference): Edge {
    const sourceNode = { memory_id: node.memoryId, record_id: node.id };
    const { rel, ...to } = reference;
    if (this.memoryServices.references.findReadableTarget(actor, reference))
      return { from: sourceNode, to, rel, available: true };
    return { from: sourceNode, to: { record_id: to.record_id }, available: false };
  }
}
