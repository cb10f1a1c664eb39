/** Schema builders and primitive schemas. */
import Type, { type TProperties, type TSchema } from "typebox";
import type { Version } from "../versions.ts";

export const stringSchema = Type.String();
export const booleanSchema = Type.Boolean();
export const integerSchema = Type.Integer();
export const countSchema = Type.Integer({ minimum: 0 });
export const stringArraySchema = Type.Array(stringSchema);
export const anyObjectSchema = Type.Object({});
export const uriSchema = Type.String({ format: "uri", description: "an absolute URI" });

/** Always open to further keys: a server may add fields anywhere. */
export function defineObject(required: TProperties, optional: TProperties = {}): TSchema {
  return Type.Object({ ...required, ...mapValues(optional, Type.Optional) });
}

/** An object of which no key is required. */
export function definePartialObject(optional: TProperties): TSchema {
  return defineObject({}, optional);
}

export function defineMap(value: TSchema): TSchema {
  return Type.Object({}, { additionalProperties: value });
}

/** Widens `type` and builds no union, so that a mismatch inside the value is reported at its own field. */
export function makeNullable(schema: TSchema & { type?: unknown }): TSchema {
  return { ...schema, type: [schema.type, "null"] };
}

/** `description` is what a mismatch gives as expected, in place of the pattern. */
export function definePatternString(pattern: RegExp, description: string): TSchema {
  return Type.String({ pattern: pattern.source, description });
}

export function definePrefixedString(prefix: string): TSchema {
  return definePatternString(new RegExp(`^${prefix}`), `a string starting with ${prefix}`);
}

/** `base`, and also the branch that the value's `type` names. A type with no branch needs only `base`. */
export function defineTypeBranches(base: TSchema, branches: Record<string, TSchema>): TSchema {
  const cases = Object.entries(branches).map(([type, branch]) =>
    defineConditional(defineObject({ type: Type.Literal(type) }), branch),
  );
  return { ...base, allOf: cases };
}

export function defineConditional(condition: TSchema, consequence: TSchema, otherwise?: TSchema): TSchema {
  // biome-ignore lint/suspicious/noThenProperty: `then` is a keyword of JSON Schema
  return { if: condition, then: consequence, else: otherwise };
}

/** A schema that was `before` until `version`. With no `before`, the property that holds it was not defined. */
export function markChangedIn(version: Version, schema: TSchema, before?: TSchema): TSchema {
  return { change: { version, schema, before } };
}

/** Optional properties that `version` added, to be spread among the others. */
export function markAddedIn(version: Version, properties: TProperties): TProperties {
  return mapValues(properties, (schema) => markChangedIn(version, schema));
}

/** The `$comment` of a schema that was added to its version after publication. */
export const AMENDMENT_COMMENT = "amendment";

/** Properties whose presence or form was specified after their version was published. */
export function markAmended(properties: TProperties): TProperties {
  return mapValues(properties, (schema) => ({ ...schema, $comment: AMENDMENT_COMMENT }));
}

/** The plain JSON Schema that `schema` stands for in `version`. */
export function resolveSchemaVersion(schema: TSchema, version: Version): object {
  const resolved = JSON.stringify(schema, (_key, node) => {
    if (!node?.change) return node;
    return version >= node.change.version ? node.change.schema : node.change.before;
  });
  return JSON.parse(resolved);
}

function mapValues(properties: TProperties, change: (schema: TSchema) => TSchema): TProperties {
  return Object.fromEntries(Object.entries(properties).map(([key, schema]) => [key, change(schema)]));
}
