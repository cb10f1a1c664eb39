import { hash } from "node:crypto";
import { posix } from "node:path";
import type { Caller } from "../access/auth.ts";
import { createNotFoundError } from "../errors.ts";
import type { Extension } from "../extension.ts";
import type { BundleFile, Harness, HarnessConfig, HarnessWrite, Skill } from "../harnesses/types.ts";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import type { Task } from "../tasks/types.ts";
import { decodePackageFiles } from "./contents.ts";
import type { Plugin } from "./types.ts";

const PLUGINS_DIRECTORY = "/plugins";

/** The plugins of a harness: how they are stored and shown, and what they add to a task. */
export class PluginService extends Service implements Extension {
  describeServer(hasCapability: Caller["hasCapability"]): JsonObject {
    return hasCapability("plugins") ? { plugin_schemas: this.services.pluginDerivation.getSupportedSchemas() } : {};
  }

  getHarnessFields(caller: Caller): string[] {
    return caller.hasCapability("plugins") ? ["plugins"] : [];
  }

  configureHarness(config: HarnessConfig, write: HarnessWrite): void {
    if (!write.caller.hasCapability("plugins")) return;
    const { pluginInstalls } = this.services;
    config.plugins = pluginInstalls.parsePlugins(write);
    pluginInstalls.requireDistinctPlugins(config.plugins);
    pluginInstalls.requireDistinctComponents(config, "mcp_server");
    pluginInstalls.requireDistinctComponents(config, "skill");
  }

  describeHarness(harness: Harness, caller: Caller): JsonObject {
    return caller.hasCapability("plugins")
      ? { plugins: this.listPlugins(harness).map((plugin) => this.serializePlugin(plugin)) }
      : {};
  }

  listPlugins(harness: Harness): Plugin[] {
    return harness.config.plugins ?? [];
  }

  listEnabledPlugins(harness: Harness): Plugin[] {
    return this.listPlugins(harness).filter((plugin) => plugin.enabled);
  }

  serializePlugin(plugin: Plugin): JsonObject {
    const { files, ...rest } = plugin;
    return { ...rest, ...(this.shouldUseBlob(plugin) ? { blob: computeBlobId(plugin) } : { files }) };
  }

  /** Policy: `files` is always returned inline. */
  shouldUseBlob(_plugin: Plugin): boolean {
    return false;
  }

  findFilesByBlob(caller: Caller, blob: string): BundleFile[] | undefined {
    const installedPlugins = this.services.harnesses
      .listHarnesses(caller)
      .flatMap((harness) => this.listPlugins(harness));
    return installedPlugins.find((plugin) => computeBlobId(plugin) === blob)?.files;
  }

  getPluginFiles(harness: Harness, name: string): BundleFile[] {
    const plugin = this.listPlugins(harness).find((candidate) => candidate.name === name);
    if (!plugin) throw createNotFoundError("plugin");
    return plugin.files;
  }

  admitTask(task: Task): void {
    for (const plugin of this.listEnabledPlugins(task.harness)) {
      this.mountPlugin(task, plugin);
      task.skills.push(...this.extractSkills(plugin));
      task.mcpServers.push(...plugin.mcpServers.filter((server) => server.transport !== "stdio"));
    }
  }

  mountPlugin(task: Task, plugin: Plugin): void {
    const directory = posix.join(PLUGINS_DIRECTORY, plugin.name);
    task.mounts.set(directory, decodePackageFiles(plugin.files));
    task.guidance.push(`The plugin ${plugin.name} is in ${directory}.`);
  }

  extractSkills(plugin: Plugin): Skill[] {
    return plugin.skills.map(({ name }) => {
      const directory = `skills/${name}/`;
      const files = plugin.files
        .map((file) => ({ ...file, path: posix.normalize(file.path) }))
        .filter(({ path }) => path.startsWith(directory))
        .map((file) => ({ ...file, path: file.path.slice(directory.length) }));
      return { name, enabled: true, files };
    });
  }
}

function computeBlobId({ files }: Plugin): string {
  return `plg_${hash("sha256", JSON.stringify(files))}`;
}
