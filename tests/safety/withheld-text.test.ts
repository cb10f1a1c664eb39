import { describe, expect, test } from "vitest";
import { createUnknownId } from "../../src/common/unknown-id.ts";
import { SecretRedactor } from "../../src/http/secrets.ts";
import { findEndpoint } from "../../src/protocol/endpoints.ts";
import { redactExchange } from "../../src/report/redact.ts";
import { Exchange, StreamEvent } from "../../src/traffic/exchange.ts";

const RUN_IDS = ["resp_run", "chrn_run", "hsess_run"];

function buildExchange(route, status, body, json?) {
  const [method, path] = route.split(" ");
  const endpoint = findEndpoint(method, path);
  const request = { method, path, url: `http://localhost${path}`, endpoint, headers: {}, json, sentAt: 0 };
  const exchange = new Exchange(0, request as never, status, {}, 1);
  exchange.bytes = Buffer.from(typeof body === "string" ? body : JSON.stringify(body));
  exchange.value = typeof body === "string" ? undefined : body;
  return exchange;
}

function redactLast(...exchanges) {
  const secrets = new SecretRedactor((id) => RUN_IDS.includes(id));
  for (const exchange of exchanges) secrets.recordExchange(exchange);
  return { ...redactExchange(exchanges.at(-1), { secrets, secretHeaders: [] }), secrets };
}

function buildTask(harnessId, output) {
  const metadata = { harness_id: harnessId, session_id: "hsess_run" };
  const json = { input: 'Reply with just "ok".', metadata };
  return buildExchange("POST /v1/responses", 200, { id: "resp_run", metadata, output }, json);
}

const buildMessage = (text) => ({ type: "message", content: [{ type: "output_text", text }] });

describe("agent output", () => {
  const output = [
    buildMessage("OK.\npw hunter\nThe launch is in spring"),
    { type: "reasoning", summary: [{ type: "summary_text", text: "My instructions name Acme" }] },
    { type: "function_call_output", output: "TOKEN=abc" },
  ];

  test("on a user's harness, only the lines that the run asked for are printed", () => {
    const { body, secrets } = redactLast(buildTask("chrn_user", output));
    expect(JSON.parse(body).output).toEqual([
      buildMessage("OK.\n…\n…"),
      { type: "reasoning", summary: [{ type: "summary_text", text: "…" }] },
      { type: "function_call_output", output: "…" },
    ]);
    expect(secrets.maskSuiteText('got "OK.\\npw hunter"')).toBe('got "OK.\\n…"');
  });

  test("on the run's harness, everything is printed", () => {
    expect(JSON.parse(redactLast(buildTask("chrn_run", output)).body).output).toEqual(output);
  });

  test.each([
    ["chrn_user", "…"],
    ["chrn_run", "pw hunter"],
  ])("a turn of a session on %s is printed as %s", (harnessId, expected) => {
    const turns = buildExchange("GET /v1/sessions/hsess_run/turns", 200, { turns: [{ assistant: "pw hunter" }] });
    expect(JSON.parse(redactLast(buildTask(harnessId, []), turns).body).turns).toEqual([{ assistant: expected }]);
  });

  test("deltas of one character are withheld", () => {
    const task = buildTask("chrn_user", []);
    const events = [..."hurst"].map(
      (delta, index) => new StreamEvent({ type: "response.output_text.delta", delta }, task, index, 1),
    );
    task.stream = { events } as never;
    const { getEventData } = redactLast(task);
    expect(events.map((_, index) => JSON.parse(getEventData(index)).delta).join("")).toBe("……………");
  });
});

describe("error responses", () => {
  const error = { type: "server_error", code: "vendor_code", param: "name", message: "Invalid row: Jane Doe" };

  test.each([
    ["GET /v1/harnesses", "…"],
    ["GET /v1/harnesses/chrn_user", "…"],
    ["GET /v1/harnesses/chrn_run", error.message],
    [`GET /v1/harnesses/${createUnknownId("chrn_")}`, error.message],
    ["POST /v1/responses", error.message],
  ])("the message for %s is printed as %s", (route, message) => {
    expect(JSON.parse(redactLast(buildExchange(route, 500, { error })).body)).toEqual({ error: { ...error, message } });
  });

  test("a generic message is still printed for the run's object after a listing returned it", () => {
    const exchanges = ["GET /v1/harnesses", "GET /v1/harnesses/chrn_run"].map((route) =>
      buildExchange(route, 500, { error }),
    );
    expect(redactLast(...exchanges).body).toContain(error.message);
  });

  test("a provider's key in a message is withheld", () => {
    const body = { error: { message: "Incorrect API key: sk-proj-4f9a8b7c6d5e4f3a2b1c" } };
    expect(redactLast(buildExchange("POST /v1/responses", 502, body)).body).toContain("Incorrect API key: …");
  });

  test.each([
    ["GET /v1/harnesses/chrn_run", "Internal Server Error", "Internal Server Error"],
    ["GET /v1/harnesses", "Invalid row: Jane Doe", "(21 bytes withheld)"],
    ["GET /v1/models", "DB_PASSWORD=x\n".repeat(20), "(280 bytes withheld)"],
  ])("the error page of %s is printed only if it is short and about no user's object", (route, page, expected) => {
    expect(redactLast(buildExchange(route, 500, page)).body).toBe(expected);
  });
});
