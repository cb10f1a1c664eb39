import { expect, test } from "vitest";
import { isUnknownId } from "../../src/common/unknown-id.ts";
import { createRunTag, generateName } from "../../src/driver/run-tag.ts";
import {
  deleteField,
  interceptRequest,
  mutateRequest,
  overrideMethod,
  overrideOptions,
  replaceWithError,
  stubResponse,
} from "../../stubs/patches/index.ts";
import { editJson, setDefaultMemory, startPopulatedServer } from "./populated-server.ts";

const SETTINGS_ROUTE = "GET /v1/harnesses/{harness_id}/memories";
const CORE_OPTIONS = { class: "core", capabilities: { session_listing: false } } as const;

function failRoute(route, isEnabled = () => true, status = 500) {
  return stubResponse(route, isEnabled, replaceWithError(status, "server_error"));
}

test.each([500, 403])("no task runs if the harness's memory settings return %i", async (status) => {
  let isFailing = false;
  const { run, send } = await startPopulatedServer([failRoute(SETTINGS_ROUTE, () => isFailing, status)]);
  const memoryId = await setDefaultMemory(send);
  isFailing = true;
  const report = await run({ only: "T-01" });
  expect(report.agent_tasks).toBe(0);
  expect(report.checks[0].detail).toContain(`${SETTINGS_ROUTE} returned ${status}`);
  expect((await send("GET", `/v1/memories/${memoryId}/records`)).data).toEqual([]);
});

test.each([
  ["T-110", "harness_id"],
  ["C-105", "previous_response_id"],
])("%s stores no turn in the default memory of a server that ignores an unknown %s", async (only, field) => {
  const ignoreField = interceptRequest("POST /v1/responses", async ({ request, next }) => {
    const body = JSON.stringify(await request.json(), (key, value) => (key === field ? undefined : value));
    return next(new Request(request.url, { method: "POST", headers: request.headers, body }));
  });
  const { run, send } = await startPopulatedServer([ignoreField]);
  const memoryId = await setDefaultMemory(send);
  expect((await run({ only })).agent_tasks).toBeGreaterThan(0);
  expect((await send("GET", `/v1/memories/${memoryId}/records`)).data).toEqual([]);
});

test("a server that does not read metadata.memory stores no turn in the default memory", async () => {
  const { run, send } = await startPopulatedServer([
    mutateRequest("POST /v1/responses", deleteField("metadata.memory")),
  ]);
  const memoryId = await setDefaultMemory(send);
  const harnessesBeforeRun = await send("GET", "/v1/harnesses");
  const report = await run({ only: "T-01,S-01,C-01" });
  expect(report.agent_tasks).toBe(1);
  for (const { detail } of report.checks) expect(detail).toContain("ignored metadata.memory");
  expect((await send("GET", `/v1/memories/${memoryId}/records`)).data).toEqual([]);
  expect(await send("GET", "/v1/harnesses")).toEqual(harnessesBeforeRun);
});

test("tasks stop once a turn is found past the first page of the default memory", async () => {
  const { run, send } = await startPopulatedServer([
    overrideMethod("memories.turns", "resolveSessionMemoryId", () => undefined),
  ]);
  const memoryId = await setDefaultMemory(send);
  for (let index = 0; index < 120; index++)
    await send("POST", `/v1/memories/${memoryId}/records`, { type: "fact", content: `Fact ${index}.` });
  const report = await run({ only: "tasks", concurrency: 1 });
  const firstPage = await send("GET", `/v1/memories/${memoryId}/records?limit=100`);
  const { data } = await send("GET", `/v1/memories/${memoryId}/records?limit=100&cursor=${firstPage.next}`);
  expect(JSON.stringify(firstPage)).not.toContain("uhpc-");
  expect(data.filter((record) => JSON.stringify(record).includes("uhpc-")).length).toBeLessThanOrEqual(8);
  expect(report.checks.map(({ detail }) => detail)).toContainEqual(expect.stringContaining("ignored metadata.memory"));
  expect(report.left_behind).toContainEqual(expect.stringMatching(`^records with .* in memory ${memoryId}$`));
});

test("a user's response is kept if the read of its input items fails", async () => {
  let existing = null;
  const { run, send } = await startPopulatedServer([
    overrideOptions(CORE_OPTIONS),
    failRoute("GET /v1/responses/{response_id}/input_items"),
    editJson("POST /v1/responses", (json) => existing ?? json),
  ]);
  existing = await send("POST", "/v1/responses", { input: "A user's prompt." });
  const report = await run({ only: "T-01" });
  expect(await send("GET", `/v1/responses/${existing.id}`)).toMatchObject({ id: existing.id });
  expect(report.left_behind).toContainEqual(expect.stringContaining(`${existing.id}, which the run cannot prove`));
});

test("a user's child memory is kept if the read after the create fails", async () => {
  let childId = null;
  const { run, send, server } = await startPopulatedServer([
    failRoute("GET /v1/memories/{memory_id}"),
    editJson("POST /v1/memories", (json) => ({ ...json, id: childId ?? json.id })),
  ]);
  const parent = await send("POST", "/v1/memories", { name: "parent" });
  childId = (await send("POST", "/v1/memories", { name: "child", parent_id: parent.id })).id;
  await run({ only: "ME-02" });
  expect(server.services.memories.tree.nodes.has(childId)).toBe(true);
});

test("the checks of session cancellation are conclusive on a server without session listing", async () => {
  const { run } = await startPopulatedServer([overrideOptions(CORE_OPTIONS)]);
  const { checks } = await run({ only: "sessions" });
  const cancelChecks = checks.filter(({ title }) => title.includes("POST /v1/sessions/{id}/cancel"));
  expect(new Set(cancelChecks.map(({ outcome }) => outcome))).toEqual(new Set(["pass"]));
});

test("cleanup removes an environment that a released version named, and keeps a copy of it", async () => {
  const { cleanup, send, clock } = await startPopulatedServer();
  const name = `${generateName(createRunTag(clock.now()), "text")} Ünï / Studio`;
  const environment = await send("POST", "/v1/environments", { name });
  await send("POST", "/v1/environments", { name: `${name} copy` });
  expect((await cleanup({ olderThan: 0 })).removed).toEqual([`environment ${environment.id}`]);
});

test("--no-tasks sends no request to a job route of an existing object", async () => {
  const jobPaths = [];
  const { run } = await startPopulatedServer([
    interceptRequest("*", ({ request, next }) => {
      const [, id] = /\/([^/]+)\/(?:observe|consolidations|build)$/.exec(request.url) ?? [];
      if (request.method === "POST" && id && !isUnknownId(id) && !id.startsWith("uhpc-")) jobPaths.push(request.url);
      return next(request);
    }),
  ]);
  const report = await run({ maxTasks: 0 });
  expect(jobPaths).toEqual([]);
  expect(report.checks.filter(({ outcome }) => outcome === "fail" || outcome === "error")).toEqual([]);
});

test.each(["tasks", "checked", "cleaning"])("a run cleans up if onEvent throws on %s", async (type) => {
  const { run, server } = await startPopulatedServer();
  const { harnesses, sessions } = server.services;
  const countObjects = () => [harnesses.byId.size, sessions.byId.size];
  const expectedCounts = countObjects();
  const onEvent = (event) => {
    if (event.type === type) throw new Error("listener failed");
  };
  await expect(run({ only: "T-01,F-01", onEvent })).rejects.toThrow("listener failed");
  expect(countObjects()).toEqual(expectedCounts);
});
