import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { createStatefulPatch, defineDefect, overrideMethod } from "../../patches/index.ts";
import { decodeBundleFile } from "../../server/harnesses/skills.ts";
import type { LaunchOptions } from "../../server/mcp/connection.ts";
import type { Plugin } from "../../server/plugins/types.ts";
import { failTaskOnUnavailableServer } from "./helpers.ts";

export default [
  defineDefect(
    "stdio-first-argument-only",
    "plugins.run-stdio-launched",
    overrideMethod("pluginProcesses", "resolveArgs", (original, ...methodArgs) => original(...methodArgs).slice(0, 1)),
  ),
  defineDefect(
    "stdio-arguments-split",
    "security.plugin-stdio-no-shell",
    overrideMethod("pluginProcesses", "resolveArgs", (original, ...methodArgs) =>
      original(...methodArgs).flatMap((arg) => arg.split(/ +/)),
    ),
  ),
  defineDefect(
    "stdio-env-ignored",
    "plugins.run-stdio-env-overlay",
    overrideMethod("pluginProcesses", "resolveEnv", (_, _server, directories) => ({ ...directories })),
  ),
  defineDefect(
    "stdio-without-plugin-root",
    "plugins.run-stdio-variables",
    overrideMethod("pluginProcesses", "resolveEnv", (original, ...methodArgs) => {
      const { PLUGIN_ROOT, ...env } = original(...methodArgs);
      return env;
    }),
  ),
  defineDefect(
    "stdio-placeholders-unexpanded",
    "plugins.run-stdio-expansion",
    overrideMethod("pluginProcesses", "expandPlaceholders", (_, text) => text),
  ),
  defineDefect(
    "stdio-cwd-ignored",
    "plugins.run-stdio-expansion",
    overrideMethod("pluginProcesses", "resolveCwd", (_, _server, directories) => directories.PLUGIN_ROOT),
  ),
  defineDefect(
    "stdio-any-variable-expanded",
    "plugins.run-stdio-no-other-expansion",
    overrideMethod("pluginProcesses", "expandPlaceholders", (original, ...methodArgs) =>
      original(...methodArgs).replace(/\$\{\w+\}/g, ""),
    ),
  ),
  defineDefect(
    "stdio-starts-in-data-directory",
    "plugins.run-stdio-default-cwd",
    overrideMethod("pluginProcesses", "resolveCwd", (original, server, directories) =>
      server.cwd ? original(server, directories) : directories.PLUGIN_DATA,
    ),
  ),
  defineDefect(
    "plugin-data-not-created",
    "plugins.run-data-writable",
    overrideMethod("pluginProcesses", "ensureDataDirectory", (original, ...methodArgs) =>
      join(original(...methodArgs), "files"),
    ),
  ),
  defineDefect(
    "plugin-data-new-each-turn",
    "plugins.run-data-persists",
    overrideMethod("pluginProcesses", "ensureDataDirectory", (original, ...methodArgs) =>
      mkdtempSync(join(original(...methodArgs), "turn-")),
    ),
  ),
  defineDefect(
    "exiting-stdio-server-fails-task",
    "plugins.run-stdio-failure-tolerated",
    failTaskOnUnavailableServer("stdio"),
  ),
  defineDefect(
    "plugin-data-shared",
    "plugins.run-stdio-variables",
    overrideMethod("pluginProcesses", "ensureDataDirectory", (original, session, plugin) =>
      original(session, { ...plugin, name: "all" }),
    ),
  ),
  defineDefect(
    "package-unpacked-as-text",
    "plugins.whole-package-materialised",
    overrideMethod("pluginProcesses", "prepareDirectories", (original, session, plugin) =>
      original(session, {
        ...plugin,
        files: plugin.files.map((file) => ({ path: file.path, content: decodeBundleFile(file).toString() })),
      }),
    ),
  ),
  defineDefect(
    "package-unpacked-once-per-session",
    "plugins.whole-package-materialised",
    createStatefulPatch(() => {
      const firstPluginByKey = new Map<string, Plugin>();
      return overrideMethod("pluginProcesses", "prepareDirectories", (original, session, plugin) =>
        original(session, firstPluginByKey.getOrInsert(`${session.id}/${plugin.name}`, plugin)),
      );
    }),
  ),
  defineDefect(
    "stdio-process-outlives-update",
    "plugins.run-stdio-launched",
    createStatefulPatch(() => {
      const firstLaunchByDataDirectory = new Map<string, LaunchOptions>();
      return overrideMethod("pluginProcesses", "buildLaunchOptions", (original, server, directories) => {
        const launchOptions = original(server, directories);
        const [, ...firstArgs] = firstLaunchByDataDirectory.getOrInsert(directories.PLUGIN_DATA, launchOptions).args;
        return { ...launchOptions, args: [...launchOptions.args.slice(0, 1), ...firstArgs] };
      });
    }),
  ),
];
