/** Packages of a realistic size, verified at every endpoint that returns them and after each round trip. */

import { BOUNDARY_COUNTS, METACHARACTER_TEXT, MULTIBYTE_TEXT } from "../support/boundary-values.ts";
import { expectUnchanged } from "../support/contracts/unchanged.ts";
import { isRejectedByPolicy } from "../support/errors/rejections.ts";
import { getEnabledState } from "../support/harnesses/settings-assertions.ts";
import { buildSkill } from "../support/harnesses/skill-bundles.ts";
import {
  type HarnessFields,
  parseCreatedHarness,
  type TestHarness,
  tryCreateHarness,
} from "../support/harnesses/test-harness.ts";
import { readTestHarness, updateHarness } from "../support/harnesses/writes.ts";
import {
  createNonce,
  defineCheck,
  defineProbe,
  type Exchange,
  expect,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
  type TargetClient,
  throwNotApplicable,
} from "../support/index.ts";
import { acceptedMcpUrlProbe, simplePluginProbe } from "../support/plugins/install-probes.ts";
import {
  buildHttpEntry,
  buildMcpFile,
  buildPlugin,
  buildPluginWithManifest,
  buildSkillFile,
} from "../support/plugins/packages.ts";
import {
  exportHarness,
  getComponentNames,
  readPluginFiles,
  requirePluginFiles,
  requireSupportedTransport,
} from "../support/plugins/plugin-helpers.ts";
import { buildBoundaryFiles, expectFilesIncluded } from "./boundary-files.ts";
import { installOnUpdateProbe } from "./edit-probes.ts";
import { simpleExportProbe } from "./export-probes.ts";
import { expectConflict } from "./rejections.ts";

/** The longest valid name. A router may take its last part for a format suffix. */
const BOUNDARY_PLUGIN_NAME = "acme.tools-2.json".padStart(64, "a");
const BOUNDARY_MANIFEST_FIELDS = {
  description: `${MULTIBYTE_TEXT} ${METACHARACTER_TEXT}`,
  homepage: "https://example.invalid/?a=1&b=2",
  license: "MIT",
  keywords: ["b", "a", MULTIBYTE_TEXT],
};

/** Not applicable if the server's own size limit is below the request's size. */
function parseLargeHarness(server: TargetClient, created: Exchange, requirementId: string): TestHarness {
  const maxBytes = created.getField("error.detail.max_bytes").number ?? Infinity;
  if (maxBytes < Buffer.byteLength(JSON.stringify(created.requestJson.value)))
    throwNotApplicable("POST /v1/harnesses returned an error.detail.max_bytes that is smaller than the test plugin");
  return parseCreatedHarness(server, created, requirementId);
}

function findBoundaryPlugin(read: ObservedValue): ObservedValue {
  return read.getField("plugins").findItem("name", BOUNDARY_PLUGIN_NAME);
}

/** Installs the package second, then sends back what it read: disabled, unchanged, enabled, and with a conflict. */
const boundaryPackageProbe = defineProbe({
  reads: { control: installOnUpdateProbe },
  async run(server) {
    const plugin = buildPluginWithManifest(
      { name: BOUNDARY_PLUGIN_NAME, ...BOUNDARY_MANIFEST_FIELDS },
      buildSkillFile("guide"),
      ...buildBoundaryFiles("skills/guide/"),
    );
    const createExchange = await tryCreateHarness(server, "boundary", { plugins: [buildPlugin("sample"), plugin] });
    const harness = parseLargeHarness(server, createExchange, "plugins.nested-paths");
    const firstRead = await readTestHarness(server, harness);
    const files = await readPluginFiles(server, harness.id, BOUNDARY_PLUGIN_NAME);
    let harnessRead = firstRead;
    const resavePlugins = async (changes: { enabled?: boolean }, fields?: HarnessFields) => {
      const plugins = harnessRead
        .getField("plugins")
        .getItems()
        .map(({ value }) => ({ ...Object(value), ...changes }));
      const body = { ...harness.body, name: server.createResourceName("resaved"), plugins, ...fields };
      const updateExchange = await updateHarness(server, harness, body);
      harnessRead = updateExchange.read;
      return { ...updateExchange, files: await readPluginFiles(server, harness.id, BOUNDARY_PLUGIN_NAME) };
    };
    const resaves = [
      { isEnabled: false, ...(await resavePlugins({ enabled: false })) },
      { isEnabled: false, ...(await resavePlugins({})) },
      { isEnabled: true, ...(await resavePlugins({ enabled: true })) },
    ];
    const { exchange: conflict } = await resavePlugins({ enabled: true }, { skills: [buildSkill("guide")] });
    // Deleted immediately, because it would enlarge every harness listing.
    await server.delete(harness.path);
    return {
      sentFiles: createExchange.requestJson.getField("plugins.1.files"),
      read: firstRead,
      files,
      resaves,
      conflict,
    };
  },
});

function buildNames(prefix: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${prefix}${index}`);
}

const MANY_NAMES = {
  plugins: buildNames("plugin", BOUNDARY_COUNTS.past10),
  skills: buildNames("skill", BOUNDARY_COUNTS.past50),
  mcpServers: buildNames("server", BOUNDARY_COUNTS.past10),
};

const manyComponentsProbe = defineProbe({
  reads: { control: simplePluginProbe, url: acceptedMcpUrlProbe },
  async run(server, { url }) {
    const components = [
      ...MANY_NAMES.skills.map((name) => buildSkillFile(name)),
      buildMcpFile(Object.fromEntries(MANY_NAMES.mcpServers.map((name) => [name, buildHttpEntry(url)]))),
    ];
    const plugins = MANY_NAMES.plugins.map((name, index, names) =>
      buildPlugin(name, ...(index === names.length - 1 ? components : [])),
    );
    const createExchange = await tryCreateHarness(server, "many", { plugins });
    if (isRejectedByPolicy(createExchange))
      throwNotApplicable(
        "POST /v1/harnesses rejected 12 plugins, because the server limits the number of plugins, skills or MCP servers",
      );
    const harness = parseLargeHarness(server, createExchange, "plugins.install-on-create");
    const harnessRead = await readTestHarness(server, harness);
    await server.delete(harness.path);
    return harnessRead;
  },
});

/** Exports skills with boundary files and servers with credentials, and installs the export in another harness. */
const boundaryExportProbe = defineProbe({
  reads: { control: simpleExportProbe, url: acceptedMcpUrlProbe },
  async run(server, { url }) {
    const createExchange = await tryCreateHarness(server, "export", {
      skills: [buildSkill("guide-2"), buildSkill("guide", ...buildBoundaryFiles(""))],
      mcp_servers: [{ name: "keyed", url, auth: createNonce(), headers: { "X-Tenant": "public" } }],
    });
    if (isRejectedByPolicy(createExchange))
      throwNotApplicable("the server's policy rejected POST /v1/harnesses with a skill that has over 100 files");
    const harness = parseLargeHarness(server, createExchange, "harnesses.create");
    const readBeforeExport = await readTestHarness(server, harness);
    const exportExchange = requireSuccess(await exportHarness(server, harness.id), "plugins.export");
    const readAfterExport = await readTestHarness(server, harness);
    await server.delete(harness.path);
    const installExchange = await tryCreateHarness(server, "plugin", { plugins: [exportExchange.value] });
    requireSupportedTransport(installExchange);
    const reinstalledHarness = parseLargeHarness(server, installExchange, "plugins.export-reinstalls");
    const copyName = (await readTestHarness(server, reinstalledHarness)).getField("plugins.0.name").string ?? "absent";
    const copyFiles = await readPluginFiles(server, reinstalledHarness.id, copyName);
    await server.delete(reinstalledHarness.path);
    return {
      sentSkills: createExchange.requestJson.getField("skills").getItems(),
      before: readBeforeExport,
      exported: exportExchange,
      after: readAfterExport,
      copyFiles,
    };
  },
});

export default [
  defineCheck({
    id: "P-580",
    title: "A package with over 100 files, deep and non-ASCII paths and a 64-character name is returned byte for byte",
    uses: { installed: boundaryPackageProbe },
    verifies: {
      "plugins.files-endpoint"({ installed: { files, sentFiles } }) {
        expect(files).toHaveSuccessStatus();
        if (files.ok) expectFilesIncluded(requirePluginFiles(files), sentFiles);
      },
      "plugins.text-preserved"({ installed: { read, sentFiles } }) {
        const inlineFiles = findBoundaryPlugin(read).getField("files");
        if (inlineFiles.isPresent && !findBoundaryPlugin(read).getField("blob").string)
          expectFilesIncluded(inlineFiles, sentFiles);
        else skipAssertion("the Plugin object has a blob handle, or no files field");
      },
      "plugins.object-manifest": ({ installed: { read } }) =>
        expect(findBoundaryPlugin(read).getField("manifest")).toMatchFields(BOUNDARY_MANIFEST_FIELDS),
    },
  }),
  defineCheck({
    id: "P-581",
    title:
      "Disabling and re-enabling a plugin with PUT /v1/harnesses/{id} keeps its files, and a skill name conflict still returns 409 plugin_conflict",
    uses: { installed: boundaryPackageProbe },
    verifies: {
      "plugins.survives-put"({ installed }) {
        for (const { exchange, files } of installed.resaves) {
          expect(exchange).toHaveSuccessStatus();
          expect(files).toHaveSuccessStatus();
          if (files.ok) expectFilesIncluded(requirePluginFiles(files), requirePluginFiles(installed.files));
        }
      },
      "plugins.object-enabled"({ installed }) {
        for (const { read, isEnabled } of installed.resaves.filter(({ exchange }) => exchange.ok))
          expect(getEnabledState(findBoundaryPlugin(read))).toEqual(isEnabled);
      },
      "plugins.conflict-skill-direct": ({ installed }) => expectConflict(installed.conflict),
    },
  }),
  defineCheck({
    id: "P-582",
    title:
      "A harness with 12 plugins, one of which has 53 skills and 12 MCP servers, is returned with every plugin, skill and server",
    uses: { read: manyComponentsProbe },
    verifies: {
      "plugins.install-on-create": ({ read }) =>
        expect(getComponentNames(read, "plugins")).toHaveSameMembers(MANY_NAMES.plugins),
      "plugins.nothing-dropped-silently"({ read }) {
        const plugin = read.getField("plugins").findItem("name", MANY_NAMES.plugins.at(-1));
        if (!plugin.isPresent || plugin.getField("skipped.0").isPresent)
          return skipAssertion("the plugin is absent, or reports skipped components");
        for (const listField of ["skills", "mcpServers"] as const)
          expect(getComponentNames(plugin, listField)).toHaveSameMembers(MANY_NAMES[listField]);
      },
    },
  }),
  defineCheck({
    id: "P-583",
    title:
      "GET /v1/harnesses/{id}/plugin exports a skill with over 100 files byte for byte, as an installable package, without changing the harness",
    uses: { result: boundaryExportProbe },
    verifies: {
      "plugins.export-skills"({ result: { sentSkills, exported } }) {
        for (const skill of sentSkills)
          expectFilesIncluded(
            exported.getField("files"),
            skill.getField("files"),
            `skills/${skill.getField("name").string}/`,
          );
      },
      "plugins.export-reinstalls": ({ result: { exported, copyFiles } }) =>
        expectFilesIncluded(requirePluginFiles(copyFiles), exported.getField("files")),
      "plugins.direct-fields-unmixed": ({ result: { before, after } }) =>
        expectUnchanged(before, after, ["mcpServers"]),
    },
  }),
];
