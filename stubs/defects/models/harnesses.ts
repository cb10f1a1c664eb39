import { createStatefulPatch, defineThoroughDefect, overrideMethod, type ServerPatch } from "../../patches/index.ts";
import type { BundleFile, Harness, HarnessConfig } from "../../server/harnesses/types.ts";

/** Calls `callback` after each accepted update, with the configuration that it replaced. */
function runAfterUpdate(callback: (harness: Harness, previous: HarnessConfig) => void): ServerPatch {
  return overrideMethod("harnesses", "updateHarness", (original, caller, harness, body) => {
    const previous = harness.config;
    original(caller, harness, body);
    callback(harness, previous);
  });
}

/** A removal only unlinks the entry, so a later entry of that name gets the files left in its directory. */
function keepFilesOfRemovedEntries(listName: "skills" | "plugins"): ServerPatch {
  return createStatefulPatch(() => {
    const orphanedFiles = new Map<string, BundleFile[]>();
    return runAfterUpdate(({ id, config }, previous) => {
      const entries = config[listName] ?? [];
      for (const entry of entries) {
        const orphans = orphanedFiles.get(`${id}/${entry.name}`) ?? [];
        entry.files = [
          ...entry.files,
          ...orphans.filter(({ path }) => entry.files.every((file) => file.path !== path)),
        ];
      }
      for (const { name, files } of previous[listName] ?? [])
        if (entries.every((entry) => entry.name !== name)) orphanedFiles.set(`${id}/${name}`, files);
    });
  });
}

export default [
  defineThoroughDefect(
    "recreated-skill-keeps-old-files",
    "harnesses.skill-files-endpoint",
    keepFilesOfRemovedEntries("skills"),
  ),
  defineThoroughDefect(
    "reinstalled-plugin-keeps-old-files",
    "plugins.files-endpoint",
    keepFilesOfRemovedEntries("plugins"),
  ),
  defineThoroughDefect(
    "disabled-plugin-ignores-new-files",
    "plugins.files-endpoint",
    runAfterUpdate(({ config }, previous) => {
      for (const plugin of config.plugins ?? []) {
        const stored = previous.plugins?.find(({ name }) => name === plugin.name);
        if (stored && !stored.enabled && !plugin.enabled) plugin.files = stored.files;
      }
    }),
  ),
];
