import { expect, test } from "vitest";
import { isDeletable, LEFT_BEHIND_REASONS } from "../../src/runner/cleanup/removal-plan.ts";
import {
  createFailedOutcome,
  deleteField,
  mutateSuccessResponse,
  overrideMethod,
  overrideOptions,
  overrideTaskOutcome,
  patchServices,
  replaceWithError,
  reverseList,
  stubResponse,
} from "../../stubs/patches/index.ts";
import { PRIVILEGES } from "../../stubs/server/memories/model.ts";
import { getOutcomes } from "../outcomes.ts";
import { startPopulatedServer } from "./populated-server.ts";

const skipValidation = () => undefined;

const NO_VALIDATION_PATCHES = [
  overrideMethod("auth", "authenticateRequest", () => "first"),
  overrideMethod("scope", "isVisibleTo", () => true),
  overrideMethod("versions", "negotiateVersion", () => "2026-10-19"),
  overrideMethod("harnesses", "requireSameBase", skipValidation),
  overrideMethod("etags", "requireMatchingEtag", skipValidation),
  overrideMethod("idempotency", "requireSameRequest", skipValidation),
  overrideMethod("sessions", "requireIdle", skipValidation),
  overrideMethod("sessions", "requireSameHarness", skipValidation),
  overrideMethod("environments", "requireUniqueSlug", skipValidation),
  overrideMethod("environments", "requireValidName", skipValidation),
  overrideMethod("memories.access", "getEffectivePrivileges", () => [...PRIVILEGES]),
  patchServices(({ harnesses, responses, runner, tasks }) => {
    // A session may now run several tasks, and each can be cancelled.
    responses.cancelResponse = (turn) => {
      for (const task of runner.running) if (task.turn === turn) tasks.cancelTask(task);
    };
    harnesses.getMutableHarness = (caller, id) => harnesses.getHarness(caller, id);
  }),
];

test("a run leaves the server as it was", async () => {
  const { run, getSnapshot } = await startPopulatedServer();
  const before = getSnapshot();
  const report = await run();
  expect(report.agent_tasks).toBeGreaterThan(20);
  expect(new Set(report.left_behind.map((object) => object.replace(/ \w+/, "")))).toEqual(
    new Set([`upload${LEFT_BEHIND_REASONS.upload}`, `session${LEFT_BEHIND_REASONS.retired}`]),
  );
  expect(getSnapshot()).toEqual(before);
});

test("a failing run restores the server state when harness creation returns no id and the agent crashes", async () => {
  const { run, getSnapshot } = await startPopulatedServer([
    mutateSuccessResponse("POST /v1/harnesses", deleteField("id")),
    overrideTaskOutcome(() => createFailedOutcome("harness_error", "It exited.")),
  ]);
  const before = getSnapshot();
  expect((await run()).verdict).toBe("failed");
  expect(getSnapshot()).toEqual(before);
});

test.each([500, 3_000, 5_000])("a run that is interrupted after %i ms restores the server state", async (ms) => {
  const { run, getSnapshot, clock } = await startPopulatedServer();
  const before = getSnapshot();
  const interruption = new AbortController();
  clock.schedule(ms, () => interruption.abort());
  const report = await run({ signal: interruption.signal });
  expect(report.interrupted).toBe(true);
  expect(report.left_behind.filter(isDeletable)).toEqual([]);
  expect(getSnapshot()).toEqual(before);
});

test("a run restores the state of a server that rejects no request", async () => {
  const { run, getSnapshot } = await startPopulatedServer(NO_VALIDATION_PATCHES);
  const before = getSnapshot();
  expect((await run()).verdict).toBe("failed");
  expect(getSnapshot()).toEqual(before);
});

const SHARED_SESSION_PATCH = patchServices(({ sessions }) => {
  const draft = sessions.buildSession.bind(sessions);
  sessions.buildSession = (caller, harness) =>
    [...sessions.byId.values()].find((session) => session.owner === caller.principal && session.harness === harness) ??
    draft(caller, harness);
});

test.each([
  ["its turns", [], undefined],
  [
    "turns with no prompt",
    [mutateSuccessResponse("GET /v1/sessions/{session_id}/turns", deleteField("turns.*.user"))],
    "sessions",
  ],
  [
    "no turns",
    [stubResponse("GET /v1/sessions/{session_id}/turns", () => true, replaceWithError(500, "server_error"))],
    "sessions",
  ],
])("a session that the server puts the run's tasks into is kept, with its link, given %s", async (_, patches, only) => {
  const { run, getSnapshot } = await startPopulatedServer([SHARED_SESSION_PATCH, ...patches]);
  const before = Object.keys(getSnapshot());
  const report = await run({ concurrency: 1, only });
  expect(Object.keys(getSnapshot())).toEqual(expect.arrayContaining(before));
  expect(report.verdict).toBe("failed");
  expect(report.left_behind).toContainEqual(expect.stringMatching(/^session .*may hold other work/));
});

test("two concurrent runs give the same verdicts as a single run", async () => {
  // With the newest harness listed first, a later run could take one of the earlier run's for its tasks.
  const { run, getSnapshot, clock } = await startPopulatedServer([
    mutateSuccessResponse("GET /v1/harnesses", reverseList("harnesses")),
  ]);
  const before = getSnapshot();
  const alone = getOutcomes(await run());
  const later = new Promise((resolve) => clock.schedule(1_000, () => resolve(run())));
  expect((await Promise.all([run(), later])).map(getOutcomes)).toEqual([alone, alone]);
  expect(getSnapshot()).toEqual(before);
});

test("sessions that an Extended server cannot delete are reported as left behind", async () => {
  const deletions = ["DELETE /v1/sessions/{session_id}", "DELETE /v1/traces/{session_id}"];
  const { run } = await startPopulatedServer([
    overrideOptions({ class: "extended" }),
    stubResponse(deletions, () => true, replaceWithError(405, "x_method")),
  ]);
  const report = await run({ only: "T-01" });
  expect(report).toMatchObject({
    agent_tasks: 1,
    left_behind: [expect.stringMatching(/^session .* no endpoint to delete$/)],
  });
});
