import { getEventListeners } from "node:events";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { startFetchServer } from "../../fixture/listen.ts";
import { createNetworkTransport } from "../../src/http/network.ts";
import { raceWithAbort } from "../../src/http/transport.ts";
import { interceptRoute, runSuiteAgainst, sendContinueFirst } from "../resilience/helpers.ts";

test("localhost is reached though the process is busy while it connects", async () => {
  const server = await startFetchServer(() => new Response("here"));
  const transport = createNetworkTransport();
  onTestFinished(() => transport.close().then(server.close));
  const origin = server.url.replace("127.0.0.1", "localhost");
  // The next event loop iteration then runs its timers before it polls for the connection.
  await new Promise(setImmediate);
  const pendingResponse = transport.send({
    method: "GET",
    origin,
    path: "/",
    headers: {},
    signal: new AbortController().signal,
  });
  process.nextTick(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400));
  expect(await text((await pendingResponse).body)).toBe("here");
});

test("a request leaves no listener on its signal", async () => {
  const { signal } = new AbortController();
  await raceWithAbort(Promise.resolve(), signal);
  await new Promise(setImmediate);
  expect(getEventListeners(signal, "abort")).toEqual([]);
});

test.each([{}, { location: "httpx://elsewhere.invalid/" }])(
  "a redirect with headers %j is treated as the final HTTP response",
  async (headers) => {
    const proxyHandler = interceptRoute(/^GET .*\/content$/, ({ response }) => response.writeHead(302, headers).end());
    const { checks } = await runSuiteAgainst({ proxyHandler }, { only: "X-07" });
    expect(checks[0]).toMatchObject({ outcome: "fail", detail: expect.stringContaining("302") });
  },
);

test("an unrequested 100 Continue changes no outcome, for reads, tasks, streams, uploads and chunked bodies", async () => {
  const report = await runSuiteAgainst({ proxyHandler: sendContinueFirst }, { only: "D-01,T-01,S-01,X-09,D-420" });
  expect(report).toMatchObject({ summary: { pass: 5, total: 5 }, problems: [] });
});
