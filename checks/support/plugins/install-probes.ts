import { isRejectedByPolicy } from "../errors/rejections.ts";
import { buildBinaryFile } from "../harnesses/skill-bundles.ts";
import { tryCreateHarness } from "../harnesses/test-harness.ts";
import { minimalHarnessProbe, UNREACHABLE_MCP_URL } from "../harnesses/write-probes.ts";
import { defineProbe, type Exchange, markOptional, type Probe, throwBlocked, throwInconclusive } from "../index.ts";
import { FIXTURE_SETUP_HINT, mcpFixtureProbe } from "./fixture-probe.ts";
import {
  buildHttpEntry,
  buildMcpFile,
  buildPlugin,
  buildPluginWithManifest,
  buildSkillFile,
  buildStdioEntry,
  buildTextFile,
  PLUGIN_DATA_PLACEHOLDER,
  PLUGIN_ROOT_PLACEHOLDER,
  type PluginEntry,
} from "./packages.ts";
import {
  findSkippedEntries,
  type InstalledPlugin,
  installPlugin,
  isUnsupportedTransport,
  readInstalledPlugin,
  readPluginFiles,
} from "./plugin-helpers.ts";

export interface InstalledPluginWithFiles extends InstalledPlugin {
  /** The response of the plugin files endpoint. */
  files: Exchange;
}

/** A plugin with one skill. It is the control: if it installs, other rejections are caused by their packages. */
export const simplePluginProbe = defineProbe({
  reads: { control: minimalHarnessProbe },
  async run(server) {
    const installation = await installPlugin(
      server,
      buildPlugin("sample", buildSkillFile("guide")),
      "plugins.package-format",
    );
    const enabledField = installation.plugin.getField("enabled");
    if (enabledField.value === false)
      throwBlocked("plugins.object-enabled", enabledField, "true, because the request omitted enabled");
    return installation;
  },
});

/** A URL that the server accepts for a plugin's MCP server: the fixture's, if it is valid in a package. */
export const acceptedMcpUrlProbe = defineProbe({
  reads: { control: simplePluginProbe, fixture: markOptional(mcpFixtureProbe) },
  async run(server, { fixture }) {
    const url = fixture && isValidPluginMcpUrl(fixture.url) ? fixture.url : UNREACHABLE_MCP_URL;
    const advice = url === fixture?.url ? fixture.advice : `${FIXTURE_SETUP_HINT}, on https`;
    const plugins = [buildPlugin("sample", buildMcpFile({ remote: buildHttpEntry(url) }))];
    const createExchange = await tryCreateHarness(server, "address", { plugins });
    if (isRejectedByPolicy(createExchange) && !isUnsupportedTransport(createExchange)) {
      throwInconclusive(`the server rejects the URL of the plugin's MCP server. ${advice}`, createExchange);
    }
    const { plugin } = await readInstalledPlugin(server, createExchange, "plugins.package-format");
    if (plugin.getField("mcpServers").getItems().length > 0) return url;
    if (findSkippedEntries(plugin, "remote").length === 0) {
      throwBlocked("plugins.object-mcp-servers", plugin.getField("mcpServers"), "the server that mcp.json declares");
    }
    return throwInconclusive(
      `the plugin's 'skipped' field lists its MCP server, which is allowed if that server is unreachable. ${advice}`,
      plugin,
    );
  },
});

function isValidPluginMcpUrl(url: string): boolean {
  return /^(https:|http:\/\/(localhost|127(\.\d+){3}|\[::1\])[:/])/.test(url);
}

/** Defines a probe that installs `plugin`, named "sample", and reads its files. Blocks on `requirementId`. */
export function defineInstallProbe(plugin: PluginEntry, requirementId: string): Probe<InstalledPluginWithFiles> {
  return defineProbe({
    reads: { control: simplePluginProbe },
    async run(server) {
      const installation = await installPlugin(server, plugin, requirementId);
      return { ...installation, files: await readPluginFiles(server, installation.harness.id, "sample") };
    },
  });
}

export const manifestOnlyPluginProbe = defineInstallProbe(buildPlugin("sample"), "plugins.package-components-optional");

export const OTHER_PACKAGE_FILE = "namesake.md";

/** A plugin's files, read after another harness installs a different package with the same name and version. */
export const sameNamePluginFilesProbe = defineProbe({
  reads: { control: simplePluginProbe },
  async run(server) {
    const version = "1.0.0";
    const name = server.createResourceName("twin");
    const { harness } = await installPlugin(
      server,
      buildPluginWithManifest({ name, version }),
      "plugins.package-components-optional",
    );
    await installPlugin(
      server,
      buildPluginWithManifest({ name, version }, buildTextFile(OTHER_PACKAGE_FILE)),
      "plugins.package-other-files",
    );
    return readPluginFiles(server, harness.id, name);
  },
});

/** Defines a probe that installs a plugin with a remote MCP server. A rejection blocks on `requirementId`. */
export function defineRemoteInstallProbe(
  buildPluginForUrl: (url: string) => PluginEntry,
  requirementId: string,
): Probe<InstalledPlugin> {
  return defineProbe({
    reads: { url: acceptedMcpUrlProbe },
    run: (server, { url }) => installPlugin(server, buildPluginForUrl(url), requirementId),
  });
}

/** Defines a probe that sends one harness create request for each of `plugins`. */
export function definePluginCreateProbe(...plugins: object[]): Probe<Exchange[]> {
  return defineProbe({
    reads: { control: manifestOnlyPluginProbe },
    run: (server) => Promise.all(plugins.map((plugin) => tryCreateHarness(server, "offer", { plugins: [plugin] }))),
  });
}

export const STANDARD_FIELDS = { version: "1.2.0", description: "A sample plugin.", author: { name: "Nobody" } };
export const STANDARD_HEADERS = { "X-Tenant": "public", "X-Place": `${PLUGIN_ROOT_PLACEHOLDER}/here` };

/** A plugin with a remote server, a skill with a reference, and a binary file. */
export const standardPluginProbe = defineProbe({
  reads: { url: acceptedMcpUrlProbe },
  async run(server, { url }): Promise<InstalledPluginWithFiles & { url: string }> {
    const plugin = buildPluginWithManifest(
      STANDARD_FIELDS,
      buildMcpFile({ remote: buildHttpEntry(url, { headers: STANDARD_HEADERS }) }),
      buildSkillFile("guide"),
      buildTextFile("skills/guide/references/codes.md"),
      buildBinaryFile("assets/logo.bin", [0, 1, 2, 253, 254, 255]),
    );
    const installation = await installPlugin(server, plugin, "plugins.package-format");
    return { ...installation, url, files: await readPluginFiles(server, installation.harness.id, "sample") };
  },
});

export const STDIO_SERVER_FIELDS = {
  command: "./bin/tool",
  args: ["--data", PLUGIN_DATA_PLACEHOLDER, `${PLUGIN_ROOT_PLACEHOLDER}/a`],
  env: { PLACE: `${PLUGIN_DATA_PLACEHOLDER}/b` },
  cwd: PLUGIN_ROOT_PLACEHOLDER,
};

/** A create request whose plugin has a stdio server. No task runs, so the process is never started. */
export const stdioPluginCreateProbe = defineProbe({
  reads: { control: simplePluginProbe },
  run(server) {
    const files = [
      buildMcpFile({ local: buildStdioEntry(STDIO_SERVER_FIELDS) }),
      buildTextFile("bin/tool", "#!/bin/sh\n"),
    ];
    return tryCreateHarness(server, "stdio", { plugins: [buildPlugin("sample", ...files)] });
  },
});

/** A create request whose plugin has a legacy SSE server. */
export const ssePluginCreateProbe = defineProbe({
  reads: { url: acceptedMcpUrlProbe, fixture: markOptional(mcpFixtureProbe) },
  async run(server, { url: fallbackUrl, fixture }) {
    const url = fixture?.sseUrl ?? fallbackUrl;
    const files = buildMcpFile({ events: { type: "sse", url, headers: STANDARD_HEADERS } });
    return { url, exchange: await tryCreateHarness(server, "sse", { plugins: [buildPlugin("sample", files)] }) };
  },
});
