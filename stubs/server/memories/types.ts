import { z } from "zod";
import { createMemoryError } from "./errors.ts";
import type { Actor, Memory, Privilege, RecordData, RecordVersion } from "./model.ts";
import { parseMemoryRequest } from "./requests.ts";
import { MemoryService } from "./service.ts";

const CORE_TYPES = {
  episode: "Something that happened, kept as it came.",
  fact: "A single statement.",
  note: "A document that someone maintains.",
  procedure: "How to do something, and when.",
  link: "The address of something held elsewhere.",
  entity: "A person, place or thing that other records concern.",
};

interface TypeOperation {
  name: string;
  description: string;
  input: object;
  requires: Privilege;
}

const taskAttributes = z.looseObject({ state: z.enum(["open", "done"]).optional() });
const noInput = { type: "object" };
const TASK_OPERATIONS: TypeOperation[] = [
  { name: "state", description: "Say whether the task is open or done.", input: noInput, requires: "read" },
  { name: "complete", description: "Mark the task done.", input: noInput, requires: "write" },
];
const TASK_RECORD_TYPE = {
  type: "x.task",
  core: false,
  description: "Something to be done.",
  schema: { type: "object", properties: { state: { type: "string", enum: ["open", "done"] } } },
  text: "The title, the content and the state.",
  operations: TASK_OPERATIONS,
};

const getTaskState = (task: RecordData): string => (task.attributes.state === "done" ? "done" : "open");

/** The core types, and the one extension type that a provider with `types` registers. Any other is carried as is. */
export class RecordTypeService extends MemoryService {
  listTypes(): object[] {
    const coreTypes = Object.entries(CORE_TYPES).map(([type, description]) => ({ type, core: true, description }));
    return this.memoryServices.providers.connected.some(({ types }) => types)
      ? [...coreTypes, TASK_RECORD_TYPE]
      : coreTypes;
  }

  validateRecordType(memory: Memory, type: string, recordData: RecordData): void {
    const { providers } = this.memoryServices;
    if (type === "entity") providers.requireFeature(memory, "entities");
    if (type === TASK_RECORD_TYPE.type && providers.getProvider(memory).types)
      parseMemoryRequest(taskAttributes, recordData.attributes);
  }

  /** The text that recall searches in addition to the title and content. */
  getSearchProjection(record: RecordVersion): string {
    return record.type === TASK_RECORD_TYPE.type ? getTaskState(record) : "";
  }

  requireOperation(record: RecordVersion, name: string): TypeOperation {
    const operation = TASK_RECORD_TYPE.operations.find(
      (candidate) => record.type === TASK_RECORD_TYPE.type && candidate.name === name,
    );
    if (!operation) throw createMemoryError("memory_unsupported", "The record's type has no such operation.");
    return operation;
  }

  authorizeOperation(actor: Actor, memory: Memory, operation: TypeOperation): void {
    this.memoryServices.access.requirePrivilege(actor, memory, operation.requires);
  }

  runOperation(actor: Actor, memory: Memory, id: string, name: string): { name: string; result: unknown } {
    const { records, store } = this.memoryServices;
    const task = store.requireRecord(memory, id);
    this.authorizeOperation(actor, memory, this.requireOperation(task.head, name));
    if (name === "complete")
      records.reviseRecord(actor, memory, id, { attributes: { ...task.head.attributes, state: "done" } });
    return { name, result: { state: getTaskState(task.head) } };
  }
}
