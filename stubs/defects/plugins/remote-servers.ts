import { createStatefulPatch, defineDefect, overrideMethod } from "../../patches/index.ts";
import {
  failTaskOnUnavailableServer,
  listPluginServers,
  mergeWithFirstTurnPlugin,
  transformPluginServers,
} from "./helpers.ts";

export default [
  defineDefect(
    "plugin-servers-not-connected",
    "plugins.run-remote-servers plugins.effective-mcp-servers",
    transformPluginServers(() => []),
  ),
  defineDefect(
    "plugin-sse-dropped-at-run-time",
    "plugins.unsupported-transport plugins.run-remote-servers",
    transformPluginServers((servers) => servers.filter(({ transport }) => transport !== "sse")),
  ),
  defineDefect(
    "plugin-headers-not-sent",
    "plugins.run-remote-servers",
    transformPluginServers((servers) => servers.map(({ headers, ...server }) => server)),
  ),
  defineDefect(
    "plugin-remote-placeholders-expanded",
    "plugins.run-remote-no-expansion",
    transformPluginServers((servers) => JSON.parse(JSON.stringify(servers).replace(/\$\{PLUGIN_ROOT\}/g, "/plugin"))),
  ),
  defineDefect(
    "configured-headers-win",
    "plugins.run-remote-header-precedence",
    overrideMethod("mcp", "buildHeaders", (original, server) => ({ ...original(server), ...server.headers })),
    overrideMethod("mcp", "connectServer", async (original, task, endpoint) => {
      if (endpoint.transport === "http") {
        const body = JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" });
        await (await fetch(endpoint.url, { method: "POST", headers: endpoint.headers, body })).text();
      }
      return original(task, endpoint);
    }),
  ),
  defineDefect(
    "disabled-plugin-runs",
    "plugins.run-disabled-not-contacted plugins.run-disabled-not-materialised plugins.run-disabled-not-launched",
    overrideMethod("plugins", "listEnabledPlugins", (_, harness) => harness.config.plugins ?? []),
  ),
  defineDefect(
    "task-request-brings-plugins",
    "security.plugin-not-per-request",
    createStatefulPatch(({ pluginInstalls }) =>
      overrideMethod("tasks", "startTask", (original, caller, body) => {
        const task = original(caller, body);
        const plugins = pluginInstalls.parsePlugins({ caller, body, base: task.harness.base });
        task.mcpServers.push(
          ...plugins.flatMap(({ mcpServers }) => mcpServers.filter((server) => server.transport !== "stdio")),
        );
        return task;
      }),
    ),
  ),
  defineDefect(
    "disabled-tools-spare-plugins",
    "plugins.disabled-tools-cover-plugins",
    overrideMethod(
      "tools",
      "isDisabled",
      (original, task, name) =>
        !listPluginServers(task).some((server) => name.startsWith(`mcp__${server.name}__`)) && original(task, name),
    ),
    overrideMethod("mcp", "registerTool", (original, task, names, tool) => {
      for (const name of names) original(task, [name], tool);
    }),
  ),
  defineDefect(
    "failing-plugin-server-fails-task",
    "plugins.run-remote-failure-tolerated",
    failTaskOnUnavailableServer("http"),
  ),
  defineDefect(
    "sse-server-gets-no-headers",
    "plugins.run-remote-servers harnesses.mcp-headers-sent harnesses.mcp-auth-sent",
    overrideMethod("mcp", "buildHeaders", (original, server) => (server.transport === "sse" ? {} : original(server))),
  ),
  defineDefect(
    "failing-server-stops-the-rest",
    "plugins.effective-mcp-servers",
    createStatefulPatch(() => {
      const stoppedTasks = new WeakSet<object>();
      return [
        overrideMethod("mcp", "reportUnavailableServer", (original, task, name) => {
          stoppedTasks.add(task);
          original(task, name);
        }),
        overrideMethod("mcp", "attachServer", async (original, task, ...rest) => {
          if (!stoppedTasks.has(task)) await original(task, ...rest);
        }),
      ];
    }),
  ),
  defineDefect(
    "plugin-server-url-cached-by-name",
    "plugins.effective-mcp-servers",
    mergeWithFirstTurnPlugin((current, first) => ({ ...current, mcpServers: first.mcpServers })),
  ),
];
