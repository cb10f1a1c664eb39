import { Ajv, type AnySchemaObject, type ErrorObject, type ValidateFunction } from "ajv";
import formats from "ajv-formats";
import { AMENDMENT_COMMENT, resolveSchemaVersion } from "./schemas/builders.ts";
import { SCHEMAS } from "./schemas/index.ts";
import type { Version } from "./versions.ts";

/** Import this with `import type` wherever a schema is only named: loading the module loads typebox and Ajv. */
export type SchemaName = keyof typeof SCHEMAS;

type Mismatch = {
  /** A JSON pointer into the value; for a missing key, the path at which it is expected. */
  pointer: string;
  /** A description, such as "an object or null". */
  expected: string;
  /** Undefined for a missing key. */
  got: unknown;
  /** The violated part of the schema was added to its version after publication. */
  isAmendment?: true;
};

export const MAX_MISMATCHES = 100;

/** Ajv keeps an object for every error it finds, so a value with more members than this gets only its first. */
const MAX_SEARCHED_MEMBER_COUNT = 100_000;

/** The pattern behind `isUri` overflows the stack on some megabytes of text. */
const MAX_URI_LENGTH = 1_000_000;
const isUri = formats.default.get("uri") as (text: string) => boolean;

const TYPE_DESCRIPTIONS: Record<string, string> = {
  string: "a string",
  integer: "an integer",
  number: "a number",
  boolean: "a boolean",
  array: "an array",
  object: "an object",
  null: "null",
};

const getFirstErrorValidator = createValidatorCache({ allErrors: false });
const getAllErrorsValidator = createValidatorCache({ allErrors: true });

/** The schema mismatches in `value`: one per JSON pointer, at most `MAX_MISMATCHES`. Empty if `value` is valid. */
export function validateAgainstSchema(name: SchemaName, version: Version, value: unknown): Mismatch[] {
  let validator = getFirstErrorValidator(name, version);
  if (validator(value)) return [];
  if (!exceedsMemberLimit(value)) {
    validator = getAllErrorsValidator(name, version);
    validator(value);
  }
  // An `if` error only says that its branch failed, and the branch has errors of its own.
  const mismatches = (validator.errors ?? [])
    .filter((error) => error.keyword !== "if")
    .map(
      (error): Mismatch => ({
        ...toMismatch(error),
        ...(violatesAmendment(validator.schema, error) && { isAmendment: true }),
      }),
    );
  const mismatchByPointer = new Map(mismatches.map((mismatch) => [mismatch.pointer, mismatch]));
  return [...mismatchByPointer.values()].slice(0, MAX_MISMATCHES);
}

function createValidatorCache(options: {
  allErrors: boolean;
}): (name: SchemaName, version: Version) => ValidateFunction {
  // Most validators run a few times, so optimising their code costs more than it saves.
  const fastCompileOptions = { meta: false, validateSchema: false, code: { optimize: false } };
  const ajv = new Ajv({ ...options, ...fastCompileOptions, verbose: true, unicodeRegExp: false });
  ajv.addFormat("uri", (text) => text.length <= MAX_URI_LENGTH && isUri(text));
  const validatorCache = new Map<string, ValidateFunction>();
  return (name, version) =>
    validatorCache.getOrInsertComputed(`${name} ${version}`, () =>
      ajv.compile(resolveSchemaVersion(SCHEMAS[name], version)),
    );
}

function exceedsMemberLimit(value: unknown): boolean {
  const members = [value];
  for (const member of members) {
    if (typeof member !== "object" || member === null) continue;
    const children = Array.isArray(member) ? member : Object.values(member);
    if (members.length + children.length > MAX_SEARCHED_MEMBER_COUNT) return true;
    for (const child of children) members.push(child);
  }
  return false;
}

function toMismatch({ keyword, instancePath, params, parentSchema = {}, data }: ErrorObject): Mismatch {
  if (keyword !== "required") return { pointer: instancePath, expected: describeSchema(parentSchema), got: data };
  const key = params.missingProperty;
  return { pointer: `${instancePath}/${key}`, expected: describeSchema(parentSchema.properties[key]), got: undefined };
}

/** Whether any schema on the path from `root` to the violated keyword, or to the missing property, is marked. */
function violatesAmendment(root: unknown, { keyword, schemaPath, params }: ErrorObject): boolean {
  const keys = schemaPath.split("/").slice(1, -1).map(decodeURIComponent);
  if (keyword === "required") keys.push("properties", params.missingProperty);
  let schema = root as AnySchemaObject | undefined;
  return keys.some((key) => {
    schema = schema?.[key];
    return schema?.$comment === AMENDMENT_COMMENT;
  });
}

function describeSchema(schema: AnySchemaObject): string {
  if (schema.description) return schema.description;
  if ("const" in schema) return JSON.stringify(schema.const);
  if (schema.enum) return `one of ${schema.enum.map((choice: unknown) => JSON.stringify(choice)).join(", ")}`;
  const types = [schema.type].flat().map((type: string) => TYPE_DESCRIPTIONS[type]);
  return types.join(" or ") + ("minimum" in schema ? ` of at least ${schema.minimum}` : "");
}
