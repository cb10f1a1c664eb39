import { defineThoroughDefect, overrideMethod } from "../../patches/index.ts";

export default [
  defineThoroughDefect(
    "disabled-tools-dropped",
    "harnesses.disabled-tool-restricted",
    overrideMethod("tools", "isDisabled", () => false),
  ),
  defineThoroughDefect(
    "disabled-tools-dropped-on-continuation",
    "harnesses.disabled-tools-conveyed",
    overrideMethod(
      "tools",
      "isDisabled",
      (original, task, name) => !task.request.previous_response_id && original(task, name),
    ),
  ),
  defineThoroughDefect(
    "continuation-keeps-disabled-mcp-server",
    "harnesses.mcp-disabled-not-contacted",
    overrideMethod("tasks", "buildTask", (original, ...args) => {
      const task = original(...args);
      const mcpServers = task.request.previous_response_id ? task.harness.config.mcpServers : task.mcpServers;
      return { ...task, mcpServers };
    }),
  ),
];
