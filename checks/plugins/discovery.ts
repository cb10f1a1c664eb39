import { tryCreateHarness } from "../support/harnesses/test-harness.ts";
import { defineCheck, defineProbe, expect, UNSUPPORTED_ENDPOINT_STATUSES } from "../support/index.ts";
import { simplePluginProbe } from "../support/plugins/install-probes.ts";
import { buildPluginWithManifest } from "../support/plugins/packages.ts";
import { exportHarness, getComponentNames, readPluginFiles } from "../support/plugins/plugin-helpers.ts";

const FIRST_PROTOCOL_VERSION = "2026-08-11";
const MAX_SCHEMA_COUNT = 8;

const listedSchemasProbe = defineProbe({
  reads: { control: simplePluginProbe },
  run(server) {
    const schemaIds = server.target.discovery.getField("plugin_schemas").getItems().slice(0, MAX_SCHEMA_COUNT);
    const plugins = schemaIds.flatMap(({ string }) => (string ? [buildPluginWithManifest({ $schema: string })] : []));
    return Promise.all(plugins.map((plugin) => tryCreateHarness(server, "schema", { plugins: [plugin] })));
  },
});

const pluginEndpointsProbe = defineProbe({
  reads: { installed: simplePluginProbe },
  run: (server, { installed: { harness } }) =>
    Promise.all([readPluginFiles(server, harness.id, "sample"), exportHarness(server, harness.id)]),
});

const firstVersionReadProbe = defineProbe({
  reads: { installed: simplePluginProbe },
  run: (server, { installed }) =>
    server.get(installed.harness.path, { headers: { "uhp-version": FIRST_PROTOCOL_VERSION } }),
});

export default [
  defineCheck({
    id: "P-01",
    title: "The discovery document's plugin_schemas is a non-empty array of manifest schema ids",
    uses: {},
    verifies: {
      "plugins.schemas-listed"(_, { discovery }) {
        expect(discovery).atField("plugin_schemas").toBeNonEmpty("array");
        for (const schema of discovery.getField("plugin_schemas").getItems()) expect(schema).toBeNonEmpty();
      },
    },
  }),
  defineCheck({
    id: "P-170",
    title: "The server accepts the schemas in plugin_schemas, and implements the plugin files and export endpoints",
    uses: { creates: listedSchemasProbe, endpoints: pluginEndpointsProbe },
    verifies: {
      "plugins.listed-schema-accepted": ({ creates }) =>
        creates.map((exchange) =>
          expect(exchange).toHaveStatusMatching(
            "no unsupported_plugin_schema error for a $schema listed in plugin_schemas",
            () => exchange.errorCode !== "unsupported_plugin_schema",
          ),
        ),
      "plugins.no-partial-capability": ({ endpoints }) =>
        endpoints.map((exchange) =>
          expect(exchange).toHaveStatusMatching(
            "an implemented endpoint",
            (status) => !UNSUPPORTED_ENDPOINT_STATUSES.includes(status),
          ),
        ),
    },
  }),
  defineCheck({
    id: "P-171",
    title:
      "A server with the plugins capability also accepts UHP-Version: 2026-08-11, and returns the same plugins for that version",
    uses: { installed: simplePluginProbe, firstVersionRead: firstVersionReadProbe },
    verifies: {
      "plugins.serves-previous-version"({ installed, firstVersionRead }, { discovery }) {
        expect(discovery).atField("versions").toContain(FIRST_PROTOCOL_VERSION);
        expect(firstVersionRead).toHaveSuccessStatus();
        expect(getComponentNames(firstVersionRead, "plugins")).toEqual(getComponentNames(installed.read, "plugins"));
      },
    },
  }),
];
