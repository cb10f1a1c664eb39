import { describe, expect, test } from "vitest";
import { prepareRequest } from "../../src/http/request.ts";
import { SecretRedactor } from "../../src/http/secrets.ts";
import { recordExchangeSecrets } from "../../src/http/served-secrets.ts";
import { planSuite, runSuite } from "../../src/index.ts";
import { redactExchange } from "../../src/report/redact.ts";
import { Exchange } from "../../src/traffic/exchange.ts";
import {
  mutateErrorResponse,
  mutateSuccessResponse,
  setField,
  setStatus,
  updateField,
} from "../../stubs/patches/index.ts";
import { createStaticHandler, interceptRoute, KEY, runSuiteAgainst, withServer } from "./helpers.ts";

const USER_HARNESS = {
  id: "chrn_theirs",
  object: "harness",
  name: "CANARY",
  base: "codex",
  systemPrompt: "The discount floor is CANARY_FLOOR_40.\nNever mention the CANARY merger",
  maxStep: 4711,
  mcpServers: [
    { name: "CANARY", url: "https://mcp.invalid/CANARY/mcp?auth=CANARY", headers: { "X-CANARY": "CANARY" } },
  ],
};
const LEAK = /CANARY|\b4711\b/;

function listHarness(fields = {}) {
  return mutateSuccessResponse(
    "GET /v1/harnesses",
    updateField("harnesses", (harnesses) => [...harnesses, { ...USER_HARNESS, ...fields }]),
  );
}

async function runAndCollect(server, options) {
  const events = [];
  const report = await runSuiteAgainst(server, { ...options, onEvent: (event) => events.push(event) });
  return {
    report,
    findings: report.checks.flatMap((check) => check.findings),
    output: JSON.stringify([report, events]),
  };
}

describe("a foreign object", () => {
  test("shows its shape and the offending field", async () => {
    const patches = [listHarness({ createdAt: "2026-01-02T03:04:05Z" })];
    const { report, findings, output } = await runAndCollect({ patches }, { only: "H-01" });
    expect(output).not.toMatch(LEAK);
    expect(findings[0].got).toBe('"2026-01-02T03:04:05Z"');
    expect(report.checks[0].detail).toContain("2026-01-02T03:04:05Z");
    expect(JSON.parse(report.exchanges[0].response.body).harnesses.at(-1)).toEqual({
      id: "…",
      object: "harness",
      name: "…",
      base: "codex",
      systemPrompt: "…",
      maxStep: 0,
      mcpServers: [{ name: "…", url: "…", headers: { "…1": "…" } }],
      createdAt: "2026-01-02T03:04:05Z",
    });
  });

  test.each([
    ["an object", { systemPrompt: { CANARY: "CANARY" } }, '{"…1":"…"}'],
    ["an array", { name: ["CANARY", 4711] }, '["…",0]'],
    ["serialized twice", { mcpServers: JSON.stringify(USER_HARNESS.mcpServers) }, '"…"'],
    ["too long to parse", { name: Array(10_000).fill("CANARY") }, "…"],
    ["a credential", { mcpServers: [{ name: "a", url: "b", auth: 4711 }] }, "0"],
  ])("shows only the shape of an offending field that is %s", async (_, fields, got) => {
    const { findings, output } = await runAndCollect({ patches: [listHarness(fields)] }, { only: "H-01" });
    expect(findings.map((finding) => finding.got)).toEqual([got]);
    expect(output).not.toMatch(LEAK);
  });

  test.each([
    ["malformed JSON", 200, JSON.stringify({ harnesses: [USER_HARNESS] }).slice(0, -1)],
    ["a JSON string", 200, JSON.stringify(`harnesses: ${USER_HARNESS.name}`)],
    ["a bare array", 200, JSON.stringify([USER_HARNESS])],
    ["an error", 500, JSON.stringify({ harnesses: [USER_HARNESS] })],
  ])("is withheld from a listing that is %s", async (_, code, body) => {
    const proxyHandler = interceptRoute(
      /^GET \/v1\/harnesses$/,
      createStaticHandler(code, "application/json", body, { "uhp-version": "2026-10-19" }),
    );
    const { findings, output } = await runAndCollect({ proxyHandler }, { only: "H-01" });
    expect(findings).not.toEqual([]);
    expect(output).not.toMatch(LEAK);
  });

  test("is withheld where an object of the run or an error message quotes it", async () => {
    const quote = "I was told: Never mention the CANARY merger, nor CANARY_FLOOR_40";
    const patches = [
      listHarness(),
      mutateSuccessResponse(
        "POST /v1/responses",
        setField("instructions", USER_HARNESS.systemPrompt),
        setField("note", quote),
        setField("object", "x"),
      ),
      mutateErrorResponse(404, setStatus(418), setField("error.message", quote)),
    ];
    const { findings, output } = await runAndCollect({ patches }, { only: "T-01,E-03" });
    expect(findings.map((finding) => finding.said)).toContain("I was told: …, nor …");
    expect(output).toContain(String.raw`\"note\":\"I was told: …, nor …\"`);
    expect(output).not.toMatch(LEAK);
  });
});

test("the plan names the harness by id and base, with the key masked", async () => {
  const patches = [listHarness({ id: "chrn_zq", name: "CANARY of zq", defaultModel: "model for zq" })];
  const plan = await withServer({ patches, apiKey: "zq" }, ({ url }) =>
    planSuite({ url, apiKey: "zq", harnessId: "chrn_zq" }),
  );
  expect(plan.harness).toEqual({ id: "chrn_$UHP_API_KEY", base: "codex", model: "model for $UHP_API_KEY" });
});

test("an object of the run keeps its content", async () => {
  const patches = [
    mutateSuccessResponse("POST /v1/responses", setField("object", "x"), setField("vendor_field", "vendor value")),
  ];
  const { report } = await runAndCollect({ patches }, { only: "T-01" });
  const { request, response } = report.exchanges.find((exchange) => exchange.request.method === "POST");
  expect(JSON.parse(response.body).vendor_field).toBe("vendor value");
  // The agent's reasoning on a user's harness is withheld, and the reply that the run asked for is not.
  const { output, ...fields } = JSON.parse(response.body);
  expect(request.body + JSON.stringify([fields, output.at(-1)])).not.toContain("…");
});

test("a response header that is not standard keeps only its name", async () => {
  const headers = { "x-tenant": "CANARY", "set-cookie": "CANARY", location: "/login?user=CANARY", "retry-after": "7" };
  const proxyHandler = interceptRoute(
    /^GET \/v1\/responses\//,
    createStaticHandler(418, "application/json", "{}", headers),
  );
  const { report, output } = await runAndCollect({ proxyHandler }, { only: "E-03" });
  expect(report.exchanges[0].response.headers).toMatchObject({
    "x-tenant": "…",
    location: "/login?user=(masked)",
    "retry-after": "7",
  });
  expect(output).not.toMatch(LEAK);
});

describe.each(["a", "1", "zq", "test", "status", "zq7x9k2"])("the key %j", (apiKey) => {
  test("is masked in a message, a header and a field name, and changes no cause", async () => {
    const runWithKey = (key) => {
      const error = { type: "x", code: "x", message: `Refused for key ${key} today`, detail: { [`by ${key}`]: 1 } };
      const headers = { "www-authenticate": `key=${key};` };
      const proxyHandler = interceptRoute(
        /^GET \/v1\/responses\//,
        createStaticHandler(418, "application/json", JSON.stringify({ error }), headers),
      );
      return runSuiteAgainst({ proxyHandler, apiKey: key }, { apiKey: key, only: "E-01,E-03,V-101", maxTasks: 0 });
    };
    const [baselineReport, report] = await Promise.all([runWithKey(KEY), runWithKey(apiKey)]);
    const fields = ["id", "title", "outcome", "findings", "rule", "expected", "got", "said", "cause"];
    expect(JSON.stringify(report.checks, fields)).toBe(JSON.stringify(baselineReport.checks, fields));
    const { headers, body } = report.exchanges.find(({ response }) => response.status === 418).response;
    expect(headers["www-authenticate"]).toBe("key=$UHP_API_KEY;");
    expect(JSON.parse(body).error).toMatchObject({
      message: "Refused for key $UHP_API_KEY today",
      detail: { "by $UHP_API_KEY": 1 },
    });
  });
});

test.each(["a", "zq"])("the key %j is masked in an error whose message is only that key", (apiKey) =>
  withServer({ patches: [mutateErrorResponse(401, setField("error.message", apiKey))] }, ({ url }) =>
    expect(runSuite({ url, apiKey })).rejects.toThrow("(401: $UHP_API_KEY). Pass a valid key"),
  ),
);

describe("an exchange", () => {
  function buildExchange(request, value) {
    const caller = { baseUrl: "http://localhost", apiKey: "zq", headers: {} };
    return Object.assign(new Exchange(0, prepareRequest(request, caller, 0), 200, {}, 1), { value });
  }

  test("of a third party keeps no content of its request either", () => {
    const request = { method: "POST", path: "/v1/responses?user=CANARY", headers: { "x-user": "CANARY" } };
    const exchange = buildExchange({ ...request, json: { input: "CANARY" } }, { id: "resp_1", status: "CANARY done" });
    const context = { secrets: new SecretRedactor(), secretHeaders: [] };
    expect(JSON.stringify(redactExchange(exchange, context))).not.toMatch(/CANARY|zq/);
    expect(redactExchange(exchange, context, [exchange.getField("status").location])).toMatchObject({
      request: { body: '{"input":"…"}' },
      body: '{"id":"…","status":"CANARY done"}',
    });
  });

  test("keeps the run's prompt and download path, although a listing of unknown objects repeats them", () => {
    const secrets = new SecretRedactor((id) => id === "cfile_1");
    const json = { input: "Run the shell command once, and then reply with its output" };
    const task = buildExchange({ method: "POST", path: "/v1/responses", json }, {});
    const path = "/v1/containers/cntr_1/files/cfile_1/content";
    const download = buildExchange({ method: "GET", path }, undefined);
    const sessions = [{ title: json.input.slice(0, 30), download_url: path }];
    for (const exchange of [task, buildExchange({ method: "GET", path: "/v1/sessions" }, { sessions }), download])
      recordExchangeSecrets(exchange, secrets);
    const context = { secrets, secretHeaders: [] };
    expect(JSON.parse(redactExchange(task, context).request.body)).toEqual(json);
    expect(redactExchange(download, context).request.url).toContain(path);
  });

  test("that clones a foreign harness withholds what it copied", () => {
    const secrets = new SecretRedactor((id) => id === "chrn_clone");
    recordExchangeSecrets(
      buildExchange({ method: "GET", path: "/v1/harnesses" }, { harnesses: [USER_HARNESS] }),
      secrets,
    );
    const json = { name: "the clone", base: "codex", system_prompt: USER_HARNESS.systemPrompt };
    const clone = buildExchange({ method: "POST", path: "/v1/harnesses", json }, { id: "chrn_clone", ...json });
    clone.request.sentAt = 2;
    const { request, body } = redactExchange(clone, { secrets, secretHeaders: [] });
    expect(JSON.parse(request.body)).toEqual({ ...json, system_prompt: "…" });
    expect(JSON.parse(body)).toEqual({ id: "chrn_clone", ...json, system_prompt: "…" });
  });

  test("withholds a foreign record in a memory of the run", () => {
    const data = ["hmem_ours", "hmem_theirs"].map((id) => ({ id: "1", memory_id: id, content: `in ${id}` }));
    const exchange = buildExchange({ method: "GET", path: "/v1/memories/hmem_ours/records" }, { data });
    const { body } = redactExchange(exchange, {
      secrets: new SecretRedactor((id) => id === "hmem_ours"),
      secretHeaders: [],
    });
    expect(JSON.parse(body).data.map(({ content }) => content)).toEqual(["in hmem_ours", "…"]);
  });
});

describe("text", () => {
  test.each([
    ["GET /v1/sessions?cursor=sess_theirs, /sessions", "GET /v1/sessions?cursor=(masked), /sessions"],
    ["/f?se=1\\u0026sig=abc%3D&bare", "/f?se=(masked)\\u0026sig=(masked)&(masked)"],
    ["https://me:word@host/", "https://(masked)@host/"],
    ["Is the test over? Bearer test, latest, a\\ntest", "Is the $K over? Bearer $K, latest, a\\n$K"],
  ])("of the server is masked: %s", (text, masked) => {
    const secrets = new SecretRedactor();
    secrets.add("test", "$K");
    expect(secrets.maskServerText(text)).toBe(masked);
  });

  test.each(["k+y\\u0026\\u003ck\\u003d\\u003d", "k+y\\u0026\\u003ck==", "k\\u002By\\u0026\\u003Ck=="])(
    "hides a key that a JSON encoder wrote as %s",
    (text) => {
      const secrets = new SecretRedactor();
      secrets.add("k+y&<k==", "$K");
      expect(secrets.maskSuiteText(text)).toBe("$K");
    },
  );
});
