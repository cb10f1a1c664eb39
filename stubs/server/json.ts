import { type ZodType, z } from "zod";
import { createInvalidInputError } from "./errors.ts";

export type JsonObject = Record<string, unknown>;

export const JsonObjectSchema = z.looseObject({});

/** Parses `value` with `schema`, or throws 400 `invalid_input`. `basePath` is the path of `value` in the body. */
export function parseInput<T>(schema: ZodType<T>, value: unknown, basePath: PropertyKey[] = []): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const param = [...basePath, ...(issue?.path ?? [])].join(".");
  throw createInvalidInputError(
    `${param ? `The field ${param}` : "The body"} is not valid (${issue?.message.replaceAll(". ", "; ")}).`,
    param || undefined,
  );
}
