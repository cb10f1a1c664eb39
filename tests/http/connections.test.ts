import { expect, test } from "vitest";
import { startRawServer } from "./raw-server.ts";

const sendClientPort = (request, response) => response.end(String(request.socket.remotePort));

test("a task request never reuses a connection", async () => {
  const { send } = await startRawServer(sendClientPort);
  const ports = [];
  for (const path of ["/v1/harnesses", "/v1/harnesses", "/v1/responses", "/v1/responses", "/v1/responses"]) {
    const port = await send({ path });
    if (path === "/v1/responses") expect(ports).not.toContain(port);
    ports.push(port);
  }
});

test("a connection that expired while the process was blocked is not reused", async () => {
  const { send } = await startRawServer(sendClientPort);
  const firstPort = await send({});
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1_100);
  expect(await send({})).not.toBe(firstPort);
});
