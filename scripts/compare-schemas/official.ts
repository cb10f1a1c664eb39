/** Reads the official schemas, and the response schemas that the OpenAPI document gives inline, as endpoints.tsv lists them. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { AnySchemaObject as Schema } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";
import { parse } from "yaml";
import { ENDPOINTS } from "../../src/protocol/endpoints.ts";
import type { Version } from "../../src/protocol/versions.ts";
import type { Difference } from "./differences.ts";

export type Definitions = Record<string, Schema>;
type Operation = { route: string; since: string; success: number[]; response: string };
type Validator = (name: string, value: unknown) => boolean;

export function readOperations(directory: string): Operation[] {
  const [, ...rows] = readFileSync(join(directory, "endpoints.tsv"), "utf8").trim().split("\n");
  return rows.map((row) => {
    const [method, path, since = "", , success = "", response = ""] = row.split("\t");
    return { route: `${method} ${path}`, since, success: success.split(",").map(Number), response };
  });
}

/** The official definitions of `version`, and its inline response schemas under the names that we give them. */
export function readDefinitions(directory: string, version: Version): Definitions {
  const definitions: Definitions = JSON.parse(
    readFileSync(join(directory, `uhp-${version}.schema.json`), "utf8"),
  ).$defs;
  for (const { route, since, response } of readOperations(directory)) {
    const name = ENDPOINTS.find((endpoint) => endpoint.route === route)?.schema;
    if (name && since <= version && response.startsWith("{")) definitions[name] ??= parseInlineSchema(response);
  }
  // endpoints.tsv has the newest form alone.
  if (version < "2026-10-19") {
    delete definitions.HarnessDeleted?.properties.sessions;
    delete definitions.HarnessDeleted?.properties.restorableUntil;
  }
  return definitions;
}

export function createValidator(definitions: Definitions, differences: Difference[]): Validator {
  const $defs = structuredClone(definitions);
  for (const { edit } of differences) edit($defs);
  const ajv = formats.default(new Ajv2020({ strict: false })).addSchema({ $defs }, "uhp");
  return (name, value) => ajv.validate(`uhp#/$defs/${name}`, value);
}

/** With its type names quoted, a shape such as `{files!:File[]}` is a YAML mapping. */
function parseInlineSchema(shape: string): Schema {
  const quoted = shape.replaceAll(/:([^{},]+)/g, ":'$1'").replaceAll(/(\{[^{}]*\})\[\]/g, "[$1]");
  return toSchema(parse(quoted.replaceAll(":", ": ")));
}

function toSchema(shape: string | object): Schema {
  if (Array.isArray(shape)) return { type: "array", items: toSchema(shape[0]) };
  if (typeof shape === "object") {
    const fields = Object.entries(shape);
    return {
      type: "object",
      properties: Object.fromEntries(fields.map(([key, field]) => [key.replace("!", ""), toSchema(field)])),
      required: fields.filter(([key]) => key.endsWith("!")).map(([key]) => key.slice(0, -1)),
    };
  }
  if (shape.endsWith("[]")) return toSchema([shape.slice(0, -2)]);
  if (/^[A-Z]/.test(shape)) return { $ref: `#/$defs/${shape}` };
  const choices = shape.split("|");
  return /^("|true$)/.test(shape) ? { enum: choices.map((choice) => JSON.parse(choice)) } : { type: choices };
}
