import type { SkillFile } from "../support/harnesses/skill-bundles.ts";
import { defineCheck, defineProbe, expect, isObject, type Probe } from "../support/index.ts";
import {
  acceptedMcpUrlProbe,
  defineInstallProbe,
  defineRemoteInstallProbe,
} from "../support/plugins/install-probes.ts";
import {
  buildHttpEntry,
  buildMcpFile,
  buildPlugin,
  buildPluginWithManifest,
  buildSchemaId,
  buildSkillFile,
  buildStdioEntry,
  buildTextFile,
  PLUGIN_DATA_PLACEHOLDER,
  PLUGIN_ROOT_PLACEHOLDER,
} from "../support/plugins/packages.ts";
import {
  expectNoComponents,
  expectSkipped,
  findSkippedEntries,
  getComponentNames,
  type InstalledPlugin,
  installPlugin,
} from "../support/plugins/plugin-helpers.ts";
import { type ComponentCases, defineComponentCheck } from "./table-checks.ts";

/** Builds an mcp.json entry from a URL that the server accepts. */
type McpEntryBuilder = (url: string) => unknown;

const INVALID_ENTRY_REQUIREMENT = "plugins.mcp-entry-invalid";

function defineRemoteEntriesProbe(entries: [string, McpEntryBuilder][]): Probe<InstalledPlugin> {
  const buildEntriesFile = (url: string): SkillFile =>
    buildMcpFile(Object.fromEntries(entries.map(([name, buildEntry]) => [name, buildEntry(url)])));
  return defineRemoteInstallProbe((url) => buildPlugin("sample", buildEntriesFile(url)), INVALID_ENTRY_REQUIREMENT);
}

/** No task runs, so none of the processes is started. */
function defineStdioEntriesProbe(entries: [string, object][]): Probe<InstalledPlugin> {
  const file = buildMcpFile(Object.fromEntries(entries.map(([name, fields]) => [name, buildStdioEntry(fields)])));
  return defineInstallProbe(
    buildPlugin("sample", file, ...["bin/tool", "bin/v1..2"].map((path) => buildTextFile(path, "#!/bin/sh\n"))),
    INVALID_ENTRY_REQUIREMENT,
  );
}

function createHttpEntryBuilder(fields: object): McpEntryBuilder {
  return (url) => buildHttpEntry(url, fields);
}

const REMOTE_ENTRY_CASES: Record<string, ComponentCases<McpEntryBuilder>> = {
  "plugins.mcp-entry-closed": {
    invalid: {
      untyped: createHttpEntryBuilder({ type: undefined }),
      typehttp: createHttpEntryBuilder({ type: "http" }),
      withauth: createHttpEntryBuilder({ auth: "none" }),
      withenabled: createHttpEntryBuilder({ enabled: true }),
      withargs: createHttpEntryBuilder({ args: [] }),
      notobject: (url) => url,
    },
  },
  "plugins.mcp-remote-fields": {
    valid: { plain: createHttpEntryBuilder({}) },
    invalid: {
      nourl: createHttpEntryBuilder({ url: undefined }),
      headerlist: createHttpEntryBuilder({ headers: ["X-One"] }),
      headernumber: createHttpEntryBuilder({ headers: { "X-One": 1 } }),
    },
  },
  "plugins.mcp-remote-url": {
    invalid: {
      relative: createHttpEntryBuilder({ url: "/mcp" }),
      otherscheme: createHttpEntryBuilder({ url: "wss://mcp.invalid/mcp" }),
      userinfo: (url) => buildHttpEntry(url.replace("://", "://user@")),
      fragment: (url) => buildHttpEntry(`${url}#part`),
    },
  },
  "plugins.mcp-remote-https": {
    invalid: {
      cleartext: createHttpEntryBuilder({ url: "http://mcp.invalid/mcp" }),
      lookalike: createHttpEntryBuilder({ url: "http://localhost.invalid/mcp" }),
      numerichost: createHttpEntryBuilder({ url: "http://127.0.0.1.invalid/mcp" }),
    },
  },
  "plugins.mcp-remote-headers": {
    invalid: {
      headername: createHttpEntryBuilder({ headers: { "X One": "1" } }),
      headervalue: createHttpEntryBuilder({ headers: { "X-One": "1\n2" } }),
      headertwice: createHttpEntryBuilder({ headers: { "X-One": "1", "x-one": "2" } }),
    },
  },
};

/** The invalid entries of `REMOTE_ENTRY_CASES` with type sse. A server may skip a valid one that it cannot reach. */
function buildInvalidSseCases(): typeof REMOTE_ENTRY_CASES {
  const toSseEntry =
    (buildEntry: McpEntryBuilder): McpEntryBuilder =>
    (url) => {
      const entry = buildEntry(url);
      return isObject(entry) && entry.type === "streamable-http" ? { ...entry, type: "sse" } : entry;
    };
  return Object.fromEntries(
    Object.entries(REMOTE_ENTRY_CASES).map(([requirementId, { invalid = {} }]) => [
      requirementId,
      {
        invalid: Object.fromEntries(
          Object.entries(invalid).map(([name, buildEntry]) => [name, toSseEntry(buildEntry)]),
        ),
      },
    ]),
  );
}

/** Defines a probe that installs one package per file from `buildFiles`, each with a valid skill. */
function defineFileWithSkillProbe(
  requirementId: string,
  buildFiles: (servers: object) => SkillFile[],
): Probe<InstalledPlugin[]> {
  return defineProbe({
    reads: { url: acceptedMcpUrlProbe },
    run: (server, { url }) =>
      Promise.all(
        buildFiles({ remote: buildHttpEntry(url) }).map((file) =>
          installPlugin(server, buildPlugin("sample", file, buildSkillFile("guide")), requirementId),
        ),
      ),
  });
}

/** Expects the skill to load, no MCP server to load, and mcp.json to be reported in `skipped`. */
function expectServersSkipped({ plugin }: InstalledPlugin): void {
  expect(getComponentNames(plugin, "mcpServers")).toEqual([]);
  expect(getComponentNames(plugin, "skills")).toEqual(["guide"]);
  expectSkipped(plugin, "mcp.json");
}

export default [
  defineCheck({
    id: "P-07",
    title: "An invalid entry in a plugin's mcp.json is listed in the `skipped` field, and the valid entries load",
    uses: {
      mixed: defineRemoteEntriesProbe([
        ["strange", createHttpEntryBuilder({ type: "carrier-pigeon" })],
        ["remote", createHttpEntryBuilder({})],
      ]),
    },
    verifies: {
      [INVALID_ENTRY_REQUIREMENT]: ({ mixed }) =>
        expect(getComponentNames(mixed.plugin, "mcpServers")).toEqual(["remote"]),
      "plugins.nothing-dropped-silently": ({ mixed: { plugin } }) =>
        plugin.getField("mcpServers").findItem("name", "strange").isPresent || expectSkipped(plugin, "strange"),
      "plugins.skipped-entry-shape": ({ mixed }) =>
        findSkippedEntries(mixed.plugin, "strange").map((entry) => expect(entry).atField("reason").toBeNonEmpty()),
    },
  }),
  defineComponentCheck<McpEntryBuilder>({
    id: "P-130",
    title:
      "A remote server in a plugin's mcp.json is skipped if it has an unexpected field, a disallowed URL or invalid headers",
    list: "mcpServers",
    defineInstallProbe: defineRemoteEntriesProbe,
    cases: REMOTE_ENTRY_CASES,
  }),
  defineComponentCheck<object>({
    id: "P-131",
    title:
      "A stdio server in a plugin's mcp.json is skipped if a field has the wrong type or the `command` field is not a single token",
    list: "mcpServers",
    defineInstallProbe: defineStdioEntriesProbe,
    cases: {
      "plugins.mcp-stdio-fields": {
        invalid: {
          nocommand: { command: undefined },
          emptycommand: { command: "" },
          argstext: { args: "one" },
          argsnumber: { args: [1] },
          envnumber: { env: { ONE: 1 } },
        },
      },
      "plugins.mcp-stdio-command": {
        valid: { bare: {}, bundled: { command: "./bin/tool" } },
        invalid: {
          absolute: { command: "/bin/true" },
          undotted: { command: "bin/tool" },
          line: { command: "sh ./bin/tool" },
        },
      },
      "plugins.run-stdio-command-literal": {
        invalid: { placeholder: { command: `${PLUGIN_ROOT_PLACEHOLDER}/bin/tool` } },
      },
      "plugins.mcp-stdio-reserved-env": {
        invalid: { setsroot: { env: { PLUGIN_ROOT: "." } }, setsdata: { env: { PLUGIN_DATA: "." } } },
      },
    },
  }),
  defineComponentCheck<object>({
    id: "P-132",
    title: "A stdio mcp.json entry is skipped if its command or cwd is outside the plugin",
    list: "mcpServers",
    defineInstallProbe: defineStdioEntriesProbe,
    cases: {
      "plugins.run-stdio-command-contained": {
        invalid: {
          parent: { command: "../tool" },
          detour: { command: "./bin/../../tool" },
          sibling: { command: "./../sample-2/tool" },
        },
        valid: { twodots: { command: "./bin/v1..2" } },
      },
      "plugins.mcp-stdio-cwd-forms": {
        valid: {
          dotted: { cwd: "./bin" },
          inroot: { cwd: `${PLUGIN_ROOT_PLACEHOLDER}/bin` },
          indata: { cwd: PLUGIN_DATA_PLACEHOLDER },
        },
        invalid: {
          barecwd: { cwd: "bin" },
          absolutecwd: { cwd: "/tmp" },
          gluedcwd: { cwd: `${PLUGIN_ROOT_PLACEHOLDER}x` },
        },
      },
      "plugins.run-stdio-cwd-contained": {
        invalid: {
          abovedot: { cwd: "./.." },
          aboveroot: { cwd: `${PLUGIN_ROOT_PLACEHOLDER}/bin/../..` },
          abovedata: { cwd: `${PLUGIN_DATA_PLACEHOLDER}/..` },
        },
      },
    },
  }),
  defineCheck({
    id: "P-133",
    title:
      "An invalid mcp.json is listed in the plugin's `skipped` field and loads no servers, while the plugin's skills still load",
    uses: {
      broken: defineFileWithSkillProbe("plugins.mcp-file-invalid", () => [
        buildTextFile("mcp.json", '{"mcpServers": '),
      ]),
      invalidShape: defineFileWithSkillProbe("plugins.mcp-file-invalid", (servers) => [
        buildMcpFile(servers, { $schema: undefined }),
        buildMcpFile(servers, { vendorField: true }),
        buildMcpFile(Object.values(servers)),
      ]),
      mismatched: defineFileWithSkillProbe("plugins.mcp-version-mismatch", (servers) => [
        buildMcpFile(servers, { $schema: buildSchemaId("mcp", "0.0.1") }),
      ]),
      empty: defineFileWithSkillProbe("plugins.mcp-file-shape", () => [buildMcpFile({})]),
    },
    verifies: {
      "plugins.mcp-file-invalid": ({ broken }) => broken.map(expectServersSkipped),
      "plugins.mcp-file-shape"({ invalidShape, empty }) {
        invalidShape.map(expectServersSkipped);
        for (const { plugin } of empty) expect(plugin).atField("skipped").toBeEmptyOrAbsent();
      },
      "plugins.mcp-version-mismatch": ({ mismatched }) => mismatched.map(expectServersSkipped),
    },
  }),
  defineCheck({
    id: "P-134",
    title: "A plugin's MCP servers load only from mcp.json, and its skills only from skills/, both at the package root",
    uses: {
      misplaced: defineRemoteInstallProbe((url) => {
        const mcpServers = { remote: buildHttpEntry(url) };
        const files = ["config/mcp.json", ".mcp.json"].map((path) => ({ ...buildMcpFile(mcpServers), path }));
        const skill = { ...buildSkillFile("guide"), path: "extra/skills/guide/SKILL.md" };
        return buildPluginWithManifest({ mcpServers, skills: "./extra/skills" }, ...files, skill);
      }, "plugins.manifest-unknown-field"),
      directory: defineFileWithSkillProbe("plugins.package-wrong-kind", () => [buildTextFile("mcp.json/notes.md")]),
      file: defineInstallProbe(buildPlugin("sample", buildTextFile("skills")), "plugins.package-wrong-kind"),
    },
    verifies: {
      "plugins.package-fixed-locations": ({ misplaced }) => expectNoComponents(misplaced.plugin),
      "plugins.package-wrong-kind"({ directory, file }) {
        directory.map(expectServersSkipped);
        expectSkipped(file.plugin, "skills");
      },
    },
  }),
  defineComponentCheck<McpEntryBuilder>({
    id: "P-584",
    title:
      "An sse entry of mcp.json is skipped for the same invalid fields, URLs and headers as a streamable-http entry",
    list: "mcpServers",
    defineInstallProbe: defineRemoteEntriesProbe,
    cases: buildInvalidSseCases(),
  }),
];
