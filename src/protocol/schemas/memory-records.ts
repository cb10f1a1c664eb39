/** Schemas for memory records and for the response bodies of the record endpoints. */
import Type from "typebox";
import {
  anyObjectSchema,
  booleanSchema,
  defineObject,
  definePartialObject,
  definePatternString,
  integerSchema,
  makeNullable,
  markAddedIn,
  markAmended,
  markChangedIn,
  stringArraySchema,
  stringSchema,
} from "./builders.ts";
import { MemoryNeighbour } from "./memories.ts";

export const MemoryWriter = defineObject(
  {
    kind: definePatternString(/^(member|provider|x\.[a-z0-9_.-]+)$/, '"member", "provider" or a kind such as "x.KIND"'),
    id: stringSchema,
  },
  { type: Type.Enum(["human", "agent"]), on_behalf_of: stringSchema, consolidation_id: stringSchema },
);

export const MemoryRecordRef = defineObject({ record_id: stringSchema }, { memory_id: stringSchema });

export const MemoryReference = defineObject(
  { record_id: stringSchema },
  { rel: stringSchema, memory_id: stringSchema, available: booleanSchema },
);

export const MemoryContentPart = defineObject(
  { type: stringSchema },
  {
    text: stringSchema,
    text_source: Type.Enum(["stated", "derived"]),
    role: Type.Enum(["user", "assistant", "system", "tool"]),
    file: defineObject(
      { id: stringSchema },
      { name: stringSchema, media_type: stringSchema, bytes: integerSchema, version: stringSchema },
    ),
    ...markAddedIn("2026-10-19", { name: stringSchema }),
  },
);

const timestampSchema = makeNullable(stringSchema);
const runTimes = { started_at: makeNullable(integerSchema), finished_at: makeNullable(integerSchema) };
const effectsOnOtherRecords = markAddedIn("2026-10-19", { closed: stringArraySchema, conflicts: stringArraySchema });
const neighbours = { parent: MemoryNeighbour, children: Type.Array(MemoryNeighbour) };

export const MemoryRecord = defineObject(
  { id: stringSchema, memory_id: stringSchema, type: stringSchema, trust: Type.Literal("untrusted") },
  {
    object: Type.Literal("memory.record"),
    ...markAmended({
      title: Type.String({ maxLength: 300, description: "a string of at most 300 characters" }),
      content: Type.Array(MemoryContentPart),
    }),
    attributes: anyObjectSchema,
    version: integerSchema,
    status: Type.Enum(["active", "superseded", "forgotten"]),
    ...markAmended({ supersedes: makeNullable(integerSchema) }),
    time: definePartialObject({
      valid_from: timestampSchema,
      valid_to: timestampSchema,
      written_at: timestampSchema,
      invalidated_at: timestampSchema,
    }),
    ...markAmended({ written_by: MemoryWriter }),
    references: Type.Array(MemoryReference),
    ...markAmended({ follows: definePartialObject({ kind: stringSchema, id: stringSchema, name: stringSchema }) }),
    ...effectsOnOtherRecords,
  },
);

const records = Type.Array(MemoryRecord);
const firstJobStatuses = ["pending", "completed", "failed"];

export const MemoryJob = defineObject(
  {
    id: stringSchema,
    status: markChangedIn(
      "2026-10-19",
      Type.Enum(["queued", "running", ...firstJobStatuses]),
      Type.Enum(firstJobStatuses),
    ),
  },
  {
    object: Type.Literal("memory.job"),
    error: stringSchema,
    data: records,
    ...effectsOnOtherRecords,
    ...markAddedIn("2026-10-19", {
      memory_id: stringSchema,
      usage: anyObjectSchema,
      created_at: integerSchema,
      ...runTimes,
    }),
  },
);

export const MemoryRecordList = definePartialObject({
  data: records,
  next: makeNullable(stringSchema),
  job: MemoryJob,
  ...neighbours,
});

export const MemoryPrime = defineObject({ records, tokens: integerSchema, truncated: booleanSchema });

const recordWithMemory = {
  record: MemoryRecord,
  ...markAmended({ memory: defineObject({ id: stringSchema }, { name: stringSchema }) }),
};

export const MemoryRecall = defineObject(
  {
    results: Type.Array(defineObject(recordWithMemory, { score: makeNullable(Type.Number()), why: stringArraySchema })),
    degraded: stringArraySchema,
    abstain: booleanSchema,
  },
  neighbours,
);

export const MemoryGraph = defineObject(
  markAmended({
    nodes: Type.Array(defineObject(recordWithMemory)),
    edges: Type.Array(
      defineObject({ from: MemoryRecordRef, to: MemoryRecordRef, available: booleanSchema }, { rel: stringSchema }),
    ),
    truncated: booleanSchema,
  }),
  markAmended({ object: Type.Literal("memory.graph"), degraded: stringArraySchema }),
);

export const MemoryErasure = defineObject({ erased: stringArraySchema, unreachable: stringArraySchema });

export const MemoryQuery = defineObject(
  { body: stringSchema },
  {
    name: stringSchema,
    description: stringSchema,
    params: anyObjectSchema,
    requires: Type.Enum(["read", "write"]),
    language: stringSchema,
  },
);

export const MemoryQueryList = definePartialObject({ data: Type.Array(MemoryQuery) });

export const MemoryOperationResult = definePartialObject({ name: stringSchema });

export const MemorySnapshot = defineObject(
  { id: stringSchema, name: stringSchema, at: stringSchema },
  { object: Type.Literal("memory.snapshot"), memory_id: stringSchema, message: stringSchema },
);

export const MemorySnapshotList = definePartialObject({ data: Type.Array(MemorySnapshot) });

export const MemoryConsolidation = defineObject(
  { id: stringSchema, status: Type.Enum(["queued", "running", "completed", "stopped", "failed"]) },
  {
    object: Type.Literal("memory.consolidation"),
    memory_id: stringSchema,
    trigger: stringSchema,
    ...runTimes,
    read: anyObjectSchema,
    changes: anyObjectSchema,
    usage: anyObjectSchema,
    budget: anyObjectSchema,
    written_by: MemoryWriter,
    error: stringSchema,
  },
);

export const MemoryConsolidationList = definePartialObject({ data: Type.Array(MemoryConsolidation) });
