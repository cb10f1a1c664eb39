import {
  defineDefect,
  deleteField,
  type Json,
  mutateErrorResponse,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  overrideOptions,
  type ServerPatch,
  setStatus,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_OBJECT_ROUTES, HARNESS_ROUTES } from "../../patches/routes.ts";
import { transformSerializedPlugin, transformStoredPlugin } from "./helpers.ts";

const noStdioPatch = overrideOptions({ allowCommands: false });

function transformSerializedServers(transform: (server: Json, plugin: Json) => Json): ServerPatch {
  return transformSerializedPlugin((view) => ({
    ...view,
    mcpServers: view.mcpServers.map((server: Json) => transform(server, view)),
  }));
}

export default [
  defineDefect(
    "plugins-ignored-on-create",
    "plugins.install-on-create",
    mutateRequest(HARNESS_ROUTES.create, deleteField("plugins")),
  ),
  defineDefect(
    "plugin-shown-without-name",
    "plugins.object-name",
    mutateSuccessResponse(HARNESS_ROUTES.create, deleteField("plugins.*.name")),
  ),
  defineDefect(
    "plugin-enabled-by-request-only",
    "plugins.object-enabled",
    transformStoredPlugin((plugin, rawEntry) => ({ ...plugin, enabled: rawEntry.enabled === true })),
  ),
  defineDefect(
    "plugin-always-reads-enabled",
    "plugins.disabled-stays-installed plugins.object-enabled",
    transformSerializedPlugin((view) => ({ ...view, enabled: true })),
  ),
  defineDefect(
    "manifest-shown-as-text",
    "plugins.object-manifest schema.manifest-shape",
    transformSerializedPlugin((view) => ({ ...view, manifest: JSON.stringify(view.manifest) })),
  ),
  defineDefect(
    "manifest-cut-to-name",
    "plugins.object-manifest",
    transformSerializedPlugin((view) => ({ ...view, manifest: { $schema: view.manifest.$schema, name: view.name } })),
  ),
  defineDefect(
    "plugin-servers-not-shown",
    "plugins.object-mcp-servers",
    transformSerializedPlugin((view) => ({ ...view, mcpServers: [] })),
  ),
  defineDefect(
    "plugin-skills-without-description",
    "plugins.object-skills",
    transformSerializedPlugin((view) => ({ ...view, skills: view.skills.map(({ name }: Json) => ({ name })) })),
  ),
  defineDefect(
    "empty-skipped-left-out",
    "plugins.skipped-always-present",
    transformSerializedPlugin(({ skipped, ...view }) => ({ ...view, ...(skipped.length > 0 && { skipped }) })),
  ),
  defineDefect(
    "skipped-without-reason",
    "plugins.skipped-entry-shape",
    mutateSuccessResponse(HARNESS_OBJECT_ROUTES, deleteField("plugins.*.skipped.*.reason")),
  ),
  defineDefect(
    "no-plugins-reads-null",
    "plugins.empty-plugins-array",
    mutateSuccessResponse(
      HARNESS_OBJECT_ROUTES,
      updateField("plugins", (list) => (list.length > 0 ? list : null)),
    ),
  ),
  defineDefect(
    "plugin-headers-not-shown",
    "plugins.map-streamable-http",
    transformSerializedServers(({ headers, ...server }) => server),
  ),
  defineDefect(
    "plugin-sse-shown-as-http",
    "plugins.map-sse",
    transformSerializedServers((server) => ({ ...server, transport: server.transport.replace("sse", "http") })),
  ),
  defineDefect(
    "plugin-env-not-shown",
    "plugins.map-stdio",
    transformSerializedServers(({ env, ...server }) => server),
  ),
  defineDefect(
    "placeholders-shown-expanded",
    "plugins.placeholders-unexpanded",
    transformSerializedServers((server) => JSON.parse(JSON.stringify(server).replace(/\$\{PLUGIN_DATA\}/g, "/data"))),
  ),
  defineDefect(
    "plugin-servers-follow-its-switch",
    "plugins.derived-server-enabled",
    transformSerializedServers((server, { enabled }) => ({ ...server, enabled })),
  ),
  defineDefect(
    "plugin-skills-copied-to-harness",
    "plugins.direct-fields-unmixed",
    mutateSuccessResponse(
      HARNESS_ROUTES.read,
      updateField("", (harness) => ({
        ...harness,
        skills: [...harness.skills, ...harness.plugins.flatMap((plugin: Json) => plugin.skills)],
      })),
    ),
  ),
  defineDefect(
    "unrunnable-transport-skipped",
    "plugins.unsupported-transport",
    overrideMethod("pluginDerivation", "parseServerEntry", (original, rawEntry: Json) =>
      rawEntry?.type === "stdio" ? "This base runs no process." : original(rawEntry),
    ),
  ),
  defineDefect(
    "unsupported-transport-is-400",
    "plugins.unsupported-transport",
    noStdioPatch,
    mutateErrorResponse("unsupported_transport", setStatus(400)),
  ),
  defineDefect(
    "unsupported-transport-names-no-base",
    "plugins.unsupported-transport-detail",
    noStdioPatch,
    mutateErrorResponse("unsupported_transport", deleteField("error.detail.base")),
  ),
  defineDefect(
    "plugin-transports-not-shown",
    "plugins.map-sse plugins.map-stdio",
    transformSerializedServers(({ transport, ...server }) => server),
  ),
  defineDefect(
    "manifest-missing-on-create",
    "schema.manifest-shape",
    mutateSuccessResponse(HARNESS_ROUTES.create, deleteField("plugins.*.manifest")),
  ),
];
