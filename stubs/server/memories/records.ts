import { createMemoryError } from "./errors.ts";
import {
  type Actor,
  buildReference,
  createEmptyRecordData,
  type Memory,
  type RecordData,
  type RecordVersion,
  type RecordWriter,
} from "./model.ts";
import type { Requests } from "./requests.ts";
import { MemoryService } from "./service.ts";
import type { AdjacentMemories, RecordView } from "./views.ts";

type RememberResult = RecordView & { closed?: string[]; conflicts?: string[] };
type Page = AdjacentMemories & { object: "list"; data: RecordView[]; next: string | null };

/** Remember, revise, forget and read. The caller has been authorized by the time these run. */
export class RecordService extends MemoryService {
  rememberRecord(actor: Actor, memory: Memory, request: Requests["remember"]): RememberResult {
    const { facts, references, store, types, views } = this.memoryServices;
    const recordData = this.mergeRecordData(actor, memory, request, createEmptyRecordData());
    types.validateRecordType(memory, request.type, recordData);
    recordData.validFrom = facts.resolveValidFrom(actor, request.type, recordData);
    const timelinePosition = facts.computeTimelinePosition(actor, memory, request.type, recordData);
    if (timelinePosition) {
      recordData.validTo = timelinePosition.validTo;
      recordData.references.push(
        ...timelinePosition.conflicting.map((competingFact) => buildReference(competingFact, "contradicts")),
      );
      for (const competingFact of timelinePosition.ended)
        facts.closeFact(actor, memory, competingFact, timelinePosition.start);
    }
    const { head } = store.addRecord(memory, request.type, recordData, this.buildWriter(actor));
    references.syncContradictions(actor, head, []);
    const getIds = (records: RecordVersion[]): string[] => records.map(({ id }) => id);
    const effects = timelinePosition && {
      closed: getIds(timelinePosition.ended),
      conflicts: getIds(timelinePosition.conflicting),
    };
    return { ...views.serializeRecord(actor, head), ...effects };
  }

  reviseRecord(actor: Actor, memory: Memory, id: string, request: Requests["revise"]): RecordView {
    const { references, store, types, views } = this.memoryServices;
    const record = store.requireRecord(memory, id);
    const previousVersion = record.head;
    this.requireRevisable(previousVersion);
    const recordData = this.mergeRecordData(actor, memory, request, previousVersion);
    types.validateRecordType(memory, previousVersion.type, recordData);
    const headVersion = store.appendVersion(record, recordData, this.buildWriter(actor));
    references.syncContradictions(actor, headVersion, previousVersion.references);
    return views.serializeRecord(actor, headVersion);
  }

  requireRevisable(record: RecordVersion): void {
    if (record.type === "episode") throw createMemoryError("memory_invalid", "An episode is append-only.");
    if (record.status === "forgotten")
      throw createMemoryError("memory_invalid", "A forgotten record cannot be revised.");
  }

  /** The record's data after a write. Fields omitted from `request` keep their `previous` values. */
  mergeRecordData(actor: Actor, memory: Memory, request: Requests["revise"], previous: RecordData): RecordData {
    const { content, references } = this.memoryServices;
    const { valid_from: validFrom = previous.validFrom, valid_to: validTo = previous.validTo } = request.time ?? {};
    const parts = request.content === undefined ? previous : content.parseContent(actor, memory, request.content);
    const recordData = {
      title: request.title ?? previous.title,
      content: parts.content,
      files: parts.files,
      attributes: request.attributes ?? previous.attributes,
      references: request.references
        ? references.mergeReferences(actor, memory, request.references, previous.references)
        : previous.references,
      validFrom,
      validTo,
    };
    this.requireNonEmpty(recordData);
    return recordData;
  }

  requireNonEmpty(recordData: RecordData): void {
    if (recordData.title || recordData.content.length > 0) return;
    throw createMemoryError("memory_invalid", "A record needs a title or content.");
  }

  buildWriter(actor: Actor): RecordWriter {
    return { kind: "member", id: actor.id, type: actor.type };
  }

  forgetRecord(actor: Actor, memory: Memory, id: string): RecordView {
    const { store, views } = this.memoryServices;
    return views.serializeRecord(actor, store.forgetRecord(store.requireRecord(memory, id)));
  }

  getRecord(memory: Memory, id: string, { as_of }: Requests["get"]): RecordVersion {
    const { store } = this.memoryServices;
    this.requireAsOfSupport(memory, as_of);
    const version = store.findVersionAsOf(store.requireRecord(memory, id), as_of);
    if (!version) throw createMemoryError("memory_record_not_found", "The record had not been written by then.");
    return version;
  }

  /** The files of a forgotten record are readable only with an earlier `as_of`. */
  getRecordWithFiles(memory: Memory, id: string, request: Requests["get"]): RecordVersion {
    const version = this.getRecord(memory, id, request);
    if (version.status === "forgotten") throw createMemoryError("memory_record_not_found", "The record is forgotten.");
    return version;
  }

  getHistory(actor: Actor, memory: Memory, id: string): RecordView[] {
    const { store, views } = this.memoryServices;
    return views.serializeRecords(actor, store.listVersions(store.requireRecord(memory, id)));
  }

  listRecords(actor: Actor, memory: Memory, request: Requests["list"]): Page {
    const { views } = this.memoryServices;
    const matchingRecords = this.selectRecords(memory, request);
    const end = request.cursor + request.limit;
    const data = views.serializeRecords(actor, matchingRecords.slice(request.cursor, end));
    return {
      object: "list",
      data,
      next: end < matchingRecords.length ? String(end) : null,
      ...views.serializeAdjacentMemories(actor, memory),
    };
  }

  selectRecords(memory: Memory, request: Requests["list"]): RecordVersion[] {
    this.requireAsOfSupport(memory, request.as_of);
    return this.memoryServices.store
      .selectRecords(memory, request)
      .filter(({ type }) => !request.type || type === request.type);
  }

  requireAsOfSupport(memory: Memory, timestampMs: number | null | undefined): void {
    if (timestampMs == null || this.memoryServices.providers.supportsAsOf(memory, timestampMs)) return;
    throw createMemoryError("memory_unsupported", `The provider ${memory.provider} keeps no history at that time.`);
  }
}
