import { defineAudit, defineTrafficAudit, type Exchange, expect, type ObservedValue } from "../support/index.ts";
import { defineInstallProbe, definePluginCreateProbe, simplePluginProbe } from "../support/plugins/install-probes.ts";
import { buildPlugin, buildSkillFile } from "../support/plugins/packages.ts";
import { filterSuccesses } from "./selectors.ts";

/** The Plugin objects of the harnesses that the run created, from every response that contains one. */
function collectPlugins(exchanges: readonly Exchange[]): ObservedValue[] {
  const createExchanges = filterSuccesses(exchanges, "POST /v1/harnesses");
  const ids = new Set(createExchanges.flatMap((write) => write.getField("id").string ?? []));
  return exchanges
    .flatMap((exchange) => [exchange, ...exchange.getField("harnesses").getItems()])
    .filter((harness) => ids.has(harness.getField("id").string ?? ""))
    .flatMap((harness) => harness.getField("plugins").getItems());
}

/** Otherwise the fault may be a file that is missing or has no path, which an empty `detail.path` can stand for. */
function hasManifestAndPaths(plugin: ObservedValue): boolean {
  const paths = plugin
    .getField("files")
    .getItems()
    .map((file) => file.getField("path").string);
  return paths.includes("plugin.json") && paths.every(Boolean);
}

export default [
  defineAudit({
    id: "P-105",
    title: "Every Plugin object has a name, a valid manifest, and a skipped array whose entries have path and reason",
    minimalProbes: [
      simplePluginProbe,
      defineInstallProbe(buildPlugin("sample", buildSkillFile("broken", "")), "plugins.skill-invalid-skipped"),
    ],
    selectValues: collectPlugins,
    verifies: {
      "plugins.object-name": (plugin) => expect(plugin).atField("name").toBeNonEmpty(),
      "schema.manifest-shape"(plugin) {
        // Only `skipped` is required on every Plugin object, so a listing may omit `manifest`.
        const isListed = plugin.location.exchange.route === "GET /v1/harnesses";
        if (plugin.getField("manifest").isPresent || !isListed)
          expect(plugin).atField("manifest").toMatchSchema("PluginManifest");
      },
      "plugins.skipped-always-present": (plugin) => expect(plugin).atField("skipped").toHaveType("array"),
      "plugins.skipped-entry-shape"(plugin) {
        for (const entry of plugin.getField("skipped").getItems()) {
          for (const field of ["path", "reason"]) expect(entry).atField(field).toBeNonEmpty();
        }
      },
    },
  }),
  defineTrafficAudit({
    id: "P-401",
    title: "Every plugin_invalid error gives the location and the cause in error.detail.path and error.detail.reason",
    minimalProbes: [definePluginCreateProbe(buildPlugin("Sample"))],
    verifies: {
      "plugins.invalid-detail"(exchanges) {
        for (const exchange of exchanges.filter(({ errorCode }) => errorCode === "plugin_invalid")) {
          const plugins = exchange.requestJson.getField("plugins").getItems();
          if (plugins.length === 0 || !plugins.every(hasManifestAndPaths)) continue;
          for (const field of ["path", "reason"]) expect(exchange).atField(["error", "detail", field]).toBeNonEmpty();
        }
      },
    },
  }),
];
