import { getEnabledState } from "../support/harnesses/settings-assertions.ts";
import { SKILL_DESCRIPTION } from "../support/harnesses/skill-bundles.ts";
import { minimalHarnessProbe } from "../support/harnesses/write-probes.ts";
import {
  defineCheck,
  type Exchange,
  expect,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
  throwNotApplicable,
} from "../support/index.ts";
import {
  defineInstallProbe,
  defineRemoteInstallProbe,
  STANDARD_FIELDS,
  STANDARD_HEADERS,
  STDIO_SERVER_FIELDS,
  ssePluginCreateProbe,
  standardPluginProbe,
  stdioPluginCreateProbe,
} from "../support/plugins/install-probes.ts";
import {
  buildHttpEntry,
  buildMcpFile,
  buildPlugin,
  buildSchemaId,
  buildSkillFile,
  markDisabled,
} from "../support/plugins/packages.ts";
import {
  computeFileDigests,
  expectNoComponents,
  expectOnePlugin,
  findSkippedEntries,
  getComponentNames,
  isUnsupportedTransport,
  requirePluginFiles,
  requireSupportedTransport,
} from "../support/plugins/plugin-helpers.ts";
import { expectPathsPreserved, getSentFiles } from "./stored-files.ts";

const SERVER_DEFAULTS = { transport: "http", enabled: true };

/** The MCP server `name` of the installed plugin. Not applicable if the server had a valid reason to omit it. */
function requireDerivedServer(created: Exchange, name: string, requirementId: string): ObservedValue {
  requireSupportedTransport(created);
  const plugin = requireSuccess(created, requirementId).getField("plugins.0");
  const mayBeUnreachable = name === "events" && findSkippedEntries(plugin, name).length > 0;
  if (mayBeUnreachable)
    throwNotApplicable(
      "the plugin's `skipped` field lists the sse MCP server, which is allowed if that server is unreachable",
    );
  return plugin.getField("mcpServers").findItem("name", name);
}

/** Returns `field`, or its default if it is omitted. */
function getFieldOrDefault(server: ObservedValue, field: keyof typeof SERVER_DEFAULTS): ObservedValue {
  return server.isPresent && !server.getField(field).isPresent
    ? server.deriveMember(field, SERVER_DEFAULTS[field])
    : server.getField(field);
}

/** Header names are compared case-insensitively. */
function expectUrlAndHeaders(server: ObservedValue, url: string): void {
  const lowercaseHeaderNames = (headers: [string, unknown][]): object =>
    Object.fromEntries(headers.map(([name, value]) => [name.toLowerCase(), value]));
  const reportedHeaders = server.getField("headers").getEntries();
  expect(server).atField("url").toEqual(url);
  expect(
    server.deriveValue("headers", lowercaseHeaderNames(reportedHeaders.map(([name, { value }]) => [name, value]))),
  ).toEqual(lowercaseHeaderNames(Object.entries(STANDARD_HEADERS)));
}

function expectTransportErrorDetail(exchange: Exchange, transport: string): void {
  if (!isUnsupportedTransport(exchange)) return;
  expect(exchange).atField("error.detail.transport").toEqual(transport);
  expect(exchange).atField("error.detail.base").toBeNonEmpty();
}

export default [
  defineCheck({
    id: "P-02",
    title:
      "POST /v1/harnesses installs a plugin, and derives its `manifest`, `mcpServers` and `skills` fields from its files",
    uses: { standard: standardPluginProbe, stdio: stdioPluginCreateProbe },
    verifies: {
      "plugins.install-on-create"({ standard: { read, plugin } }) {
        expectOnePlugin(read);
        expect(plugin).toMatchSchema("Plugin");
      },
      "plugins.object-name": ({ standard }) => expect(standard.plugin).atField("name").toEqual("sample"),
      "plugins.object-manifest": ({ standard }) => expect(standard.plugin).atField("manifest.name").toEqual("sample"),
      "plugins.object-mcp-servers": ({ standard }) =>
        expect(getComponentNames(standard.plugin, "mcpServers")).toEqual(["remote"]),
      "plugins.map-streamable-http": ({ standard }) =>
        expect(getFieldOrDefault(standard.plugin.getField("mcpServers.0"), "transport")).toEqual("http"),
      "plugins.map-stdio"({ stdio }) {
        const server = requireDerivedServer(stdio, "local", "plugins.map-stdio");
        expect(server).toMatchFields({ transport: "stdio", command: STDIO_SERVER_FIELDS.command });
      },
      "plugins.placeholders-unexpanded": ({ stdio }) => {
        if (stdio.ok) expect(stdio).atField("plugins.0.mcpServers.0.args").toEqual(STDIO_SERVER_FIELDS.args);
        else skipAssertion("the request with a stdio MCP server did not return 2xx");
      },
      "plugins.object-skills": ({ standard }) =>
        expect(getComponentNames(standard.plugin, "skills")).toEqual(["guide"]),
      "plugins.skipped-always-present": ({ standard }) => expect(standard.plugin).atField("skipped").toEqual([]),
      "plugins.direct-fields-unmixed": ({ standard: { read } }) => expectNoComponents(read),
      "plugins.files-endpoint plugins.nested-paths": ({ standard }) => expectPathsPreserved(standard),
      "plugins.binary-preserved"({ standard }) {
        const getBinaryFileDigests = (list: ObservedValue): ObservedValue =>
          computeFileDigests(
            list.deriveValue(
              "binary files",
              list.filterItems("path", "assets/logo.bin").map(({ value }) => value),
            ),
          );
        expect(getBinaryFileDigests(requirePluginFiles(standard.files))).toEqual(
          getBinaryFileDigests(getSentFiles(standard)),
        );
      },
    },
  }),
  defineCheck({
    id: "P-08",
    title: "A plugin sent with `enabled: false` stays installed on the harness and is returned with `enabled: false`",
    uses: {
      disabledPlugin: defineInstallProbe(
        markDisabled(buildPlugin("sample", buildSkillFile("guide"))),
        "plugins.disabled-stays-installed",
      ),
    },
    verifies: {
      "plugins.disabled-stays-installed plugins.object-enabled"({ disabledPlugin }) {
        expect(disabledPlugin.plugin).atField("enabled").toEqual(false);
        expect(getComponentNames(disabledPlugin.read, "plugins")).toEqual(["sample"]);
      },
    },
  }),
  defineCheck({
    id: "P-101",
    title: "A Plugin object has the full manifest, and each skill's name and description",
    uses: { standard: standardPluginProbe, plain: minimalHarnessProbe },
    verifies: {
      "plugins.object-manifest"({ standard: { plugin } }) {
        expect(plugin.getField("manifest")).toMatchFields({ $schema: buildSchemaId("plugin"), ...STANDARD_FIELDS });
      },
      "plugins.object-skills": ({ standard }) =>
        expect(standard.plugin).atField("skills.0.description").toEqual(SKILL_DESCRIPTION),
      "plugins.object-enabled": ({ standard }) => expect(getEnabledState(standard.plugin)).toEqual(true),
      "plugins.empty-plugins-array": ({ plain: { created } }) =>
        expect(
          created.deriveValue(
            "plugins, if present",
            created.getField("plugins").isPresent ? created.getField("plugins").value : [],
          ),
        ).toEqual([]),
    },
  }),
  defineCheck({
    id: "P-102",
    title:
      "A plugin's mcpServers field lists each streamable-http and sse entry of mcp.json with its transport, and its URL and headers unchanged",
    uses: { standard: standardPluginProbe, sse: ssePluginCreateProbe },
    verifies: {
      "plugins.map-streamable-http plugins.placeholders-unexpanded"({ standard: { plugin, url } }) {
        expectUrlAndHeaders(plugin.getField("mcpServers.0"), url);
      },
      "plugins.map-sse"({ sse: { exchange, url } }) {
        const server = requireDerivedServer(exchange, "events", "plugins.map-sse");
        expect(server).atField("transport").toEqual("sse");
        expectUrlAndHeaders(server, url);
      },
      "plugins.unsupported-transport": ({ sse }) =>
        isUnsupportedTransport(sse.exchange) && expect(sse.exchange).toHaveStatus(422),
      "plugins.unsupported-transport-detail": ({ sse }) => expectTransportErrorDetail(sse.exchange, "sse"),
    },
  }),
  defineCheck({
    id: "P-103",
    title:
      "POST /v1/harnesses with a stdio server in a plugin's mcp.json returns that server unchanged, or returns 422 unsupported_transport",
    uses: { stdio: stdioPluginCreateProbe },
    verifies: {
      "plugins.unsupported-transport"({ stdio }) {
        if (stdio.ok) expect(getComponentNames(stdio.getField("plugins.0"), "mcpServers")).toContain("local");
        else expect(stdio).toHaveError(422, "unsupported_transport");
      },
      "plugins.unsupported-transport-detail": ({ stdio }) => expectTransportErrorDetail(stdio, "stdio"),
      "plugins.map-stdio plugins.placeholders-unexpanded"({ stdio }) {
        const server = stdio.getField("plugins.0.mcpServers").findItem("name", "local");
        if (!server.isPresent) return skipAssertion("the MCP server is absent from the plugin");
        expect(server).toMatchFields(STDIO_SERVER_FIELDS);
        for (const field of ["url", "headers", "auth"]) expect(server).atField(field).toBeEmptyOrAbsent();
      },
    },
  }),
  defineCheck({
    id: "P-104",
    title: "Each entry in a plugin's mcpServers field has `enabled: true`, even when the plugin is disabled",
    uses: {
      standard: standardPluginProbe,
      disabledPlugin: defineRemoteInstallProbe(
        (url) => markDisabled(buildPlugin("sample", buildMcpFile({ remote: buildHttpEntry(url) }))),
        "plugins.disabled-stays-installed",
      ),
    },
    verifies: {
      "plugins.derived-server-enabled": ({ standard, disabledPlugin }) =>
        [standard, disabledPlugin].map(({ plugin }) =>
          expect(getFieldOrDefault(plugin.getField("mcpServers.0"), "enabled")).toEqual(true),
        ),
    },
  }),
];
