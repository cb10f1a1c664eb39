import { describe, expect, test } from "vitest";
import { sleep } from "../../src/common/clock.ts";
import { getIds, getResultTitles, startMemoryServer } from "./memories-client.ts";

describe.each(["2026-10-04", "2026-10-19"])("at %s", (defaultVersion) => {
  const startServer = () => startMemoryServer({ defaultVersion });

  test("revise and forget keep the version history", async () => {
    const { requestOk, remember, root } = await startServer();
    const record = await remember(root, "first", { written_by: { kind: "member", id: "forged" } });
    expect(record.written_by.id).not.toBe("forged");
    const { at } = await requestOk(`POST ${root.at}/snapshots`, { name: "before" });
    expect(await requestOk(`PATCH ${record.at}`, { title: "second" })).toMatchObject({ version: 2, supersedes: 1 });
    await requestOk(`DELETE ${record.at}`);
    expect((await requestOk(`GET ${record.at}/history`)).data.map(({ status }) => status)).toEqual([
      "superseded",
      "forgotten",
    ]);
    expect((await requestOk(`GET ${root.at}/records`)).data).toEqual([]);
    expect(getIds((await requestOk(`GET ${root.at}/records?include=all`)).data)).toEqual([record.id]);
    expect(await requestOk(`GET ${record.at}?as_of=${at}`)).toMatchObject({ title: "first", status: "active" });
    expect(getResultTitles(await requestOk(`POST ${root.at}/recall`, { text: "first", as_of: at }))).toEqual(["first"]);
    expect((await requestOk(`GET ${root.at}/snapshots`)).data).toMatchObject([{ name: "before" }]);
  });

  test("a repeated key or episode writes nothing more, and erase removes derived records", async () => {
    const { requestOk, remember, root } = await startServer();
    const rememberWithKey = () => remember(root, "once", {}, { "Idempotency-Key": "k" });
    const { id } = await rememberWithKey();
    expect((await rememberWithKey()).id).toBe(id);
    const observeEpisode = () => requestOk(`POST ${root.at}/observe`, { episodes: [{ content: "It rained." }] });
    const { data } = await observeEpisode();
    expect(data).toMatchObject([{ type: "episode" }, { written_by: { kind: "provider" } }]);
    expect((await observeEpisode()).data).toEqual([]);
    expect(await requestOk(`POST ${root.at}/erase`, { record_ids: [data[0].id] })).toEqual({
      erased: getIds(data),
      unreachable: [],
    });
    expect(getIds((await requestOk(`GET ${root.at}/records?include=all`)).data)).toEqual([id]);
  });

  test("a provider with asynchronous derivation returns a job", async () => {
    const { requestOk, call, clock, services, root } = await startServer();
    services.memories.providers.connected[0].observe.answers = "job";
    const { status, body } = await call(`POST ${root.at}/observe`, { episodes: [{ content: "Later." }] });
    expect([status, body.data]).toEqual([202, []]);
    const getJob = () => requestOk(`GET ${root.at}/jobs/${body.job.id}`);
    expect((await getJob()).status).toBe(defaultVersion === "2026-10-04" ? "pending" : "queued");
    await sleep(clock, 1000);
    expect(await getJob()).toMatchObject({ status: "completed", data: [{ type: "episode" }, { type: "fact" }] });
  });

  test("a file part is filled from the upload, and rejected if the provider does not store its media type", async () => {
    const { sendRequest, call, requestError, create, remember, root } = await startServer();
    const form = new FormData();
    form.set("file", new File(["pixels"], "logo.png", { type: "image/png" }));
    const content = [{ type: "file", file: { id: (await call("POST /v1/files", form)).body.id, name: "forged" } }];
    const record = await remember(root, "logo", { content });
    expect(record.content).toMatchObject([{ file: { name: "logo.png", bytes: 6 }, text_source: "derived" }]);
    expect(await (await sendRequest(`GET ${record.at}/content/0`)).text()).toBe("pixels");
    const least = await create({ provider: "least" });
    expect(await requestError(`POST ${least.at}/records`, { content })).toBe("422 memory_unsupported");
  });

  test("the minimal provider rejects or degrades unsupported operations", async () => {
    const { requestOk, requestError, create, remember } = await startServer();
    expect(getIds((await requestOk("GET /v1/memories/providers")).data)).toEqual(["native", "least"]);
    const least = await create({ provider: "least" });
    const record = await remember(least, "word");
    expect(await requestError(`PATCH ${record.at}`, { title: "x" })).toBe("422 memory_unsupported");
    const recallResult = await requestOk(`POST ${least.at}/recall`, { query: "word", text: "word" });
    expect([getResultTitles(recallResult), recallResult.degraded]).toEqual([["word"], ["query:not_supported"]]);
  });

  test("filters, the graph, queries and operations return the expected records", async () => {
    const { requestOk, requestError, remember, root } = await startServer();
    const dana = await remember(root, "Dana", { type: "entity" });
    const firm = await remember(root, "Firm", { type: "entity" });
    await remember(root, "works", { attributes: { n: 2 }, references: [dana.as("subject"), firm.as("object")] });
    const filters = { or: [{ field: "attributes.n", op: "gt", value: 1 }] };
    expect(getResultTitles(await requestOk(`POST ${root.at}/recall`, { filters }))).toEqual(["works"]);
    const countNeighborNodes = async (hops) =>
      (await requestOk(`POST ${root.at}/graph`, { around: dana.id, hops })).nodes.length;
    expect([await countNeighborNodes(0), await countNeighborNodes(1), await countNeighborNodes(2)]).toEqual([1, 2, 3]);
    const params = { type: "object", required: ["who"], properties: { who: { type: "string" } } };
    await requestOk(`PUT ${root.at}/queries/named`, { body: "$who", params });
    expect((await requestOk(`GET ${root.at}/queries`)).data).toMatchObject([{ name: "named", params }]);
    expect(getResultTitles(await requestOk(`POST ${root.at}/queries/named`, { params: { who: "Dana" } }))).toEqual([
      "Dana",
    ]);
    expect(await requestError(`POST ${root.at}/queries/named`, { params: { who: 1 } })).toBe("422 memory_invalid");
    expect(getResultTitles(await requestOk(`POST ${root.at}/query`, { statement: "firm" }))).toEqual(["Firm"]);
    const task = await remember(root, "call", { type: (await requestOk("GET /v1/memories/types")).data.at(-1).type });
    expect((await requestOk(`POST ${task.at}/operations/complete`, {})).result).toEqual({ state: "done" });
  });

  test("a consolidation locks its memory, stops at its budget and can be reverted", async () => {
    const { requestOk, requestError, clock, root } = await startServer();
    await requestOk(`POST ${root.at}/observe`, { episodes: [{ content: "Same\none" }, { content: "Same\ntwo" }] });
    const getActiveRecordIds = async () => getIds((await requestOk(`GET ${root.at}/records`)).data);
    const before = await getActiveRecordIds();
    async function runConsolidation(body) {
      const { id } = await requestOk(`POST ${root.at}/consolidations`, body);
      expect(await requestError(`DELETE ${root.at}`)).toBe("409 memory_busy");
      await sleep(clock, 1000);
      return requestOk(`GET ${root.at}/consolidations/${id}`);
    }
    expect((await runConsolidation({ budget: { limit: 1 } })).status).toBe("stopped");
    const run = await runConsolidation({});
    expect(run).toMatchObject({ status: "completed", changes: { created: 2, superseded: 1, forgotten: 1 } });
    expect((await requestOk(`GET ${root.at}/consolidations`)).data[0].id).toBe(run.id);
    expect((await requestOk(`GET ${root.at}/consolidations/${run.id}/changes`)).data).toHaveLength(4);
    await requestOk(`POST ${root.at}/consolidations/${run.id}/revert`);
    expect(await getActiveRecordIds()).toEqual(before);
  });
});

test.each([
  {},
  { title: "x".repeat(301) },
  { title: "x", attributes: Array.from({ length: 100 }).reduce((inner) => ({ inner }), {}) },
  { content: [{ type: "image" }] },
  { content: [{ type: "text", text: "x", role: "narrator" }] },
  { content: [{ type: "file", file: { id: "unknown" } }] },
  { title: "x", time: { valid_from: "soon" } },
  { title: "x", references: ["a", "b"].map((record_id) => ({ rel: "subject", record_id })) },
])("a malformed record is rejected (%#)", async (body) => {
  const { requestError, root } = await startMemoryServer();
  expect(await requestError(`POST ${root.at}/records`, body)).toBe("422 memory_invalid");
});

test("a subject holds one value at a time, in whatever order the facts arrive", async () => {
  const { requestOk, remember, root } = await startMemoryServer();
  const person = await remember(root, "Ada", { type: "entity" });
  const rememberResidence = (value, month) =>
    remember(root, value, {
      attributes: { predicate: "home", value, holds: "one" },
      time: { valid_from: `2024-${month}-01T00:00:00Z` },
      references: [person.as("subject")],
    });
  const oslo = await rememberResidence("Oslo", "01");
  const rome = await rememberResidence("Rome", "06");
  expect(rome).toMatchObject({ closed: [oslo.id], conflicts: [] });
  expect(await rememberResidence("Lima", "06")).toMatchObject({ closed: [], conflicts: [rome.id] });
  expect(await rememberResidence("Bern", "03")).toMatchObject({
    closed: [oslo.id],
    time: { valid_to: "2024-06-01T00:00:00.000Z" },
  });
  const ends = (await requestOk(`GET ${oslo.at}/history`)).data.map(({ time }) => time.valid_to?.slice(0, 7));
  expect(ends).toEqual([undefined, "2024-06", "2024-03"]);
  const recallResult = await requestOk(`POST ${root.at}/recall`, { text: "Rome", limit: 1 });
  expect([getResultTitles(recallResult), recallResult.results[1].why]).toEqual([["Rome", "Lima"], ["contradicts"]]);
});

test("prime gives the standing records, newest first, within the budget", async () => {
  const { requestOk, remember, root } = await startMemoryServer();
  const older = await remember(root, "older", { attributes: { standing: true } });
  const newer = await remember(root, "newer", { attributes: { standing: true } });
  await remember(root, "plain");
  expect(getIds((await requestOk(`GET ${root.at}/prime`)).records)).toEqual([newer.id, older.id]);
  expect(await requestOk(`GET ${root.at}/prime?budget=1`)).toMatchObject({
    records: [{ id: newer.id }],
    truncated: true,
  });
});
