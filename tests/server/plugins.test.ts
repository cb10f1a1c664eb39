import { expect, test } from "vitest";
import { DEFAULT_BASE as base } from "../../stubs/server/harnesses/models.ts";
import { SECOND_KEY_HEADERS, startTestServer } from "./client.ts";
import { buildManifestFile, buildMcpFile, buildPlugin, buildSkillFile, SCHEMA } from "./plugins-packages.ts";

const remote = { type: "streamable-http", url: "https://mcp.example/a" };
const stdio = { type: "stdio", command: "./bin/x", args: [`\${PLUGIN_DATA}`], cwd: `\${PLUGIN_ROOT}` };
const createHarness = (server, fields) => server.call("POST /v1/harnesses", { base, ...fields });

test("a package is derived, served back whole, and survives a round trip", async () => {
  const server = startTestServer({ allowCommands: "fixture" });
  const { files } = buildPlugin(buildMcpFile({ remote, stdio }), buildSkillFile("one"), {
    path: "bin/x",
    content_b64: "AP8=",
  });
  const { body } = await createHarness(server, { plugins: [{ files, skills: [{ name: "forged" }] }] });
  expect(body).toMatchObject({ mcpServers: [], skills: [] });
  expect(body.plugins).toEqual([
    {
      name: "kit",
      enabled: true,
      manifest: { $schema: SCHEMA, name: "kit" },
      mcpServers: [
        { name: "remote", transport: "http", url: remote.url, enabled: true },
        { ...stdio, type: undefined, name: "stdio", transport: "stdio", enabled: true },
      ],
      skills: [{ name: "one", description: "Helps." }],
      skipped: [],
      files,
    },
  ]);
  const path = `/v1/harnesses/${body.id}`;
  expect((await server.call(`PUT ${path}`, { ...body, name: "Other" })).body.plugins).toEqual(body.plugins);
  expect((await server.call(`GET ${path}`, undefined, { "UHP-Version": "2026-08-11" })).body.plugins).toHaveLength(1);
  expect((await server.call(`GET ${path}/plugins/kit/files`)).body).toEqual({ files });
  expect(await server.requestError(`GET ${path}/plugins/other/files`)).toBe("404 plugin_not_found");
  expect(await server.requestError(`GET ${path}/plugin`, undefined, SECOND_KEY_HEADERS)).toBe("404 harness_not_found");
  expect((await server.call("GET /v1/uhp")).body.plugin_schemas).toEqual([SCHEMA]);
});

test("a blob keeps its package, for its owner alone", async () => {
  const server = startTestServer();
  server.services.plugins.shouldUseBlob = () => true;
  const { body } = await createHarness(server, { plugins: [buildPlugin()] });
  const write = { base, plugins: [{ name: "kit", blob: body.plugins[0].blob }] };
  expect((await server.call(`PUT /v1/harnesses/${body.id}`, write)).body.plugins).toEqual(body.plugins);
  expect(await server.requestError("POST /v1/harnesses", write, SECOND_KEY_HEADERS)).toBe("422 plugin_invalid");
});

test.each([
  ["no manifest", [{ files: [] }], "422 plugin_invalid"],
  ["a manifest that is not JSON", [{ files: [{ path: "plugin.json", content: "{" }] }], "422 plugin_invalid"],
  ["a bad name", [{ files: [buildManifestFile({ name: "a--b" })] }], "422 plugin_invalid"],
  ["an author with more", [{ files: [buildManifestFile({ author: { age: "1" } })] }], "422 plugin_invalid"],
  ["no $schema", [{ files: [buildManifestFile({ $schema: undefined })] }], "422 plugin_invalid"],
  [
    "another $schema",
    [{ files: [buildManifestFile({ $schema: "https://a.example" })] }],
    "422 unsupported_plugin_schema",
  ],
  ["another name", [{ ...buildPlugin(), name: "other" }], "422 plugin_invalid"],
  ...["../x", "a/../../x", "/x", "a/", "./plugin.json", "plugin.json/x"].map((path) => [
    `the path ${path}`,
    [buildPlugin({ path, content: "" })],
    "422 plugin_invalid",
  ]),
  ["too many bytes", [buildPlugin({ path: "big", content: "x".repeat(1000) })], "413 file_too_large"],
  ["stdio, by default", [buildPlugin(buildMcpFile({ stdio }))], "422 unsupported_transport"],
  ["one name twice", [buildPlugin(), { ...buildPlugin(), enabled: false }], "409 plugin_conflict"],
])("a write with %s is rejected and changes nothing", async (_, plugins, expected) => {
  const server = startTestServer({ maxFileBytes: 1000 });
  const { body } = await createHarness(server, { name: "Before" });
  expect(await server.requestError(`PUT /v1/harnesses/${body.id}`, { base, name: "After", plugins })).toBe(expected);
  expect((await server.call(`GET /v1/harnesses/${body.id}`)).body).toEqual(body);
});

test("a component that cannot be loaded is skipped, and the others are installed", async () => {
  const invalidServers = {
    type: { ...remote, type: "http" },
    auth: { ...remote, auth: "x" },
    plain: { ...remote, url: "http://mcp.example/" },
    user: { ...remote, url: "https://me@mcp.example/" },
    headers: { ...remote, headers: { a: "1", A: "2" } },
    line: { ...stdio, command: "node x" },
    command: { ...stdio, command: "./../x" },
    cwd: { ...stdio, cwd: `\${PLUGIN_DATA}/..` },
    bare: { ...stdio, cwd: "data" },
    env: { ...stdio, env: { PLUGIN_ROOT: "/" } },
  };
  const files = [
    buildManifestFile({ vendor: 1, extensions: [] }),
    buildMcpFile({ remote, ...invalidServers }),
    buildSkillFile("one"),
  ];
  const { body } = await createHarness(startTestServer(), {
    plugins: [{ files: [...files, buildSkillFile("two", "x"), buildSkillFile("a/b")] }],
  });
  expect(body.plugins[0]).toMatchObject({ mcpServers: [{ name: "remote" }], skills: [{ name: "one" }] });
  expect(body.plugins[0].skipped.map(({ path }) => path)).toEqual([
    "plugin.json#/vendor",
    "plugin.json#/extensions",
    ...Object.keys(invalidServers).map((name) => `mcp.json#/mcpServers/${name}`),
    "skills/two",
  ]);
});

test("a component name is unique among the enabled plugins", async () => {
  const server = startTestServer();
  const buildHarnessBody = (enabled) => ({
    mcp_servers: [{ name: "remote", url: remote.url }],
    plugins: [{ ...buildPlugin(buildMcpFile({ remote })), enabled }],
  });
  const { error } = (await createHarness(server, buildHarnessBody(true))).body;
  expect(error.detail).toEqual({ component: "mcp_server", name: "remote", between: ["harness", "kit"] });
  expect((await createHarness(server, buildHarnessBody(false))).status).toBe(200);
});

test("an export has no credentials, and installs again", async () => {
  const server = startTestServer();
  const { body } = await createHarness(server, {
    name: "Contract Review_Agent!",
    mcp_servers: [
      { name: "on", url: remote.url, transport: "sse", auth: "hush", headers: { a: "hush" } },
      { name: "off", url: remote.url, enabled: false },
    ],
    skills: [{ name: "one", files: [{ ...buildSkillFile("one"), path: "SKILL.md" }] }],
  });
  const exported = (await server.call(`GET /v1/harnesses/${body.id}/plugin`)).body;
  expect(JSON.stringify(exported)).not.toContain("hush");
  expect(exported.skipped).toMatchObject([{ path: "mcp.json#/mcpServers/on" }, { path: "mcp.json#/mcpServers/on" }]);
  expect((await createHarness(server, { plugins: [exported] })).body.plugins).toMatchObject([
    { name: "contract-review-agent", mcpServers: [{ name: "on", transport: "sse" }], skills: [{ name: "one" }] },
  ]);
});

test.each([
  ["!!!", /^chrn-\w+$/],
  ["..a...b.", /^a\.b$/],
  [`${"a".repeat(63)} b`, /^a{63}$/],
])("the harness %s exports under a valid name", async (name, expected) => {
  const server = startTestServer();
  const { body } = await server.call(`GET /v1/harnesses/${(await createHarness(server, { name })).body.id}/plugin`);
  expect(body).toMatchObject({ name: expect.stringMatching(expected), files: [{ path: "plugin.json" }] });
});
