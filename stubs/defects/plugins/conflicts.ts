import {
  defineDefect,
  deleteField,
  type Json,
  mutateErrorResponse,
  overrideMethod,
  replaceWithError,
  type ServerPatch,
  setField,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_ROUTES } from "../../patches/routes.ts";

/** Excludes the owners that match `shouldSkip` from the name conflict check for `kind`. */
function skipConflictCheck(
  kind: "mcp_server" | "skill",
  shouldSkip: (owner: string, index: number) => boolean,
): ServerPatch {
  return overrideMethod("pluginInstalls", "listNameUsages", (original, config, component) =>
    original(config, component).filter(({ owner }) => {
      const index = config.plugins?.findIndex(({ name }) => name === owner) ?? -1;
      return component !== kind || !shouldSkip(owner, index);
    }),
  );
}

const isHarness = (owner: string): boolean => owner === "harness";
const isLaterPlugin = (_: string, index: number): boolean => index > 0;

function hasSkillNamedAsServer(harness: Json): boolean {
  const files = [harness?.plugins].flat().flatMap((plugin) => plugin?.files ?? []);
  return [harness?.mcp_servers]
    .flat()
    .some((server) => files.some((file) => file?.path === `skills/${server?.name}/SKILL.md`));
}

export default [
  defineDefect(
    "twin-plugins-accepted",
    "plugins.duplicate-name",
    overrideMethod("pluginInstalls", "requireDistinctPlugins", () => {}),
  ),
  defineDefect(
    "disabled-twin-accepted",
    "plugins.duplicate-name",
    overrideMethod("pluginInstalls", "requireDistinctPlugins", (original, plugins) =>
      original(plugins.filter(({ enabled }) => enabled)),
    ),
  ),
  defineDefect("own-server-name-unclaimed", "plugins.conflict-mcp-direct", skipConflictCheck("mcp_server", isHarness)),
  defineDefect("own-skill-name-unclaimed", "plugins.conflict-skill-direct", skipConflictCheck("skill", isHarness)),
  defineDefect(
    "later-plugins-servers-unclaimed",
    "plugins.conflict-mcp-between-plugins",
    skipConflictCheck("mcp_server", isLaterPlugin),
  ),
  defineDefect(
    "later-plugins-skills-unclaimed",
    "plugins.conflict-skill-between-plugins",
    skipConflictCheck("skill", isLaterPlugin),
  ),
  defineDefect(
    "conflict-component-misspelt",
    "plugins.conflict-detail-component",
    mutateErrorResponse(
      "plugin_conflict",
      updateField("error.detail.component", (kind) => `${kind}s`),
    ),
  ),
  defineDefect(
    "conflict-name-untold",
    "plugins.conflict-detail-name",
    mutateErrorResponse("plugin_conflict", deleteField("error.detail.name")),
  ),
  defineDefect(
    "conflict-always-with-harness",
    "plugins.conflict-detail-between",
    mutateErrorResponse("plugin_conflict", setField("error.detail.between.0", "harness")),
  ),
  defineDefect(
    "disabled-plugin-claims-names",
    "plugins.conflict-cleared-by-disabling",
    overrideMethod("pluginInstalls", "listNameUsages", (original, config, component) =>
      original({ ...config, plugins: config.plugins?.map((plugin) => ({ ...plugin, enabled: true })) }, component),
    ),
  ),
  defineDefect(
    "conflicts-checked-on-create-only",
    "plugins.conflict-on-enable",
    overrideMethod("plugins", "configureHarness", (original, config, write) => {
      const isolatedConfig = write.existing ? { ...config, mcpServers: [], skills: [] } : config;
      original(isolatedConfig, write);
      config.plugins = isolatedConfig.plugins;
    }),
  ),
  defineDefect(
    "skills-collide-with-servers",
    "plugins.install-on-create",
    overrideMethod("pluginInstalls", "listNameUsages", (original, config, component) => {
      const usages = original(config, component);
      const servers = original(config, "mcp_server");
      return component === "skill" ? [...usages, ...servers] : usages;
    }),
  ),
  defineDefect(
    "skill-named-as-a-server-is-invalid",
    "plugins.install-on-create",
    stubResponse(
      HARNESS_ROUTES.create,
      ({ body }) => hasSkillNamedAsServer(body),
      replaceWithError(422, "plugin_invalid"),
    ),
  ),
  defineDefect(
    "stdio-server-name-unclaimed",
    "plugins.conflict-mcp-direct",
    overrideMethod("pluginInstalls", "listNameUsages", (original, config, component) => {
      const plugins = config.plugins?.map((plugin) => ({
        ...plugin,
        mcpServers: plugin.mcpServers.filter(({ transport }) => transport !== "stdio"),
      }));
      return original({ ...config, plugins }, component);
    }),
  ),
];
