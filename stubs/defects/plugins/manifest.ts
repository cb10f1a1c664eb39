import {
  defineDefect,
  deleteField,
  type Json,
  mutateErrorResponse,
  overrideMethod,
  type ServerPatch,
  setField,
} from "../../patches/index.ts";
import { createPluginInvalidError } from "../../server/plugins/contents.ts";
import { MANIFEST_SCHEMA_ID } from "../../server/plugins/format.ts";
import { omitSkippedEntries } from "./helpers.ts";

/** Repairs a manifest before validation, to simulate a lenient parser. */
function repairManifest(repair: (fields: Json) => Json): ServerPatch {
  return overrideMethod("pluginDerivation", "validateManifest", (original, fields) =>
    original({ ...fields, ...repair(fields) }),
  );
}

function rejectManifest(shouldReject: (fields: Json) => unknown): ServerPatch {
  return overrideMethod("pluginDerivation", "readRawManifest", (original, contents) => {
    const fields = original(contents);
    if (shouldReject(fields)) throw createPluginInvalidError("plugin.json", "The manifest is not valid.");
    return fields;
  });
}

export default [
  defineDefect(
    "any-manifest-schema-accepted",
    "plugins.manifest-unsupported-schema",
    overrideMethod("pluginDerivation", "requireSupportedSchema", () => {}),
  ),
  defineDefect(
    "supported-schemas-untold",
    "plugins.manifest-unsupported-detail",
    mutateErrorResponse("unsupported_plugin_schema", setField("error.detail.supported", [])),
  ),
  defineDefect(
    "invalid-plugin-place-untold",
    "plugins.invalid-detail",
    mutateErrorResponse("plugin_invalid", deleteField("error.detail.path")),
  ),
  defineDefect(
    "unreadable-manifest-replaced",
    "plugins.manifest-json-object",
    overrideMethod("pluginDerivation", "readRawManifest", (original, contents) =>
      contents.get("plugin.json")?.includes("}") === false
        ? { $schema: MANIFEST_SCHEMA_ID, name: "plugin" }
        : original(contents),
    ),
  ),
  defineDefect(
    "manifest-schema-assumed",
    "plugins.manifest-schema-required",
    repairManifest(({ $schema }) => ({ $schema: $schema ?? MANIFEST_SCHEMA_ID })),
  ),
  defineDefect(
    "manifest-name-assumed",
    "plugins.manifest-name-required",
    repairManifest(({ name }) => ({ name: name ?? "plugin" })),
  ),
  defineDefect(
    "manifest-name-lower-cased",
    "plugins.manifest-name-syntax",
    repairManifest(({ name }) => ({ name: name?.toLowerCase?.() })),
  ),
  defineDefect(
    "dotted-plugin-name-refused",
    "plugins.manifest-name-syntax",
    rejectManifest(({ name }) => name?.includes?.(".")),
  ),
  defineDefect(
    "manifest-keywords-unchecked",
    "plugins.manifest-metadata-types plugins.manifest-fatal",
    repairManifest(() => ({ keywords: undefined })),
  ),
  defineDefect(
    "manifest-author-as-text",
    "plugins.manifest-author",
    repairManifest(({ author }) => typeof author === "string" && { author: { name: author } }),
  ),
  defineDefect(
    "manifest-author-open",
    "schema.manifest-own-schema",
    repairManifest(({ author }) => author?.name && { author: { name: author.name } }),
  ),
  defineDefect(
    "manifest-homepage-must-be-url",
    "plugins.manifest-metadata-lenient",
    rejectManifest(({ homepage }) => homepage && !URL.canParse(homepage)),
  ),
  defineDefect(
    "manifest-extensions-refused",
    "plugins.manifest-extensions-opaque",
    rejectManifest(({ extensions }) => typeof extensions === "object"),
  ),
  defineDefect(
    "unknown-manifest-field-fatal",
    "plugins.manifest-unknown-field",
    overrideMethod("pluginDerivation", "getIgnoreReason", (original, field, value) => {
      if (field !== "extensions" && original(field, value))
        throw createPluginInvalidError("plugin.json", "A field is unknown.");
      return original(field, value);
    }),
  ),
  defineDefect(
    "ignored-manifest-fields-unreported",
    "plugins.manifest-unknown-field plugins.manifest-extensions-not-object",
    omitSkippedEntries(/^plugin\.json/),
  ),
  defineDefect(
    "invalid-plugin-path-empty",
    "plugins.invalid-detail",
    mutateErrorResponse("plugin_invalid", setField("error.detail.path", "")),
  ),
];
