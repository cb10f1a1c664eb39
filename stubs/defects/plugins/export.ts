import {
  createStatefulPatch,
  defineDefect,
  mutateRouteErrorResponse,
  mutateSuccessResponse,
  overrideMethod,
  type ServerPatch,
  setField,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_ROUTES } from "../../patches/routes.ts";
import type { HarnessConfig } from "../../server/harnesses/types.ts";
import type { Plugin } from "../../server/plugins/types.ts";

/** Exports a harness as though its configuration had these changes. */
function overrideExportedConfig(transform: (config: HarnessConfig) => Partial<HarnessConfig>): ServerPatch {
  return overrideMethod("pluginExports", "exportHarness", (original, harness) =>
    original({ ...harness, config: { ...harness.config, ...transform(harness.config) } }),
  );
}

export default [
  defineDefect(
    "export-named-unlike-manifest",
    "plugins.export-manifest plugins.export-reinstalls",
    mutateSuccessResponse(
      HARNESS_ROUTES.export,
      updateField("name", (name) => `${name.slice(0, 50)}0-export`),
    ),
  ),
  defineDefect(
    "export-has-first-server-only",
    "plugins.export-mcp-servers",
    overrideExportedConfig(({ mcpServers }) => ({ mcpServers: mcpServers.slice(0, 1) })),
  ),
  defineDefect(
    "export-types-all-http",
    "plugins.export-transport-mapping",
    overrideMethod("pluginExports", "buildServerEntry", (original, server) =>
      original({ ...server, transport: "http" }),
    ),
  ),
  defineDefect(
    "export-has-skill-manifests-only",
    "plugins.export-skills",
    overrideMethod("pluginExports", "buildSkillFiles", (original, harness) =>
      original(harness).filter(({ path }) => path.endsWith("/SKILL.md")),
    ),
  ),
  defineDefect(
    "export-keeps-headers",
    "plugins.export-omits-credentials",
    overrideMethod("pluginExports", "buildServerEntry", (original, server) => ({
      ...original(server),
      headers: server.headers,
    })),
  ),
  defineDefect(
    "export-records-auth-only",
    "plugins.export-records-omissions",
    overrideMethod("pluginExports", "listOmittedFields", (original, server) =>
      original({ ...server, headers: undefined }),
    ),
  ),
  defineDefect(
    "export-keeps-disabled-servers",
    "plugins.export-omits-disabled",
    overrideMethod("pluginExports", "listEnabledServers", (_, harness) => harness.config.mcpServers),
  ),
  defineDefect(
    "export-keeps-plugins-skills",
    "plugins.export-omits-plugins",
    overrideMethod("pluginExports", "buildSkillFiles", (original, harness) => [
      ...original(harness),
      ...(harness.config.plugins ?? []).flatMap(({ files }) => files.filter(({ path }) => path.startsWith("skills/"))),
    ]),
  ),
  defineDefect(
    "export-keeps-system-prompt",
    "plugins.export-omits-harness-settings",
    overrideMethod("pluginExports", "buildManifest", (original, harness) => ({
      ...original(harness),
      description: harness.config.systemPrompt,
    })),
  ),
  defineDefect(
    "empty-export-has-mcp-file",
    "plugins.export-empty",
    overrideMethod("pluginExports", "buildMcpFiles", (original, servers) =>
      servers.length > 0 ? original(servers) : [{ path: "mcp.json", content: "{}" }],
    ),
  ),
  defineDefect(
    "unknown-export-blames-plugin",
    "plugins.export-not-found",
    mutateRouteErrorResponse(HARNESS_ROUTES.export, "harness_not_found", setField("error.code", "plugin_not_found")),
  ),
  defineDefect(
    "export-name-loses-dots",
    "plugins.export-name-derivation",
    overrideMethod("pluginExports", "toPluginName", (original, text) => original(text.replaceAll(".", "-"))),
  ),
  defineDefect(
    "export-name-falls-back-on-a-word",
    "plugins.export-name-fallback",
    overrideMethod("pluginExports", "toPluginName", (original, text) => original(text) || "plugin"),
  ),
  defineDefect(
    "export-name-unbounded",
    "plugins.export-name-valid",
    mutateSuccessResponse(
      HARNESS_ROUTES.export,
      updateField("name", (name) => (name.length < 63 ? name : `${name}-name`)),
    ),
  ),
  defineDefect(
    "export-name-transliterated",
    "plugins.export-name-derivation",
    overrideMethod("pluginExports", "toPluginName", (original, text) =>
      original(text.normalize("NFKD").replace(/\p{M}/gu, "")),
    ),
  ),
  defineDefect(
    "export-cached",
    "plugins.export",
    createStatefulPatch(() => {
      const cache = new Map<string, Plugin>();
      return overrideMethod("pluginExports", "exportHarness", (original, harness) =>
        cache.getOrInsertComputed(harness.id, () => original(harness)),
      );
    }),
  ),
  defineDefect(
    "export-omits-dotfiles",
    "plugins.export-skills",
    overrideMethod("pluginExports", "buildSkillFiles", (original, harness) =>
      original(harness).filter(({ path }) => !path.includes("/.")),
    ),
  ),
  defineDefect(
    "export-keeps-sse-headers",
    "plugins.export-omits-credentials",
    overrideMethod("pluginExports", "buildServerEntry", (original, server) => ({
      ...original(server),
      ...(server.transport === "sse" && { headers: server.headers }),
    })),
  ),
  defineDefect(
    "export-deletes-stored-headers",
    "plugins.direct-fields-unmixed",
    overrideMethod("pluginExports", "exportHarness", (original, harness) => {
      const plugin = original(harness);
      for (const server of harness.config.mcpServers) delete server.headers;
      return plugin;
    }),
  ),
];
