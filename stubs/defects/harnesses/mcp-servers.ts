import { defineDefect, type Json, overrideMethod, type ServerPatch } from "../../patches/index.ts";
import type { McpServer } from "../../server/harnesses/types.ts";

/** Transforms the list of MCP servers that a task gets directly from its harness. */
function transformMcpServers(transform: (servers: McpServer[]) => McpServer[]): ServerPatch {
  return overrideMethod("tasks", "listEnabledMcpServers", (original, harness) => transform(original(harness)));
}

export default [
  defineDefect(
    "only-first-mcp-server-connected",
    "harnesses.mcp-enabled-connected",
    transformMcpServers((servers) => servers.slice(0, 1)),
  ),
  defineDefect(
    "mcp-connected-on-first-turn-only",
    "harnesses.mcp-enabled-connected",
    overrideMethod("tasks", "buildTask", (original, ...args) => {
      const task = original(...args);
      return task.turn.previousId ? { ...task, mcpServers: [] } : task;
    }),
  ),
  defineDefect(
    "mcp-transport-defaults-to-sse",
    "harnesses.mcp-transport-default",
    overrideMethod("configs", "parseMcpServer", (original, entry: Json, index) =>
      original({ transport: "sse", ...entry }, index),
    ),
  ),
  defineDefect(
    "sse-server-dropped-at-run-time",
    "harnesses.mcp-no-false-support",
    transformMcpServers((servers) => servers.filter(({ transport }) => transport !== "sse")),
  ),
  defineDefect(
    "mcp-headers-not-sent",
    "harnesses.mcp-headers-sent",
    transformMcpServers((servers) => servers.map(({ headers, ...server }) => server)),
  ),
  defineDefect(
    "mcp-token-not-sent",
    "harnesses.mcp-auth-sent",
    transformMcpServers((servers) => servers.map(({ auth, ...server }) => server)),
  ),
  defineDefect(
    "disabled-mcp-server-connected",
    "harnesses.mcp-disabled-not-contacted",
    overrideMethod("tasks", "listEnabledMcpServers", (_, harness) => [...harness.config.mcpServers]),
  ),
  defineDefect(
    "tools-field-grants-mcp-server",
    "tasks.tools-no-mcp-grant",
    overrideMethod("tasks", "startTask", (original, caller, body: Json) => {
      const task = original(caller, body);
      for (const { type, server_label: name, server_url: url } of body.tools ?? []) {
        if (type === "mcp") task.mcpServers.push({ name, url, transport: "http", enabled: true });
      }
      return task;
    }),
  ),
  defineDefect(
    "disabled-sse-server-connected",
    "harnesses.mcp-disabled-not-contacted",
    overrideMethod("tasks", "listEnabledMcpServers", (_, harness) =>
      harness.config.mcpServers.filter(({ enabled, transport }) => enabled || transport === "sse"),
    ),
  ),
  defineDefect(
    "mcp-connections-stop-at-first-failure",
    "harnesses.mcp-enabled-connected",
    overrideMethod("mcp", "reportUnavailableServer", (original, task, server) => {
      original(task, server);
      task.mcpServers.length = 0;
    }),
  ),
  defineDefect(
    "absent-sse-server-fails-task",
    "harnesses.mcp-unreachable-task-proceeds",
    overrideMethod("mcp", "reportUnavailableServer", (original, task, server) => {
      if (task.mcpServers.some(({ name, transport }) => name === server && transport === "sse"))
        throw new Error(`Cannot connect to ${server}.`);
      original(task, server);
    }),
  ),
];
