import { defineCheck, expect, requireCompletedTask, skipAssertion } from "../support/index.ts";
import {
  expectHeader,
  expectServerContacted,
  expectServerNotContacted,
  expectStreamOpened,
  expectToolCalled,
  type FixtureTraffic,
  listServersIncludingSse,
  requireRequests,
  wasFixtureReached,
} from "../support/plugins/fixture-traffic.ts";
import { MCP_AUTH_TOKEN, MCP_HEADERS } from "./configured-task-probes.ts";
import { harnessMcpLaterTaskProbe, harnessMcpTaskProbe } from "./mcp-probes.ts";
import { ADDED_SERVER_NAME } from "./updated-configuration.ts";

/** An SSE client may add headers only to its POST requests, and omit them from the GET that opens the stream. */
function expectStreamHeaders({ task, requests = [] }: FixtureTraffic, headers: Record<string, string>): void {
  const streamRequests = requests.filter(({ server, method, inTurn }) => server === "events" && !method && inTurn);
  if (streamRequests.length === 0) {
    skipAssertion("no event stream of an SSE MCP server was opened");
    return;
  }
  for (const [name, value] of Object.entries(headers)) {
    const values = streamRequests.map((request) => request.headers[name.toLowerCase()]);
    expect(
      task.deriveValue(`header ${name} at the MCP server events`, values.includes(value) ? value : values[0]),
    ).toEqual(value);
  }
}

export default [
  defineCheck({
    id: "F-250",
    title: "The agent can call a tool of an MCP server configured on its harness",
    uses: { traffic: harnessMcpTaskProbe },
    verifies: {
      "harnesses.mcp-enabled-connected"({ traffic }) {
        const areConnected =
          !wasFixtureReached(traffic) || ["explicit", "plain"].every((name) => expectServerContacted(traffic, name));
        if (areConnected) expectToolCalled(traffic);
      },
    },
  }),
  defineCheck({
    id: "F-251",
    title: "An MCP server is contacted over its configured transport, which defaults to streamable HTTP",
    uses: { traffic: harnessMcpTaskProbe },
    verifies: {
      "harnesses.mcp-transport-default"({ traffic }) {
        const requests = requireRequests(traffic, "plain");
        const wasPosted = requests.some(({ method }) => method);
        if (requests.length > 0)
          expect(traffic.task).toMeetCondition(
            wasPosted,
            "a POST to the MCP server whose entry has no transport",
            "only a GET",
          );
        else skipAssertion("the MCP server received no request");
      },
      "harnesses.mcp-no-false-support": ({ traffic }) => {
        if (traffic.hasSse) expectStreamOpened(traffic, "events");
        else skipAssertion("the harness has no SSE MCP server");
      },
    },
  }),
  defineCheck({
    id: "F-252",
    title:
      "Requests to an MCP server include the headers and auth token configured for it in the harness's mcp_servers",
    uses: { traffic: harnessMcpTaskProbe },
    verifies: {
      "harnesses.mcp-headers-sent"({ traffic }) {
        for (const server of listServersIncludingSse(traffic, "explicit")) {
          for (const [name, value] of Object.entries(MCP_HEADERS)) expectHeader(traffic, server, name, value);
        }
        expectStreamHeaders(traffic, MCP_HEADERS);
      },
      "harnesses.mcp-auth-sent": ({ traffic }) => {
        for (const server of listServersIncludingSse(traffic, "keyed"))
          expectHeader(traffic, server, "Authorization", `Bearer ${MCP_AUTH_TOKEN}`);
        expectStreamHeaders(traffic, { Authorization: `Bearer ${MCP_AUTH_TOKEN}` });
      },
    },
  }),
  defineCheck({
    id: "F-253",
    title: "An MCP server with enabled: false, or declared in a request's tools, is not contacted",
    uses: { traffic: harnessMcpTaskProbe },
    verifies: {
      "harnesses.mcp-disabled-not-contacted": ({ traffic }) => {
        for (const server of traffic.hasSse ? ["dormant", "muted"] : ["dormant"])
          expectServerNotContacted(traffic, server);
      },
      "tasks.tools-no-mcp-grant": ({ traffic }) => {
        if (traffic.task.createExchange.requestJson.getField("tools").isPresent)
          expectServerNotContacted(traffic, "requested");
        else skipAssertion("the task request had no tools field");
      },
    },
  }),
  defineCheck({
    id: "F-254",
    title: "A harness's MCP servers are also connected in later turns of a session",
    uses: { first: harnessMcpTaskProbe, later: harnessMcpLaterTaskProbe },
    verifies: {
      "harnesses.mcp-enabled-connected"({ first, later }) {
        const hasNoMcpRequests = later.requests?.every(({ server, inTurn }) => !inTurn && server !== ADDED_SERVER_NAME);
        if (!wasFixtureReached(first) || !hasNoMcpRequests) return expectToolCalled(later);
        const actual = "no connection, although the first turn had one";
        expect(requireCompletedTask(later.task)).toMeetCondition(
          false,
          "a connection to the MCP servers in the second turn",
          actual,
        );
      },
    },
  }),
];
