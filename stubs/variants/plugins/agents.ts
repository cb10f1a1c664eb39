import { createStatefulPatch, defineVariant, overrideMethod } from "../../patches/index.ts";
import type { Session } from "../../server/sessions/types.ts";
import type { Task } from "../../server/tasks/types.ts";

function getQualifiedToolName({ harness }: Task, name: string): string {
  const owner = harness.config.plugins?.find(({ mcpServers }) =>
    mcpServers.some((server) => name.startsWith(`mcp__${server.name}__`)),
  );
  return owner ? name.replace("mcp__", `mcp__plugin_${owner.name}_`) : name;
}

export default [
  defineVariant(
    "prefixed-tool-names",
    overrideMethod("mcp", "getToolAliases", (_, server, tool) => [`${server}.${tool}`]),
    overrideMethod("agent", "runToolStep", (original, task, call) => {
      const name = [...task.tools.keys()].find((toolName) => toolName.endsWith(`.${call.name}`));
      return original(task, { ...call, name: name ?? call.name });
    }),
  ),
  defineVariant(
    "agent-declines-mcp-tools",
    overrideMethod("agent", "createScript", function* (original, task) {
      if (task.mcpServers.length === 0) return yield* original(task);
      yield { do: "reply", text: "I would rather not call that tool.", slowly: false };
    }),
  ),
  defineVariant(
    "step-budget-overshot",
    overrideMethod("budgets", "getStepLimit", (original, task) => original(task) + 1),
  ),
  defineVariant(
    "agent-reasons-at-length",
    overrideMethod("output", "addReasoning", (original, task, text) =>
      original(task, text.padEnd(60_000, " and so on")),
    ),
  ),
  defineVariant(
    "plugin-tools-named-after-their-plugin",

    overrideMethod("mcp", "registerTool", (original, task, names, tool) => {
      for (const name of names) original(task, [getQualifiedToolName(task, name)], tool);
    }),
    overrideMethod("agent", "runToolStep", (original, task, call) =>
      original(task, { ...call, name: getQualifiedToolName(task, call.name) }),
    ),
  ),
  defineVariant(
    "sandbox-paths-hidden-in-tool-results",
    overrideMethod("output", "addToolResult", (original, task, callId, result) =>
      original(task, callId, result.replace(/[^":=]*uhp-plugins-\w+/g, "<sandbox>")),
    ),
  ),
  defineVariant(
    "skills-stay-in-the-conversation",
    createStatefulPatch(() => {
      const firstTaskBySession = new WeakMap<Session, Task>();
      return [
        overrideMethod("agent", "createScript", (original, task) => {
          const firstTask = firstTaskBySession.get(task.session) ?? task;
          firstTaskBySession.set(task.session, firstTask);
          return original({
            ...task,
            guidance: [...task.guidance, ...firstTask.guidance.filter((line) => line.startsWith("The skill"))],
          });
        }),
        overrideMethod("agent", "runToolStep", async (original, task, call) => {
          const [, skillDirectory = ""] = /"(\/skills\/[^/]+)\/SKILL\.md"/.exec(call.json) ?? [];
          const firstTaskFiles = task.mounts.has(skillDirectory)
            ? undefined
            : firstTaskBySession.get(task.session)?.mounts.get(skillDirectory);
          return firstTaskFiles?.get("SKILL.md")?.toString() ?? original(task, call);
        }),
      ];
    }),
  ),
];
