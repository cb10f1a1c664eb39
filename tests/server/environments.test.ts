import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { sleep } from "../../src/common/clock.ts";
import { DEFAULT_BASE as base } from "../../stubs/server/harnesses/models.ts";
import { getOutputText, SECOND_KEY_HEADERS, startTestServer } from "./client.ts";

async function createTestEnvironment(files = {}, fields = {}, options = {}) {
  const server = startTestServer(options);
  const { body: created } = await server.call("POST /v1/environments", { name: "Content Studio", ...fields });
  const at = (route) => route.replace(/ |$/, ` /v1/environments/${created.id}`);
  const call = async (route, body?) => (await server.call(at(route), body)).body;
  const requestError = (route, ...rest) => server.requestError(at(route), ...rest);
  async function build(changed = {}) {
    for (const [path, text] of Object.entries(changed)) await call(`PUT /files/${path}`, text);
    const { version } = await call("POST /build");
    await sleep(server.clock, 1000);
    return call(`GET /builds/${version}`);
  }
  const paths = async () => (await call("GET /files")).entries.map(({ path }) => path);
  const shell = (command, extraFields = {}) =>
    server.run([{ do: "runCommand", command }], { metadata: { environment: created.id }, ...extraFields });
  for (const [path, text] of Object.entries(files)) await call(`PUT /files/${path}`, text);
  return { server, created, at, call, requestError, build, paths, shell };
}

function createTarArchive(...members) {
  const blocks = members.flatMap(([path, type, text = ""]) => {
    const header = Buffer.alloc(512);
    header.write(path);
    header.write(text.length.toString(8), 124);
    header.write(`        ${type}`, 148);
    header.write(`${header.reduce((sum, byte) => sum + byte).toString(8)}\0`, 148);
    return [header, Buffer.from(text.padEnd(Math.ceil(text.length / 512) * 512, "\0"))];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

test("an environment keeps its slug and its declared packages, and belongs to one scope", async () => {
  const { server, created, call, requestError } = await createTestEnvironment(
    {},
    { packages: { pip: ["six==1.16.0"] } },
  );
  expect(created).toMatchObject({ status: "empty", mount: "/env/content-studio", version: null, build: null });
  expect(await call("PUT", { name: "Other" })).toMatchObject({
    name: "Other",
    slug: "content-studio",
    declared: { pip: [{ spec: "six==1.16.0", name: "six", version: "1.16.0" }] },
  });
  expect(await server.requestError("POST /v1/environments", { name: "content_studio" })).toBe("409 environment_exists");
  expect(await server.requestError("POST /v1/environments", { name: "-x" })).toBe("422 environment_invalid");
  expect(await requestError("GET", undefined, SECOND_KEY_HEADERS)).toBe("404 environment_not_found");
  expect((await server.call("GET /v1/environments", undefined, SECOND_KEY_HEADERS)).body.environments).toEqual([]);
  expect(await call("DELETE")).toEqual({ id: created.id, deleted: true });
  expect(await requestError("GET")).toBe("404 environment_not_found");
});

test("without the capability there are no endpoints", async () => {
  expect((await startTestServer({ capabilities: { environments: false } }).call("GET /v1/environments")).status).toBe(
    404,
  );
});

test("files keep their bytes and stay inside the root", async () => {
  const bytes = Uint8Array.of(0, 255, 13, 10);
  const { server, at, call, requestError, paths } = await createTestEnvironment(
    { "a/b/c": bytes, ab: "" },
    {},
    { maxFileBytes: 4 },
  );
  await call("POST /directories", { path: "empty/" });
  expect(await paths()).toEqual(["a", "a/b", "a/b/c", "ab", "empty"]);
  expect(await requestError("PUT /files/a/b/c", "12345")).toBe("413 file_too_large");
  expect(new Uint8Array(await (await server.sendRequest(at("GET /files/a/b/c"))).arrayBuffer())).toEqual(bytes);
  for (const path of ["..%2Fx", "a", "ab/x"])
    expect(await requestError(`PUT /files/${path}`, "")).toBe("422 environment_invalid");
  await call("DELETE /files/a");
  expect(await paths()).toEqual(["ab", "empty"]);
  expect(await requestError("GET /files/a/b/c")).toBe("404 file_not_found");
});

const text = Buffer.from("x");
const tarred = createTarArchive(
  ["top/", "5"],
  ["pax", "x", "16 path=top/a/b\n"],
  ["short", "0", "x"],
  ["top/link", "2"],
  ["../out", "0"],
  ["/root", "0"],
);
const zipped = zipSync({
  "top/a/b": text,
  "top/link": [text, { os: 3, attrs: 0o120777 * 2 ** 16 }],
  "../out": text,
  "/root": text,
});

test.each([
  ["zip", zipped],
  ["tar", tarred],
  ["gzipped tar", gzipSync(tarred)],
])("a %s is extracted without links and paths outside the root", async (_, archive) => {
  const { call, paths } = await createTestEnvironment({ earlier: "" });
  expect(await call("POST /import", archive)).toEqual({ written: 1, skipped: 3, count: 2, bytes: 1 });
  await call("POST /import?replace=1", archive);
  expect(await paths()).toEqual(["a", "a/b"]);
});

test("a rejected import keeps the existing files", async () => {
  const { requestError, paths } = await createTestEnvironment({ earlier: "" }, {}, { maxFileBytes: 5000 });
  const getImportError = (...rest) => requestError("POST /import?replace=1", ...rest);
  const json = { "Content-Type": "application/json" };
  for (const body of ["", "x".repeat(600), zipped.slice(0, 50), createTarArchive(["a", "0"], ["a/b", "0"])]) {
    expect(await getImportError(body)).toBe("422 environment_invalid");
  }
  expect(await getImportError(zipSync({ big: new Uint8Array(6000) }))).toBe("413 file_too_large");
  expect(await getImportError(gzipSync(new Uint8Array(6000)))).toBe("413 file_too_large");
  expect(await getImportError({}, json)).toBe("422 environment_invalid");
  expect(await getImportError({ git: { url: "https://git.example/a" } }, json)).toBe("502 environment_unavailable");
  expect(await paths()).toEqual(["earlier"]);
});

test("a build reports its progress, locks the environment, and installs in place of copying", async () => {
  const files = {
    "requirements.txt": "six\n",
    "node_modules/old": "",
    "setup.sh": "#!/bin/sh\necho made > made\nsleep 5",
  };
  const { server, call, requestError, build, shell } = await createTestEnvironment(files);
  expect(await build()).toMatchObject({ status: "building", stage: "setup.sh", log: expect.stringContaining("six") });
  expect([await requestError("POST /build"), await requestError("DELETE")]).toEqual(
    Array(2).fill("409 environment_busy"),
  );
  expect((await shell("true")).error.code).toBe("environment_not_ready");
  await sleep(server.clock, 5000);
  expect(await call("GET")).toMatchObject({
    status: "ready",
    version: 1,
    packages: [{ name: "six" }],
    files: { count: 3 },
  });
  expect(getOutputText(await shell("ls $PROJECT_ROOT"))).toBe(".venv\nmade\nrequirements.txt\nsetup.sh");
});

test.each([
  ["exit 3", "failed"],
  ["false\ntrue", "ready"],
  ["set -eu\nfalse\ntrue", "failed"],
  ["set -e\nfalse || true\nexit 0\nfalse", "ready"],
  ["sleep 9999", "building"],
])("the script %j leaves its build %s", async (script, status) => {
  const { call, build } = await createTestEnvironment();
  await build({ "setup.sh": script });
  expect((await call("GET")).status).toBe(status);
});

test("a failed build keeps the active version, and a session keeps the one it began with", async () => {
  const { server, call, requestError, build, shell } = await createTestEnvironment();
  const read = "cat /env/content-studio/a";
  await build({ a: "one" });
  const first = await shell(read);
  await build({ a: "two" });
  expect(await build({ "setup.sh": "exit 1" })).toMatchObject({ version: 3, error: "setup.sh exited with status 1" });
  expect(await call("GET")).toMatchObject({ status: "ready", version: 2, latestVersion: 3 });
  expect(getOutputText(await shell(read))).toBe("two");
  expect(getOutputText(await shell(read, { previous_response_id: first.id }))).toBe("one");
  expect(await requestError("POST /versions/3/activate")).toBe("409 environment_not_ready");
  await call("POST /versions/1/activate");
  expect(await call("GET /versions")).toMatchObject({ active: 1, versions: { length: 3 } });
  const { turns } = (await server.call(`GET /v1/sessions/${first.metadata.session_id}/turns`)).body;
  expect(turns.map((turn) => turn.environment_version)).toEqual([1, 1]);
});

test("a harness's tasks read its environment and cannot write it", async () => {
  const { server, created, call, build, shell } = await createTestEnvironment();
  await build({ a: "one" });
  const harness = (await server.call("POST /v1/harnesses", { base, environment: created.id })).body;
  const onHarness = { metadata: { harness_id: harness.id } };
  const response = await shell("echo two > $PROJECT_ROOT/a; cat $PROJECT_ROOT/a", onHarness);
  expect(getOutputText(response)).toMatch(/Read-only file system\none$/);
  expect(response.metadata.environment).toBe(created.id);
  expect((await server.call(`GET /v1/sessions/${response.metadata.session_id}`)).body.environment).toBe(created.id);
  expect(getOutputText(await shell(`cat ${created.mount}/a`, { metadata: {} }))).toContain("No such file");
  expect((await call("GET /harnesses")).harnesses).toMatchObject([{ id: harness.id }]);
  await call("DELETE");
  expect((await shell("true", onHarness)).error.code).toBe("environment_not_found");
  expect(await server.requestError("POST /v1/harnesses", { base, environment: created.id })).toBe(
    "404 environment_not_found",
  );
});

test("the package check uses the stub registry", async () => {
  const { call } = startTestServer();
  const checkPackage = async (query) => (await call(`GET /v1/environments/packages/check?${query}`)).body;
  expect(await checkPackage("manager=npm&spec=ms@2.1.2")).toMatchObject({
    exists: true,
    latest: "2.1.3",
    version: "2.1.2",
  });
  expect(await checkPackage("manager=pip&spec=absent")).toMatchObject({ exists: false });
  expect((await checkPackage("manager=cargo&spec=a")).error.code).toBe("environment_invalid");
  expect((await call("GET /v1/environments/runtimes")).body.python).toContain("3.12");
});
