import { buildSkill } from "../support/harnesses/skill-bundles.ts";
import {
  buildUpdateBody,
  createHarness,
  type HarnessFields,
  type TestHarness,
} from "../support/harnesses/test-harness.ts";
import { updatedHarnessProbe } from "../support/harnesses/write-probes.ts";
import { type HarnessUpdate, readTestHarness, updateHarness } from "../support/harnesses/writes.ts";
import {
  defineProbe,
  type Exchange,
  markOptional,
  type Probe,
  requireSuccess,
  type TargetClient,
  throwBlocked,
} from "../support/index.ts";
import {
  OTHER_PACKAGE_FILE,
  sameNamePluginFilesProbe,
  simplePluginProbe,
  standardPluginProbe,
} from "../support/plugins/install-probes.ts";
import {
  buildMcpFile,
  buildPlugin,
  buildPluginWithManifest,
  buildSkillFile,
  markDisabled,
} from "../support/plugins/packages.ts";
import { installPlugin, readPluginFiles } from "../support/plugins/plugin-helpers.ts";

/** A harness update, with the files of the plugin `sample` before and after it. */
interface PluginUpdate extends HarnessUpdate {
  filesBefore: Exchange;
  filesAfter: Exchange;
}

const FORGED_DERIVED_FIELDS = {
  manifest: { $schema: "https://forged.invalid/plugin.schema.json", name: "sample", version: "forged" },
  mcpServers: [{ name: "forged", transport: "http", url: "https://forged.invalid/mcp", enabled: true }],
  skills: [{ name: "forged", description: "Not in the package." }],
  skipped: [{ path: "skills/forged", reason: "Not in the package." }],
};

const GUIDE_PLUGIN = buildPlugin("sample", buildSkillFile("guide"));

/** Also renames the harness, so that a partially or fully applied update is detectable. */
async function updateAndReadFiles(
  server: TargetClient,
  harness: TestHarness,
  fields: HarnessFields,
): Promise<PluginUpdate> {
  const filesBefore = await readPluginFiles(server, harness.id, "sample");
  const updateResult = await updateHarness(server, harness, {
    ...harness.body,
    ...fields,
    name: server.createResourceName("edited"),
  });
  return { ...updateResult, filesBefore, filesAfter: await readPluginFiles(server, harness.id, "sample") };
}

/** Installs a plugin by update. Other update checks depend on this probe, so one cause is reported once. */
export const installOnUpdateProbe = defineProbe({
  reads: {
    installs: simplePluginProbe,
    updates: updatedHarnessProbe,
    sameNameFiles: markOptional(sameNamePluginFilesProbe),
  },
  async run(server, { sameNameFiles }) {
    const foreignFile = sameNameFiles?.getField("files").findItem("path", OTHER_PACKAGE_FILE);
    if (foreignFile?.isPresent)
      throwBlocked("plugins.files-endpoint", foreignFile, "no file from another harness's plugin");
    const { exchange, read } = await updateAndReadFiles(server, await createHarness(server, "plugin-added"), {
      plugins: [GUIDE_PLUGIN],
    });
    requireSuccess(exchange, "plugins.install-on-update");
    if (!read.getField("plugins.0").isPresent)
      throwBlocked("plugins.install-on-update", read.getField("plugins"), "the plugin that was sent");
  },
});

/** Adds a plugin, changes it twice, disables it, adds a second, removes the first, then removes all. */
export const pluginLifecycleProbe = defineProbe({
  reads: { control: installOnUpdateProbe },
  async run(server) {
    const harness = await createHarness(server, "plugin-life");
    const savePlugins = (...plugins: object[]): Promise<PluginUpdate> =>
      updateAndReadFiles(server, harness, { plugins });
    const firstPlugin = buildPluginWithManifest({ version: "1" }, buildSkillFile("old"), buildSkillFile("broken", ""));
    const secondPlugin = buildPluginWithManifest(
      { version: "2" },
      buildSkillFile("new"),
      buildMcpFile({ strange: {} }),
    );
    const thirdPlugin = buildPluginWithManifest({ version: "2" }, buildSkillFile("revised"));
    const afterAdd = await savePlugins(firstPlugin);
    requireSuccess(afterAdd.exchange, "plugins.install-on-update");
    const afterChange = await savePlugins(secondPlugin);
    const afterRevision = await savePlugins(thirdPlugin);
    const afterDisable = await savePlugins(markDisabled(thirdPlugin));
    const afterSecondAdd = await savePlugins(thirdPlugin, buildPlugin("other"));
    const afterReplace = await savePlugins(buildPlugin("other"));
    return {
      afterAdd,
      afterChange,
      afterRevision,
      afterDisable,
      afterSecondAdd,
      afterReplace,
      afterRemoveAll: await savePlugins(),
    };
  },
});

/** Sends the harness's GET response back as a PUT. */
export const resavedPluginProbe = defineProbe({
  reads: { control: installOnUpdateProbe },
  changes: { standard: standardPluginProbe },
  run: (server, { standard: { harness, read } }) => updateAndReadFiles(server, harness, buildUpdateBody(read)),
});

/** Sends a PUT with only the plugin's `name` and `blob`, if the server returned a `blob`. */
export const resavedByBlobProbe = defineProbe({
  changes: { standard: standardPluginProbe, resaved: resavedPluginProbe },
  async run(server, { standard: { harness }, resaved }) {
    const blob = resaved.read.getField("plugins.0.blob").string;
    return blob ? updateAndReadFiles(server, harness, { plugins: [{ name: "sample", blob }] }) : undefined;
  },
});

/** A create and an update whose plugin has derived fields that do not match its package. */
export const forgedDerivedFieldsProbe = defineProbe({
  reads: { control: installOnUpdateProbe },
  async run(server) {
    const plugin = { ...GUIDE_PLUGIN, ...FORGED_DERIVED_FIELDS };
    const { harness, read } = await installPlugin(server, plugin, "plugins.derived-fields-accepted");
    const updateResult = await updateAndReadFiles(server, harness, { plugins: [plugin] });
    return { exchange: updateResult.exchange, reads: [read, updateResult.read] };
  },
});

/** Defines a probe that sends an update with a valid plugin followed by `plugin`. */
export function definePluginUpdateProbe(plugin: object): Probe<Exchange> {
  return defineProbe({
    reads: { control: installOnUpdateProbe },
    async run(server) {
      const harness = await createHarness(server, "plugin-offer");
      await readTestHarness(server, harness);
      return server.put(harness.path, { ...harness.body, plugins: [buildPlugin("other"), plugin] });
    },
  });
}

/** Updates that have valid changes and a valid plugin, and must be rejected because of their last plugin. */
export const rejectedUpdatesProbe: Probe<PluginUpdate[]> = defineProbe({
  reads: { control: installOnUpdateProbe },
  async run(server) {
    const { harness } = await installPlugin(server, GUIDE_PLUGIN, "plugins.package-format");
    const fields = { system_prompt: "Changed.", skills: [buildSkill("added")] };
    const edits = [];
    for (const invalidPlugin of [
      buildPlugin("Invalid"),
      buildPlugin("sample"),
      buildPlugin("clash", buildSkillFile("added")),
    ]) {
      edits.push(
        await updateAndReadFiles(server, harness, {
          ...fields,
          plugins: [buildPlugin("sample", buildSkillFile("new")), invalidPlugin],
        }),
      );
    }
    return edits;
  },
});
