import {
  defineVariant,
  deleteField,
  type Json,
  mutateSuccessResponse,
  overrideMethod,
  overrideOptions,
  type ServerPatch,
} from "../../patches/index.ts";
import { HARNESS_ROUTES } from "../../patches/routes.ts";
import { createUnprocessableError } from "../../server/errors.ts";

/** Moves every remote plugin server whose URL matches `url` into `skipped`. */
function skipServersByUrl(url: RegExp): ServerPatch {
  return overrideMethod("pluginDerivation", "parseServerEntry", (original, rawEntry: Json) =>
    url.test(rawEntry?.url ?? "") ? "The server could not be reached." : original(rawEntry),
  );
}

/** Transforms each server of a plugin in responses. */
function transformSerializedServers(transform: (server: Json) => Json): ServerPatch {
  return overrideMethod("plugins", "serializePlugin", (original, plugin) =>
    original({ ...plugin, mcpServers: plugin.mcpServers.map(transform) }),
  );
}

const unreachableMcpPatch = overrideMethod("mcp", "isUrlAllowed", () => false);

export default [
  defineVariant("refuses-stdio", overrideOptions({ allowCommands: false })),
  defineVariant(
    "runs-streamable-http-only",
    overrideMethod("pluginInstalls", "supportsTransport", (_, transport) => transport === "http"),
  ),
  defineVariant(
    "runs-stdio-only",
    overrideMethod("pluginInstalls", "supportsTransport", (_, transport) => transport === "stdio"),
  ),
  defineVariant("skips-unreachable-mcp-server", skipServersByUrl(/\/gone|\.invalid/)),
  defineVariant("cannot-reach-our-loopback", unreachableMcpPatch),
  defineVariant("cannot-reach-our-loopback-and-skips-it", unreachableMcpPatch, skipServersByUrl(/^http:/)),
  defineVariant(
    "refuses-private-mcp-addresses",
    overrideMethod("configs", "parseConfig", (original, write) => {
      const config = original(write);
      const servers = [...config.mcpServers, ...(config.plugins ?? []).flatMap(({ mcpServers }) => mcpServers)];
      if (servers.some((server) => "url" in server && server.url.startsWith("http:"))) {
        throw createUnprocessableError("An MCP server needs a public address.", "mcp_servers");
      }
      return config;
    }),
  ),
  defineVariant(
    "sandbox-without-node",
    overrideMethod("pluginProcesses", "resolveCommand", () => "absent"),
  ),
  defineVariant(
    "plugins-shown-in-short",
    transformSerializedServers(({ enabled, transport, ...server }) =>
      transport === "http" ? server : { ...server, transport },
    ),
    transformSerializedServers((server) => ({
      ...server,
      headers: server.headers && Object.fromEntries(new Headers(server.headers)),
    })),
    mutateSuccessResponse(HARNESS_ROUTES.list, deleteField("harnesses.*.plugins.*.manifest")),
  ),
];
