import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { createNetworkTransport } from "../../src/http/network.ts";
import { runChecks } from "../../src/runner/run.ts";
import { KEY, withServer } from "../resilience/helpers.ts";

const UNDICI_TIMEOUT = Object.assign(new Error("Connect Timeout Error"), { code: "UND_ERR_CONNECT_TIMEOUT" });
const EVERY_ADDRESS_TIMEOUT = Object.assign(new AggregateError([]), { code: "ETIMEDOUT" });
const SOCKET_TIMEOUT = Object.assign(new Error("read ETIMEDOUT"), { code: "ETIMEDOUT" });

test.each([
  ["undici's connect timeout", UNDICI_TIMEOUT, 1, 2, "pass"],
  ["a timeout of Node's connection attempts", EVERY_ADDRESS_TIMEOUT, 1, 2, "pass"],
  ["repeated connect timeouts", UNDICI_TIMEOUT, 9, 2, "skip"],
  ["a timeout of an open socket", SOCKET_TIMEOUT, 1, 1, "skip"],
])("a task is sent again only once, and only if nothing was sent: %s", (_, error, errorCount, attemptCount, outcome) =>
  withServer({}, async ({ url }) => {
    const network = createNetworkTransport();
    let taskAttemptCount = 0;
    const send = (request) =>
      request.path === "/v1/responses" && ++taskAttemptCount <= errorCount
        ? Promise.reject(error)
        : network.send(request);
    const report = await runChecks(CHECKS, { url, apiKey: KEY, only: "T-01" }, { transport: { ...network, send } });
    expect([taskAttemptCount, report.checks[0].outcome]).toEqual([attemptCount, outcome]);
  }),
);
