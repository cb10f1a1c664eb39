import type { Actor, Memory, RecordVersion } from "./model.ts";
import { MemoryService } from "./service.ts";

/** Permanently removes records, their files and all records derived from them. */
export class ErasureService extends MemoryService {
  eraseRecords(actor: Actor, memory: Memory, ids: string[]): { erased: string[]; unreachable: string[] } {
    const { replays, store } = this.memoryServices;
    const affectedRecords = new Set(ids.map((id) => store.requireRecord(memory, id).head));
    // A Set iterator also visits elements added during iteration, so this computes the transitive closure.
    for (const record of affectedRecords) for (const copy of this.findDerivedRecords(record)) affectedRecords.add(copy);
    const outcome = { erased: [] as string[], unreachable: [] as string[] };
    for (const record of affectedRecords) {
      const isErasable = this.canEraseRecord(actor, record);
      if (isErasable) {
        store.removeRecord(record);
        replays.evictResponsesContaining(record);
      }
      outcome[isErasable ? "erased" : "unreachable"].push(record.id);
    }
    return outcome;
  }

  findDerivedRecords(source: RecordVersion): RecordVersion[] {
    const { store, tree } = this.memoryServices;
    const isDerived = ({ references }: RecordVersion): boolean =>
      references.some(
        ({ rel, memory_id, record_id }) =>
          rel === "derived_from" && memory_id === source.memoryId && record_id === source.id,
      );
    return [...tree.nodes.values()]
      .flatMap((memory) => [...memory.records.values()])
      .filter((record) => store.listVersions(record).some(isDerived))
      .map(({ head }) => head);
  }

  /** A derived record is erased only if the caller could erase it directly. */
  canEraseRecord(actor: Actor, record: RecordVersion): boolean {
    const { access, providers, tree } = this.memoryServices;
    const memory = tree.findMemory(record.memoryId);
    return (
      memory !== undefined && access.hasPrivilege(actor, memory, "delete") && providers.supportsFeature(memory, "erase")
    );
  }
}
