/** What each call accepts. Members that only the server may write, such as `written_by`, are dropped here. */

import { z } from "zod";
import { exceedsNestingDepth } from "../../../src/common/json.ts";
import { createMemoryError } from "./errors.ts";
import { PRIVILEGES } from "./model.ts";

export const MAX_TITLE_LENGTH = 300;
const MAX_NESTING_DEPTH = 64;

export const timestampSchema = z.iso.datetime({ offset: true }).or(z.iso.date());
const anyObject = z.record(z.string(), z.unknown());
const name = z.string().trim().min(1);
const include = z.enum(["active", "all"]).default("active");
const asOf = timestampSchema.transform(Date.parse).nullish();

const speakerFields = { role: z.enum(["user", "assistant", "system", "tool"]).optional(), name: z.string().optional() };
const part = z.union([
  z.object({ type: z.literal("text"), text: z.string(), ...speakerFields }),
  z.object({
    type: z.literal("file"),
    file: z.object({ id: z.string() }),
    text: z.string().optional(),
    ...speakerFields,
  }),
  z.looseObject({ type: z.templateLiteral(["x.", z.string()]), text: z.string().optional(), ...speakerFields }),
]);
const content = z.union([z.string(), z.array(part)]);
const time = z.object({ valid_from: timestampSchema.nullish(), valid_to: timestampSchema.nullish() });
const reference = z.object({
  rel: z.string().optional(),
  memory_id: z.string().optional(),
  record_id: z.string().min(1),
  available: z.boolean().optional(),
});

const comparison = z.object({
  field: z.string().regex(/^(type|attributes\..+|time\..+)$/),
  op: z.enum(["eq", "ne", "gt", "gte", "lt", "lte", "in"]),
  value: z.unknown(),
});
export type Comparison = z.output<typeof comparison>;
export type Filter = Comparison | { and: Filter[] } | { or: Filter[] };
const filter: z.ZodType<Filter> = z.lazy(() =>
  z.union([comparison, z.object({ and: z.array(filter) }), z.object({ or: z.array(filter) })]),
);

const memoryFieldsSchema = z
  .object({ name, description: z.string(), parent_id: z.string().nullable(), restricted: z.boolean(), provider: name })
  .partial();
const recordDataSchema = z
  .object({
    title: z
      .string()
      .refine((title) => [...title].length <= MAX_TITLE_LENGTH, `at most ${MAX_TITLE_LENGTH} characters`),
    content,
    attributes: anyObject,
    references: z.array(reference),
    time,
  })
  .partial();
const episode = z.object({ content, time: time.optional(), attributes: anyObject.optional() });

export const REQUESTS = {
  create: memoryFieldsSchema.extend({ name }),
  update: memoryFieldsSchema,
  listMemories: z.object({ parent: z.string(), ancestor: z.string(), granted: z.stringbool() }).partial(),
  grant: z.object({ principal: z.string(), privileges: z.array(z.enum(PRIVILEGES)).min(1) }),
  remember: recordDataSchema.extend({ type: name.default("fact") }),
  revise: recordDataSchema,
  get: z.object({ as_of: asOf }),
  list: z.object({
    type: z.string().optional(),
    include,
    as_of: asOf,
    limit: z.coerce.number().int().min(1).default(100),
    cursor: z.coerce.number().int().min(0).default(0),
  }),
  erase: z.object({ record_ids: z.array(z.string()).min(1) }),
  observe: z.object({ episodes: z.array(episode).min(1) }),
  recall: z.object({
    query: z.string().nullish(),
    text: z.string().nullish(),
    filters: filter.nullish(),
    types: z.array(z.string()).nullish(),
    as_of: asOf,
    include,
    depth: z.int().min(0).nullish(),
    limit: z.int().min(1).max(100).default(20),
  }),
  graph: z.object({
    around: z.string().optional(),
    hops: z.int().min(0).max(3).default(1),
    types: z.array(z.string()).optional(),
    limit: z.int().min(1).default(200),
  }),
  prime: z.object({
    budget: z.coerce.number().int().min(1).default(4000),
    depth: z.coerce.number().int().min(0).default(0),
  }),
  defineQuery: z.object({
    description: z.string().default(""),
    params: anyObject.default({ type: "object" }),
    requires: z.enum(["read", "write"]).default("read"),
    language: z.string().optional(),
    body: z.string(),
  }),
  runQuery: z.object({ params: anyObject.default({}) }),
  freeQuery: z.object({
    language: z.string().optional(),
    statement: z.string(),
    params: anyObject.default({}),
    write: z.boolean().default(false),
  }),
  snapshot: z.object({ name, message: z.string().default("") }),
  consolidate: z.object({
    budget: z.object({ limit: z.number().min(0).optional(), unit: z.literal("tokens").optional() }).optional(),
  }),
  harnessSettings: z.object({ default_memory_id: z.string().nullable(), observe: z.boolean() }).partial(),
};

export type Requests = { [Name in keyof typeof REQUESTS]: z.output<(typeof REQUESTS)[Name]> };

/** Depth is limited because a record too deep to serialise would break every later read of its memory. */
export function parseMemoryRequest<Parsed>(schema: z.ZodType<Parsed>, input: unknown): Parsed {
  if (exceedsNestingDepth(MAX_NESTING_DEPTH, input)) {
    throw createMemoryError("memory_invalid", `The request nests deeper than ${MAX_NESTING_DEPTH} levels.`);
  }
  const parseResult = schema.safeParse(input);
  if (parseResult.success) return parseResult.data;
  const issueMessages = parseResult.error.issues.map(
    (issue) => `${issue.path.join(".") || "request"}: ${issue.message}`,
  );
  throw createMemoryError("memory_invalid", issueMessages.join("; "));
}
