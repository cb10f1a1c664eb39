import { parse as parseYaml } from "yaml";
import { ApiError } from "../errors.ts";
import type { BundleFile } from "../harnesses/types.ts";
import type { JsonObject } from "../json.ts";
import { JsonObjectSchema } from "../json.ts";
import { Service } from "../service.ts";
import { createPluginInvalidError, decodePackageFiles, formatMemberPath, readJsonFile } from "./contents.ts";
import { formatFirstIssue, MANIFEST_SCHEMA_ID, Manifest, McpEntry, McpFile, SkillFrontmatter } from "./format.ts";
import type { DerivedComponents, PackageContents, PluginServer, PluginSkill, SkippedComponent } from "./types.ts";

const SKILL_MANIFEST = /^skills\/([^/]+)\/SKILL\.md$/;
const FRONTMATTER_PATTERN = /^---\r?\n(.*?)\r?\n---[ \t]*(\r?\n|$)/s;

/**
 * Parses a package as an Agent Plugins client does. An invalid manifest rejects it; other invalid parts are skipped.
 */
export class PluginDerivationService extends Service {
  deriveComponents(files: BundleFile[]): DerivedComponents {
    const contents = decodePackageFiles(files);
    const skippedComponents: SkippedComponent[] = [];
    const manifest = this.deriveManifest(contents, skippedComponents);
    return {
      manifest,
      mcpServers: this.deriveServers(contents, skippedComponents),
      skills: this.deriveSkills(contents, skippedComponents),
      skipped: skippedComponents,
    };
  }

  getSupportedSchemas(): string[] {
    return [MANIFEST_SCHEMA_ID];
  }

  deriveManifest(contents: PackageContents, skipped: SkippedComponent[]): Manifest {
    const rawManifest = this.readRawManifest(contents);
    this.requireSupportedSchema(rawManifest.$schema);
    const knownFields = Object.entries(rawManifest).filter(([field, value]) => {
      const reason = this.getIgnoreReason(field, value);
      if (reason) skipped.push({ path: formatMemberPath("plugin.json", field), reason });
      return !reason;
    });
    return this.validateManifest(Object.fromEntries(knownFields));
  }

  readRawManifest(contents: PackageContents): JsonObject {
    if (!contents.has("plugin.json"))
      throw createPluginInvalidError("plugin.json", "There is no plugin.json at the root.");
    const { data } = JsonObjectSchema.safeParse(readJsonFile(contents, "plugin.json"));
    if (!data) throw createPluginInvalidError("plugin.json", "The manifest is not a JSON object.");
    return data;
  }

  /** A missing, empty or non-string `$schema` is reported by `validateManifest`. */
  requireSupportedSchema(schema: unknown): void {
    const supportedSchemas = this.getSupportedSchemas();
    if (typeof schema !== "string" || schema === "" || supportedSchemas.includes(schema)) return;
    throw new ApiError(422, "unsupported_plugin_schema", "This server does not support the manifest's $schema.", {
      param: "plugins",
      detail: { supported: supportedSchemas },
    });
  }

  getIgnoreReason(field: string, value: unknown): string | undefined {
    if (!Object.hasOwn(Manifest.shape, field)) return "A manifest has no such field.";
    if (field === "extensions" && !JsonObjectSchema.safeParse(value).success)
      return "The extensions are not an object.";
    return undefined;
  }

  validateManifest(fields: JsonObject): Manifest {
    const { data, error } = Manifest.safeParse(fields);
    if (error)
      throw createPluginInvalidError(
        formatMemberPath("plugin.json", ...(error.issues[0]?.path ?? [])),
        formatFirstIssue(error),
      );
    return data;
  }

  deriveServers(contents: PackageContents, skipped: SkippedComponent[]): PluginServer[] {
    const entries = Object.entries(this.readServerEntries(contents, skipped));
    return entries.flatMap(([name, rawEntry]) => {
      const entry = this.parseServerEntry(rawEntry);
      if (typeof entry !== "string") return [this.buildServer(name, entry)];
      skipped.push({ path: formatMemberPath("mcp.json", "mcpServers", name), reason: entry });
      return [];
    });
  }

  readServerEntries(contents: PackageContents, skipped: SkippedComponent[]): JsonObject {
    if (![...contents.keys()].some((path) => /^mcp\.json(\/|$)/.test(path))) return {};
    const { data, error } = McpFile.safeParse(readJsonFile(contents, "mcp.json"));
    if (error) skipped.push({ path: "mcp.json", reason: `Not a valid MCP configuration: ${formatFirstIssue(error)}` });
    return data?.mcpServers ?? {};
  }

  /** The entry, or the reason why it is not valid. */
  parseServerEntry(rawEntry: unknown): McpEntry | string {
    const { data, error } = McpEntry.safeParse(rawEntry);
    return error ? formatFirstIssue(error) : data;
  }

  buildServer(name: string, entry: McpEntry): PluginServer {
    if (entry.type !== "stdio") {
      const { type, ...fields } = entry;
      return { name, transport: type === "sse" ? "sse" : "http", ...fields, enabled: true };
    }
    const { type, ...fields } = entry;
    return { name, transport: type, ...fields, enabled: true };
  }

  deriveSkills(contents: PackageContents, skipped: SkippedComponent[]): PluginSkill[] {
    if (contents.has("skills")) skipped.push({ path: "skills", reason: "It is a file, not a directory." });
    return [...contents].flatMap(([path, bytes]) => {
      const directory = this.getSkillDirectory(path);
      if (!directory) return [];
      const skill = this.parseSkill(directory, bytes.toString());
      if (typeof skill !== "string") return [skill];
      skipped.push({ path: `skills/${directory}`, reason: skill });
      return [];
    });
  }

  /** The directory's name, if the path is that of a skill's `SKILL.md`. */
  getSkillDirectory(path: string): string | undefined {
    return SKILL_MANIFEST.exec(path)?.[1];
  }

  /** The skill, or the reason why it is not valid. */
  parseSkill(directory: string, markdown: string): PluginSkill | string {
    const { data, error } = SkillFrontmatter.safeParse(parseFrontmatter(markdown));
    if (error) return `The frontmatter of SKILL.md is not valid: ${formatFirstIssue(error)}`;
    if (!this.matchesDirectoryName(directory, data.name)) return "The skill's name is not that of its directory.";
    return { name: data.name, description: data.description };
  }

  matchesDirectoryName(directory: string, name: string): boolean {
    return name === directory;
  }
}

function parseFrontmatter(markdown: string): unknown {
  try {
    return parseYaml(FRONTMATTER_PATTERN.exec(markdown)?.[1] ?? "", { logLevel: "error" });
  } catch {
    return undefined;
  }
}
