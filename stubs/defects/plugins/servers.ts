import { defineDefect, type Json, overrideMethod, type ServerPatch } from "../../patches/index.ts";
import { createPluginInvalidError, readJsonFile } from "../../server/plugins/contents.ts";
import { MCP_SCHEMA_ID } from "../../server/plugins/format.ts";
import { omitSkippedEntries } from "./helpers.ts";

/** Validates an entry with the fields from `getOverrides` substituted, and then loads the original entry. */
function bypassEntryValidation(getOverrides: (entry: Json) => Json): ServerPatch {
  return overrideMethod("pluginDerivation", "parseServerEntry", (original, rawEntry: Json) => {
    const entry = original(typeof rawEntry === "object" ? { ...rawEntry, ...getOverrides(rawEntry) } : rawEntry);
    return typeof entry === "string" ? entry : rawEntry;
  });
}

/** Uses the result of `buildMcpFile` as the package's mcp.json. */
function overrideMcpFile(buildMcpFile: (readJson: (path: string) => Json) => Json): ServerPatch {
  return overrideMethod("pluginDerivation", "readServerEntries", (original, contents, skipped) => {
    const file = buildMcpFile((path) => readJsonFile(contents, path));
    return original(file ? new Map([["mcp.json", Buffer.from(JSON.stringify(file))]]) : contents, skipped);
  });
}

function acceptCommandPattern(pattern: RegExp): ServerPatch {
  return bypassEntryValidation(({ command }) => pattern.test(command) && { command: "node" });
}

export default [
  defineDefect(
    "invalid-entry-refuses-package",
    "plugins.mcp-entry-invalid",
    overrideMethod("pluginDerivation", "parseServerEntry", (original, rawEntry) => {
      const entry = original(rawEntry);
      if (typeof entry === "string") throw createPluginInvalidError("mcp.json", entry);
      return entry;
    }),
  ),
  defineDefect("invalid-entry-unreported", "plugins.nothing-dropped-silently", omitSkippedEntries(/^mcp\.json#/)),
  defineDefect(
    "entry-type-http-accepted",
    "plugins.mcp-entry-closed",
    bypassEntryValidation(({ type }) => type === "http" && { type: "streamable-http" }),
  ),
  defineDefect(
    "entry-header-types-unchecked",
    "plugins.mcp-remote-fields plugins.mcp-remote-headers",
    bypassEntryValidation(({ headers }) => headers && { headers: {} }),
  ),
  defineDefect(
    "entry-url-fragment-accepted",
    "plugins.mcp-remote-url",
    bypassEntryValidation(({ url }) => url && { url: url.split("#")[0] }),
  ),
  defineDefect(
    "entry-cleartext-accepted",
    "plugins.mcp-remote-https",
    bypassEntryValidation(({ url }) => url && { url: url.replace("http:", "https:") }),
  ),
  defineDefect(
    "entry-args-unchecked",
    "plugins.mcp-stdio-fields",
    bypassEntryValidation(({ args }) => args && { args: [] }),
  ),
  defineDefect("entry-absolute-command-accepted", "plugins.mcp-stdio-command", acceptCommandPattern(/^\//)),
  defineDefect(
    "entry-command-placeholder-accepted",
    "plugins.run-stdio-command-literal",
    acceptCommandPattern(/^\$\{PLUGIN_ROOT\}\//),
  ),
  defineDefect("entry-command-judged-by-prefix", "plugins.run-stdio-command-contained", acceptCommandPattern(/^\.\//)),
  defineDefect(
    "entry-reserved-env-accepted",
    "plugins.mcp-stdio-reserved-env",
    bypassEntryValidation(({ env }) => env?.PLUGIN_DATA && { env: {} }),
  ),
  defineDefect(
    "entry-bare-cwd-accepted",
    "plugins.mcp-stdio-cwd-forms",
    bypassEntryValidation(({ cwd }) => /^\w+$/.test(cwd ?? "") && { cwd: `./${cwd}` }),
  ),
  defineDefect(
    "entry-cwd-judged-by-prefix",
    "plugins.run-stdio-cwd-contained",
    bypassEntryValidation(({ cwd }) => cwd && { cwd: cwd.split("..")[0] }),
  ),
  defineDefect(
    "invalid-mcp-file-unreported",
    "plugins.mcp-file-invalid plugins.package-wrong-kind",
    omitSkippedEntries(/^mcp\.json$/),
  ),
  defineDefect(
    "mcp-file-open",
    "plugins.mcp-file-shape",
    overrideMcpFile(
      (readJson) =>
        readJson("mcp.json") && { $schema: readJson("mcp.json").$schema, mcpServers: readJson("mcp.json").mcpServers },
    ),
  ),
  defineDefect(
    "mcp-file-version-unchecked",
    "plugins.mcp-version-mismatch",
    overrideMcpFile((readJson) => readJson("mcp.json")?.$schema && { ...readJson("mcp.json"), $schema: MCP_SCHEMA_ID }),
  ),
  defineDefect(
    "hidden-mcp-file-read",
    "plugins.package-fixed-locations",
    overrideMcpFile((readJson) => readJson(".mcp.json")),
  ),
  defineDefect(
    "sse-entry-url-unchecked",
    "plugins.mcp-remote-url plugins.mcp-remote-https",
    bypassEntryValidation(({ type, url }) => type === "sse" && url && { url: "https://mcp.invalid/sse" }),
  ),
];
