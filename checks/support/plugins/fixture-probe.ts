import { buildEchoResult, buildProofResult, TOOL_NAMES } from "../../../fixture/mcp/contract.ts";
import type { ReceivedRequest } from "../../../fixture/mcp/request-log.ts";
import { createNonce, defineProbe, isLoopback, MissingInput, type Step, type TargetClient } from "../index.ts";

/** A tool call for the agent, with a result that it cannot produce without making the call. */
interface ToolChallenge {
  step: Step;
  expectedResult: string;
}

/** The MCP fixture, started either by the run or by the user. */
export interface McpFixture {
  url: string;
  /** Undefined for a user-started fixture, because a proxy in front of it may forward only one path. */
  sseUrl?: string;
  /** The likely cause and fix, for when no request from the server reaches the fixture. */
  advice: string;
  createChallenge(): Promise<ToolChallenge>;
  /** The requests whose tag starts with `tagPrefix`. Undefined if the fixture does not report its requests. */
  getReceivedRequests(tagPrefix: string): Promise<ReceivedRequest[] | undefined>;
}

export const FIXTURE_SETUP_HINT =
  "Run `uhp-conformance fixture` where the server can reach it, and set --plugin-mcp-url to its URL";

export const mcpFixtureProbe = defineProbe({
  inconclusiveIf: ({ pluginMcpUrl, baseUrl }) =>
    !pluginMcpUrl &&
    !isLoopback(baseUrl) &&
    new MissingInput("--plugin-mcp-url", `it needs an MCP server that the target can reach. ${FIXTURE_SETUP_HINT}`),
  run(server) {
    const { pluginMcpUrl } = server.target;
    return server.clock.awaitRealIo(
      pluginMcpUrl ? connectToUserFixture(server, pluginMcpUrl) : startLocalFixture(server),
    );
  },
});

/** The name under which most bases expose an MCP tool to their agent. */
export function buildMcpToolName(serverName: string, tool: string): string {
  return `mcp__${serverName}__${tool}`;
}

export function buildCallToolStep(tool: string, toolArguments: Record<string, string>): Step {
  return { do: "callTool", tool, arguments: JSON.stringify(toolArguments) };
}

async function startLocalFixture(server: TargetClient): Promise<McpFixture> {
  const { startFixture } = await import("../../../fixture/mcp/http.ts");
  const { filterByTagPrefix } = await import("../../../fixture/mcp/request-log.ts");
  const { url, sseUrl, key, received, close } = await startFixture();
  server.registerCloseCallback(() => server.clock.awaitRealIo(close()));
  return {
    url,
    sseUrl,
    advice: `A server in a container or behind a tunnel cannot reach this machine's loopback. ${FIXTURE_SETUP_HINT}`,
    createChallenge: () => createProofChallenge(async (challengeNonce) => buildProofResult(key, challengeNonce)),
    getReceivedRequests: async (tagPrefix) => filterByTagPrefix(received, tagPrefix),
  };
}

/** A URL that is unreachable from this machine is still used, because it may resolve only on the server's network. */
async function connectToUserFixture({ clock, target: { ca } }: TargetClient, url: string): Promise<McpFixture> {
  const { fetchProof, fetchReceivedRequests, identifyFixture } = await import("../../../fixture/mcp/identify.ts");
  const identity = await identifyFixture(url, ca);
  if (identity.kind !== "ours") {
    const cause = identity.kind === "neither" ? identity.cause : "is the official fixture, which does not log requests";
    const advice = `--plugin-mcp-url ${cause}. ${FIXTURE_SETUP_HINT}`;
    return { url, advice, createChallenge: createEchoChallenge, getReceivedRequests: async () => undefined };
  }
  return {
    url,
    advice: "Make sure that both the server and this machine can reach --plugin-mcp-url",
    createChallenge: () =>
      createProofChallenge((challengeNonce) => clock.awaitRealIo(fetchProof(url, challengeNonce, ca))).catch(
        createEchoChallenge,
      ),
    getReceivedRequests: (tagPrefix) =>
      clock.awaitRealIo(fetchReceivedRequests(url, tagPrefix, ca)).catch(() => undefined),
  };
}

async function createProofChallenge(computeProof: (challengeNonce: string) => Promise<string>): Promise<ToolChallenge> {
  const challengeNonce = createNonce();
  return {
    step: buildCallToolStep(TOOL_NAMES.proof, { nonce: challengeNonce }),
    expectedResult: await computeProof(challengeNonce),
  };
}

async function createEchoChallenge(): Promise<ToolChallenge> {
  const text = createNonce();
  return { step: buildCallToolStep(TOOL_NAMES.echo, { text }), expectedResult: buildEchoResult(text) };
}
