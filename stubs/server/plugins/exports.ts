import { posix } from "node:path";
import type { BundleFile, Harness, McpServer } from "../harnesses/types.ts";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import { formatMemberPath } from "./contents.ts";
import { MANIFEST_SCHEMA_ID, MAX_NAME_LENGTH, MCP_SCHEMA_ID } from "./format.ts";
import type { Plugin, SkippedComponent } from "./types.ts";

/** A harness's own servers and skills, as a package. */
export class PluginExportService extends Service {
  exportHarness(harness: Harness): Plugin {
    const servers = this.listEnabledServers(harness);
    const files = [
      buildJsonFile("plugin.json", this.buildManifest(harness)),
      ...this.buildMcpFiles(servers),
      ...this.buildSkillFiles(harness),
    ];
    const derivedComponents = this.services.pluginDerivation.deriveComponents(files);
    const skippedComponents = [
      ...derivedComponents.skipped,
      ...servers.flatMap((server) => this.listOmittedFields(server)),
    ];
    return {
      name: derivedComponents.manifest.name,
      enabled: true,
      ...derivedComponents,
      skipped: skippedComponents,
      files,
    };
  }

  buildManifest(harness: Harness): JsonObject {
    return {
      $schema: MANIFEST_SCHEMA_ID,
      name: this.toPluginName(harness.config.name) || this.toPluginName(harness.id),
    };
  }

  /** The protocol's algorithm can produce a name that is too long or starts or ends with a dot. This fixes both. */
  toPluginName(text: string): string {
    return text
      .toLowerCase()
      .replace(/[^a-z0-9.]+/g, "-")
      .replace(/\.+/g, ".")
      .replace(/^[.-]+/, "")
      .slice(0, MAX_NAME_LENGTH)
      .replace(/[.-]+$/, "");
  }

  listEnabledServers(harness: Harness): McpServer[] {
    return harness.config.mcpServers.filter((server) => server.enabled);
  }

  buildMcpFiles(servers: McpServer[]): BundleFile[] {
    const mcpServers = Object.fromEntries(servers.map((server) => [server.name, this.buildServerEntry(server)]));
    return servers.length > 0 ? [buildJsonFile("mcp.json", { $schema: MCP_SCHEMA_ID, mcpServers })] : [];
  }

  buildServerEntry({ transport, url }: McpServer): JsonObject {
    return { type: transport === "sse" ? "sse" : "streamable-http", url };
  }

  listOmittedFields(server: McpServer): SkippedComponent[] {
    const path = formatMemberPath("mcp.json", "mcpServers", server.name);
    return (["auth", "headers"] as const)
      .filter((field) => server[field] !== undefined)
      .map((field) => ({ path, reason: `The field ${field} may hold a credential, so it was left out.` }));
  }

  buildSkillFiles(harness: Harness): BundleFile[] {
    return this.services.skills
      .listEnabledSkills(harness)
      .flatMap(({ name, files }) => files.map((file) => ({ ...file, path: posix.join("skills", name, file.path) })));
  }
}

function buildJsonFile(path: string, value: JsonObject): BundleFile {
  return { path, content: `${JSON.stringify(value, null, 2)}\n` };
}
