/** Test values for a schema: valid samples, and every single-field mutation of them. */
import type { AnySchemaObject as Schema } from "ajv";
import * as fc from "fast-check";

const SEED = 1;
const RANDOM_SAMPLE_COUNT = 200;
/** Enough whole samples for each branch of a conditional to be taken: the longest chooses among three transports. */
const COMPLETE_SAMPLE_COUNT = 3;

const URI = "https://example.com/a";
/** Among them is a match for every pattern. */
const PATTERN_MATCHES = ["chrn_1", "resp_1", "henv_1", "member:1", "group:1", "x.a:1", "member", "provider", "x.a"];
const NEAR_MISSES = ["", "chrn", "xresp_1", "member:", "members", "x.", "a--b", "a..b", "a-", "A", "/relative", URI];
const AT_LENGTH_LIMITS = [64, 65, 300, 301].map((length) => "a".repeat(length));
const OTHER_TYPES = [null, true, false, -1, 0, 1, 1.5, [], [1], {}];
const REPLACEMENTS = [...NEAR_MISSES, ...AT_LENGTH_LIMITS, ...OTHER_TYPES];

type Chooser = {
  pick<T>(options: T[]): T | undefined;
  keepsOptional(): boolean;
};

export async function* generateSamples(
  schema: Schema,
  definitions: Record<string, Schema> = {},
): AsyncGenerator<unknown> {
  for (let turn = 0; turn < COMPLETE_SAMPLE_COUNT; turn++) {
    const whole = { pick: <T>(options: T[]) => options[turn % options.length], keepsOptional: () => true };
    yield* generateMutations(buildValidSample(schema, definitions, whole));
  }
  for (const numbers of await fc.sample(fc.noBias(fc.iterator(fc.nat(), { minLength: Infinity })), {
    seed: SEED,
    numRuns: RANDOM_SAMPLE_COUNT,
  })) {
    const pickOption = <T>(options: T[]) => options[(numbers.next().value ?? 0) % options.length];
    yield buildValidSample(schema, definitions, {
      pick: pickOption,
      keepsOptional: () => pickOption([true, false]) === true,
    });
  }
}

function buildValidSample(schema: Schema, definitions: Record<string, Schema>, choose: Chooser): unknown {
  const buildNestedSample = (inner: Schema): unknown => buildValidSample(inner, definitions, choose);
  if (schema.$ref) return buildNestedSample(definitions[schema.$ref.split("/").at(-1)] ?? {});
  if (schema.oneOf) return buildNestedSample(schema.oneOf.find((branch: Schema) => branch.type !== "null"));
  if ("const" in schema) return schema.const;
  if (schema.enum) return choose.pick(schema.enum);
  if (schema.pattern) return choose.pick(PATTERN_MATCHES.filter((text) => new RegExp(schema.pattern).test(text)));
  switch ([schema.type].flat()[0]) {
    case "object": {
      const { properties = {}, required = [], additionalProperties } = schema;
      const members = Object.entries<Schema>(properties);
      if (typeof additionalProperties === "object") members.push(["other", additionalProperties]);
      const includedMembers = members.filter(([key]) => required.includes(key) || choose.keepsOptional());
      return Object.fromEntries(includedMembers.map(([key, member]) => [key, buildNestedSample(member)]));
    }
    case "array":
      return [buildNestedSample(schema.items)];
    case "string":
      // Plain strings are the names that select a branch, so that a free `type` reaches each one.
      return schema.format ? URI : choose.pick(["input_request", "container_file_citation", "message"]);
    case "boolean":
      return choose.pick([true, false]);
    default:
      return 1;
  }
}

function* generateMutations(value: unknown): Generator<unknown> {
  yield* REPLACEMENTS;
  if (Array.isArray(value)) {
    for (const mutated of generateMutations(value[0])) yield [mutated];
  } else if (typeof value === "object" && value !== null) {
    yield { ...value, acme_extra: 1 };
    for (const [key, member] of Object.entries(value)) {
      yield Object.fromEntries(Object.entries(value).filter(([other]) => other !== key));
      for (const mutated of generateMutations(member)) yield { ...value, [key]: mutated };
    }
  }
}
