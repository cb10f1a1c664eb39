import { expect, test } from "vitest";
import { createRunTag, generateName } from "../../src/driver/run-tag.ts";
import { overrideMethod, overrideOptions, replaceWithError, stubResponse } from "../../stubs/patches/index.ts";
import { getOutcomes } from "../outcomes.ts";
import { editJson, setDefaultMemory, startPopulatedServer } from "./populated-server.ts";

test.each([
  ["harnesses", "F-01", true],
  ["environments", "EN-01", true],
  ["environments", "EN-01", false],
  ["memories", "ME-02", true],
  ["memories", "ME-02", false],
])(
  "a create of %s that echoes the name with an existing id changes nothing (%s, listed: %s)",
  async (collection, only, isListed) => {
    let existingId = null;
    const { run, getSnapshot, send } = await startPopulatedServer([
      editJson(`POST /v1/${collection}`, (json) => ({ ...json, id: existingId ?? json.id })),
      stubResponse(`GET /v1/${collection}`, () => !isListed, replaceWithError(500, "server_error")),
    ]);
    existingId = (await send("POST", `/v1/${collection}`, { name: "user", base: "scripted" })).id;
    const before = getSnapshot();
    const report = await run({ only });
    expect(isListed ? getSnapshot() : getSnapshot()[existingId]).toEqual(isListed ? before : before[existingId]);
    expect(report.left_behind).toContainEqual(expect.stringContaining(`${existingId}, which the run cannot prove`));
  },
);

test.each([
  ["lists sessions", []],
  ["lists no sessions", [overrideOptions({ class: "core", capabilities: { session_listing: false } })]],
])("a user's response that a server which %s returns for a task is kept", async (_, patches) => {
  let existing = null;
  const { run, getSnapshot, send } = await startPopulatedServer([
    ...patches,
    editJson("POST /v1/responses", (json) => existing ?? json),
  ]);
  existing = await send("POST", "/v1/responses", { input: "A user's prompt." });
  const before = getSnapshot();
  const report = await run({ only: "T-01" });
  expect(getSnapshot()).toMatchObject(before);
  expect(report.left_behind).toContainEqual(expect.stringContaining(existing.metadata.session_id));
});

test("a session to which a user adds a turn is kept whole", async () => {
  let isArmed = false;
  let turn = null;
  const { run, send } = await startPopulatedServer([
    editJson("POST /v1/responses", async (json) => {
      if (!isArmed) return json;
      isArmed = false;
      turn = await send("POST", "/v1/responses", { input: "A user's turn.", previous_response_id: json.id });
      return json;
    }),
  ]);
  isArmed = true;
  const report = await run({ only: "T-01" });
  const sessionId = turn.metadata.session_id;
  expect((await send("GET", `/v1/sessions/${sessionId}/turns`)).turns).toHaveLength(2);
  expect(report.left_behind).toEqual([`session ${sessionId}, which may hold other work`]);
});

test("a memory below which a user creates one is kept, and so is a user's copy of its name", async () => {
  let isArmed = false;
  const userIds = [];
  const { run, send, getSnapshot } = await startPopulatedServer([
    editJson("POST /v1/memories", async (json) => {
      if (!isArmed) return json;
      isArmed = false;
      for (const body of [{ name: "user", parent_id: json.id }, { name: `${json.name} copy` }])
        userIds.push((await send("POST", "/v1/memories", body)).id);
      return json;
    }),
  ]);
  isArmed = true;
  const report = await run({ only: "ME-02" });
  expect(Object.keys(getSnapshot())).toEqual(expect.arrayContaining(userIds));
  expect(report.left_behind).toContainEqual(expect.stringMatching(/^memory .* depend on$/));
  expect(report.left_behind).toContainEqual(expect.stringContaining(userIds[1]));
});

test("cleanup keeps a session with a user's turn, and a name that only starts with a run tag", async () => {
  const { cleanup, getSnapshot, send, clock } = await startPopulatedServer();
  const runTag = createRunTag(clock.now());
  await send("POST", "/v1/environments", { name: `${generateName(runTag, "project")} backup` });
  const { id } = await send("POST", "/v1/responses", { input: `(${runTag})\nHello.` });
  await send("POST", "/v1/responses", { input: "A user's turn.", previous_response_id: id });
  const before = getSnapshot();
  const { removed, kept } = await cleanup({ olderThan: 0 });
  expect([removed.length, kept.length]).toEqual([0, 2]);
  expect(getSnapshot()).toEqual(before);
});

test.each([-86_400, 86_400])("an interrupted task is removed if the server's clock is off by %i s", async (offset) => {
  const shiftTimestamps = (json) =>
    JSON.parse(JSON.stringify(json), (key, value) => (/^(created|updated)_at$/.test(key) ? value + offset : value));
  const { run, getSnapshot, clock } = await startPopulatedServer([editJson("GET /v1/sessions", shiftTimestamps)]);
  const before = getSnapshot();
  const interruption = new AbortController();
  clock.schedule(500, () => interruption.abort());
  const report = await run({ only: "T-01", signal: interruption.signal });
  expect(report).toMatchObject({ interrupted: true, left_behind: [] });
  expect(getSnapshot()).toEqual(before);
});

test("a harness's default memory stores no turn, and changes no outcome", async () => {
  const { run, getSnapshot, send } = await startPopulatedServer();
  const expected = getOutcomes(await run());
  await setDefaultMemory(send);
  const before = getSnapshot();
  expect(getOutcomes(await run())).toEqual(expected);
  expect(getSnapshot()).toEqual(before);
});

test("no task runs on a harness with a default memory if the temporary one cannot be granted", async () => {
  let isRejected = false;
  const { run, getSnapshot, send } = await startPopulatedServer([
    stubResponse("POST /v1/memories/{memory_id}/grants", () => isRejected, replaceWithError(403, "memory_forbidden")),
  ]);
  await setDefaultMemory(send);
  isRejected = true;
  const before = getSnapshot();
  const report = await run({ only: "T-01" });
  expect(report.agent_tasks).toBe(0);
  expect(report.checks[0].detail).toContain("--harness-id");
  expect(getSnapshot()).toEqual(before);
});

test("a test of an older version leaves no temporary memory", async () => {
  const { run, getSnapshot, send } = await startPopulatedServer();
  await setDefaultMemory(send);
  const before = getSnapshot();
  expect(await run({ only: "T-01", protocolVersion: "2026-09-28" })).toMatchObject({ agent_tasks: 1, left_behind: [] });
  expect(getSnapshot()).toEqual(before);
});

test("records that a server stores despite metadata.memory are reported", async () => {
  const { run, send } = await startPopulatedServer([
    overrideMethod("memories.turns", "resolveSessionMemoryId", () => undefined),
  ]);
  await setDefaultMemory(send);
  expect((await run({ only: "T-01" })).left_behind).toEqual([
    expect.stringMatching(/^records with uhpc-.* in memory /),
  ]);
});
