import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { createNetworkTransport } from "../../src/http/network.ts";

/** Serves `listener` until the test ends. `send` uses the network transport, and returns the body's text. */
export async function startRawServer(listener) {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const transport = createNetworkTransport();
  onTestFinished(async () => {
    await transport.close();
    server.close();
  });
  const origin = `http://127.0.0.1:${server.address().port}`;
  const defaults = { method: "POST", origin, path: "/", headers: {}, signal: new AbortController().signal };
  return { server, send: async (request) => text((await transport.send({ ...defaults, ...request })).body) };
}
