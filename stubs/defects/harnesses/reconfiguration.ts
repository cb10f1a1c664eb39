import { serveCachedResponseOnError } from "../../patches/caches.ts";
import {
  createStatefulPatch,
  defineDefect,
  interceptRequest,
  overrideMethod,
  type ServerPatch,
} from "../../patches/index.ts";
import { HARNESS_ROUTES } from "../../patches/routes.ts";
import { transformMountedSkill } from "../../patches/skills.ts";
import { decodeBundleFile } from "../../server/harnesses/skills.ts";
import type { Harness, HarnessConfig, Skill } from "../../server/harnesses/types.ts";
import type { Task } from "../../server/tasks/types.ts";

/** Tasks keep the skills and MCP servers of the first task that has the same cache key. */
function cacheTaskField(field: "skills" | "mcpServers", getKey: (task: Task) => string): ServerPatch {
  return createStatefulPatch(() => {
    const cache = new Map<string, unknown>();
    return overrideMethod("tasks", "buildTask", (original, ...args) => {
      const task = original(...args);
      return { ...task, [field]: [...(cache.getOrInsert(getKey(task), [...task[field]]) as unknown[])] };
    });
  });
}

const SKILL_REQUIREMENTS = "harnesses.skill-whole-folder-materialised harnesses.skill-disabled-suppressed";
const MCP_REQUIREMENTS = "harnesses.mcp-enabled-connected harnesses.mcp-disabled-not-contacted";

export default [
  defineDefect(
    "system-prompt-cached-per-harness",
    "harnesses.system-prompt-applied",
    createStatefulPatch(() => {
      const configs = new Map<string, HarnessConfig>();
      return overrideMethod("agent", "buildInstructions", (original, harness, ...rest) =>
        original({ ...harness, config: configs.getOrInsert(harness.id, harness.config) }, ...rest),
      );
    }),
  ),
  defineDefect(
    "skills-cached-per-harness",
    SKILL_REQUIREMENTS,
    cacheTaskField("skills", ({ harness }) => harness.id),
  ),
  defineDefect(
    "skills-cached-per-session",
    SKILL_REQUIREMENTS,
    cacheTaskField("skills", ({ session }) => session.id),
  ),
  defineDefect(
    "skill-directory-never-cleared",
    "harnesses.update-replaces",
    createStatefulPatch(() => {
      const filesBySkill = new Map<string, Skill["files"]>();
      return overrideMethod("skills", "mountSkill", (original, task, skill) => {
        const files = filesBySkill.getOrInsert(`${task.harness.id}/${skill.name}`, []);
        files.push(...skill.files);
        original(task, { ...skill, files });
      });
    }),
  ),
  defineDefect(
    "skill-binary-mounted-as-utf8",
    "harnesses.skill-binary-preserved",
    transformMountedSkill((files) =>
      files.map((file) => ({ path: file.path, content: Buffer.from(decodeBundleFile(file)).toString() })),
    ),
  ),
  defineDefect(
    "skill-text-mounted-with-lf",
    "harnesses.skill-text-preserved",
    transformMountedSkill((files) =>
      files.map((file) => (file.content ? { ...file, content: file.content.replaceAll("\r\n", "\n") } : file)),
    ),
  ),
  defineDefect(
    "mcp-servers-cached-per-harness",
    MCP_REQUIREMENTS,
    cacheTaskField("mcpServers", ({ harness }) => harness.id),
  ),
  defineDefect(
    "mcp-servers-cached-per-session",
    MCP_REQUIREMENTS,
    cacheTaskField("mcpServers", ({ session }) => session.id),
  ),
  defineDefect(
    "mcp-credentials-cached-per-url",
    "harnesses.mcp-headers-sent harnesses.mcp-auth-sent",
    createStatefulPatch(() => {
      const headersByUrl = new Map<string, Record<string, string>>();
      return overrideMethod("mcp", "buildHeaders", (original, server) =>
        headersByUrl.getOrInsert(server.url, original(server)),
      );
    }),
  ),
  defineDefect(
    "skill-files-outlive-harness",
    "harnesses.deleted-is-gone",
    serveCachedResponseOnError(
      HARNESS_ROUTES.skillFiles,
      404,
      ({ url, headers }) => `${headers.get("authorization")} ${url}`,
    ),
  ),
  defineDefect(
    "update-finds-deleted-harness",
    "harnesses.update-not-found",
    createStatefulPatch(() => {
      const deletedHarnesses = new Map<string, Harness>();
      return [
        overrideMethod("harnesses", "removeHarness", (original, harness) => {
          deletedHarnesses.set(harness.id, harness);
          original(harness);
        }),
        interceptRequest(HARNESS_ROUTES.update, ({ request, call, next, services }) => {
          const harness = deletedHarnesses.get(call.url.pathname.split("/").at(-1) ?? "");
          if (!harness) return next(request);
          services.harnesses.byId.set(harness.id, harness);
          return next(request).finally(() => services.harnesses.byId.delete(harness.id));
        }),
      ];
    }),
  ),
];
