import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { addUrlTag, buildEchoResult, buildProofResult, KEY_VARIABLE } from "../../fixture/mcp/contract.ts";
import { startFixture } from "../../fixture/mcp/http.ts";
import { readStdioFixtureSource } from "../../fixture/mcp/source.ts";
import { DEFAULT_BASE as base } from "../../stubs/server/harnesses/models.ts";
import { getOutputText, startTestServer } from "./client.ts";
import { buildMcpFile, buildPlugin, buildSkillFile } from "./plugins-packages.ts";

const fixture = await startFixture();
afterAll(() => fixture.close());

const ROOT = `\${PLUGIN_ROOT}`;
const callTool = (tool, toolArguments) => ({ do: "callTool", tool, arguments: JSON.stringify(toolArguments) });
const echo = callTool("uhp_echo", { text: "abc" });
const getReceivedRequests = (tag) => fixture.received.filter(({ path }) => path.includes(`tag=${tag}`));
const bundled = { path: "server.mjs", content: readStdioFixtureSource() };
const buildStdioPlugin = (entry, ...files) =>
  buildPlugin(buildMcpFile({ local: { type: "stdio", command: "node", ...entry } }), ...files);

async function runOnNewHarness(server, fields, ...steps) {
  const { body } = await server.call("POST /v1/harnesses", { base, ...fields });
  return server.run(steps, { metadata: { harness_id: body.id } });
}

test.each([
  ["http", fixture.url],
  ["sse", fixture.sseUrl],
])("a harness's own server is called over %s with its credentials", async (transport, url) => {
  const headers = { "X-Team": "a", Authorization: "other", "Content-Type": "text/plain" };
  const mcp_servers = [{ name: "one", url: addUrlTag(url, transport), transport, headers, auth: "token" }];
  expect(getOutputText(await runOnNewHarness(startTestServer(), { mcp_servers }, echo))).toBe(buildEchoResult("abc"));
  expect(getReceivedRequests(transport).find(({ tool }) => tool).headers).toMatchObject({
    "x-team": "a",
    authorization: "Bearer token",
    "content-type": "application/json",
  });
});

test("an enabled plugin gives its tools, skills and files, and nothing disabled is contacted", async () => {
  const buildHarnessFields = (tag, enabled) => {
    const servers = buildMcpFile({ one: { type: "streamable-http", url: addUrlTag(fixture.url, tag) } });
    return {
      mcp_servers: [{ name: "own", url: addUrlTag(fixture.url, "disabled"), enabled: false }],
      plugins: [
        { ...buildPlugin(servers, buildSkillFile("guide"), { path: "skills/guide/a/b", content: "deep" }), enabled },
      ],
    };
  };
  const steps = [echo, { do: "readFile", path: "a/b" }, { do: "readFile", path: "/plugins/kit/skills/guide/a/b" }];
  expect(getOutputText(await runOnNewHarness(startTestServer(), buildHarnessFields("enabled", true), ...steps))).toBe(
    `${buildEchoResult("abc")}\ndeep\ndeep`,
  );
  expect(
    getOutputText(await runOnNewHarness(startTestServer(), buildHarnessFields("disabled", false), ...steps)),
  ).toMatch(/^(Error.*\n?){3}$/);
  expect(getReceivedRequests("disabled")).toEqual([]);
});

test.each(["uhp_echo", "mcp__one__uhp_echo"])("disabling %s withholds the tool under both names", async (name) => {
  const fields = { mcp_servers: [{ name: "one", url: fixture.url }], disabled_tools: [name] };
  const response = await runOnNewHarness(startTestServer(), fields, echo, { ...echo, tool: "mcp__one__uhp_echo" });
  expect(getOutputText(response)).toMatch(/^(Error: there is no tool.*\n?){2}$/);
});

test.each(["http", "sse"])("an unreachable %s server is reported, and the task continues", async (transport) => {
  const closed = await startFixture();
  await closed.close();
  const mcp_servers = [
    { name: "down", url: closed.url, transport },
    { name: "up", url: fixture.url },
  ];
  const response = await runOnNewHarness(startTestServer(), { mcp_servers }, echo);
  expect([response.status, getOutputText(response)]).toEqual(["completed", buildEchoResult("abc")]);
  expect(JSON.stringify(response.output)).toContain("MCP server down is not available");
});

test("only loopback may be contacted, unless more is allowed", () => {
  const urls = ["http://127.0.0.1/", "http://[::1]/", "https://mcp.example/", "http://a.localhost/"];
  expect(urls.map((url) => startTestServer().services.mcp.isUrlAllowed(url))).toEqual([true, true, false, false]);
  expect(startTestServer({ allowRemoteMcp: true }).services.mcp.isUrlAllowed(urls[2])).toBe(true);
});

test("the stdio fixture starts with placeholders expanded, and its data lasts as long as the session", async () => {
  const server = startTestServer({ allowCommands: "fixture" });
  const env = { [KEY_VARIABLE]: "key", UHP_FIXTURE_AT: `${ROOT}/x`, NODE_OPTIONS: "--no-such-option" };
  const plugins = [buildStdioPlugin({ args: [`${ROOT}/server.mjs`, `${ROOT} \${HOME}`], env }, bundled)];
  const first = await runOnNewHarness(server, { plugins }, callTool("uhp_process", { nonce: "1" }));
  const second = await server.run([callTool("uhp_process", { nonce: "2" })], { previous_response_id: first.id });
  const report = JSON.parse(getOutputText(second));
  const root = report.env.PLUGIN_ROOT;
  expect(report).toMatchObject({
    proof: buildProofResult("key", "2"),
    script: join(root, "server.mjs"),
    args: [`${root} \${HOME}`],
    cwd: root,
    env: { UHP_FIXTURE_AT: `${root}/x` },
    kept: ["1", "2"],
  });
  await server.sendRequest(`DELETE /v1/sessions/${first.metadata.session_id}`);
  expect(existsSync(report.env.PLUGIN_DATA)).toBe(false);
});

test.each([
  ["another file", { args: ["server.mjs"] }, { ...bundled, content: `${bundled.content};` }],
  ["a node option", { args: ["--no-warnings", "server.mjs"] }, bundled],
])("%s runs only when every command is allowed", async (_, entry, file) => {
  const runAndGetOutputText = async (allowCommands) =>
    getOutputText(
      await runOnNewHarness(startTestServer({ allowCommands }), { plugins: [buildStdioPlugin(entry, file)] }, echo),
    );
  expect(await runAndGetOutputText("fixture")).toContain("no tool named uhp_echo");
  expect(await runAndGetOutputText(true)).toBe(buildEchoResult("abc"));
});
