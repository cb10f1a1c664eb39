import { decodeFileBytes } from "../support/harnesses/skill-bundles.ts";
import { defineCheck, expect, type ObservedValue, parseJson, skipAssertion } from "../support/index.ts";
import { buildSchemaId } from "../support/plugins/packages.ts";
import {
  computeFileDigests,
  expectSkipped,
  getComponentNames,
  type InstalledPlugin,
} from "../support/plugins/plugin-helpers.ts";
import {
  DISABLED_TOOL,
  defineReinstallProbe,
  emptyExportProbe,
  exportAfterUpdateProbe,
  exportNamesProbe,
  fullExportProbe,
  type HarnessExport,
  PRIVATE_VALUES,
  REMOVED_SKILL_PATH,
  simpleExportProbe,
  sseExportProbe,
} from "./export-probes.ts";

const MAX_PLUGIN_NAME_LENGTH = 64;

function parseExportedJson(exchange: ObservedValue, path: string): ObservedValue {
  return exchange.deriveMember(
    path,
    parseJson(decodeFileBytes(exchange.getField("files").findItem("path", path)).toString()),
  );
}

function findMcpEntry({ exchange }: HarnessExport, name: string): ObservedValue {
  return parseExportedJson(exchange, "mcp.json").getField(["mcpServers", name]);
}

/** The enabled MCP servers or skills in the harness's create request, by name. */
function getEnabledComponents({ harness }: HarnessExport, field: "mcp_servers" | "skills"): [string, ObservedValue][] {
  const entries = harness.created.requestJson.getField(field).filterItems("enabled", undefined);
  return entries.map((entry) => [entry.getField("name").string ?? "", entry]);
}

/** Expects none of `texts` in any exported file's path or content. */
function expectAbsentFromExport({ exchange }: HarnessExport, ...texts: string[]): void {
  for (const file of exchange.getField("files").getItems()) {
    const text = `${file.getField("path").string}\n${decodeFileBytes(file)}`;
    for (const forbiddenText of texts)
      expect(file).toMeetCondition(!text.includes(forbiddenText), `no occurrence of ${forbiddenText}`, text);
  }
}

function expectServersExported(exported: HarnessExport): void {
  for (const [name, sent] of getEnabledComponents(exported, "mcp_servers"))
    expect(findMcpEntry(exported, name)).atField("url").toEqualSameField(sent);
}

function expectMcpEntryTypes(exported: HarnessExport, type: string): void {
  const entries = parseExportedJson(exported.exchange, "mcp.json").getField("mcpServers").getEntries();
  for (const [, entry] of entries) expect(entry).atField("type").toEqual(type);
}

function expectSkillsExported(exported: HarnessExport): void {
  for (const [name, skill] of getEnabledComponents(exported, "skills")) {
    for (const { string } of computeFileDigests(skill.getField("files")).getItems()) {
      expect(computeFileDigests(exported.exchange.getField("files"))).toContain(`skills/${name}/${string}`);
    }
  }
}

function expectNoCredentials(exported: HarnessExport): void {
  for (const [name] of getEnabledComponents(exported, "mcp_servers")) {
    for (const field of ["auth", "headers"]) expect(findMcpEntry(exported, name)).atField(field).toBeUndefined();
  }
  expectAbsentFromExport(exported, PRIVATE_VALUES.auth, PRIVATE_VALUES.header);
}

function expectReinstalled({ exchange }: HarnessExport, { plugin }: InstalledPlugin): void {
  const servers = parseExportedJson(exchange, "mcp.json").getField("mcpServers").getEntries();
  expect(plugin).atField("name").toEqualSameField(exchange);
  expect(getComponentNames(plugin, "mcpServers")).toHaveSameMembers(servers.map(([name]) => name));
  expect(getComponentNames(plugin, "skills")).toContain("manual");
}

export default [
  defineCheck({
    id: "P-06",
    title:
      "GET /v1/harnesses/{id}/plugin exports the harness as a package without credentials that can be installed again",
    uses: { exported: simpleExportProbe, copy: defineReinstallProbe(simpleExportProbe, "files") },
    verifies: {
      "plugins.export": ({ exported }) => expect(exported.exchange).toHaveStatus(200).toMatchSchema("Plugin"),
      "plugins.export-manifest": ({ exported: { exchange } }) =>
        expect(parseExportedJson(exchange, "plugin.json"))
          .toMatchSchema("PluginManifest")
          .atField("name")
          .toEqualSameField(exchange),
      "plugins.export-mcp-servers": ({ exported }) => expectServersExported(exported),
      "plugins.export-transport-mapping": ({ exported }) => expectMcpEntryTypes(exported, "streamable-http"),
      "plugins.export-skills": ({ exported }) => expectSkillsExported(exported),
      "plugins.export-omits-credentials": ({ exported }) => expectNoCredentials(exported),
      "plugins.export-records-omissions": ({ exported }) =>
        expect(exported.exchange).atField("skipped").toContainTextDeep("vault"),
      "plugins.export-reinstalls": ({ exported, copy }) => expectReinstalled(exported, copy),
    },
  }),
  defineCheck({
    id: "P-160",
    title:
      "GET /v1/harnesses/{id}/plugin exports every enabled MCP server and skill, and the result can be installed unmodified",
    uses: { exported: fullExportProbe, copy: defineReinstallProbe(fullExportProbe, "object") },
    verifies: {
      "plugins.export-manifest": ({ exported }) =>
        expect(parseExportedJson(exported.exchange, "plugin.json")).atField("$schema").toEqual(buildSchemaId("plugin")),
      "plugins.export-mcp-servers": ({ exported }) => expectServersExported(exported),
      "plugins.export-transport-mapping": ({ exported }) => expectMcpEntryTypes(exported, "streamable-http"),
      "plugins.export-skills": ({ exported }) => expectSkillsExported(exported),
      "plugins.export-reinstalls": ({ exported, copy }) => expectReinstalled(exported, copy),
    },
  }),
  defineCheck({
    id: "P-161",
    title:
      "GET /v1/harnesses/{id}/plugin omits credentials, harness settings, installed plugins, and disabled skills and MCP servers",
    uses: { exported: fullExportProbe },
    verifies: {
      "plugins.export-omits-credentials"({ exported }) {
        expectNoCredentials(exported);
        const { exchange } = exported;
        const hasNoSecrets = [PRIVATE_VALUES.auth, PRIVATE_VALUES.header].every(
          (secret) => !exchange.text.includes(secret),
        );
        expect(exchange).toMeetCondition(hasNoSecrets, "no credential anywhere in the export");
      },
      "plugins.export-records-omissions"({ exported }) {
        for (const name of ["keyed", "headed"]) expectSkipped(exported.exchange, name);
      },
      "plugins.export-omits-disabled": ({ exported }) =>
        expectAbsentFromExport(exported, "dormantserver", "dormantskill"),
      "plugins.export-omits-plugins": ({ exported }) => expectAbsentFromExport(exported, "guest"),
      "plugins.export-omits-harness-settings"({ exported }) {
        expectAbsentFromExport(exported, PRIVATE_VALUES.systemPrompt, DISABLED_TOOL, '"defaultModel"', '"base"');
        for (const field of ["systemPrompt", "defaultModel", "disabledTools", "base"]) {
          expect(exported.exchange).atField(field).toBeUndefined();
        }
      },
    },
  }),
  defineCheck({
    id: "P-162",
    title: "An MCP server with transport sse is exported with type sse in mcp.json, and without its credentials",
    uses: { exported: sseExportProbe },
    verifies: {
      "plugins.export-transport-mapping": ({ exported }) =>
        expect(findMcpEntry(exported, "events")).atField("type").toEqual("sse"),
      "plugins.export-omits-credentials": ({ exported }) => expectNoCredentials(exported),
      "plugins.export-records-omissions": ({ exported }) => expectSkipped(exported.exchange, "events"),
    },
  }),
  defineCheck({
    id: "P-163",
    title:
      "GET /v1/harnesses/{id}/plugin returns only plugin.json if no skill or MCP server is enabled, and 404 for an unknown harness",
    uses: { empty: emptyExportProbe },
    verifies: {
      "plugins.export-empty": ({ empty }) =>
        expect(empty.exchange.getField("files").pluckField("path")).toEqual(["plugin.json"]),
      "plugins.export-not-found": ({ empty }) => expect(empty.unknown).toHaveError(404, "harness_not_found"),
    },
  }),
  defineCheck({
    id: "P-164",
    title:
      "GET /v1/harnesses/{id}/plugin returns a valid plugin name, derived from the harness's name or else from its id",
    uses: { named: exportNamesProbe },
    verifies: {
      "plugins.export-name-derivation": ({ named: { simpleNameExport } }, { runTag }) => {
        if (simpleNameExport)
          expect(simpleNameExport)
            .toHaveSuccessStatus()
            .atField("name")
            .toEqual(`${runTag}-contract-review-ag-nt-v1.2`);
        else skipAssertion("the server did not store the harness name as sent");
      },
      "plugins.export-name-fallback"({ named: { unusableNameExport, id } }) {
        const name = (id.toLowerCase().match(/[a-z0-9.]+/g) ?? []).join("-");
        // UHP does not specify how to truncate a derived name that is too long.
        if (unusableNameExport && name.length <= MAX_PLUGIN_NAME_LENGTH)
          expect(unusableNameExport).toHaveSuccessStatus().atField("name").toEqual(name);
        else
          skipAssertion(
            "the server did not store the harness name as sent, or the derived name exceeds the length limit",
          );
      },
      "plugins.export-name-valid": ({ named }) => {
        for (const exchange of [named.unusableNameExport, ...named.edgeCaseNameExports]) {
          if (exchange) expect(exchange).toHaveSuccessStatus().toMatchSchema("Plugin");
          else skipAssertion("the server did not store the harness name as sent");
        }
      },
    },
  }),
  defineCheck({
    id: "P-165",
    title: "After PUT /v1/harnesses/{id} removes a skill, GET /v1/harnesses/{id}/plugin omits that skill",
    uses: { exchange: exportAfterUpdateProbe },
    verifies: {
      "plugins.export": ({ exchange }) =>
        expect(exchange.getField("files").pluckField("path")).notToContain(REMOVED_SKILL_PATH),
    },
  }),
];
