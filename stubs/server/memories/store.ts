import { generateId } from "../../../fixture/ids.ts";
import { createMemoryError } from "./errors.ts";
import type { Memory, RecordData, RecordVersion, RecordWriter, StoredRecord } from "./model.ts";
import { MemoryService } from "./service.ts";

interface RecordSelection {
  include: "active" | "all";
  as_of?: number | null;
}

/** Records as chains of versions. A change appends a version and closes the one before it. */
export class RecordStoreService extends MemoryService {
  private lastTimestampMs = 0;

  /** A strictly increasing time in whole milliseconds, so that `as_of` can distinguish any two writes. */
  createTimestamp(): number {
    this.lastTimestampMs = Math.max(this.getNowMs(), this.lastTimestampMs + 1);
    return this.lastTimestampMs;
  }

  createRecordId(): string {
    return generateId("hrec_");
  }

  findRecord(memory: Memory, id: string): StoredRecord | undefined {
    return memory.records.get(id);
  }

  requireRecord(memory: Memory, id: string): StoredRecord {
    const record = this.findRecord(memory, id);
    if (!record) throw createMemoryError("memory_record_not_found", "No such record in this memory.");
    return record;
  }

  addRecord(memory: Memory, type: string, recordData: RecordData, writtenBy: RecordWriter): StoredRecord {
    const identity = { id: this.createRecordId(), memoryId: memory.id, type, version: 1 };
    const headVersion: RecordVersion = { ...recordData, ...identity, ...this.buildActiveVersionFields(writtenBy) };
    const record: StoredRecord = { head: headVersion, previousVersions: [] };
    memory.records.set(headVersion.id, record);
    return record;
  }

  appendVersion(record: StoredRecord, changes: Partial<RecordData>, writtenBy: RecordWriter): RecordVersion {
    const { head } = record;
    record.head = { ...head, ...changes, version: head.version + 1, ...this.buildActiveVersionFields(writtenBy) };
    record.previousVersions.push(this.markSuperseded(head, record.head.writtenAt));
    return record.head;
  }

  buildActiveVersionFields(
    writtenBy: RecordWriter,
  ): Pick<RecordVersion, "status" | "writtenAt" | "invalidatedAt" | "writtenBy"> {
    return { status: "active", writtenAt: this.createTimestamp(), invalidatedAt: null, writtenBy };
  }

  markSuperseded(version: RecordVersion, timestampMs: number): RecordVersion {
    return version.status === "active" ? { ...version, status: "superseded", invalidatedAt: timestampMs } : version;
  }

  forgetRecord(record: StoredRecord): RecordVersion {
    if (record.head.status === "active") {
      record.head = { ...record.head, status: "forgotten", invalidatedAt: this.createTimestamp() };
    }
    return record.head;
  }

  removeRecord(version: RecordVersion): void {
    this.memoryServices.tree.findMemory(version.memoryId)?.records.delete(version.id);
  }

  listVersions(record: StoredRecord): RecordVersion[] {
    return [...record.previousVersions, record.head];
  }

  /** The version that was current at `timestampMs`, with the status that it had then. */
  findVersionAsOf(record: StoredRecord, timestampMs: number | null | undefined): RecordVersion | undefined {
    if (timestampMs == null) return record.head;
    const version = this.listVersions(record).findLast(({ writtenAt }) => writtenAt <= timestampMs);
    const wasInvalidatedLater = version?.invalidatedAt != null && version.invalidatedAt > timestampMs;
    return wasInvalidatedLater ? { ...version, status: "active", invalidatedAt: null } : version;
  }

  selectRecords(memory: Memory, { include, as_of }: RecordSelection): RecordVersion[] {
    return [...memory.records.values()]
      .flatMap((record) => this.findVersionAsOf(record, as_of) ?? [])
      .filter((version) => include === "all" || version.status === "active");
  }

  listActiveRecords(memory: Memory): RecordVersion[] {
    return this.selectRecords(memory, { include: "active" });
  }

  /** The latest version of each record in `ids`, skipping erased records. */
  getLatestVersions(memory: Memory, ids: string[]): RecordVersion[] {
    return ids.flatMap((id) => this.findRecord(memory, id)?.head ?? []);
  }
}
