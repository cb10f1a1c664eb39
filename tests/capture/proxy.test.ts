import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request as httpRequest } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";
import { startHttpServer } from "../../fixture/listen.ts";
import { startProxy, startReferenceServer } from "../../src/index.ts";
import { createCertificate } from "../certificates.ts";
import { createTempDirectory, createTempFilePath } from "../temp-files.ts";
import { buildEvents, formatStream, formatStreamWithGap, getFailedIds, STREAM_HEADERS } from "./samples.ts";

const MAIN = new URL("../../src/cli/main.ts", import.meta.url).pathname;

async function startUpstream(listener) {
  const server = await startHttpServer(listener);
  onTestFinished(() => server.close());
  return server;
}

async function startProxied(listener, prefix = "") {
  const proxy = await startProxy({ url: (await startUpstream(listener)).url + prefix });
  onTestFinished(() => proxy.close());
  return proxy;
}

async function sendTask(url, headers = {}) {
  const request = httpRequest(`${url}/v1/responses`, { method: "POST", headers });
  request.write('{"input":"a",');
  request.end('"stream":true}');
  return (await once(request, "response"))[0];
}

test("a chunked upload and a compressed stream pass unchanged below the path prefix, and are audited", async () => {
  const compressed = gzipSync(formatStreamWithGap());
  const received = [];
  const proxy = await startProxied(async (request, response) => {
    received.push(request.url, request.headers["x-custom"], `${await buffer(request)}`);
    response
      .writeHead(200, { ...STREAM_HEADERS, "content-encoding": "gzip", "set-cookie": ["a=1", "b=2"] })
      .end(compressed);
  }, "/api");
  const response = await sendTask(proxy.url, { "X-Custom": "value" });
  expect(await buffer(response)).toEqual(compressed);
  expect(response.headers["set-cookie"]).toEqual(["a=1", "b=2"]);
  expect(received).toEqual(["/api/v1/responses", "value", '{"input":"a","stream":true}']);
  expect(getFailedIds(await proxy.close())).toEqual(["S-104"]);
});

test("an event arrives before its stream ends, and the client's disconnect reaches the server and fails nothing", async () => {
  const disconnected = Promise.withResolvers();
  const proxy = await startProxied((_, response) => {
    response
      .on("close", disconnected.resolve)
      .writeHead(200, STREAM_HEADERS)
      .write(formatStream(buildEvents().slice(0, 1)));
  });
  const response = await sendTask(proxy.url);
  expect(`${await once(response, "data")}`).toContain("response.created");
  response.destroy();
  await disconnected.promise;
  expect(await proxy.close()).toMatchObject({ verdict: "partial", requests: 1 });
});

test("the server's disconnect reaches the client", async () => {
  const proxy = await startProxied((_, response) => {
    response.writeHead(200, STREAM_HEADERS).write(formatStream(buildEvents().slice(0, 1)), () => response.destroy());
  });
  await expect(buffer(await sendTask(proxy.url))).rejects.toThrow("aborted");
});

test("an https target is verified against --ca", async () => {
  const { certPath, tls } = createCertificate(createTempDirectory());
  const server = createTlsServer(tls, (_, response) => response.writeHead(200, STREAM_HEADERS).end(formatStream()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  for (const [ca, expectedStatus] of [
    [certPath, 200],
    [undefined, 502],
  ]) {
    const proxy = await startProxy({ url: `https://127.0.0.1:${server.address().port}`, ca });
    onTestFinished(() => proxy.close());
    expect((await sendTask(proxy.url)).statusCode).toBe(expectedStatus);
  }
});

test("a server that is down gives 502, which is not audited", async () => {
  const upstream = await startHttpServer(() => {});
  const proxy = await startProxy({ url: upstream.url });
  await upstream.close();
  expect((await sendTask(proxy.url)).statusCode).toBe(502);
  expect(await proxy.close()).toMatchObject({ requests: 0, ignored_entries: 1 });
});

test.each([{ origin: "https://site.example" }, { host: "site.example" }])(
  "a request with %j gets 403",
  async (headers) => {
    const requests = [];
    const proxy = await startProxied((request, response) => response.end(`${requests.push(request)}`));
    expect((await sendTask(proxy.url, headers)).statusCode).toBe(403);
    expect(requests).toEqual([]);
  },
);

test("the openai package gets the same events through the proxy as without it", async () => {
  const { url, apiKey, close } = await startReferenceServer({ taskMs: 20 });
  onTestFinished(close);
  const proxy = await startProxy({ url });
  const collectEventTypes = async (baseUrl) => {
    const stream = await new OpenAI({ apiKey, baseURL: `${baseUrl}/v1` }).responses.create({
      input: "Hello",
      stream: true,
    });
    return Array.fromAsync(stream, ({ type }) => type);
  };
  expect(await collectEventTypes(proxy.url)).toEqual(await collectEventTypes(url));
  expect(await proxy.close()).toMatchObject({ verdict: "partial", requests: 1, client_findings: [] });
});

test("the command prints its URL, then each finding once, and writes its report on SIGTERM", async () => {
  const upstream = await startUpstream((_, response) =>
    response.writeHead(200, STREAM_HEADERS).end(formatStreamWithGap()),
  );
  const path = createTempFilePath("report.json");
  const child = spawn(process.execPath, [MAIN, "proxy", "--url", upstream.url, "--json", path]);
  onTestFinished(() => child.kill("SIGKILL"));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  await buffer(await sendTask((await lines.next()).value));
  expect((await lines.next()).value).toMatch(/^FAIL {2}S-104 streaming.sequence-step-one: /);
  child.kill("SIGTERM");
  expect((await once(child, "exit"))[0]).toBe(1);
  expect(getFailedIds(JSON.parse(readFileSync(path, "utf8")))).toEqual(["S-104"]);
});

test("audit - reads standard input", async () => {
  const child = spawn(process.execPath, [MAIN, "audit", "-", "--json", "-"]);
  child.stdin.end(formatStreamWithGap());
  expect(getFailedIds(JSON.parse(await buffer(child.stdout)))).toEqual(["S-104"]);
});
