import { expect, test } from "vitest";
import { formatPrompt } from "../../src/common/prompt.ts";
import { getOutputText, SECOND_KEY_HEADERS } from "./client.ts";
import { startMemoryServer } from "./memories-client.ts";

async function startAgentServer() {
  const server = await startMemoryServer();
  const [harness] = (await server.requestOk("GET /v1/harnesses")).harnesses;
  const settings = `/v1/harnesses/${harness.id}/memories`;
  const { principal } = await server.requestOk(`GET ${settings}`);
  const use = (tool, input, fields?, headers?) =>
    server.run([{ do: "callTool", tool, arguments: JSON.stringify(input) }], fields, headers);
  return { ...server, settings, principal, use };
}

test("an agent can access only the memories that it was granted", async () => {
  const { create, remember, grant, use, principal, root } = await startAgentServer();
  const child = await create({ parent_id: root.id });
  await remember(root, "word above");
  await remember(child, "word below");
  expect(getOutputText(await use("memory_list", {}))).toContain("memories_not_attached");
  await grant(child, ["read"], principal);
  expect(getOutputText(await use("memory_recall", { text: "word" })).match(/word \w+/g)).toEqual(["word below"]);
  expect(getOutputText(await use("memory_list", { memory_id: root.id }))).toContain("memory_not_found");
  expect(getOutputText(await use("memory_remember", { title: "x" }))).toContain("no tool named");
  expect(getOutputText(await use("memory_list", {}, {}, SECOND_KEY_HEADERS))).toContain("memories_not_attached");
});

test("the default memory must be writable, and takes the agent's records and its turns", async () => {
  const { requestOk, requestError, grant, use, settings, principal, root } = await startAgentServer();
  expect(await requestError(`PUT ${settings}`, { default_memory_id: root.id })).toBe("422 memory_invalid");
  await grant(root, ["read", "write"], principal);
  expect((await requestOk(`PUT ${settings}`, { default_memory_id: root.id })).data).toMatchObject([{ default: true }]);
  await use("memory_remember", { title: "learnt" });
  const [stated, episode] = (await requestOk(`GET ${root.at}/records`)).data;
  expect([stated.title, `member:${stated.written_by.id}`]).toEqual(["learnt", principal]);
  expect(episode.content.map(({ role }) => role)).toEqual(["user", "tool", "assistant"]);
  await requestOk(`PUT ${settings}`, { observe: false });
  await use("memory_list", {});
  expect((await requestOk(`GET ${root.at}/records?type=episode`)).data).toHaveLength(1);
});

test("a task names the default memory of its session, which grants nothing", async () => {
  const { requestOk, requestError, grant, run, principal, root } = await startAgentServer();
  const metadata = { memory: root.id };
  expect(await requestError("POST /v1/responses", { input: "hi", metadata })).toBe("404 memory_not_found");
  await grant(root, ["read", "write"], principal);
  const first = await run([{ do: "say", text: "one" }], { metadata });
  await run([{ do: "say", text: "two" }], { previous_response_id: first.id });
  expect((await requestOk(`GET ${root.at}/records?type=episode`)).data).toHaveLength(2);
});

test("a session starts with the standing records", async () => {
  const { remember, grant, run, principal, root } = await startAgentServer();
  await remember(root, formatPrompt({ do: "say", text: "primed" }), { attributes: { standing: true } });
  await grant(root, ["read"], principal);
  expect(getOutputText(await run([{ do: "say", text: "asked" }]))).toBe("primed\nasked");
});
