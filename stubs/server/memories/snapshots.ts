import { generateId } from "../../../fixture/ids.ts";
import type { Memory, Snapshot } from "./model.ts";
import type { Requests } from "./requests.ts";
import { MemoryService } from "./service.ts";
import { formatTimestamp } from "./units.ts";

/** A snapshot is a named timestamp. It copies no data. */
export class SnapshotService extends MemoryService {
  createSnapshot(memory: Memory, request: Requests["snapshot"]): Snapshot {
    const id = generateId("hsnp_");
    const at = formatTimestamp(this.memoryServices.store.createTimestamp());
    const snapshot: Snapshot = { id, object: "memory.snapshot", memory_id: memory.id, ...request, at };
    memory.snapshots.push(snapshot);
    return snapshot;
  }

  listSnapshots(memory: Memory): Snapshot[] {
    return memory.snapshots;
  }
}
