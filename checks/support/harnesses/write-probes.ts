import {
  createNonce,
  createUnknownId,
  defineProbe,
  encodePath,
  type Probe,
  requireSuccess,
  TIMEOUTS_MS,
} from "../index.ts";
import { buildSkill } from "./skill-bundles.ts";
import {
  buildHarnessBody,
  buildUpdateBody,
  createHarness,
  type HarnessFields,
  type TestHarness,
  tryCreateHarness,
  UNSUPPORTED_BASE,
} from "./test-harness.ts";
import {
  createHarnessIfAllowed,
  deleteResource,
  findNonDefaultModel,
  type HarnessUpdate,
  pollHarnessAfterWrite,
  pollHarnessList,
  readTestHarness,
  updateHarness,
} from "./writes.ts";

/** A harness with no optional settings. It is the control which shows that a rejection is caused by the request. */
export const minimalHarnessProbe = defineProbe({ run: (server) => createHarness(server, "plain") });

/** A harness after a valid update. Other update checks depend on it, so that one cause is reported once. */
export const updatedHarnessProbe = defineProbe({
  async run(server) {
    const harness = await createHarness(server, "updated");
    requireSuccess(
      (await updateHarness(server, harness, { ...harness.body, name: server.createResourceName("updated") })).exchange,
      "harnesses.update",
    );
    return harness;
  },
});

/** A harness that is created, renamed and deleted. */
export const harnessLifecycleProbe = defineProbe({
  async run(server) {
    const harness = await createHarness(server, "life");
    const renameResult = await updateHarness(server, harness, {
      ...harness.body,
      name: server.createResourceName("life-renamed"),
    });
    const listingBeforeDelete = await pollHarnessList(server, harness, "listed");
    const deleteResult = await deleteResource(server, harness.path);
    const listingAfterDelete = await pollHarnessList(server, harness, deleteResult.exchange.ok ? "unlisted" : "listed");
    return {
      harness,
      renamed: renameResult,
      listed: listingBeforeDelete,
      deleted: deleteResult,
      unlisted: listingAfterDelete,
    };
  },
});

/** A harness with every scalar setting, and two skills of which one is disabled. */
export const configuredHarnessProbe = defineProbe({
  async run(server) {
    const fields = {
      default_model: await findNonDefaultModel(server),
      system_prompt: `Answer briefly.\n\nCafé, 日本語, "quoted" & <b>${createNonce()}</b>.`,
      skills: [buildSkill("first"), { ...buildSkill("second"), enabled: false }],
      max_step: 7,
      timeout_seconds: 240,
    };
    const harness = await createHarness(server, "configured", fields, "harnesses.create-field-mapping");
    return { harness, read: await pollHarnessAfterWrite(server, harness, harness.created) };
  },
});

/** Changes every setting of a harness, then empties them, then sets them again and omits them. */
export const replacedSettingsProbe = defineProbe({
  async run(server) {
    const firstSettings = { system_prompt: "First.", skills: [buildSkill("first")], max_step: 7, timeout_seconds: 240 };
    const skills = [buildSkill("second"), { ...buildSkill("off"), enabled: false }];
    // Not common default values, because a server may return its defaults once the settings are emptied.
    const secondSettings = { system_prompt: "Second.", skills, max_step: 9, timeout_seconds: 210 };
    const emptySettings = { system_prompt: "", skills: [], max_step: null, timeout_seconds: null };
    const harness = await createHarness(server, "replace", firstSettings, "harnesses.create-field-mapping");
    const saveSettings = async (fields: HarnessFields): Promise<HarnessUpdate> =>
      updateHarness(server, harness, await buildHarnessBody(server, "replace", fields));
    const changedSettingsSave = await saveSettings({
      ...secondSettings,
      default_model: await findNonDefaultModel(server),
    });
    const emptySettingsSave = await saveSettings(emptySettings);
    await saveSettings(firstSettings);
    return { changed: changedSettingsSave, emptied: emptySettingsSave, omitted: await saveSettings({}) };
  },
});

/** Updates that send a different `id`, `createdAt` and `base`. */
export const immutableFieldsProbe = defineProbe({
  async run(server) {
    const harness = await createHarness(server, "fixed");
    const { base } = harness.body;
    const saveSettings = (fields: HarnessFields): Promise<HarnessUpdate> =>
      updateHarness(server, harness, { name: server.createResourceName("fixed"), base, ...fields });
    // A `createdAt` that is reset on every write is detectable only after the clock has advanced.
    await server.sleepFor(TIMEOUTS_MS.clockTick);
    const baseline = await saveSettings({});
    const unsupportedBaseSave = await saveSettings({ base: UNSUPPORTED_BASE });
    const listedHarnesses = (await server.get("/v1/harnesses")).getField("harnesses").getItems();
    const bases = [
      ...unsupportedBaseSave.exchange.getField("error.detail.supported").getItems(),
      ...listedHarnesses.map((listedHarness) => listedHarness.getField("base")),
    ];
    const otherBase = bases.map((candidate) => candidate.string).find((candidate) => candidate && candidate !== base);
    const baseChangeSaves = otherBase
      ? [unsupportedBaseSave, await saveSettings({ base: otherBase })]
      : [unsupportedBaseSave];
    // Sent last, because a harness that accepts the new id is no longer reachable at its path.
    return {
      harness,
      baseline,
      baseChangeSaves,
      forged: await saveSettings(buildReadOnlyFields(createUnknownId("chrn_"))),
    };
  },
});

/** A create request that contains the id of another test harness. */
export const readOnlyFieldsCreateProbe = defineProbe({
  changes: { other: minimalHarnessProbe },
  run: (server, { other }) => tryCreateHarness(server, "forged", buildReadOnlyFields(other.id)),
});

function buildReadOnlyFields(id: string): HarnessFields {
  return { id, object: "harness", createdAt: Date.UTC(2020, 0, 1) };
}

/** PUT and DELETE requests for an unknown harness id. */
export const unknownHarnessWritesProbe = defineProbe({
  reads: { control: minimalHarnessProbe },
  async run(server) {
    const unknownPath = encodePath`/v1/harnesses/${createUnknownId("chrn_")}`;
    const updateExchange = await server.put(unknownPath, await buildHarnessBody(server, "unknown"));
    return {
      updated: updateExchange,
      deleted: await server.delete(encodePath`/v1/harnesses/${createUnknownId("chrn_")}`),
    };
  },
});

/** Reads a harness and saves it again: verbatim, or in snake case with a new name. */
export function defineResaveProbe(
  source: Probe<{ harness: TestHarness }>,
  mode: "verbatim" | "renamed",
): Probe<HarnessUpdate> {
  return defineProbe({
    reads: { control: updatedHarnessProbe },
    changes: { source },
    async run(server, { source: { harness } }) {
      const harnessRead = await readTestHarness(server, harness);
      return updateHarness(
        server,
        harness,
        mode === "verbatim"
          ? harnessRead.value
          : { ...buildUpdateBody(harnessRead), name: server.createResourceName(mode) },
      );
    },
  });
}

/** `.invalid` is a reserved top-level domain, so this URL never resolves. */
export const UNREACHABLE_MCP_URL = "https://mcp.invalid/mcp";

/** A harness with a disabled MCP server and a disabled tool. */
export const harnessWithToolsProbe = defineProbe({
  async run(server) {
    const url = server.target.pluginMcpUrl ?? UNREACHABLE_MCP_URL;
    const fields = {
      mcp_servers: [{ name: "vault", url, transport: "http", enabled: false }],
      disabled_tools: ["WebSearch"],
    };
    const harness = await createHarnessIfAllowed(server, "tools", fields, "harnesses.mcp-round-trip");
    return { harness, read: await pollHarnessAfterWrite(server, harness, harness.created) };
  },
});

/** Sets, replaces and empties `mcp_servers` and `disabled_tools`. No task runs, so no MCP server is contacted. */
export const replacedToolsProbe = defineProbe({
  async run(server) {
    const buildMcpEntry = (name: string, overrides: object): object => ({
      name,
      url: `${UNREACHABLE_MCP_URL}/${name}?v=1`,
      ...overrides,
    });
    const fields = {
      mcp_servers: [
        buildMcpEntry("plain", {}),
        buildMcpEntry("off", { enabled: false }),
        buildMcpEntry("on", { enabled: true }),
      ],
      disabled_tools: ["WebSearch", "WebFetch"],
    };
    const harness = await createHarnessIfAllowed(server, "tool-lists", fields, "harnesses.mcp-round-trip");
    const createResult = {
      exchange: harness.created,
      read: await pollHarnessAfterWrite(server, harness, harness.created),
    };
    const saveToolLists = async (mcp_servers: object[], disabled_tools: string[]): Promise<HarnessUpdate> =>
      updateHarness(server, harness, await buildHarnessBody(server, "tool-lists", { mcp_servers, disabled_tools }));
    const movedMcpEntry = buildMcpEntry("plain", { url: `${UNREACHABLE_MCP_URL}/moved` });
    const entries = [
      movedMcpEntry,
      buildMcpEntry("on", { enabled: false }),
      buildMcpEntry("new", { transport: "http" }),
    ];
    const replaceResult = await saveToolLists(entries, ["WebFetch"]);
    const withSse = await saveToolLists([buildMcpEntry("events", { transport: "sse", enabled: false })], ["WebFetch"]);
    return { created: createResult, replaced: replaceResult, withSse, emptied: await saveToolLists([], []) };
  },
});
