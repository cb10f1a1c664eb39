/** Assertions that a package's stored files match the files that were sent. */

import { decodeFileBytes } from "../support/harnesses/skill-bundles.ts";
import { expect, type ObservedValue } from "../support/index.ts";
import type { InstalledPluginWithFiles } from "../support/plugins/install-probes.ts";
import { requirePluginFiles } from "../support/plugins/plugin-helpers.ts";

export function getSentFiles({ harness }: InstalledPluginWithFiles): ObservedValue {
  return harness.created.requestJson.getField("plugins.0.files");
}

export function expectPathsPreserved(plugin: InstalledPluginWithFiles): void {
  expect(requirePluginFiles(plugin.files).pluckField("path")).toHaveSameMembers(
    getSentFiles(plugin).pluckField("path"),
  );
}

/** Compares each file sent with `contentField` to its copy at the files endpoint and on the Plugin object. */
export function expectBytesPreserved(plugin: InstalledPluginWithFiles, contentField: "content" | "content_b64"): void {
  for (const sentFile of getSentFiles(plugin).getItems()) {
    for (const fileList of [requirePluginFiles(plugin.files), plugin.plugin.getField("files")]) {
      const storedFile = fileList.findItem("path", sentFile.getField("path").value);
      if (!sentFile.getField(contentField).isPresent || !storedFile.isPresent) continue;
      const encoding = contentField === "content" ? "utf8" : "hex";
      expect(storedFile.deriveValue("bytes", decodeFileBytes(storedFile).toString(encoding))).toEqual(
        decodeFileBytes(sentFile).toString(encoding),
      );
    }
  }
}
