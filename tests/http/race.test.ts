import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { sendConcurrently } from "../../checks/support/race.ts";
import { systemClock } from "../../src/common/clock.ts";
import { startRawServer } from "./raw-server.ts";

test.each([
  ["POST", '{"name":"é"}'],
  ["DELETE", undefined],
])("sendConcurrently writes no %s until every connection is open", async (method, body) => {
  const serverEvents = [];
  const { server, send } = await startRawServer(async (request, response) => {
    serverEvents.push("request");
    response.end(`${request.headers["transfer-encoding"]} ${await text(request)}`);
  });
  server.on("connection", () => serverEvents.push("connection"));
  const clock = { ...systemClock, schedule: () => () => {} };

  const bodies = await sendConcurrently({ clock }, 2, async (options, index) => {
    if (index === 1) await once(server, "connection").then(() => new Promise((resolve) => setTimeout(resolve, 50)));
    return send({ method, body, ...options });
  });

  expect(serverEvents).toEqual(["connection", "connection", "request", "request"]);
  expect(bodies).toEqual(Array(2).fill(`undefined ${body ?? ""}`));
});

test("sendConcurrently releases the other requests when one fails before it connects", async () => {
  const clock = { ...systemClock, schedule: () => () => {} };
  const results = sendConcurrently({ clock }, 2, async ({ waitForRelease }, index) => {
    if (index === 0) throw new Error("no connection");
    await waitForRelease();
  });
  await expect(results).rejects.toThrow("no connection");
});
