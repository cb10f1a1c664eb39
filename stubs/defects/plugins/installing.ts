import {
  createStatefulPatch,
  defineDefect,
  deleteField,
  filterList,
  interceptRequest,
  mutateRequest,
  overrideMethod,
  type ServerPatch,
} from "../../patches/index.ts";
import { HARNESS_ROUTES } from "../../patches/routes.ts";
import { createPluginInvalidError } from "../../server/plugins/contents.ts";
import type { Plugin } from "../../server/plugins/types.ts";
import { transformStoredPlugin } from "./helpers.ts";

/** Stores the result of `merge` instead of the requested plugins. */
function mergeWithExistingPlugins(merge: (requested: Plugin[], existing: Plugin[]) => Plugin[]): ServerPatch {
  return overrideMethod("pluginInstalls", "parsePlugins", (original, write) =>
    merge(original(write), write.existing?.config.plugins ?? []),
  );
}

export default [
  defineDefect(
    "plugins-ignored-on-update",
    "plugins.install-on-update",
    mutateRequest(HARNESS_ROUTES.update, deleteField("plugins")),
  ),
  defineDefect(
    "plugins-merged-on-update",
    "plugins.put-replaces",
    mergeWithExistingPlugins((requested, existing) => [
      ...requested,
      ...existing.filter((previous) => !requested.some(({ name }) => name === previous.name)),
    ]),
  ),
  defineDefect(
    "empty-plugins-change-nothing",
    "plugins.put-replaces",
    mergeWithExistingPlugins((requested, existing) => (requested.length > 0 ? requested : existing)),
  ),
  defineDefect(
    "plugin-derived-once",
    "plugins.derived-on-every-write",
    mergeWithExistingPlugins((requested, existing) =>
      requested.map((plugin) => ({
        ...plugin,
        skills: (existing.find(({ name }) => name === plugin.name) ?? plugin).skills,
      })),
    ),
  ),
  defineDefect(
    "update-loses-binary-package-files",
    "plugins.survives-put",
    mutateRequest(
      HARNESS_ROUTES.update,
      filterList("plugins.*.files", (file) => !file.content_b64),
    ),
  ),
  defineDefect(
    "blob-keeps-only-manifest",
    "plugins.blob-handle-keeps-package",
    overrideMethod("plugins", "shouldUseBlob", () => true),
    transformStoredPlugin((plugin, requested) =>
      requested.blob && !requested.manifest ? { ...plugin, files: plugin.files.slice(0, 1) } : plugin,
    ),
  ),
  defineDefect(
    "disabled-plugin-loses-files",
    "plugins.disabled-stays-installed",
    transformStoredPlugin((plugin) => (plugin.enabled ? plugin : { ...plugin, files: plugin.files.slice(0, 1) })),
  ),
  defineDefect(
    "derived-members-refused",
    "plugins.derived-fields-accepted",
    transformStoredPlugin((plugin, requested) => {
      if (requested.manifest) throw createPluginInvalidError("plugin.json", "The manifest is written by the server.");
      return plugin;
    }),
  ),
  defineDefect(
    "sent-skipped-stored",
    "plugins.derived-fields-not-stored",
    transformStoredPlugin((plugin, requested) => ({ ...plugin, skipped: requested.skipped ?? plugin.skipped })),
  ),
  defineDefect(
    "plugin-name-unchecked",
    "plugins.name-mismatch",
    overrideMethod("pluginInstalls", "requireSameName", () => {}),
  ),
  defineDefect(
    "settings-saved-before-plugins",
    "plugins.refused-write-atomic",
    interceptRequest(HARNESS_ROUTES.update, async ({ request, call, next }) => {
      const response = await next(request);
      if (response.ok || !call.body?.plugins) return response;
      const body = JSON.stringify({ ...call.body, plugins: call.body.plugins.slice(0, -1) });
      await next(new Request(call.url, { method: call.method, headers: call.headers, body }));
      return response;
    }),
  ),
  defineDefect(
    "plugin-of-same-version-kept",
    "plugins.derived-on-every-write",
    mergeWithExistingPlugins((requested, existing) =>
      requested.map((plugin) => {
        const { name, version } = plugin.manifest;
        const previousPlugin = existing.find(
          ({ manifest }) => version && manifest.name === name && manifest.version === version,
        );
        return { ...(previousPlugin ?? plugin), enabled: plugin.enabled };
      }),
    ),
  ),
  defineDefect(
    "package-unpacked-over-the-old",
    "plugins.put-replaces",
    mergeWithExistingPlugins((requested, existing) =>
      requested.map((plugin) => {
        const previousFiles = existing.find(({ name }) => name === plugin.name)?.files ?? [];
        return {
          ...plugin,
          files: [...new Map([...previousFiles, ...plugin.files].map((file) => [file.path, file])).values()],
        };
      }),
    ),
  ),
  defineDefect(
    "package-paths-checked-on-create-only",
    "plugins.path-escape-rejected",
    createStatefulPatch(() => {
      let isUpdate = false;
      return [
        overrideMethod("pluginInstalls", "parsePlugins", (original, write) => {
          isUpdate = write.existing !== undefined;
          return original(write);
        }),
        overrideMethod("pluginInstalls", "requireContainedPath", (original, path) =>
          original(isUpdate ? "inside" : path),
        ),
      ];
    }),
  ),
  defineDefect(
    "blob-restores-enabled-state",
    "plugins.object-enabled",
    overrideMethod("plugins", "shouldUseBlob", () => true),
    transformStoredPlugin((plugin, requested) => (requested.blob ? { ...plugin, enabled: true } : plugin)),
  ),
];
