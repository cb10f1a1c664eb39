import { buildBinaryFile, buildSkill } from "../support/harnesses/skill-bundles.ts";
import { createHarness, type HarnessFields, type TestHarness } from "../support/harnesses/test-harness.ts";
import { updatedHarnessProbe } from "../support/harnesses/write-probes.ts";
import { createHarnessIfAllowed, readTestHarness, updateHarness } from "../support/harnesses/writes.ts";
import {
  createNonce,
  createUnknownId,
  defineProbe,
  type Exchange,
  markOptional,
  type Probe,
  requireSuccess,
  throwBlocked,
  throwInconclusive,
} from "../support/index.ts";
import { acceptedMcpUrlProbe, simplePluginProbe } from "../support/plugins/install-probes.ts";
import {
  buildHttpEntry,
  buildMcpFile,
  buildPlugin,
  buildSkillFile,
  buildTextFile,
  markDisabled,
} from "../support/plugins/packages.ts";
import { exportHarness, type InstalledPlugin, installPlugin } from "../support/plugins/plugin-helpers.ts";

export interface HarnessExport {
  harness: TestHarness;
  exchange: Exchange;
}

/** Generated values that must not appear in an export. */
export const PRIVATE_VALUES = { auth: createNonce(), header: createNonce(), systemPrompt: createNonce() };
export const DISABLED_TOOL = "WebSearch";

const MANUAL_SKILL = buildSkill(
  "manual",
  buildTextFile("references/codes.md"),
  buildBinaryFile("assets/logo.bin", [0, 1, 254, 255]),
);
const SECRET_HEADERS = { "X-Api-Key": PRIVATE_VALUES.header };

function defineExportProbe(buildFields: (url: string) => HarnessFields): Probe<HarnessExport> {
  return defineProbe({
    reads: { url: acceptedMcpUrlProbe },
    async run(server, { url }) {
      const harness = await createHarnessIfAllowed(server, "export", buildFields(url), "harnesses.mcp-round-trip");
      await readTestHarness(server, harness);
      return { harness, exchange: requireSuccess(await exportHarness(server, harness.id), "plugins.export") };
    },
  });
}

export const simpleExportProbe = defineExportProbe((url) => ({
  mcp_servers: [{ name: "vault", url, transport: "http", headers: SECRET_HEADERS, auth: PRIVATE_VALUES.auth }],
  skills: [MANUAL_SKILL],
}));

/** Exports a harness with settings, credentials, a plugin, and enabled and disabled servers and skills. */
export const fullExportProbe = defineExportProbe((url) => ({
  system_prompt: PRIVATE_VALUES.systemPrompt,
  disabled_tools: [DISABLED_TOOL],
  mcp_servers: [
    { name: "plain", url },
    { name: "keyed", url, auth: PRIVATE_VALUES.auth },
    { name: "headed", url, headers: { ...SECRET_HEADERS, "X-Tenant": "public" } },
    markDisabled({ name: "dormantserver", url }),
  ],
  skills: [MANUAL_SKILL, buildSkill("second"), markDisabled(buildSkill("dormantskill"))],
  plugins: [buildPlugin("guest", buildMcpFile({ guestserver: buildHttpEntry(url) }), buildSkillFile("guestskill"))],
}));

export const sseExportProbe = defineExportProbe((url) => ({
  mcp_servers: [{ name: "events", url, transport: "sse", headers: SECRET_HEADERS, auth: PRIVATE_VALUES.auth }],
}));

/** Installs an export in another harness: the whole object, or only its `files`. */
export function defineReinstallProbe(source: Probe<HarnessExport>, part: "object" | "files"): Probe<InstalledPlugin> {
  return defineProbe({
    reads: { source },
    run: (server, { source: { exchange } }) =>
      installPlugin(
        server,
        part === "object" ? exchange.value : { files: exchange.getField("files").value },
        "plugins.export-reinstalls",
      ),
  });
}

/** Exports a harness with no enabled server or skill, and an unknown harness. */
export const emptyExportProbe = defineProbe({
  reads: { control: simplePluginProbe },
  async run(server) {
    const harness = await createHarness(server, "export", { skills: [markDisabled(buildSkill("dormantskill"))] });
    await readTestHarness(server, harness);
    const exchange = requireSuccess(await exportHarness(server, harness.id), "plugins.export-empty");
    return { exchange, unknown: await exportHarness(server, createUnknownId("chrn_")) };
  },
});

export const REMOVED_SKILL_PATH = buildSkillFile("former").path;

/** The second export of a harness whose only skill was replaced after the first export. */
export const exportAfterUpdateProbe = defineProbe({
  reads: { exports: emptyExportProbe, updates: updatedHarnessProbe },
  async run(server) {
    const harness = await createHarness(server, "export", { skills: [buildSkill("former")] });
    await readTestHarness(server, harness);
    await exportHarness(server, harness.id);
    const body = { ...harness.body, name: server.createResourceName("export"), skills: [MANUAL_SKILL] };
    const { exchange, read } = await updateHarness(server, harness, body);
    requireSuccess(exchange, "harnesses.update");
    if (read.getField("skills").findItem("name", "former").isPresent)
      throwInconclusive('the harness update did not remove the skill "former"', read);
    return requireSuccess(await exportHarness(server, harness.id), "plugins.export");
  },
});

/** Exports one harness under several names. The export is undefined if the server does not store the name as sent. */
export const exportNamesProbe = defineProbe({
  reads: { exports: emptyExportProbe, updates: updatedHarnessProbe, edited: markOptional(exportAfterUpdateProbe) },
  async run(server, { edited }) {
    const staleFile = edited?.getField("files").findItem("path", REMOVED_SKILL_PATH);
    if (staleFile?.isPresent) throwBlocked("plugins.export", staleFile, "no file of a skill that was removed");
    const { runTag } = server.target;
    const harness = await createHarness(server, "export-name");
    const exportWithName = async (name: string): Promise<Exchange | undefined> => {
      const { read } = await updateHarness(server, harness, { ...harness.body, name });
      return read.getField("name").value === name ? exportHarness(server, harness.id) : undefined;
    };
    // The only name without the run tag is used first, so that it is replaced quickly.
    const unusableNameExport = await exportWithName("!!!");
    const simpleNameExport = await exportWithName(`(${runTag}) Contract  Review_Ag\u00e9nt v1..2!`);
    const edgeCaseNameExports = [
      await exportWithName(`.${runTag} a....b Café...`),
      await exportWithName(`${runTag} ${"long ".repeat(12)}name`),
    ];
    // `cleanup` recognizes only a generated name.
    await server.put(harness.path, harness.body);
    return { id: harness.id, unusableNameExport, simpleNameExport, edgeCaseNameExports };
  },
});
