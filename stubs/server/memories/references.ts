import { createMemoryError } from "./errors.ts";
import {
  type Actor,
  buildReference,
  FACTS_VERSION,
  getPrincipal,
  type Memory,
  type RecordReference,
  type RecordVersion,
  type StoredRecord,
} from "./model.ts";
import type { Requests } from "./requests.ts";
import { MemoryService } from "./service.ts";

type RequestReferences = NonNullable<Requests["revise"]["references"]>;
export type ReferenceView = (RecordReference & { available: true }) | { record_id: string; available: false };

export const filterContradictions = (references: RecordReference[]): RecordReference[] =>
  references.filter(({ rel }) => rel === "contradicts");

/** Pointers between records, resolved at each read with the reader's privileges. */
export class ReferenceService extends MemoryService {
  findTarget(reference: RecordReference): StoredRecord | undefined {
    const memory = this.memoryServices.tree.findMemory(reference.memory_id);
    return memory && this.memoryServices.store.findRecord(memory, reference.record_id);
  }

  /** The target, if it exists and the caller may read it. */
  findReadableTarget(actor: Actor, reference: RecordReference): StoredRecord | undefined {
    const memory = this.memoryServices.tree.findMemory(reference.memory_id);
    return memory && this.memoryServices.access.hasPrivilege(actor, memory, "read")
      ? this.findTarget(reference)
      : undefined;
  }

  serializeReference(actor: Actor, reference: RecordReference): ReferenceView {
    if (this.findReadableTarget(actor, reference)) return { ...reference, available: true };
    return { record_id: reference.record_id, available: false };
  }

  /** The references a record has after a write. Those hidden from the writer stay as they were. */
  mergeReferences(
    actor: Actor,
    memory: Memory,
    requested: RequestReferences,
    previous: RecordReference[],
  ): RecordReference[] {
    const hiddenReferences = this.filterHiddenReferences(actor, previous);
    const visibleReferences = requested
      .filter(
        ({ record_id, available }) =>
          available !== false && !hiddenReferences.some((hiddenReference) => hiddenReference.record_id === record_id),
      )
      .map(({ rel, memory_id = memory.id, record_id }) => ({ rel, memory_id, record_id }));
    const references = [...visibleReferences, ...hiddenReferences];
    for (const rel of ["subject", "object"]) this.requireAtMostOne(references, rel);
    return references;
  }

  filterHiddenReferences(actor: Actor, references: RecordReference[]): RecordReference[] {
    return references.filter((reference) => !this.findReadableTarget(actor, reference));
  }

  requireAtMostOne(references: RecordReference[], rel: string): void {
    if (references.filter((reference) => reference.rel === rel).length < 2) return;
    throw createMemoryError("memory_invalid", `A record names at most one ${rel}.`);
  }

  /** Keeps `contradicts` symmetric when a write adds or removes it on one record. */
  syncContradictions(actor: Actor, record: RecordVersion, previous: RecordReference[]): void {
    if (actor.caller.version < FACTS_VERSION) return;
    const currentContradictions = filterContradictions(record.references);
    for (const reference of [...currentContradictions, ...filterContradictions(previous)]) {
      const target = this.findTarget(reference);
      const isLinked = currentContradictions.some(({ record_id }) => record_id === reference.record_id);
      if (target?.head.status === "active") this.updateBackReference(actor, target, record, isLinked);
    }
  }

  updateBackReference(actor: Actor, target: StoredRecord, record: RecordVersion, isLinked: boolean): void {
    const { providers, store, tree } = this.memoryServices;
    const { references, memoryId } = target.head;
    const memory = tree.findMemory(memoryId);
    const backReference = filterContradictions(references).find(({ record_id }) => record_id === record.id);
    if (!memory || isLinked === (backReference !== undefined)) return;
    const updatedReferences = isLinked
      ? [...references, buildReference(record, "contradicts")]
      : references.filter((reference) => reference !== backReference);
    store.appendVersion(
      target,
      { references: updatedReferences },
      providers.buildProviderWriter(memory, getPrincipal(actor)),
    );
  }
}
