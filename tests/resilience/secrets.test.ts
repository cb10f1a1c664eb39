import { expect, test } from "vitest";
import { runSuite } from "../../src/index.ts";
import {
  deleteField,
  mutateErrorResponse,
  mutateSuccessResponse,
  setField,
  setStatus,
  updateField,
} from "../../stubs/patches/index.ts";
import { getOutcomes } from "../outcomes.ts";
import { interceptRoute, KEY, runSuiteAgainst, withServer } from "./helpers.ts";

const DOWNLOAD = /^GET \/v1\/containers\/[^/]+\/files\/[^/]+\/content$/;

/** Every error fails its check, and repeats the request's credentials. */
const echoCredentialsPatch = mutateErrorResponse(
  "*",
  setStatus(418),
  updateField("error.message", (_, { call: { headers } }) => {
    const token = headers.get("authorization")?.replace("Bearer ", "");
    return `Got ${headers.get("authorization")}, that is "${token}", with '${headers.get("x-gate")}'.`;
  }),
);

test("keys, header values and credentials in the URL are in no report, though the server echoes them", () =>
  withServer({ patches: [echoCredentialsPatch], secondApiKey: "second/key+1" }, async ({ url }) => {
    const events = [];
    const report = await runSuite({
      url: `${url.replace("//", "//someone:url-password@")}/?token=query-token`,
      ...{ apiKey: KEY, secondApiKey: "second/key+1", headers: { "X-Gate": "gate-secret" } },
      only: "A,E-02,E-03",
      maxTasks: 0,
      onEvent: (event) => events.push(event),
    });
    const output = JSON.stringify([report, events]);
    expect(output).toContain("Got Bearer $UHP_API_KEY");
    expect(output).not.toMatch(new RegExp(`${KEY}|second/key|gate-secret|someone|url-password|query-token`));
  }));

test.each(["a", "test", "pass"])("the key %j is masked, and changes nothing else", async (apiKey) => {
  const options = { only: "H-01,E-02,A-02" };
  const [baselineReport, report] = await Promise.all([
    runSuiteAgainst({ patches: [echoCredentialsPatch] }, options),
    runSuiteAgainst({ patches: [echoCredentialsPatch], apiKey }, { ...options, apiKey }),
  ]);
  const serializeCheckText = ({ checks }) =>
    JSON.stringify(checks, ["id", "title", "outcome", "findings", "rule", "expected", "cause"]);
  expect(serializeCheckText(report)).toBe(serializeCheckText(baselineReport));
  expect(getOutcomes(report)).toEqual({ "A-02": "fail", "E-02": "pass", "H-01": "pass" });
  expect(JSON.stringify(report.exchanges)).not.toMatch(new RegExp(`Bearer ${apiKey}\\b|"${apiKey}\\\\`));
});

test("a rejected key that the server repeats is not in the error", async () => {
  const patches = [
    mutateErrorResponse(
      401,
      updateField("error.message", (_, { call }) => `Bad ${call.headers.get("authorization")}`),
    ),
  ];
  await expect(runSuiteAgainst({ patches }, { apiKey: "abc" })).rejects.toThrow("Bad Bearer $UHP_API_KEY");
});

test.each(["abc", "pass", "k3y/9"])("the key %j is masked as a word of the server's message", async (apiKey) => {
  const buildMessage = (key) => `Key ${key} may not bypass it.\n${key} is “old”`;
  const patches = [mutateErrorResponse(404, setStatus(418), setField("error.message", buildMessage(apiKey)))];
  const report = await runSuiteAgainst({ patches, apiKey }, { apiKey, only: "E-03,H-01" });
  expect(getOutcomes(report)).toEqual({ "E-03": "fail", "H-01": "pass" });
  expect(report.checks[0].findings[0].said).toBe(buildMessage("$UHP_API_KEY"));
  const { body } = report.exchanges.find(({ response }) => response.status === 418).response;
  expect(JSON.parse(body).error.message).toBe(buildMessage("$UHP_API_KEY"));
});

test("a short key that a shared view holds by chance is no leak", async () => {
  expect(getOutcomes(await runSuiteAgainst({ apiKey: "a" }, { apiKey: "a", only: "R-05" }))).toEqual({
    "R-05": "pass",
  });
});

test("each of several cookies is masked", async () => {
  const patches = [
    mutateErrorResponse(404, setStatus(418), setField("error.message", "No first-cookie-value or second-cookie-value")),
  ];
  const headers = { Cookie: "a=first-cookie-value; __Host-b=second-cookie-value" };
  expect(JSON.stringify(await runSuiteAgainst({ patches }, { headers, only: "E-03" }))).not.toContain("cookie-value");
});

test("a share's link is in no report", () =>
  withServer(
    { proxyHandler: interceptRoute(/^GET \/share\//, ({ response }) => response.writeHead(500).end()) },
    async ({ url, requests }) => {
      const output = JSON.stringify(await runSuite({ url, apiKey: KEY, only: "R-01" }));
      const token = requests.find((request) => request.url.startsWith("/share/")).url.slice("/share/".length);
      expect(output).toContain("(masked)");
      expect(output).not.toContain(token);
    },
  ));

test("the credentials of other people's harnesses are in no report", async () => {
  const servers = [{ name: "crm", auth: "their-token-1", headers: { "x-pin": "4711" }, env: { A: "their-token-2" } }];
  const patches = [
    mutateSuccessResponse(
      "GET /v1/harnesses",
      setField("harnesses.0.mcpServers", { servers }),
      deleteField("harnesses.0.base"),
    ),
  ];
  const output = JSON.stringify(await runSuiteAgainst({ patches }, { only: "H-01" }));
  expect(output).toContain("mcpServers");
  expect(output).not.toMatch(/crm|x-pin|their-token|4711/);
});

test("a redirect to another origin is followed without the key, and its signature is masked", () =>
  withServer({ proxyHandler: ({ response }) => response.writeHead(500).end() }, async (other) => {
    const location = `${other.url}/blob?X-Amz-Signature=deadbeef01`;
    const proxyHandler = interceptRoute(DOWNLOAD, ({ response }) => response.writeHead(302, { location }).end());
    const report = await runSuiteAgainst({ proxyHandler }, { only: "X-07", headers: { "X-Gate": "gate-secret" } });
    expect(other.requests.length).toBeGreaterThan(0);
    expect(JSON.stringify(other.requests.map(({ headers }) => headers))).not.toMatch(/authorization|x-gate/);
    expect(JSON.stringify(report)).toContain("X-Amz-Signature=(masked)");
    expect(JSON.stringify(report)).not.toContain("deadbeef01");
  }));

test("a share URL at another origin gets no key", () =>
  withServer({ proxyHandler: ({ response }) => response.end("view") }, async (other) => {
    const patches = [
      mutateSuccessResponse(
        "POST /v1/sessions/{session_id}/share",
        updateField("url", (link) => other.url + link),
      ),
    ];
    await runSuiteAgainst({ patches }, { only: "R-01", headers: { "X-Gate": "gate-secret" } });
    expect(other.requests.length).toBeGreaterThan(0);
    expect(JSON.stringify(other.requests.map(({ headers }) => headers))).not.toMatch(/authorization|x-gate/);
  }));
