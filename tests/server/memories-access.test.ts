import { expect, test } from "vitest";
import { ENDPOINTS } from "../../src/protocol/endpoints.ts";
import { SECOND_KEY_HEADERS, startTestServer } from "./client.ts";
import { getIds, getResultTitles, startMemoryServer } from "./memories-client.ts";

const memoryEndpoints = ENDPOINTS.filter(({ route }) => route.includes("{memory_id}"));

test("every route responds to another principal as it does for an unknown memory", async () => {
  const { call, root } = await startMemoryServer();
  expect(memoryEndpoints.length).toBeGreaterThan(25);
  for (const { route, body } of memoryEndpoints) {
    const sendAsSecondPrincipal = (id) =>
      call(route.replace("{memory_id}", id).replace(/\{\w+\}/g, "0"), body, SECOND_KEY_HEADERS);
    const hidden = await sendAsSecondPrincipal(root.id);
    expect([route, hidden.status, hidden.body.error.code]).toEqual([route, 404, "memory_not_found"]);
    expect(hidden.body).toEqual((await sendAsSecondPrincipal("unknown")).body);
  }
});

test("grants are additive, are inherited down to a restricted memory and expose no ancestor", async () => {
  const { requestOk, requestError, create, grant, root } = await startMemoryServer();
  const team = await create({ parent_id: root.id });
  const same = await create({ parent_id: team.id });
  const wider = await create({ parent_id: team.id });
  const restrictedMemory = await create({ parent_id: team.id, restricted: true });
  const createdGrant = await grant(team, ["read"]);
  await grant(wider, ["write"]);
  const visibleMemory = await requestOk(`GET ${team.at}`, undefined, SECOND_KEY_HEADERS);
  expect(visibleMemory).toMatchObject({ parent_id: null, ancestors: [], children: { count: 2 } });
  expect((await requestOk(`GET ${wider.at}`, undefined, SECOND_KEY_HEADERS)).privileges).toEqual(["read", "write"]);
  const granted = await requestOk("GET /v1/memories?granted=true", undefined, SECOND_KEY_HEADERS);
  expect(getIds(granted.data).slice(1)).toEqual([team.id, wider.id]);
  expect(await requestError(`GET ${restrictedMemory.at}`, undefined, SECOND_KEY_HEADERS)).toBe("404 memory_not_found");
  expect(await requestError(`POST ${same.at}/records`, { title: "x" }, SECOND_KEY_HEADERS)).toBe(
    "403 memory_forbidden",
  );
  expect((await requestOk(`GET ${same.at}/grants`)).data).toMatchObject([{ memory_id: team.id, inherited: true }]);
  await requestOk(`DELETE ${team.at}/grants/${createdGrant.id}`);
  expect(await requestError(`GET ${same.at}`, undefined, SECOND_KEY_HEADERS)).toBe("404 memory_not_found");
  expect(await requestError(`POST ${team.at}/grants`, { principal: "user:1", privileges: ["read"] })).toBe(
    "422 memory_invalid",
  );
});

test("a memory moves and is deleted with its descendants, and never under itself", async () => {
  const { requestOk, requestError, create, root } = await startMemoryServer();
  const child = await create({ parent_id: root.id });
  const other = await create();
  expect(await requestError(`PUT ${root.at}`, { parent_id: child.id })).toBe("422 memory_invalid");
  await requestOk(`PUT ${root.at}`, { parent_id: other.id });
  expect((await requestOk(`GET ${child.at}`)).ancestors).toEqual([other.id, root.id]);
  expect(getIds((await requestOk(`GET /v1/memories?parent=${other.id}`)).data)).toEqual([root.id]);
  expect(getIds((await requestOk(`GET /v1/memories?ancestor=${other.id}`)).data)).toEqual([root.id, child.id]);
  expect((await requestOk(`DELETE ${root.at}`)).memories).toEqual([root.id, child.id]);
  expect(getIds((await requestOk("GET /v1/memories")).data)).toEqual([other.id]);
});

test("recall searches descendants and checks access to each", async () => {
  const { requestOk, create, remember, grant, root } = await startMemoryServer();
  const restrictedMemory = await create({ parent_id: root.id, restricted: true });
  const inside = await create({ parent_id: restrictedMemory.id });
  await remember(root, "word top");
  await remember(restrictedMemory, "word closed");
  await remember(inside, "word inside");
  await grant(root, ["read"]);
  await grant(inside, ["read"]);
  const recallResult = await requestOk(`POST ${root.at}/recall`, { text: "word" }, SECOND_KEY_HEADERS);
  expect([getResultTitles(recallResult), recallResult.children]).toEqual([["word top", "word inside"], []]);
  expect(getResultTitles(await requestOk(`POST ${restrictedMemory.at}/recall`, { text: "word", depth: 0 }))).toEqual([
    "word closed",
  ]);
  expect(await requestOk(`POST ${inside.at}/recall`, { text: "word" }, SECOND_KEY_HEADERS)).not.toHaveProperty(
    "parent",
  );
});

test("a reference that the reader may not follow shows only its record, and survives that reader's revision", async () => {
  const { requestOk, create, remember, grant, root } = await startMemoryServer();
  const source = await remember(await create(), "private");
  const shared = await remember(root, "shared", { references: [source.as("derived_from")] });
  await grant(root, ["read", "write"]);
  const revised = await requestOk(`PATCH ${shared.at}`, { references: [] }, SECOND_KEY_HEADERS);
  expect(revised.references).toEqual([{ record_id: source.id, available: false }]);
  const { edges } = await requestOk(`POST ${root.at}/graph`, {}, SECOND_KEY_HEADERS);
  expect(edges).toEqual([{ from: expect.anything(), to: { record_id: source.id }, available: false }]);
  expect((await requestOk(`GET ${shared.at}`)).references).toMatchObject([source.as("derived_from")]);
});

test("without the capability there are no routes, and without a provider no memories", async () => {
  expect((await startTestServer({ capabilities: { memories: false } }).call("GET /v1/memories")).status).toBe(404);
  const { services, requestError } = startTestServer();
  services.memories.providers.connected = [];
  expect(await requestError("POST /v1/memories", { name: "x" })).toBe("502 memory_unavailable");
});
