import { describe, expect, test } from "vitest";
import { exitStatusOf, planSuite } from "../../src/index.ts";
import { isFailureOrError } from "../../src/report/verdict.ts";
import { mutateAnyResponse, mutateErrorResponse, setField, setHeader } from "../../stubs/patches/index.ts";
import { DEFAULT_SECOND_API_KEY } from "../../stubs/server/options.ts";
import { getOutcomes } from "../outcomes.ts";
import {
  createStaticHandler,
  getProblemMessages,
  interceptRoute,
  KEY,
  runSuiteAgainst,
  withServer,
} from "./helpers.ts";

const MODELS_ROUTE = /^GET \/v1\/models$/;
const TASKS_ROUTE = /^POST \/v1\/responses$/;
const NGINX_PAGE = "<html><center><h1>Error</h1></center><hr><center>nginx/1.26.3</center></html>";

function buildErrorHandler(status, type, code) {
  const error = { type, code, message: "The key was rejected.", param: null, detail: null };
  return (proxyContext) => {
    const headers = { "uhp-version": proxyContext.request.headers["uhp-version"] ?? "2026-10-19" };
    return createStaticHandler(status, "application/json", JSON.stringify({ error }), headers)(proxyContext);
  };
}

const rejectAsExpired = buildErrorHandler(401, "authentication_error", "invalid_credential");
const rejectForScope = buildErrorHandler(403, "permission_error", "insufficient_scope");

/** Applies `handler` to the requests that satisfy `predicate`, and forwards the others. */
function buildProxyHandler(predicate, handler) {
  return (proxyContext) => (predicate(proxyContext) ? handler(proxyContext) : proxyContext.forward());
}

function hasKey({ request }, key) {
  return request.headers.authorization === `Bearer ${key}`;
}

function expectNoVerdict(report, messagePattern) {
  expect(report.checks.filter(isFailureOrError).map(({ id, detail }) => `${id}: ${detail}`)).toEqual([]);
  expect(getProblemMessages(report)).toMatch(messagePattern);
  expect(exitStatusOf(report)).toBe(2);
}

describe("a proxy that responds instead of the server", () => {
  test.for([
    [404, "text/plain", "404 page not found", 40],
    [404, "application/json", '{"message":"no Route matched"}', 1],
    [500, "text/html", "<h1>Internal error</h1>", 1],
    [500, "text/plain", "Internal Server Error", 40],
    [200, "text/html", "<h1>Maintenance</h1>", 40],
    [401, "application/json", '{"error":{"code":"gateway_unauthorized"}}', 10],
  ])("%i %s %j for %i requests gives exit status 2", async ([status, mediaType, body, requestCount]) => {
    const isInOutage = ({ requests }) => requests.length >= 60 && requests.length < 60 + requestCount;
    const proxyHandler = buildProxyHandler(isInOutage, createStaticHandler(status, mediaType, body));
    expectNoVerdict(await runSuiteAgainst({ proxyHandler }, { class: "core" }), /a proxy responded/);
  });

  test.for([
    ["a firewall's page", createStaticHandler(403, "text/html", "<h1>Request blocked</h1>")],
    ["a firewall's text", createStaticHandler(403, "text/plain", "Forbidden")],
    ["a size limit's page", createStaticHandler(413, "text/html", "<h1>Too large</h1>")],
    ["a page that names nginx", createStaticHandler(500, "text/html", NGINX_PAGE)],
    ["another Server header", createStaticHandler(404, "application/json", "{}", { server: "edge" })],
  ])("%s on one route gives exit status 2", async ([, handler]) => {
    const report = await runSuiteAgainst(
      { proxyHandler: interceptRoute(MODELS_ROUTE, handler) },
      { only: "H-03,E-101,V-101,D-104" },
    );
    expectNoVerdict(report, /GET \/v1\/models: a proxy responded/);
  });

  test("a task that a router rejected once is sent again, and one that got a 500 page is not", async () => {
    for (const [status, outcome, expectedCount] of [
      [404, "pass", 2],
      [500, "skip", 1],
    ]) {
      let taskRequestCount = 0;
      const isFirstTask = ({ route }) => TASKS_ROUTE.test(route) && ++taskRequestCount === 1;
      const report = await runSuiteAgainst(
        { proxyHandler: buildProxyHandler(isFirstTask, createStaticHandler(status, "text/html", "")) },
        { only: "T-02" },
      );
      expect([getOutcomes(report)["T-02"], taskRequestCount]).toEqual([outcome, expectedCount]);
      expectNoVerdict(report, /a proxy responded/);
    }
  });

  test("a finding about a header names the proxy that the response passed through", async () => {
    const patches = [mutateAnyResponse("*", setHeader("UHP-Version", null), setHeader("Server", "nginx/1.26.3"))];
    const [check] = (await runSuiteAgainst({ patches }, { only: "V-101" })).checks;
    expect([check.outcome, check.detail]).toEqual(["fail", expect.stringContaining("the proxy nginx")]);
  });
});

describe("a violation by the server itself still fails", () => {
  test.for([
    [404, "text/plain", "404 page not found"],
    [404, "text/html", "<pre>Cannot GET</pre>"],
    [500, "text/plain", "Internal Server Error"],
  ])("a deterministic %i %s with no UHP-Version and no envelope", async ([status, mediaType, body]) => {
    const patches = [
      mutateErrorResponse(
        404,
        setHeader("UHP-Version", null),
        setHeader("Content-Type", mediaType),
        setField("", body),
      ),
    ];
    const proxyHandler = interceptRoute(MODELS_ROUTE, createStaticHandler(status, mediaType, body));
    const report = await runSuiteAgainst({ patches, proxyHandler }, { only: "H-03,E-101,V-101" });
    expect(getOutcomes(report)).toEqual({ "H-03": "fail", "E-101": "fail", "V-101": "fail" });
    expect([report.problems, exitStatusOf(report)]).toEqual([[], 1]);
    expect(report.checks.find(({ id }) => id === "H-03").detail.includes("a proxy")).toBe(status !== 500);
  });

  test("a framework's 500 page for a malformed task", async () => {
    const report = await runSuiteAgainst(
      { proxyHandler: interceptRoute(TASKS_ROUTE, createStaticHandler(500, "text/html", "<h1>500</h1>")) },
      {
        only: "tasks.input-required",
      },
    );
    expect([report.problems, exitStatusOf(report)]).toEqual([[], 1]);
  });

  test("a 401 for a valid key on one route", async () => {
    const proxyHandler = buildProxyHandler(
      (proxyContext) => MODELS_ROUTE.test(proxyContext.route) && hasKey(proxyContext, KEY),
      rejectAsExpired,
    );
    const report = await runSuiteAgainst({ proxyHandler }, { only: "A-103" });
    expect([getOutcomes(report), report.problems]).toEqual([{ "A-103": "fail" }, []]);
  });
});

describe("a key that cannot be used gives exit status 2", () => {
  const options = { class: "extended", secondApiKey: DEFAULT_SECOND_API_KEY };

  test.for([
    ["--api-key", KEY, 80],
    ["--second-api-key", DEFAULT_SECOND_API_KEY, 4],
  ])("%s expires during the run", async ([flag, key, acceptedCount]) => {
    let keyedRequestCount = 0;
    const proxyHandler = buildProxyHandler(
      (proxyContext) => hasKey(proxyContext, key) && ++keyedRequestCount > acceptedCount,
      rejectAsExpired,
    );
    expectNoVerdict(await runSuiteAgainst({ proxyHandler }, options), new RegExp(`no longer accepts ${flag}`));
  });

  test("--api-key is rejected for one request", async () => {
    let modelsRequestCount = 0;
    const proxyHandler = buildProxyHandler(
      ({ route }) => MODELS_ROUTE.test(route) && ++modelsRequestCount === 1,
      rejectAsExpired,
    );
    expectNoVerdict(await runSuiteAgainst({ proxyHandler }, { only: "H-03" }), /rejected --api-key.*then accepted/);
  });

  test.for([
    ["--api-key", /^(POST|PUT|DELETE) /, KEY],
    ["--api-key", /^DELETE /, KEY],
    ["--api-key", / \/v1\/(sessions|files)/, KEY],
    ["--second-api-key", /^(POST|PUT|DELETE) /, DEFAULT_SECOND_API_KEY],
    ["--second-api-key", / \/v1\/(sessions|responses)/, DEFAULT_SECOND_API_KEY],
  ])("%s lacks the scope for %s", async ([flag, routePattern, key]) => {
    const proxyHandler = buildProxyHandler(
      (proxyContext) => hasKey(proxyContext, key) && routePattern.test(proxyContext.route),
      rejectForScope,
    );
    expectNoVerdict(await runSuiteAgainst({ proxyHandler }, options), new RegExp(`${flag} lacks the scope`));
  });

  test("--second-api-key may create memories but not change them", async () => {
    const isChange = (proxyContext) =>
      hasKey(proxyContext, DEFAULT_SECOND_API_KEY) && /^(PUT|DELETE) /.test(proxyContext.route);
    const report = await runSuiteAgainst(
      { proxyHandler: buildProxyHandler(isChange, rejectForScope) },
      { only: "ME-141,ME-142,ME-144,ME-145", secondApiKey: DEFAULT_SECOND_API_KEY },
    );
    expectNoVerdict(report, /--second-api-key lacks the scope/);
  });
});

test("whitespace around a header value is not part of it", async () => {
  const proxyHandler = ({ response, forward }) => {
    const writeHead = response.writeHead.bind(response);
    response.writeHead = (status, headers) =>
      writeHead(status, { ...headers, "uhp-version": ` ${headers["uhp-version"]} \t` });
    return forward();
  };
  const report = await runSuiteAgainst({ proxyHandler }, { only: "lifecycle.supported-version-honoured" });
  expect(new Set(Object.values(getOutcomes(report)))).toEqual(new Set(["pass"]));
});

describe("the default harness", () => {
  const MODELS_BY_HARNESS = {
    none: [{ id: "a", available: false }],
    other: [
      { id: "a", available: false },
      { id: "b", available: true },
    ],
    usable: [{ id: "a", available: true }],
  };

  test.for([
    [["none", "other", "usable"], undefined, "usable"],
    [["none", "other"], undefined, "other"],
    [["none", "usable", "other"], "b", "other"],
    [["usable", "other"], undefined, "usable"],
  ])("among %j, with the model %s, is %s", ([ids, model, expectedId]) => {
    const proxyHandler = (proxyContext) => {
      const [, harnessId] = /^GET \/v1\/harnesses(?:\/(\w+)\/models)?$/.exec(proxyContext.route) ?? [undefined, null];
      if (harnessId === null) return proxyContext.forward();
      const body = harnessId
        ? { models: MODELS_BY_HARNESS[harnessId] }
        : { harnesses: ids.map((id) => ({ id, name: id, defaultModel: "a" })) };
      return createStaticHandler(200, "application/json", JSON.stringify(body), { "uhp-version": "2026-10-19" })(
        proxyContext,
      );
    };
    return withServer({ proxyHandler }, async ({ url }) => {
      expect((await planSuite({ url, apiKey: KEY, model, only: "T-02" })).harness.id).toBe(expectedId);
    });
  });
});
