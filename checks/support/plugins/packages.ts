import { buildSkillManifest, type SkillFile } from "../harnesses/skill-bundles.ts";
import { createNonce } from "../index.ts";

/** An item of `plugins` in a harness create or update request. */
export interface PluginEntry {
  files: SkillFile[];
  [member: string]: unknown;
}

export const PLUGIN_ROOT_PLACEHOLDER = formatPlaceholder("PLUGIN_ROOT");
export const PLUGIN_DATA_PLACEHOLDER = formatPlaceholder("PLUGIN_DATA");
export const HOME_PLACEHOLDER = formatPlaceholder("HOME");

/** A unique file name, so that a server that follows a traversal path overwrites nothing. */
export const TRAVERSAL_FILE_NAME = `uhpc-${createNonce()}.md`;

function formatPlaceholder(name: string): string {
  return `\${${name}}`;
}

/** The URL is only an identifier: a server must not fetch it. */
export function buildSchemaId(file: "plugin" | "mcp", version = "1.0.0"): string {
  return `https://agent-plugins.org/schemas/${version}/${file}.schema.json`;
}

export function buildTextFile(path: string, content = "Some text.\n"): SkillFile {
  return { path, content };
}

/** Uses 3-space indentation, so that a server that reserializes the JSON changes its bytes. */
function buildJsonFile(path: string, value: object): SkillFile {
  return buildTextFile(path, `${JSON.stringify(value, null, 3)}\n`);
}

export function buildManifestFile(fields: object = {}): SkillFile {
  return buildJsonFile("plugin.json", { $schema: buildSchemaId("plugin"), name: "sample", ...fields });
}

export function buildMcpFile(mcpServers: unknown, fields: object = {}): SkillFile {
  return buildJsonFile("mcp.json", { $schema: buildSchemaId("mcp"), mcpServers, ...fields });
}

export function buildSkillFile(directory: string, content = buildSkillManifest(directory)): SkillFile {
  return buildTextFile(`skills/${directory}/SKILL.md`, content);
}

export function buildPlugin(name: string, ...files: SkillFile[]): PluginEntry {
  return { files: [buildManifestFile({ name }), ...files] };
}

export function buildPluginWithManifest(fields: object, ...files: SkillFile[]): PluginEntry {
  return { files: [buildManifestFile(fields), ...files] };
}

export function markDisabled<Entry extends object>(entry: Entry): Entry & { enabled: false } {
  return { ...entry, enabled: false };
}

export function buildHttpEntry(url: unknown, fields: object = {}): object {
  return { type: "streamable-http", url, ...fields };
}

export function buildStdioEntry(fields: object = {}): object {
  return { type: "stdio", command: "node", ...fields };
}
