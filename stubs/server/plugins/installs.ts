import { posix } from "node:path";
import { z } from "zod";
import type { Caller } from "../access/auth.ts";
import { isContainedPath } from "../contained-path.ts";
import { ApiError, createTooLargeError } from "../errors.ts";
import { BundleFileSchema, decodeBundleFile } from "../harnesses/skills.ts";
import type { BundleFile, HarnessConfig, HarnessWrite } from "../harnesses/types.ts";
import { parseInput } from "../json.ts";
import { Service } from "../service.ts";
import { createPluginInvalidError } from "./contents.ts";
import type { Plugin, PluginServer } from "./types.ts";

const MAX_PACKAGE_BYTES = 8 * 1024 * 1024;

/** The fields that the server derives are not read, so sending them back changes nothing. */
const Entry = z.object({
  name: z.string().nullish(),
  enabled: z.boolean().default(true),
  files: z.array(BundleFileSchema).nullish(),
  blob: z.string().nullish(),
});
type Entry = z.infer<typeof Entry>;

type ComponentKind = "mcp_server" | "skill";
interface NameUsage {
  name: string;
  owner: string;
}

/** Parses and validates the `plugins` field of a harness create or update. */
export class PluginInstallService extends Service {
  parsePlugins(write: HarnessWrite): Plugin[] {
    const entries = parseInput(z.array(z.unknown()).nullish(), write.body.plugins, ["plugins"]) ?? [];
    return entries.map((entry, index) => this.parsePlugin(entry, index, write));
  }

  parsePlugin(rawEntry: unknown, index: number, { caller, base }: HarnessWrite): Plugin {
    const entry = parseInput(Entry, rawEntry, ["plugins", index]);
    const files = this.resolveFiles(entry, caller);
    this.requirePackageWithinLimit(files);
    for (const { path } of files) {
      this.requireContainedPath(path);
      this.requireRegularFile(path);
    }
    this.requireDistinctPaths(files);
    const derivedComponents = this.services.pluginDerivation.deriveComponents(files);
    this.requireSameName(entry.name, derivedComponents.manifest.name);
    for (const { transport } of derivedComponents.mcpServers) this.requireSupportedTransport(transport, base);
    return { name: derivedComponents.manifest.name, enabled: entry.enabled, ...derivedComponents, files };
  }

  resolveFiles({ files, blob }: Entry, caller: Caller): BundleFile[] {
    const resolvedFiles = files ?? (blob && this.services.plugins.findFilesByBlob(caller, blob));
    if (!resolvedFiles)
      throw createPluginInvalidError("plugin.json", "It has no files, and no blob that this server holds.");
    return resolvedFiles;
  }

  getMaxPackageBytes(): number {
    return Math.min(MAX_PACKAGE_BYTES, this.services.options.maxFileBytes);
  }

  requirePackageWithinLimit(files: BundleFile[]): void {
    const bytes = files.reduce((sum, file) => sum + decodeBundleFile(file).length, 0);
    if (bytes > this.getMaxPackageBytes()) throw createTooLargeError("plugin package", this.getMaxPackageBytes());
  }

  requireContainedPath(path: string): void {
    if (!isContainedPath(path)) throw createPluginInvalidError(path, "The path does not lie inside the plugin's root.");
  }

  requireRegularFile(path: string): void {
    if (/\/\.{0,2}$/.test(path)) throw createPluginInvalidError(path, "The path names a directory, not a file.");
  }

  requireDistinctPaths(files: BundleFile[]): void {
    // With a slash at the end, a path sorts just before its repeats and the paths below it.
    const paths = files.map((file) => `${posix.normalize(file.path)}/`).sort();
    const duplicatePath = paths.find((path, index) => paths[index + 1]?.startsWith(path));
    if (duplicatePath)
      throw createPluginInvalidError(
        duplicatePath.slice(0, -1),
        "The path is given twice, or as both file and directory.",
      );
  }

  requireSameName(requestedName: Entry["name"], manifestName: string): void {
    if ((requestedName ?? manifestName) === manifestName) return;
    throw createPluginInvalidError("plugin.json#/name", "The plugin's name differs from that in its manifest.");
  }

  supportsTransport(transport: PluginServer["transport"], _base: string): boolean {
    return transport !== "stdio" || this.services.options.allowCommands !== false;
  }

  requireSupportedTransport(transport: PluginServer["transport"], base: string): void {
    if (this.supportsTransport(transport, base)) return;
    throw new ApiError(422, "unsupported_transport", `This server runs no ${transport} MCP server on that base.`, {
      param: "plugins",
      detail: { transport, base },
    });
  }

  requireDistinctPlugins(plugins: Plugin[]): void {
    const usages = plugins.map(({ name }) => ({ name, owner: name }));
    requireOneOwner("plugin", usages);
  }

  requireDistinctComponents(config: HarnessConfig, component: ComponentKind): void {
    requireOneOwner(component, this.listNameUsages(config, component));
  }

  /** The component names in use, with their owners. Disabled components and plugins are excluded. */
  listNameUsages(config: HarnessConfig, component: ComponentKind): NameUsage[] {
    const listKey = component === "skill" ? "skills" : "mcpServers";
    const harnessUsages = config[listKey]
      .filter((item) => item.enabled)
      .map(({ name }) => ({ name, owner: "harness" }));
    const plugins = (config.plugins ?? []).filter((plugin) => plugin.enabled);
    return [
      ...harnessUsages,
      ...plugins.flatMap((plugin) => plugin[listKey].map(({ name }) => ({ name, owner: plugin.name }))),
    ];
  }
}

function requireOneOwner(component: ComponentKind | "plugin", usages: NameUsage[]): void {
  const owners = new Map<string, string>();
  for (const { name, owner } of usages) {
    if (owners.has(name)) {
      throw new ApiError(409, "plugin_conflict", `The ${component} name ${name} is used twice in the harness.`, {
        param: "plugins",
        detail: { component, name, between: [owners.get(name), owner] },
      });
    }
    owners.set(name, owner);
  }
}
