/** Memories themselves, who may use them, and their providers. */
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
  stringArraySchema,
  stringSchema,
} from "./builders.ts";

export const MemoryPrivilege = Type.Enum(["read", "write", "create", "delete"]);

const privileges = Type.Array(MemoryPrivilege);

export const Memory = defineObject(
  { id: stringSchema, name: stringSchema, privileges },
  {
    object: Type.Literal("memory"),
    description: stringSchema,
    parent_id: makeNullable(stringSchema),
    ancestors: stringArraySchema,
    restricted: booleanSchema,
    provider: stringSchema,
    records: definePartialObject({ count: makeNullable(integerSchema) }),
    children: definePartialObject({ count: integerSchema }),
    createdAt: integerSchema,
    updatedAt: integerSchema,
  },
);

export const MemoryList = definePartialObject({ object: Type.Literal("list"), data: Type.Array(Memory) });

export const MemoryDeleted = definePartialObject({
  id: stringSchema,
  deleted: booleanSchema,
  memories: stringArraySchema,
});

export const MemoryNeighbour = definePartialObject({
  id: stringSchema,
  name: stringSchema,
  description: stringSchema,
  records: anyObjectSchema,
  children: anyObjectSchema,
  privileges,
});

export const MemoryGrant = defineObject(
  {
    id: stringSchema,
    memory_id: stringSchema,
    ...markAmended({
      principal: definePatternString(
        /^(member|group|x\.[a-z0-9_.-]+):.+/,
        'a string such as "member:ID", "group:ID" or "x.KIND:ID"',
      ),
    }),
    privileges,
  },
  { object: Type.Literal("memory.grant"), inherited: booleanSchema },
);

export const MemoryGrantList = definePartialObject({ data: Type.Array(MemoryGrant) });

export const HarnessMemories = defineObject(
  {
    principal: stringSchema,
    data: Type.Array(defineObject({ id: stringSchema, privileges }, { name: stringSchema, default: booleanSchema })),
  },
  { object: Type.Literal("harness.memories"), default_memory_id: makeNullable(stringSchema), observe: booleanSchema },
);

export const MemoryProvider = defineObject(
  { id: stringSchema, isolation: Type.Enum(["container", "enforced_filter"]) },
  {
    derivation: Type.Enum(["write_time", "background", "agent", "none"]),
    observe: anyObjectSchema,
    recall: anyObjectSchema,
    history: anyObjectSchema,
    erase: anyObjectSchema,
    queries: anyObjectSchema,
    ...markAmended({
      graph: definePartialObject({ entities: Type.Enum(["derived", "stated", "none"]) }),
      content: definePartialObject({
        media: stringArraySchema,
        bytes: Type.Enum(["kept", "referenced"]),
        describes: stringArraySchema,
      }),
    }),
    ...markAddedIn("2026-10-19", { prime: booleanSchema, holds: booleanSchema }),
  },
);

export const MemoryProviderList = definePartialObject({ data: Type.Array(MemoryProvider) });

const operation = defineObject(
  { name: stringSchema, requires: MemoryPrivilege },
  { description: stringSchema, input: anyObjectSchema },
);

export const MemoryType = defineObject(
  { type: stringSchema },
  {
    core: booleanSchema,
    description: stringSchema,
    schema: anyObjectSchema,
    text: stringSchema,
    operations: Type.Array(operation),
  },
);

export const MemoryTypeList = definePartialObject({ data: Type.Array(MemoryType) });
