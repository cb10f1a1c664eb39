import { defineCheck, type Exchange, expect } from "../support/index.ts";
import { defineInstallProbe, definePluginCreateProbe } from "../support/plugins/install-probes.ts";
import {
  buildPlugin,
  buildPluginWithManifest,
  buildSchemaId,
  buildSkillFile,
  buildTextFile,
} from "../support/plugins/packages.ts";
import { expectSkipped, getComponentNames } from "../support/plugins/plugin-helpers.ts";
import { expectPluginInvalid } from "./rejections.ts";
import { definePluginCreateCheck } from "./table-checks.ts";

const INVALID_NAMES = [
  "Sample",
  "-start",
  "end.",
  "two--hyphens",
  "two..dots",
  "under_score",
  "café",
  "newline\n",
  "a".repeat(65),
];
const VALID_NAMES = ["a", "acme.tools", "9".repeat(64)];
const TEXT_FIELDS = ["version", "description", "homepage", "repository", "license"];

const unsupportedSchemaProbe = definePluginCreateProbe(
  buildPluginWithManifest({ $schema: buildSchemaId("plugin", "0.0.1") }),
);

function buildPluginsWithManifests(...fields: object[]): object[] {
  return fields.map((manifestFields) => buildPluginWithManifest(manifestFields));
}

function expectSucceeded(exchange: Exchange): void {
  expect(exchange).toHaveSuccessStatus();
}

export default [
  defineCheck({
    id: "P-09",
    title:
      "A plugin.json with an unsupported $schema returns 422 unsupported_plugin_schema with error.detail.supported",
    uses: { creates: unsupportedSchemaProbe },
    verifies: {
      "plugins.manifest-unsupported-schema": ({ creates }) =>
        creates.map((exchange) => expect(exchange).toHaveError(422, "unsupported_plugin_schema")),
      "plugins.manifest-unsupported-detail": ({ creates }) =>
        creates.map((exchange) => expect(exchange).atField("error.detail.supported").toBeNonEmpty("array")),
    },
  }),
  definePluginCreateCheck(
    "P-120",
    "A plugin.json that is not a JSON object, or has no valid name, returns 422 plugin_invalid",
    expectPluginInvalid,
    {
      "plugins.manifest-json-object": ['{"name": "sample"', "[]", "null"].map((text) => ({
        files: [buildTextFile("plugin.json", text)],
      })),
      "plugins.manifest-name-required": buildPluginsWithManifests({ name: undefined }, { name: "" }, { name: 7 }),
      "plugins.manifest-name-syntax": INVALID_NAMES.map((name) => buildPlugin(name)),
    },
  ),
  definePluginCreateCheck(
    "P-121",
    "A plugin.json with a field of the wrong type returns 422 plugin_invalid",
    expectPluginInvalid,
    {
      "plugins.manifest-metadata-types plugins.manifest-fatal": buildPluginsWithManifests(
        ...TEXT_FIELDS.map((field) => ({ [field]: 1 })),
        { keywords: "one" },
        { keywords: ["one", 2] },
      ),
      "plugins.manifest-author": buildPluginsWithManifests({ author: "Nobody" }, { author: { name: 1 } }),
      // UHP's schema allows additional fields in `author`. The Agent Plugins schema does not.
      "schema.manifest-own-schema": buildPluginsWithManifests({ author: { name: "Nobody", phone: "0" } }),
    },
  ),
  definePluginCreateCheck(
    "P-122",
    "A plugin.json with any name, metadata and extensions that Agent Plugins allows is accepted",
    expectSucceeded,
    {
      "plugins.manifest-name-syntax": VALID_NAMES.map((name) => buildPlugin(name)),
      "plugins.manifest-metadata-lenient": buildPluginsWithManifests({
        ...Object.fromEntries(TEXT_FIELDS.map((field) => [field, "free text"])),
        author: { name: "Nobody", email: "no address", url: "no URL" },
        keywords: [],
      }),
      "plugins.manifest-extensions-opaque": buildPluginsWithManifests({
        extensions: { "com.example.client": { name: [1], hooks: null } },
      }),
    },
  ),
  defineCheck({
    id: "P-123",
    title:
      "A plugin.json without $schema returns 422, and each plugin error has detail.path and detail.reason, or else detail.supported",
    uses: {
      unnamed: definePluginCreateProbe(...buildPluginsWithManifests({ $schema: undefined }, { $schema: "" })),
      invalid: definePluginCreateProbe(
        { files: [buildSkillFile("guide")] },
        buildPlugin("Sample"),
        buildPlugin("sample", buildTextFile("assets/")),
      ),
      unsupported: unsupportedSchemaProbe,
    },
    verifies: {
      "plugins.manifest-schema-required": ({ unnamed }) =>
        unnamed.map((exchange) => expect(exchange).toHaveError(422, "plugin_invalid", "unsupported_plugin_schema")),
      "plugins.invalid-detail"({ invalid }) {
        for (const exchange of invalid.filter(({ errorCode }) => errorCode === "plugin_invalid")) {
          expect(exchange).atField("error.detail.path").toHaveType("string");
          expect(exchange).atField("error.detail.reason").toBeNonEmpty();
        }
      },
      "plugins.manifest-unsupported-detail"({ unsupported }) {
        for (const exchange of unsupported.filter(({ errorCode }) => errorCode === "unsupported_plugin_schema")) {
          expect(exchange).atField("error.detail.supported").toContain(buildSchemaId("plugin"));
        }
      },
    },
  }),
  defineCheck({
    id: "P-124",
    title:
      "An unknown field or a non-object `extensions` value in plugin.json is ignored and listed in the plugin's `skipped` field",
    uses: {
      unknown: defineInstallProbe(
        buildPluginWithManifest({ vendorField: true }, buildSkillFile("guide")),
        "plugins.manifest-unknown-field",
      ),
      extensions: defineInstallProbe(
        buildPluginWithManifest({ extensions: "none" }),
        "plugins.manifest-extensions-not-object",
      ),
    },
    verifies: {
      "plugins.manifest-unknown-field"({ unknown: { plugin } }) {
        expectSkipped(plugin, "vendorField");
        expect(getComponentNames(plugin, "skills")).toEqual(["guide"]);
      },
      "plugins.manifest-extensions-not-object": ({ extensions }) => expectSkipped(extensions.plugin, "extensions"),
    },
  }),
];
