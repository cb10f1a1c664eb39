import { TOOL_NAMES } from "../../fixture/mcp/contract.ts";
import { addHarnessId } from "../support/harnesses/task-probes.ts";
import { createNonce, defineProbe, throwInconclusive } from "../support/index.ts";
import {
  buildCallToolStep,
  buildMcpToolName,
  FIXTURE_SETUP_HINT,
  mcpFixtureProbe,
} from "../support/plugins/fixture-probe.ts";
import { FixtureUrls, runTaskWithExtraFields } from "../support/plugins/fixture-traffic.ts";
import { acceptedMcpUrlProbe } from "../support/plugins/install-probes.ts";
import {
  buildHttpEntry,
  buildMcpFile,
  buildPlugin,
  HOME_PLACEHOLDER,
  markDisabled,
  PLUGIN_ROOT_PLACEHOLDER,
} from "../support/plugins/packages.ts";
import { findSkippedEntries, installPlugin } from "../support/plugins/plugin-helpers.ts";
import { createHarnessWithFallback, runWithFailingServer } from "./run-setup.ts";

export const REMOTE_HEADERS = {
  "X-Uhp-Plain": createNonce(),
  "X-Uhp-Literal": `${PLUGIN_ROOT_PLACEHOLDER} ${HOME_PLACEHOLDER}`,
};
/** Uses $NAME, because a URI cannot contain braces. X-Uhp-Literal tests the form with braces. */
export const LITERAL_QUERY = "&place=$PLUGIN_ROOT&home=$HOME";
export const CONFIGURED_ACCEPT_HEADER = "text/x-configured";

/** The MCP fixture, after verifying that the server accepts its URL in a plugin. */
export const pluginFixtureProbe = defineProbe({
  reads: { fixture: mcpFixtureProbe, url: acceptedMcpUrlProbe },
  async run(_, { fixture, url }) {
    if (url === fixture.url) return fixture;
    const reason = `a plugin's mcp.json allows an http URL only on loopback. ${FIXTURE_SETUP_HINT}, on https`;
    return throwInconclusive(reason);
  },
});

/** A task that calls a tool of a plugin whose only component is the MCP fixture. */
export const pluginToolTaskProbe = defineProbe({
  taskCount: 1,
  reads: { fixture: pluginFixtureProbe },
  async run(server, { fixture }) {
    const fixtureUrls = new FixtureUrls(fixture);
    const plugin = buildPlugin("sample", buildMcpFile({ remote: buildHttpEntry(fixtureUrls.buildUrl("remote")) }));
    const { harness } = await installPlugin(server, plugin, "plugins.package-format");
    const { step, expectedResult } = await fixture.createChallenge();
    return fixtureUrls.captureConnections(expectedResult, ["remote"], () =>
      server.runTask(addHarnessId(harness, { steps: [step] })),
    );
  },
});

export function buildEchoToolName(serverName: string): string {
  return buildMcpToolName(serverName, TOOL_NAMES.echo);
}

/** A task on a harness with one direct MCP server, and plugins whose servers are enabled, disabled and failing. */
export const multiPluginTaskProbe = defineProbe({
  taskCount: 1,
  reads: { fixture: pluginFixtureProbe },
  run: (server, { fixture }) =>
    runWithFailingServer(async (withFailing) => {
      const fixtureUrls = new FixtureUrls(fixture);
      const buildSingleServerPlugin = (name: string, entry = buildHttpEntry(fixtureUrls.buildUrl(name))): object =>
        buildPlugin(name, buildMcpFile({ [name]: entry }));
      const twoServerMcpFile = buildMcpFile({
        remote: buildHttpEntry(fixtureUrls.buildUrl("remote") + LITERAL_QUERY, { headers: REMOTE_HEADERS }),
        clashing: buildHttpEntry(fixtureUrls.buildUrl("clashing"), { headers: { Accept: CONFIGURED_ACCEPT_HEADER } }),
      });
      const failingPlugins = withFailing
        ? [buildSingleServerPlugin("failing", buildHttpEntry(new URL("/gone", fixture.url).href))]
        : [];
      const plugins = [
        ...failingPlugins,
        buildPlugin("kit", twoServerMcpFile),
        buildSingleServerPlugin("second"),
        markDisabled(buildSingleServerPlugin("dormant")),
      ];
      const buildSsePlugin = (name: string, url = fixtureUrls.buildUrl(name, fixture.sseUrl)): object =>
        buildSingleServerPlugin(name, { type: "sse", url, headers: REMOTE_HEADERS });
      const ssePlugins = fixture.sseUrl
        ? [
            ...(withFailing ? [buildSsePlugin("failing-events", new URL("/gone", fixture.url).href)] : []),
            buildSsePlugin("events"),
            markDisabled(buildSsePlugin("dormant-events")),
          ]
        : [];
      const fields = {
        mcp_servers: [{ name: "own", url: fixtureUrls.buildUrl("own") }],
        disabled_tools: [TOOL_NAMES.echo, buildEchoToolName("own"), buildEchoToolName("remote")],
        plugins,
      };
      const fieldsWithSse = { ...fields, plugins: [...plugins, ...ssePlugins] };
      const { harness, rejection } = await createHarnessWithFallback(
        server,
        fieldsWithSse,
        fields,
        "plugins.install-on-create",
      );
      const events = harness.created.getField("plugins").findItem("name", "events");

      const { step, expectedResult } = await fixture.createChallenge();
      const steps = [
        step,
        ...["own", "remote"].map((name) => buildCallToolStep(buildEchoToolName(name), { text: name })),
      ];
      const extraFields = { plugins: [buildSingleServerPlugin("requested")] };
      const hasSse = !rejection && events.isPresent && findSkippedEntries(events, "events").length === 0;
      const enabledServers = ["own", "remote", "second", ...(hasSse ? ["events"] : [])];
      const fixtureTraffic = await fixtureUrls.captureConnections(expectedResult, enabledServers, () =>
        runTaskWithExtraFields(server, addHarnessId(harness, { steps }), extraFields),
      );
      return { ...fixtureTraffic, hasSse };
    }),
});
