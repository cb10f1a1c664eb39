import {
  applyIf,
  createStatefulPatch,
  defineDefect,
  deleteField,
  mutateErrorResponse,
  mutateRouteErrorResponse,
  mutateSuccessResponse,
  overrideMethod,
  type ServerPatch,
  setField,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_ROUTES } from "../../patches/routes.ts";
import { createTooLargeError } from "../../server/errors.ts";
import type { BundleFile } from "../../server/harnesses/types.ts";
import { createPluginInvalidError } from "../../server/plugins/contents.ts";
import { MANIFEST_SCHEMA_ID } from "../../server/plugins/format.ts";
import { transformStoredPlugin } from "./helpers.ts";

const KNOWN_PATHS = /^(plugin\.json|mcp\.json|skills|assets\/)/;

function transformStoredFiles(transform: (files: BundleFile[]) => BundleFile[]): ServerPatch {
  return transformStoredPlugin((plugin) => ({ ...plugin, files: transform(plugin.files) }));
}

function requirePackageFile(path: RegExp): ServerPatch {
  return transformStoredPlugin((plugin) => {
    if (!plugin.files.some((file) => path.test(file.path)))
      throw createPluginInvalidError("mcp.json", "A component is missing.");
    return plugin;
  });
}

export default [
  defineDefect("package-needs-mcp-file", "plugins.package-format", requirePackageFile(/^mcp\.json$/)),
  defineDefect(
    "package-needs-a-component",
    "plugins.package-components-optional",
    requirePackageFile(/^(?!plugin\.json)/),
  ),
  defineDefect(
    "package-loses-other-files",
    "plugins.package-other-files",
    transformStoredFiles((files) => files.filter(({ path }) => KNOWN_PATHS.test(path))),
  ),
  defineDefect(
    "package-loses-deep-files",
    "plugins.nested-paths plugins.files-endpoint",
    transformStoredFiles((files) => files.filter(({ path }) => path.split("/").length < 4)),
  ),
  defineDefect(
    "package-json-reformatted",
    "plugins.text-preserved",
    transformStoredFiles((files) =>
      files.map((file) =>
        file.path === "plugin.json" && file.content
          ? { ...file, content: JSON.stringify(JSON.parse(file.content)) }
          : file,
      ),
    ),
  ),
  defineDefect(
    "package-bytes-read-as-text",
    "plugins.binary-preserved",
    transformStoredFiles((files) =>
      files.map(({ path, content, content_b64 = "" }) => ({
        path,
        content: content ?? Buffer.from(content_b64, "base64").toString(),
      })),
    ),
  ),
  defineDefect(
    "package-files-bare-array",
    "plugins.files-wrapped",
    mutateSuccessResponse(
      HARNESS_ROUTES.pluginFiles,
      updateField("", ({ files }) => files),
    ),
  ),
  defineDefect(
    "package-manifest-made-up",
    "plugins.manifest-required",
    overrideMethod("pluginDerivation", "readRawManifest", (original, contents) =>
      contents.has("plugin.json") ? original(contents) : { $schema: MANIFEST_SCHEMA_ID, name: "plugin" },
    ),
  ),
  defineDefect(
    "package-escape-judged-by-prefix",
    "plugins.path-escape-rejected",
    overrideMethod("pluginInstalls", "requireContainedPath", (original, path) =>
      original(path.startsWith("../") ? path : "inside"),
    ),
  ),
  defineDefect(
    "package-directory-accepted",
    "plugins.path-not-regular-file",
    overrideMethod("pluginInstalls", "requireRegularFile", () => {}),
  ),
  defineDefect(
    "plugin-without-files-installed",
    "plugins.object-files",
    overrideMethod("pluginInstalls", "resolveFiles", (original, entry, caller) => {
      const manifest = {
        path: "plugin.json",
        content: JSON.stringify({ $schema: MANIFEST_SCHEMA_ID, name: entry.name }),
      };
      return entry.files || entry.blob ? original(entry, caller) : [manifest];
    }),
  ),
  defineDefect(
    "large-package-cut-short",
    "plugins.too-large",
    overrideMethod("pluginInstalls", "requirePackageWithinLimit", () => {}),
    transformStoredFiles((files) =>
      files.map((file) => (file.content ? { ...file, content: file.content.slice(0, 2 ** 20) } : file)),
    ),
  ),
  defineDefect(
    "large-package-limit-untold",
    "plugins.too-large",
    mutateErrorResponse(
      "file_too_large",
      applyIf(({ call }) => call.body?.plugins, deleteField("error.detail.max_bytes")),
    ),
  ),
  defineDefect(
    "unknown-plugin-generic-code",
    "plugins.files-plugin-not-found",
    mutateErrorResponse("plugin_not_found", setField("error.code", "not_found")),
  ),
  defineDefect(
    "unknown-harness-blames-plugin",
    "plugins.files-harness-not-found",
    mutateRouteErrorResponse(
      HARNESS_ROUTES.pluginFiles,
      "harness_not_found",
      setField("error.code", "plugin_not_found"),
    ),
  ),
  defineDefect(
    "packages-stored-by-name-alone",
    "plugins.files-endpoint",
    createStatefulPatch(() => {
      const latestFiles = new Map<string, BundleFile[]>();
      return [
        transformStoredPlugin((plugin) => {
          latestFiles.set(plugin.name, plugin.files);
          return plugin;
        }),
        overrideMethod("plugins", "getPluginFiles", (original, harness, name) => {
          const harnessFiles = original(harness, name);
          return latestFiles.get(name) ?? harnessFiles;
        }),
      ];
    }),
  ),
  defineDefect(
    "package-refused-below-its-limit",
    "plugins.package-format",
    overrideMethod("pluginInstalls", "requirePackageWithinLimit", () => {
      throw createTooLargeError("plugin package", 2 ** 20);
    }),
  ),
  defineDefect(
    "package-files-first-page-only",
    "plugins.files-endpoint",
    overrideMethod("plugins", "getPluginFiles", (original, harness, name) => original(harness, name).slice(0, 100)),
  ),
  defineDefect(
    "package-byte-order-mark-stripped",
    "plugins.text-preserved",
    transformStoredFiles((files) =>
      files.map((file) => (file.content ? { ...file, content: file.content.replace(/^\ufeff/, "") } : file)),
    ),
  ),
  defineDefect(
    "package-skills-capped-at-50",
    "plugins.nothing-dropped-silently",
    transformStoredPlugin((plugin) => ({ ...plugin, skills: plugin.skills.slice(0, 50) })),
  ),
];
