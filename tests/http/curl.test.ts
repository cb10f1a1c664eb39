import { exec, spawnSync } from "node:child_process";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { encodeMultipart } from "../../src/http/request.ts";
import { buildExchangeRecord } from "../../src/report/exchange-record.ts";
import { escapeMultilineText } from "../../src/report/text.ts";
import { runWithConnection } from "../../src/runner/connection.ts";
import { withServer } from "../resilience/helpers.ts";

const ENV = { UHP_API_KEY: "first'$key\"1", UHP_SECOND_API_KEY: "test", UHP_HEADER_X_GATE: "gate `secret`" };
const SPECIAL_CHARACTERS = `it's "$HOME" \`id\` $(id) \\ ! @file é 😀 \u202e \u0085 \n`;

const form = new FormData();
form.set("file", new Blob([Uint8Array.from([0, 255, 13, 10, 39])]), "it's é.bin");

/** Sends a request, and then its curl command. Returns the command, and both requests as they arrived. */
function sendTwice(request) {
  const arrived = [];
  const proxyHandler = async ({ request, response, route }) => {
    const { "user-agent": _agent, accept: _accept, connection: _connection, ...headers } = request.headers;
    arrived.push({ route, headers, body: await buffer(request) });
    response.end();
  };
  return withServer({ proxyHandler }, ({ url }) => {
    const keys = { apiKey: ENV.UHP_API_KEY, secondApiKey: ENV.UHP_SECOND_API_KEY };
    return runWithConnection(
      { url, ...keys, headers: { "X-Gate": ENV.UHP_HEADER_X_GATE } },
      {},
      async ({ client, secrets }) => {
        const { curl } = buildExchangeRecord(await client.send(request), {
          secrets,
          secretHeaders: ["x-gate"],
          startedAt: 0,
        });
        await promisify(exec)(escapeMultilineText(curl), { env: { PATH: process.env.PATH, ...ENV } });
        return { curl, arrived };
      },
    );
  });
}

describe.runIf(spawnSync("curl", ["--version"]).status === 0)("a printed curl command", async () => {
  const post = { method: "POST", path: "/v1/responses" };
  const get = { method: "GET", path: "/v1/harnesses" };

  test.each([
    ["JSON", { ...post, json: { input: "it's $HOME" } }],
    ["odd characters", { ...post, json: { input: SPECIAL_CHARACTERS }, headers: { "idempotency-key": "a'b\"$c" } }],
    ["a body with no type", { ...post, body: "@not-a-file" }],
    ["multipart", { ...post, ...(await encodeMultipart(form)) }],
    ["an odd path", { ...get, path: "/v1/../a'b/[1-2]/{x}/$UHP_API_KEY?q=%2F&r" }],
    ["no key", { ...get, key: "none" }],
    ["the second key", { ...get, key: "second" }],
    ["a near miss of the key", { ...get, headers: { authorization: `Bearer ${ENV.UHP_API_KEY}x` } }],
    ["HEAD", { ...get, method: "HEAD" }],
  ])("sends the same request: %s", async (_, request) => {
    const { curl, arrived } = await sendTwice(request);
    expect(arrived[1]).toEqual(arrived[0]);
    expect(curl).not.toMatch(/first|Bearer test|secret/);
  });

  test("hides no key in a body that it encodes", async () => {
    const { arrived } = await sendTwice({ ...post, body: Buffer.from(`\0${ENV.UHP_API_KEY}`) });
    expect(arrived[1].body.toString()).toBe("\0$UHP_API_KEY");
  });
});
