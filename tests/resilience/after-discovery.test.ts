import { expect, test } from "vitest";
import { exitStatusOf } from "../../src/index.ts";
import { isFailureOrError } from "../../src/report/verdict.ts";
import { getOutcomes } from "../outcomes.ts";
import { getProblemMessages, runSuiteAgainst } from "./helpers.ts";

test("a server that serves only discovery gets a report with no failure", async () => {
  const proxyHandler = ({ route, request, forward }) =>
    route === "GET /v1/uhp" ? forward() : request.socket.destroy();
  const report = await runSuiteAgainst({ proxyHandler });
  expect(report.checks.filter(isFailureOrError)).toEqual([]);
  expect(getProblemMessages(report)).toContain("GET /v1/harnesses");
  expect(exitStatusOf(report)).toBe(2);
});

test.for(["conformance", "harness_not_found", "uhp.discovery"])(
  "the key %s is not reported as echoed",
  async (apiKey) => {
    const report = await runSuiteAgainst({ apiKey }, { apiKey, only: "A-104,D-01,E-02" });
    expect(getOutcomes(report)["A-104"]).toBe("pass");
  },
);
