import { buildSkill } from "../support/harnesses/skill-bundles.ts";
import { type HarnessFields, parseCreatedHarness, tryCreateHarness } from "../support/harnesses/test-harness.ts";
import { createHarnessIfAllowed, readTestHarness } from "../support/harnesses/writes.ts";
import {
  type Check,
  defineCheck,
  defineProbe,
  type Exchange,
  expect,
  type Probe,
  type TargetClient,
  throwNotApplicable,
} from "../support/index.ts";
import { acceptedMcpUrlProbe, manifestOnlyPluginProbe } from "../support/plugins/install-probes.ts";
import {
  buildHttpEntry,
  buildMcpFile,
  buildPlugin,
  buildSkillFile,
  buildStdioEntry,
  markDisabled,
  type PluginEntry,
} from "../support/plugins/packages.ts";
import { expectConflict } from "./rejections.ts";

const SHARED_NAME = "shared";

/** Two components with the same name: one in a plugin, and one in the harness or in a second plugin. */
interface ConflictingComponents {
  plugin(name: string): PluginEntry;
  field: "mcp_servers" | "skills";
  harnessComponent: object;
}

interface Collisions {
  direct: Exchange;
  betweenPlugins: Exchange;
  /** Create requests in which one of the two components is disabled. */
  disabledCreates: Exchange[];
  /** For each harness created that way, an update that enables both components. */
  enabled: Exchange[];
}

/** A URL that the server also accepts in a harness's mcp_servers, where its policy may be stricter. */
const harnessMcpUrlProbe = defineProbe({
  reads: { url: acceptedMcpUrlProbe },
  async run(server, { url }) {
    await createHarnessIfAllowed(
      server,
      "address",
      { mcp_servers: [{ name: SHARED_NAME, url }] },
      "harnesses.mcp-round-trip",
    );
    return url;
  },
});

function buildConflictingServers(url: string): ConflictingComponents {
  const buildConflictingPlugin = (name: string): PluginEntry =>
    buildPlugin(name, buildMcpFile({ [SHARED_NAME]: buildHttpEntry(url) }));
  return { plugin: buildConflictingPlugin, field: "mcp_servers", harnessComponent: { name: SHARED_NAME, url } };
}

async function sendConflictingRequests(
  server: TargetClient,
  { plugin, field, harnessComponent }: ConflictingComponents,
): Promise<Collisions> {
  const tryCreateWithFields = (fields: HarnessFields): Promise<Exchange> =>
    tryCreateHarness(server, "conflict", fields);
  const [first, second] = [plugin("first"), plugin("second")];
  const directCollisionFields = { plugins: [first], [field]: [harnessComponent] };
  const pluginCollisionFields = { plugins: [first, buildPlugin("bystander", buildSkillFile("other")), second] };
  const fieldPairs: [HarnessFields, HarnessFields][] = [
    [{ ...directCollisionFields, plugins: [markDisabled(first)] }, directCollisionFields],
    [{ ...directCollisionFields, [field]: [markDisabled(harnessComponent)] }, directCollisionFields],
    [{ plugins: [first, markDisabled(second)] }, pluginCollisionFields],
  ];
  const collisions: Collisions = {
    direct: await tryCreateWithFields(directCollisionFields),
    betweenPlugins: await tryCreateWithFields(pluginCollisionFields),
    disabledCreates: [],
    enabled: [],
  };
  for (const [disabledFields, enabledFields] of fieldPairs) {
    const createExchange = await tryCreateWithFields(disabledFields);
    collisions.disabledCreates.push(createExchange);
    if (!createExchange.ok) continue;
    const harness = parseCreatedHarness(server, createExchange);
    await readTestHarness(server, harness);
    collisions.enabled.push(await server.put(harness.path, { ...harness.body, ...enabledFields }));
  }
  return collisions;
}

const serverCollisionsProbe = defineProbe({
  reads: { url: harnessMcpUrlProbe },
  run: (server, { url }) => sendConflictingRequests(server, buildConflictingServers(url)),
});

const skillCollisionsProbe = defineProbe({
  reads: { control: manifestOnlyPluginProbe },
  run: (server) =>
    sendConflictingRequests(server, {
      plugin: (name) => buildPlugin(name, buildSkillFile(SHARED_NAME)),
      field: "skills",
      harnessComponent: buildSkill(SHARED_NAME),
    }),
});

const directServerCollisionProbe = defineProbe({
  reads: { url: harnessMcpUrlProbe },
  run(server, { url }) {
    const { plugin, harnessComponent } = buildConflictingServers(url);
    return tryCreateHarness(server, "conflict", { plugins: [plugin("first")], mcp_servers: [harnessComponent] });
  },
});

/** Create requests that reuse a name on a different component type, or on a component that is skipped. */
const nonConflictingNamesProbe = defineProbe({
  reads: { url: harnessMcpUrlProbe, control: manifestOnlyPluginProbe },
  async run(server, { url }) {
    const { plugin: buildServerPlugin, harnessComponent } = buildConflictingServers(url);
    const [mcp_servers, skills] = [[harnessComponent], [buildSkill(SHARED_NAME)]];
    const tryCreateWithFields = (fields: HarnessFields): Promise<Exchange> =>
      tryCreateHarness(server, "no-conflict", fields);
    const invalidComponents = [buildSkillFile(SHARED_NAME, ""), buildMcpFile({ [SHARED_NAME]: {} })];
    const [skillAsServer, serverAsSkill, skipped] = await Promise.all([
      tryCreateWithFields({ plugins: [buildPlugin(SHARED_NAME, buildSkillFile(SHARED_NAME))], mcp_servers }),
      tryCreateWithFields({ plugins: [buildServerPlugin(SHARED_NAME)], skills }),
      tryCreateWithFields({ plugins: [buildPlugin("first", ...invalidComponents)], mcp_servers, skills }),
    ]);
    return { acrossTypes: [skillAsServer, serverAsSkill], skipped };
  },
});

/** For stdio and sse, a create with only that server, and one where a harness server has the same name. */
const transportCollisionsProbe = defineProbe({
  reads: { url: harnessMcpUrlProbe },
  run: (server, { url }) =>
    Promise.all(
      [buildStdioEntry(), { type: "sse", url }].map(async (entry) => {
        const plugins = [buildPlugin("first", buildMcpFile({ [SHARED_NAME]: entry }))];
        const mcp_servers = [{ name: SHARED_NAME, url }];
        return {
          control: await tryCreateHarness(server, "conflict", { plugins }),
          collision: await tryCreateHarness(server, "conflict", { plugins, mcp_servers }),
        };
      }),
    ),
});

function defineDuplicateNameProbe(second: PluginEntry): Probe<Exchange> {
  const plugins = [buildPlugin("sample", buildSkillFile("guide")), second];
  return defineProbe({
    reads: { control: manifestOnlyPluginProbe },
    run: (server) => tryCreateHarness(server, "twins", { plugins }),
  });
}

function defineCollisionCheck(id: string, component: "mcp_server" | "skill", collisions: Probe<Collisions>): Check {
  const [requirementInfix, noun] = component === "skill" ? ["skill", "skills"] : ["mcp", "MCP servers"];
  return defineCheck({
    id,
    title: `Two enabled ${noun} with the same name return 409 plugin_conflict, and error.detail identifies them`,
    uses: { collisions },
    verifies: {
      [`plugins.conflict-${requirementInfix}-direct`]: ({ collisions }) => expectConflict(collisions.direct),
      [`plugins.conflict-${requirementInfix}-between-plugins`]: ({ collisions }) =>
        expectConflict(collisions.betweenPlugins),
      "plugins.conflict-detail-component": ({ collisions: { direct, betweenPlugins } }) =>
        [direct, betweenPlugins].map((exchange) =>
          expect(exchange).atField("error.detail.component").toEqual(component),
        ),
      "plugins.conflict-detail-name": ({ collisions: { direct, betweenPlugins } }) =>
        [direct, betweenPlugins].map((exchange) => expect(exchange).atField("error.detail.name").toEqual(SHARED_NAME)),
      "plugins.conflict-detail-between"({ collisions: { direct, betweenPlugins } }) {
        expect(direct).atField("error.detail.between").toHaveSameMembers(["harness", "first"]);
        expect(betweenPlugins).atField("error.detail.between").toHaveSameMembers(["first", "second"]);
      },
      "plugins.conflict-cleared-by-disabling": ({ collisions }) =>
        collisions.disabledCreates.map((exchange) => expect(exchange).toHaveSuccessStatus()),
      "plugins.conflict-on-enable": ({ collisions: { direct, betweenPlugins, enabled } }) =>
        direct.ok || betweenPlugins.ok || enabled.map(expectConflict),
    },
  });
}

export default [
  defineCheck({
    id: "P-04",
    title: "A plugin's MCP server with the same name as one in the harness's mcp_servers returns 409 plugin_conflict",
    uses: { exchange: directServerCollisionProbe },
    verifies: {
      "plugins.conflict-mcp-direct": ({ exchange }) => expectConflict(exchange),
      "plugins.conflict-detail-component": ({ exchange }) =>
        expect(exchange).atField("error.detail.component").toEqual("mcp_server"),
      "plugins.conflict-detail-name": ({ exchange }) =>
        expect(exchange).atField("error.detail.name").toEqual(SHARED_NAME),
    },
  }),
  defineCheck({
    id: "P-10",
    title: "Two plugins with the same name on one harness return 409 plugin_conflict",
    uses: { exchange: defineDuplicateNameProbe(buildPlugin("sample")) },
    verifies: { "plugins.duplicate-name": ({ exchange }) => expectConflict(exchange) },
  }),
  defineCollisionCheck("P-155", "mcp_server", serverCollisionsProbe),
  defineCollisionCheck("P-156", "skill", skillCollisionsProbe),
  defineCheck({
    id: "P-157",
    title: "A duplicate plugin name returns 409 plugin_conflict even if one of the plugins is disabled",
    uses: { exchange: defineDuplicateNameProbe(markDisabled(buildPlugin("sample"))) },
    verifies: { "plugins.duplicate-name": ({ exchange }) => expectConflict(exchange) },
  }),
  defineCheck({
    id: "P-159",
    title:
      "A plugin installs without 409 plugin_conflict if a skill and an MCP server share a name, or if the duplicate component is skipped",
    uses: { creates: nonConflictingNamesProbe },
    verifies: {
      "plugins.install-on-create"({ creates: { acrossTypes, skipped } }) {
        for (const exchange of acrossTypes) expect(exchange).toHaveSuccessStatus();
        // P-07 and P-141 report a server that rejects a package for an invalid component.
        expect(skipped).toHaveStatusMatching("a status other than 409", (status) => status !== 409);
      },
    },
  }),
  defineCheck({
    id: "P-585",
    title: "A plugin's stdio or sse server with the same name as one in the harness's mcp_servers returns 409",
    uses: { creates: transportCollisionsProbe },
    verifies: {
      "plugins.conflict-mcp-direct"({ creates }) {
        const loadedCreates = creates.filter(({ control }) => control.getField("plugins.0.mcpServers.0").isPresent);
        if (loadedCreates.length === 0) throwNotApplicable("the server loads neither a stdio nor an sse server");
        for (const { collision } of loadedCreates) expectConflict(collision);
      },
    },
  }),
];
