import { describe, test, vi } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { systemClock } from "../../src/common/clock.ts";
import { LIMITS } from "../../src/common/limits.ts";
import { exitStatusOf, runSuite } from "../../src/index.ts";
import { runChecks } from "../../src/runner/run.ts";
import {
  createFailedOutcome,
  mutateSuccessResponse,
  overrideMethod,
  rewriteSseFrames,
  setField,
} from "../../stubs/patches/index.ts";
import { getOutcomes } from "../outcomes.ts";
import { BAD_BODIES, BAD_STREAMS } from "./fault-injection.ts";
import {
  createStaticHandler,
  getProblemMessages,
  interceptRoute,
  KEY,
  runSuiteAgainst,
  withServer,
} from "./helpers.ts";
import { createIdleClock } from "./idle-clock.ts";

vi.setConfig({ maxConcurrency: 30 });

const MODELS = /^GET \/v1\/models$/;
const TASKS = /^POST \/v1\/responses$/;

const TIMEOUT_MESSAGE = /no complete|not finish|not observed|too busy/;

const sendCompletedResponse = createStaticHandler(200, "application/json", '{"id":"resp_1","status":"completed"}', {
  "uhp-version": "2026-10-19",
});

const countRequests = (requests, pattern) =>
  requests.filter(({ method, url }) => pattern.test(`${method} ${url}`)).length;

const runOnClock = (url, options, clock = createIdleClock()) =>
  runChecks(CHECKS, { url, apiKey: KEY, ...options }, { clock });

// Two groups, so that no case with a short timeout competes for CPU with one that transfers megabytes.
describe.each([
  ["sends an oversized or invalid HTTP response", false, 50],
  ["causes a timeout", true, 3],
])("a server that %s", (_, isTimeoutCase, taskTimeout) => {
  const createClock = () => (isTimeoutCase ? createIdleClock() : systemClock);
  const selectCases = (table) =>
    Object.entries(table).filter(
      ([, [, expectedMessage]]) => TIMEOUT_MESSAGE.test(expectedMessage.source) === isTimeoutCase,
    );

  test.concurrent.for(selectCases(BAD_BODIES))(
    "%s is reported, and only its own check is skipped",
    async ([, [handler, expectedMessage]], { expect }) => {
      const report = await withServer({ proxyHandler: interceptRoute(MODELS, handler) }, ({ url }) =>
        runOnClock(url, { only: "D-01,H-03", taskTimeout }, createClock()),
      );
      expect(getOutcomes(report)).toEqual({ "D-01": "pass", "H-03": "skip" });
      expect(report.checks[1].detail).toMatch(expectedMessage);
      expect(getProblemMessages(report)).toMatch(expectedMessage);
      expect([report.verdict, exitStatusOf(report)]).toEqual(["partial", 2]);
    },
  );

  test.concurrent.for(selectCases(BAD_STREAMS))(
    "%s is reported, and its task is sent once",
    ([, [handler, expectedMessage]], { expect }) => {
      // Without a stored response, the run polls for a lagging replica until the long taskTimeout.
      const proxyHandler = (proxyContext) =>
        !isTimeoutCase && proxyContext.route === "GET /v1/responses/resp_1"
          ? sendCompletedResponse(proxyContext)
          : interceptRoute(TASKS, handler)(proxyContext);
      return withServer({ proxyHandler }, async ({ url, requests }) => {
        const report = await runOnClock(url, { only: "S-06", taskTimeout }, createClock());
        expect(getOutcomes(report)["S-06"]).toMatch(/skip|fail/);
        expect(getProblemMessages(report)).toMatch(expectedMessage);
        expect(exitStatusOf(report)).not.toBe(0);
        expect(countRequests(requests, TASKS)).toBe(1);
      });
    },
  );
});

describe.concurrent("a faulty server", () => {
  test("invalid UTF-8 is evaluated, and the report stays well-formed", async ({ expect }) => {
    const proxyHandler = interceptRoute(
      MODELS,
      createStaticHandler(200, "application/json", Buffer.from('{"backends":"\xff\xed\xa0\x80"}', "latin1")),
    );
    const report = await runSuiteAgainst({ proxyHandler }, { only: "H-03" });
    expect(getOutcomes(report)).toEqual({ "H-03": "fail" });
    expect(report.exchanges[0].response.body.isWellFormed()).toBe(true);
  });

  test("a cursor that loops is followed only until it repeats", async ({ expect }) => {
    const patches = [mutateSuccessResponse("GET /v1/sessions", setField("next_cursor", "same"))];
    let followed = 0;
    const proxyHandler = ({ request, forward }) => {
      if (request.url.includes("cursor=same")) followed++;
      request.url = request.url.replace(/&?cursor=same/, "");
      return forward();
    };
    const report = await runSuiteAgainst(
      { patches, proxyHandler },
      { only: "sessions.list-cursor,sessions.list-end-explicit" },
    );
    expect(report.verdict).toBe("failed");
    expect(followed).toBeGreaterThan(0);
    expect(followed).toBeLessThan(LIMITS.pages);
  });

  test.for([
    ["crashes", ({ crash }) => crash()],
    ["stops responding", () => {}],
  ])("a server that %s halfway ends the run, with the report so far", ([, simulateOutage], { expect }) => {
    const proxyHandler = (proxyContext) =>
      proxyContext.requests.length > 20 ? simulateOutage(proxyContext) : proxyContext.forward();
    return withServer({ proxyHandler }, async ({ url, requests }) => {
      const report = await runOnClock(url, { class: "core", taskTimeout: 3 });
      expect(getProblemMessages(report)).toMatch(
        /The server stopped responding|endpoints returned no usable HTTP response/,
      );
      expect(report.summary).toMatchObject({ fail: 0, error: 0 });
      expect(getOutcomes(report)["D-01"]).toBe("pass");
      expect(exitStatusOf(report)).toBe(2);
      expect(requests.length).toBeLessThan(120);
    });
  });

  test("no task is sent after an interruption", ({ expect }) =>
    withServer({}, async ({ url, requests }) => {
      const interruption = new AbortController();
      const onEvent = ({ type }) => type === "planned" && interruption.abort();
      const report = await runSuite({ url, apiKey: KEY, class: "core", signal: interruption.signal, onEvent });
      expect([exitStatusOf(report), countRequests(requests, TASKS)]).toEqual([130, 0]);
    }));

  test("a cancel request that hangs does not block the run, and its task is reported", async ({ expect }) => {
    const report = await withServer({ proxyHandler: interceptRoute(/cancel$/, () => {}), taskMs: 600_000 }, ({ url }) =>
      runOnClock(url, { only: "S-06", taskTimeout: 3 }),
    );
    expect(report.left_behind.join()).toMatch(/running task resp_/);
    expect(report.left_behind.join()).not.toMatch(/session/);
  });

  test("an invalid task that is accepted and never ends times out and is counted", async ({ expect }) => {
    const proxyHandler = interceptRoute(TASKS, () => {});
    const report = await withServer({ proxyHandler, class: "core" }, ({ url }) =>
      runOnClock(url, { only: "tasks.input-required", taskTimeout: 1 }),
    );
    expect(report.problems.map(({ kind }) => kind)).toEqual(["task_timeout"]);
    expect(report.agent_tasks).toBeGreaterThan(0);
    expect(report.left_behind.join()).toMatch(/whose id was not received/);
  });

  test("a harness with no model key gives one diagnosis and at most one failure", async ({ expect }) => {
    const patches = [
      overrideMethod("agent", "runTurn", async () =>
        createFailedOutcome("provider_error", "No API key for the model."),
      ),
    ];
    const report = await runSuiteAgainst({ patches }, { class: "core" });
    expect(getProblemMessages(report)).toMatch(/^Every agent task failed \(No API key for the model\.\)[^\n]*$/);
    // The catalogue listed the model as available, which violates a separate requirement.
    expect(report.summary.fail).toBeLessThanOrEqual(1);
    expect(exitStatusOf(report)).toBe(2);
  });

  test("buffering is reported", async ({ expect }) => {
    const buffered = rewriteSseFrames(async function* (frames) {
      let all = "";
      for await (const frame of frames) all += frame;
      yield all;
    });
    const report = await runSuiteAgainst({ patches: [buffered], taskMs: 800 }, { only: "S-09" });
    expect(report.checks[0].detail).toMatch(/buffering/);
  });
});

describe.concurrent("retries", () => {
  /** Applies `handler` to the first request that matches `pattern`. */
  const interceptFirstRequest = (pattern, handler) =>
    interceptRoute(pattern, (proxyContext) =>
      countRequests(proxyContext.requests, pattern) === 1 ? handler(proxyContext) : proxyContext.forward(),
    );
  const destroySocket = ({ request }) => request.socket.destroy();

  test("a read is retried after a connection reset", async ({ expect }) => {
    expect(
      getOutcomes(
        await runSuiteAgainst({ proxyHandler: interceptFirstRequest(MODELS, destroySocket) }, { only: "H-03" }),
      ),
    ).toEqual({ "H-03": "pass" });
  });

  test.for([
    ["a cut connection", destroySocket, 1],
    ["a bare 503", createStaticHandler(503, "text/html", "busy"), 1],
    ["a proxy's 504", createStaticHandler(504, "text/html", "timeout"), 1],
    ["a 429", createStaticHandler(429, "text/html", "later"), 2],
    [
      "harness_unavailable",
      createStaticHandler(503, "application/json", '{"error":{"code":"harness_unavailable"}}'),
      2,
    ],
  ])("after %s, a task is sent again only if it cannot have started", ([, handler, times], { expect }) =>
    withServer({ proxyHandler: interceptFirstRequest(TASKS, handler) }, async ({ url, requests }) => {
      const report = await runSuite({ url, apiKey: KEY, only: "T-02" });
      expect(countRequests(requests, TASKS)).toBe(times);
      expect(getOutcomes(report)["T-02"]).toBe(times === 1 ? "skip" : "pass");
    }),
  );
});
