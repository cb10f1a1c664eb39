import { expect, test } from "vitest";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { SUITE } from "../../src/prove/suite.ts";
import { getOutcomes } from "../outcomes.ts";
import { getPatches } from "../reference-runs.ts";
import { createStaticHandler, runSuiteAgainst } from "./helpers.ts";

test("an unread request body fails D-420, and no other request is affected", async () => {
  const desynchronizedSockets = new WeakSet();
  const rejectRequestLine = createStaticHandler(400, "text/plain", "Bad request line", { connection: "close" });
  const proxyHandler = (context) => {
    const { socket, headers } = context.request;
    if (desynchronizedSockets.has(socket)) return rejectRequestLine(context);
    if (!headers.authorization && Number(headers["content-length"]) > 0) desynchronizedSockets.add(socket);
    return context.forward();
  };
  const report = await runSuiteAgainst({ proxyHandler }, { only: "D-420,A-101,E-101" });
  expect(getOutcomes(report)).toEqual({ "D-420": "fail", "A-101": "pass", "E-101": "pass" });
  expect(report.problems).toEqual([]);
});

test("a proxy's size limit is no problem of the run", async () => {
  const patches = getPatches("json-limit-in-nginx");
  const report = await runAgainstReferenceServer(SUITE.checks, patches, { only: "D-421,E-101" });
  expect(getOutcomes(report)).toEqual({ "D-421": "pass", "E-101": "pass" });
  expect(report.problems).toEqual([]);
});
