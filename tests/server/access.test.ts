import { expect, onTestFinished, test } from "vitest";
import { startFetchServer } from "../../fixture/listen.ts";
import { PROTOCOL_VERSIONS } from "../../src/protocol/versions.ts";
import { createServer } from "../../stubs/server/index.ts";
import { DEFAULT_API_KEY } from "../../stubs/server/options.ts";
import { startTestServer } from "./client.ts";

test.each(PROTOCOL_VERSIONS)("%s is served and named, on errors too", async (version) => {
  const { call } = startTestServer();
  for (const route of ["GET /v1/uhp", "GET /v1/nothing"]) {
    expect((await call(route, undefined, { "UHP-Version": version })).headers.get("UHP-Version")).toBe(version);
  }
});

test.each([
  [{ "UHP-Version": "1999-01-01" }, "400 unsupported_protocol_version"],
  [{ Authorization: "" }, "401 missing_credential"],
  [{ Authorization: "Bearer other" }, "401 invalid_credential"],
  [{ Authorization: DEFAULT_API_KEY }, "401 invalid_credential"],
])("a request with %j is rejected", async (headers, expected) => {
  expect(await startTestServer().requestError("GET /v1/harnesses", undefined, headers)).toBe(expected);
});

test("a feature that the class, the versions or an override excludes is disabled", async () => {
  const { call, run } = startTestServer({
    class: "core",
    versions: ["2026-08-11"],
    capabilities: { idempotency: false },
  });
  const { capabilities } = (await call("GET /v1/uhp")).body;
  expect(Object.keys(capabilities).filter((name) => capabilities[name])).toEqual([
    "streaming",
    "sessions",
    "cancellation",
  ]);
  expect((await call("GET /v1/sessions")).status).toBe(404);
  const sendTask = () => run([], { branch: true }, { "Idempotency-Key": "k" });
  const [first, repeat] = [await sendTask(), await sendTask()];
  expect(repeat.id).not.toBe(first.id);
  expect(first.metadata.ignored_fields).toEqual(["branch"]);
});

test("a default version that is not served is an error", () => {
  expect(() => createServer({ versions: ["2026-08-11"], defaultVersion: "2026-10-19" })).toThrow(/default version/);
});

test("a replaced method changes its own server and no other", async () => {
  const [changed, clean] = [startTestServer(), startTestServer()];
  changed.services.models.allowsSubstitution = () => true;
  expect((await changed.run([], { model: "none" })).metadata.requested_model).toBe("none");
  expect((await clean.run([], { model: "none" })).error.code).toBe("model_unavailable");
});

test("over a socket, an oversized body still gets an HTTP response", async () => {
  const listener = await startFetchServer(createServer({ maxBodyBytes: 1000 }).fetch);
  onTestFinished(listener.close);
  const response = await fetch(`${listener.url}/v1/responses`, {
    method: "POST",
    headers: { Authorization: `Bearer ${DEFAULT_API_KEY}` },
    body: "x".repeat(2_000_000),
  });
  expect(response.status).toBe(413);
});
