// Helpers shared by the plugin defects.

import { createStatefulPatch, type Json, overrideMethod, type ServerPatch } from "../../patches/index.ts";
import type { McpServer } from "../../server/harnesses/types.ts";
import type { Plugin, PluginServer } from "../../server/plugins/types.ts";
import type { Task } from "../../server/tasks/types.ts";

/** Transforms each plugin before it is stored. `rawEntry` is its item in the request. */
export function transformStoredPlugin(transform: (plugin: Plugin, rawEntry: Json) => Plugin): ServerPatch {
  return overrideMethod("pluginInstalls", "parsePlugin", (original, rawEntry, ...rest) =>
    transform(original(rawEntry, ...rest), rawEntry),
  );
}

/** Transforms each plugin object in responses. */
export function transformSerializedPlugin(transform: (view: Json) => Json): ServerPatch {
  return overrideMethod("plugins", "serializePlugin", (original, plugin) => transform(original(plugin)));
}

/** Removes the entries of `skipped` whose path matches `path`. */
export function omitSkippedEntries(path: RegExp): ServerPatch {
  return transformStoredPlugin((plugin) => ({
    ...plugin,
    skipped: plugin.skipped.filter((entry) => !path.test(entry.path)),
  }));
}

/** Changes the remote servers that a task gets from its plugins. */
export function transformPluginServers(transform: (servers: McpServer[]) => McpServer[]): ServerPatch {
  return overrideMethod("plugins", "admitTask", (original, task) => {
    const harnessServerCount = task.mcpServers.length;
    original(task);
    task.mcpServers.push(...transform(task.mcpServers.splice(harnessServerCount)));
  });
}

/** Gives a task the result of `merge` for each plugin that the first turn of its session also had. */
export function mergeWithFirstTurnPlugin(merge: (current: Plugin, first: Plugin) => Plugin): ServerPatch {
  return createStatefulPatch(() => {
    const firstPluginByKey = new Map<string, Plugin>();
    return overrideMethod("plugins", "admitTask", (original, task) => {
      const { session, harness } = task;
      const plugins = harness.config.plugins?.map((plugin) =>
        merge(plugin, firstPluginByKey.getOrInsert(`${session.id}/${plugin.name}`, plugin)),
      );
      original({ ...task, harness: { ...harness, config: { ...harness.config, plugins } } });
    });
  });
}

/** Fails a task when a plugin's server of this transport is not available. */
export function failTaskOnUnavailableServer(transport: "http" | "stdio"): ServerPatch {
  return overrideMethod("mcp", "reportUnavailableServer", (original, task, name) => {
    if (listPluginServers(task).some((server) => server.name === name && server.transport === transport))
      throw new Error(`${name} failed.`);
    original(task, name);
  });
}

export function listPluginServers({ harness }: Task): PluginServer[] {
  return harness.config.plugins?.flatMap(({ mcpServers }) => mcpServers) ?? [];
}
