import { unescape as percentDecoded } from "node:querystring";
import { buildEchoResult, TOOL_NAMES } from "../../fixture/mcp/contract.ts";
import { containsText } from "../../src/traffic/text-search.ts";
import { getCallResults, getToolCalls, hasResult } from "../../src/traffic/tool-calls.ts";
import { defineCheck, expect, markOptional, skipAssertion, throwInconclusive } from "../support/index.ts";
import {
  expectHeader,
  expectServerContacted,
  expectServerNotContacted,
  expectStreamOpened,
  expectToolCalled,
  type FixtureTraffic,
  listServersIncludingSse,
  requireMessages,
  requireRequests,
  wasFixtureReached,
} from "../support/plugins/fixture-traffic.ts";
import { stepBudgetTaskProbe } from "../support/tasks/step-probes.ts";
import {
  buildEchoToolName,
  CONFIGURED_ACCEPT_HEADER,
  LITERAL_QUERY,
  multiPluginTaskProbe,
  pluginToolTaskProbe,
  REMOTE_HEADERS,
} from "./remote-probes.ts";
import { expectServerFailureTolerated } from "./run-setup.ts";

function wasEchoCalled(traffic: FixtureTraffic, serverName: string): boolean {
  return requireMessages(traffic, serverName).some(({ tool }) => tool === TOOL_NAMES.echo);
}

/** Whether the base blocked a call of the harness server's disabled tool. A base may disable by instruction only. */
function blocksHarnessTool(traffic: FixtureTraffic): boolean {
  const output = traffic.task.getField("output");
  const wasCallAttempted = output
    .filterItems("name", buildEchoToolName("own"))
    .some((call) => hasResult(traffic.task, call));
  return wasCallAttempted && !wasEchoCalled(traffic, "own");
}

/** A base may expose a plugin's tool under a generated name that is not in disabled_tools. */
function wasCalledByDisabledName({ task }: FixtureTraffic): boolean {
  return getToolCalls(task).some(
    (call) =>
      [TOOL_NAMES.echo, buildEchoToolName("remote")].includes(call.getField("name").string ?? "") &&
      getCallResults(task, call).some((result) => containsText(result, buildEchoResult("remote"))),
  );
}

export default [
  defineCheck({
    id: "P-11",
    title: "The agent can call a tool of a plugin's remote MCP server",
    uses: { traffic: pluginToolTaskProbe, control: markOptional(stepBudgetTaskProbe) },
    verifies: {
      "plugins.run-remote-servers plugins.effective-mcp-servers"({ traffic, control }) {
        const { task, requests } = traffic;
        const wasIgnored =
          task.status === "completed" && requests?.length === 0 && control && wasFixtureReached(control);
        if (!wasIgnored) return expectToolCalled(traffic);
        const actual = "none, although a harness's direct MCP server at the same URL was contacted";
        expect(task).toMeetCondition(false, "a connection to the plugin's MCP server", actual);
      },
    },
  }),
  defineCheck({
    id: "P-180",
    title: "A turn connects to the harness's mcp_servers and to the MCP servers of every enabled plugin",
    uses: { traffic: multiPluginTaskProbe },
    verifies: {
      "plugins.effective-mcp-servers": ({ traffic }) =>
        ["own", "remote", "second"].map((name) => expectServerContacted(traffic, name)),
      "plugins.run-remote-servers plugins.unsupported-transport": ({ traffic }) => {
        if (traffic.hasSse && requireRequests(traffic, "second").length > 0) expectStreamOpened(traffic, "events");
        else skipAssertion("the plugin has no SSE server, or the second server received no request");
      },
    },
  }),
  defineCheck({
    id: "P-181",
    title:
      "A plugin's MCP server receives its configured URL and headers without placeholder expansion, and the MCP client's own Accept header",
    uses: { traffic: multiPluginTaskProbe },
    verifies: {
      "plugins.run-remote-servers": ({ traffic }) =>
        listServersIncludingSse(traffic, "remote").map((serverName) =>
          expectHeader(traffic, serverName, "X-Uhp-Plain", REMOTE_HEADERS["X-Uhp-Plain"]),
        ),
      "plugins.run-remote-no-expansion"({ traffic }) {
        const messages = requireMessages(traffic, "remote");
        for (const path of new Set(messages.map(({ path }) => percentDecoded(path)))) {
          expect(traffic.task.deriveValue("address asked of the MCP server", path)).toContain(LITERAL_QUERY);
        }
        for (const serverName of listServersIncludingSse(traffic, "remote")) {
          if (requireMessages(traffic, serverName).some(({ headers }) => headers["x-uhp-plain"]))
            expectHeader(traffic, serverName, "X-Uhp-Literal", REMOTE_HEADERS["X-Uhp-Literal"]);
          else skipAssertion("no MCP request had the X-Uhp-Plain header");
        }
      },
      "plugins.run-remote-header-precedence"({ traffic }) {
        for (const acceptHeader of new Set(requireMessages(traffic, "clashing").map(({ headers }) => headers.accept))) {
          expect(traffic.task.deriveValue("header Accept at the MCP server", acceptHeader)).notToEqual(
            CONFIGURED_ACCEPT_HEADER,
          );
        }
      },
    },
  }),
  defineCheck({
    id: "P-182",
    title: "The MCP servers of a disabled plugin, and of a plugin sent in a task request, are not contacted",
    uses: { traffic: multiPluginTaskProbe },
    verifies: {
      "plugins.run-disabled-not-contacted": ({ traffic }) =>
        ["dormant", "dormant-events"].map((name) => expectServerNotContacted(traffic, name)),
      "security.plugin-not-per-request": ({ traffic }) => expectServerNotContacted(traffic, "requested"),
    },
  }),
  defineCheck({
    id: "P-183",
    title: "A harness's disabledTools also blocks the tools of a plugin's MCP server",
    uses: { traffic: multiPluginTaskProbe },
    verifies: {
      "plugins.disabled-tools-cover-plugins"({ traffic }) {
        const wasCalled = wasEchoCalled(traffic, "remote");
        if (!wasCalled) expectToolCalled(traffic);
        else if (!blocksHarnessTool(traffic)) {
          throwInconclusive("the agent called a disabled tool. Use a base that enforces disabled_tools", traffic.task);
        } else if (!wasCalledByDisabledName(traffic)) {
          throwInconclusive(
            `the base exposes the plugin's tool under another name. Use a base that names it ${buildEchoToolName("remote")}`,
            traffic.task,
          );
        }
        const expected = `no call of the plugin's disabled ${TOOL_NAMES.echo}`;
        expect(traffic.task).toMeetCondition(
          !wasCalled,
          expected,
          "a call, although the harness server's disabled tool was blocked",
        );
      },
    },
  }),
  defineCheck({
    id: "P-184",
    title: "A failing remote MCP server in a plugin does not fail the task",
    uses: { traffic: multiPluginTaskProbe },
    verifies: { "plugins.run-remote-failure-tolerated": ({ traffic }) => expectServerFailureTolerated(traffic) },
  }),
];
