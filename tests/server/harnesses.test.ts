import { expect, test } from "vitest";
import { formatPrompt } from "../../src/common/prompt.ts";
import { getOutputText, SECOND_KEY_HEADERS, SLOW_COUNT_STEP, startTestServer } from "./client.ts";

const base = "scripted";
const manifest = { path: "SKILL.md", content: "A skill." };

async function createTestHarness(fields = {}) {
  const client = startTestServer();
  const { body: harness, headers } = await client.call("POST /v1/harnesses", { base, ...fields });
  const on = { metadata: { harness_id: harness.id } };
  return { ...client, harness, on, path: `/v1/harnesses/${harness.id}`, etag: headers.get("ETag") };
}

test("a harness round-trips unchanged, and the ETag is checked before the body", async () => {
  const { call, requestError, harness, path, etag } = await createTestHarness({
    system_prompt: "Be brief.",
    max_step: 3,
    skills: [{ name: "notes", files: [manifest] }],
  });
  expect((await call(`PUT ${path}`, harness, { "If-Match": etag })).body).toEqual(harness);
  expect(await requestError(`PUT ${path}`, "{", { "If-Match": etag })).toBe("412 precondition_failed");
  expect(await requestError(`PUT ${path}`, harness, SECOND_KEY_HEADERS)).toBe("404 harness_not_found");
});

test("the agent is given the system prompt and the skills, and not the disabled tools", async () => {
  const { run, on } = await createTestHarness({
    system_prompt: formatPrompt({ do: "say", text: "standing" }),
    skills: [{ name: "notes", files: [manifest, { path: "references/code.md", content: "kiwi" }] }],
    disabled_tools: ["shell"],
  });
  const response = await run(
    [
      { do: "readFile", path: "references/code.md" },
      { do: "runCommand", command: "echo ran" },
    ],
    on,
  );
  expect(getOutputText(response)).toBe("standing\nkiwi\nError: there is no tool named shell.");
});

test.each([
  [{ base: "none" }, "base"],
  [{ base, default_model: "none" }, "default_model"],
  [{ base, skills: [{ name: "s", files: [{ path: "notes.md", content: "" }] }] }, "skills.0.files"],
  [{ base, skills: [{ name: "s", files: [manifest, { path: "a/../../x", content: "" }] }] }, "skills.0"],
])("the body %j is rejected", async (body, param) => {
  expect(await startTestServer().call("POST /v1/harnesses", body)).toMatchObject({
    status: 422,
    body: { error: { param } },
  });
});

test("from 2026-10-19, an unknown field is rejected with a suggested name", async () => {
  const { call } = startTestServer();
  const body = { base, system_promt: "" };
  expect((await call("POST /v1/harnesses", body)).body.error.message).toContain("system_prompt");
  expect((await call("POST /v1/harnesses", body, { "UHP-Version": "2026-10-04" })).status).toBe(200);
});

test("retiring cancels the running task and hides it until a restore", async () => {
  const { run, call, requestError, on, path } = await createTestHarness();
  const { id } = await run([SLOW_COUNT_STEP], { ...on, background: true });
  expect((await call(`DELETE ${path}`)).body.sessions).toBe("retired");
  expect(await requestError(`GET /v1/responses/${id}`)).toBe("404 response_not_found");
  await call(`POST ${path}/restore`);
  expect((await call(`GET /v1/responses/${id}`)).body.status).toBe("cancelled");
});

test("under an older version a deleted harness leaves its sessions", async () => {
  const { run, call, on, path } = await createTestHarness();
  const { id } = await run([], on);
  await call(`DELETE ${path}`, undefined, { "UHP-Version": "2026-10-04" });
  expect((await call(`GET /v1/responses/${id}`)).status).toBe(200);
});

test("an idempotency key is bound to one request until its harness is deleted", async () => {
  const { call, requestError } = startTestServer();
  const key = { "Idempotency-Key": "k" };
  const createHarness = async () => (await call("POST /v1/harnesses", { base }, key)).body.id;
  const id = await createHarness();
  expect(await createHarness()).toBe(id);
  expect(await requestError("POST /v1/harnesses", { base, name: "other" }, key)).toBe("409 idempotency_key_reused");
  await call(`DELETE /v1/harnesses/${id}`);
  expect(await createHarness()).not.toBe(id);
});
