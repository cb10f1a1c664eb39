import type { Actor, ContentPart, Memory, Privilege, RecordVersion, RecordWriter } from "./model.ts";
import type { ReferenceView } from "./references.ts";
import { MemoryService } from "./service.ts";
import { formatOptionalTimestamp, formatTimestamp } from "./units.ts";

interface MemorySummary {
  id: string;
  name: string;
  description: string;
  privileges: Privilege[];
  records: { count: number };
  children: { count: number };
}

export interface AdjacentMemories {
  parent?: MemorySummary;
  children: MemorySummary[];
}

interface MemoryView extends MemorySummary, Pick<Memory, "restricted" | "provider" | "createdAt" | "updatedAt"> {
  object: "memory";
  parent_id: string | null;
  ancestors: string[];
}

export interface RecordView extends Pick<RecordVersion, "id" | "type" | "title" | "attributes" | "version" | "status"> {
  object: "memory.record";
  memory_id: string;
  content: ContentPart[];
  supersedes: number | null;
  time: Record<"valid_from" | "valid_to" | "written_at" | "invalidated_at", string | null>;
  written_by: RecordWriter;
  references: ReferenceView[];
  trust: "untrusted";
}

export interface RecordWithMemory {
  record: RecordView;
  memory: { id: string; name?: string };
}

/** Serializes memories and records, filtered by the caller's privileges. */
export class MemoryViewService extends MemoryService {
  serializeMemory(actor: Actor, node: Memory): MemoryView {
    const { restricted, provider, createdAt, updatedAt } = node;
    const position = {
      parent_id: this.getVisibleParentId(actor, node),
      ancestors: this.getVisibleAncestorIds(actor, node),
    };
    return {
      ...this.serializeSummary(actor, node),
      object: "memory",
      ...position,
      restricted,
      provider,
      createdAt,
      updatedAt,
    };
  }

  getVisibleParentId(actor: Actor, memory: Memory): string | null {
    return this.memoryServices.listings.findVisibleParent(actor, memory)?.id ?? null;
  }

  getVisibleAncestorIds(actor: Actor, memory: Memory): string[] {
    const parent = this.memoryServices.listings.findVisibleParent(actor, memory);
    return parent ? [...this.getVisibleAncestorIds(actor, parent), parent.id] : [];
  }

  serializeSummary(actor: Actor, memory: Memory): MemorySummary {
    const { access, listings, store } = this.memoryServices;
    return {
      id: memory.id,
      name: memory.name,
      description: memory.description,
      privileges: access.getEffectivePrivileges(actor, memory),
      records: { count: store.listActiveRecords(memory).length },
      children: { count: listings.listVisibleChildren(actor, memory).length },
    };
  }

  /** The parent and the children of `memory` that the caller can read. */
  serializeAdjacentMemories(actor: Actor, memory: Memory): AdjacentMemories {
    const { access, tree } = this.memoryServices;
    const parent = tree.findParent(memory);
    return {
      parent: parent && access.hasPrivilege(actor, parent, "read") ? this.serializeSummary(actor, parent) : undefined,
      children: access
        .filterReadable(actor, tree.listChildren(memory))
        .map((child) => this.serializeSummary(actor, child)),
    };
  }

  serializeRecord(actor: Actor, version: RecordVersion): RecordView {
    return {
      id: version.id,
      object: "memory.record",
      memory_id: version.memoryId,
      type: version.type,
      title: version.title,
      content: version.content,
      attributes: version.attributes,
      version: version.version,
      status: version.status,
      supersedes: version.version > 1 ? version.version - 1 : null,
      time: this.serializeTime(version),
      written_by: version.writtenBy,
      references: version.references.map((reference) =>
        this.memoryServices.references.serializeReference(actor, reference),
      ),
      trust: "untrusted",
    };
  }

  serializeRecords(actor: Actor, versions: RecordVersion[]): RecordView[] {
    return versions.map((record) => this.serializeRecord(actor, record));
  }

  serializeTime(record: RecordVersion): RecordView["time"] {
    return {
      valid_from: record.validFrom,
      valid_to: record.validTo,
      written_at: formatTimestamp(record.writtenAt),
      invalidated_at: formatOptionalTimestamp(record.invalidatedAt),
    };
  }

  serializeRecordWithMemory(actor: Actor, record: RecordVersion): RecordWithMemory {
    const name = this.memoryServices.tree.findMemory(record.memoryId)?.name;
    return { record: this.serializeRecord(actor, record), memory: { id: record.memoryId, name } };
  }
}
