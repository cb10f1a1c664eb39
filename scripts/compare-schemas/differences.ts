import type { AnySchemaObject as Schema } from "ajv";
import { defineConditional } from "../../src/protocol/schemas/builders.ts";
import type { Version } from "../../src/protocol/versions.ts";

/** A place where we accept what the official schema rejects, as the edit that makes that schema agree with ours. */
export type Difference = { summary: string; since?: Version; edit(definitions: Schema): void };

/** docs/contributing/schemas.md gives the reason for each. */
export const DIFFERENCES: Difference[] = [
  {
    summary: "An annotation may be of another kind than container_file_citation",
    edit({ Annotation }) {
      Annotation.properties.type = { type: "string" };
      restrictKeysToType(Annotation, "container_file_citation", Object.keys(Annotation.properties));
    },
  },
  {
    summary: "download_url and the url of an MCP server may be any string",
    edit(definitions) {
      const { Annotation, McpServer, PluginMcpServer } = definitions;
      // An earlier edit may have moved the citation's fields into a branch.
      delete (Annotation.then ?? Annotation).properties.download_url.format;
      delete McpServer.properties.url.format;
      delete PluginMcpServer?.properties.url.format;
    },
  },
  {
    summary: "kind, prompt, options and expires_at are checked only on an input_request item",
    since: "2026-10-19",
    edit: ({ OutputItem }) =>
      restrictKeysToType(OutputItem, "input_request", ["kind", "prompt", "options", "expires_at"]),
  },
  {
    summary: "incomplete_details may lack reason",
    since: "2026-10-19",
    edit({ Response }) {
      for (const branch of Response.properties.incomplete_details.oneOf) delete branch.required;
    },
  },
  {
    summary: "A session's branched_from may have further keys",
    since: "2026-10-19",
    edit: ({ Session }) => delete Session.properties.branched_from.additionalProperties,
  },
];

/** Makes `keys` bind only an object of the given `type`. */
function restrictKeysToType(definition: Schema, type: string, keys: string[]): void {
  const properties = Object.fromEntries(keys.map((key) => [key, definition.properties[key]]));
  for (const key of keys) if (key !== "type") delete definition.properties[key];
  Object.assign(definition, defineConditional({ properties: { type: { const: type } } }, { properties }));
}
