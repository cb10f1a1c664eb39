import { hash } from "node:crypto";
import { createStatefulPatch, defineVariant, overrideMethod } from "../../patches/index.ts";
import { createUnprocessableError } from "../../server/errors.ts";

export default [
  defineVariant(
    "packages-as-blobs",
    overrideMethod("plugins", "shouldUseBlob", () => true),
  ),
  defineVariant(
    "packages-of-any-size",
    overrideMethod("pluginInstalls", "requirePackageWithinLimit", () => {}),
  ),
  defineVariant(
    "packages-of-four-kibibytes",
    overrideMethod("pluginInstalls", "getMaxPackageBytes", () => 4096),
  ),
  defineVariant(
    "harness-id-too-long-for-a-plugin-name",
    createStatefulPatch(({ harnesses }) =>
      overrideMethod("harnesses", "createHarness", (original, ...args) => {
        const harness = original(...args);
        harnesses.removeHarness(harness);
        harness.id = `chrn_${hash("sha256", harness.id)}`;
        harnesses.byId.set(harness.id, harness);
        return harness;
      }),
    ),
  ),
  defineVariant(
    "at-most-ten-plugins",
    overrideMethod("pluginInstalls", "requireDistinctPlugins", (original, plugins) => {
      if (plugins.length > 10) throw createUnprocessableError("A harness has at most 10 plugins.", "plugins");
      original(plugins);
    }),
  ),
];
