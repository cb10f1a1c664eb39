import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { buildBinaryContent } from "../../checks/support/boundary-values.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { findChangedObjects, snapshotObjects } from "../../src/prove/user-data.ts";
import { renderBodyCommand } from "../../src/runner/reproduction/body.ts";
import { selectShellFunctions } from "../../src/runner/reproduction/shell-functions.ts";
import { getPatches } from "../reference-runs.ts";
import { createTempFilePath } from "../temp-files.ts";
import { parseCurlOutput, runScript, sampleDefects, startServer, summarizeResponse } from "./reproduction-runner.ts";

/** Their failure occurs once in a server's life, so nothing can show it again. */
const ONE_TIME_PATCH = /gone-typed|crash-reads/;

const listFindings = (report) => report.checks.flatMap((check) => check.findings);

test("the reproductions of a sample of defects from every chapter show their failure after the cleanup", async () => {
  const counts = { findings: 0, reproductions: 0 };
  const queue = sampleDefects(2, 18).filter(({ id }) => !ONE_TIME_PATCH.test(id));
  async function verifyDefect({ id, patches, violatedRequirements }) {
    await using target = await startServer(patches);
    const report = await target.runChecks(violatedRequirements);
    const before = snapshotObjects(target.server);
    for (const finding of report.checks.flatMap((check) => check.findings.slice(0, 2))) {
      counts.findings++;
      if (finding.reproduction === null) continue;
      counts.reproductions++;
      const { response } = report.exchanges.find((exchange) => exchange.id === finding.evidence[0]);
      const { status, body } = parseCurlOutput((await runScript(finding.reproduction)).stdout);
      expect(summarizeResponse(status, body, finding), `${id}: ${finding.cause}`).toMatchObject(
        summarizeResponse(response.status, response.body, finding),
      );
    }
    expect(findChangedObjects(before, target.server), id).toEqual([]);
  }
  await Promise.all(
    Array.from({ length: 3 }, async () => {
      while (queue.length > 0) await verifyDefect(queue.pop());
    }),
  );
  expect(counts.findings).toBeGreaterThan(25);
  expect(counts.reproductions / counts.findings).toBeGreaterThanOrEqual(0.9);
});

test("a request that needs no object is a lone curl command", async () => {
  await using target = await startServer(getPatches("unknown-response-generic-code"));
  const [{ reproduction }] = listFindings(await target.runChecks("E-03"));
  expect(reproduction).toMatch(/^curl [^\n]*$/);
});

test.each([
  ["large-upload-cut-short", "X-111", '"bytes":65536'],
  ["large-download-cut-short", "X-454", "\r\n--\r\n"],
  ["session-list-unscoped", "A-525", '"sessions":[{'],
])("the script for %s shows the offending value", async (defectId, checkId, expected) => {
  await using target = await startServer(getPatches(defectId));
  const [{ reproduction }] = listFindings(await target.runChecks(checkId));
  expect(parseCurlOutput((await runScript(reproduction)).stdout)).toEqual({
    status: 200,
    body: expect.stringContaining(expected),
  });
});

test.each([
  ["binary content", buildBinaryContent(1_100_000)],
  ["base64 in JSON", Buffer.from(JSON.stringify({ data: buildBinaryContent(140_000).toString("base64") }))],
  ["padded text", Buffer.from(`{"a":"'$(exit) \\c %s 雪"${" ".repeat(200_000)}}`)],
])("a short command prints a large body of %s byte for byte", async (_, body) => {
  const command = renderBodyCommand(body);
  expect(command.length).toBeLessThan(15_000);
  const { stdout } = await runScript(`${selectShellFunctions(command).join("\n")}\n${command} | sha256sum`);
  expect(stdout).toContain(hash("sha256", body));
});

test("a failure that needs simultaneous requests has no script", async () => {
  const report = await runAgainstReferenceServer(CHECKS, getPatches("session-lock-taken-after-await"), {
    only: "C-453",
  });
  expect(listFindings(report).map(({ reproduction }) => reproduction)).toEqual([null]);
});

describe.each([
  ["harness", "harness-takes-any-environment", "EN-140", "/v1/harnesses", (id) => ({ id })],
  ["session", "turn-without-status", "X-04", "/v1/responses", (id) => ({ id: "resp_0", metadata: { session_id: id } })],
  ["response", "late-cancel-rewrites-incomplete", "C-113", "/v1/responses", (id) => ({ id, metadata: {} })],
])("a script that creates a %s", (kind, defectId, checkId, createPath, buildCreateBody) => {
  async function runAgainst(replaceCreateBody) {
    await using target = await startServer(getPatches(defectId));
    const { reproduction } = listFindings(await target.runChecks(checkId))[0];
    const before = snapshotObjects(target.server);
    const userIds = [...before.keys()].filter((name) => name.startsWith(`${kind} `)).map((name) => name.split(" ")[1]);
    const { fetch } = target.server;
    const writes = [];
    target.server.fetch = (request) => {
      const { pathname } = new URL(request.url);
      if (replaceCreateBody && request.method === "POST" && pathname === createPath)
        return Response.json(replaceCreateBody(userIds.at(-1)));
      if (request.method !== "GET" && !pathname.startsWith("/v1/environments"))
        writes.push(`${request.method} ${pathname}`);
      return fetch.call(target.server, request);
    };
    await runScript(reproduction);
    return { before, after: snapshotObjects(target.server), writes };
  }

  test("deletes it", async () => {
    const { before, after, writes } = await runAgainst();
    expect(writes.filter((write) => write.startsWith("DELETE"))).not.toEqual([]);
    expect(after).toEqual(before);
  });

  test("changes nothing if the server returns the id of the user's object", async () => {
    expect((await runAgainst(buildCreateBody)).writes).toEqual([]);
  });

  test("treats a returned id as data", async () => {
    const marker = createTempFilePath("marker");
    const { writes } = await runAgainst((id) => buildCreateBody(`x/../${id}'"$(touch ${marker})`));
    expect(writes).toEqual([]);
    expect(existsSync(marker)).toBe(false);
  });
});

test("--keep leaves the run's objects, and lists them", async () => {
  await using target = await startServer([]);
  const before = snapshotObjects(target.server);
  const { kept } = await target.runChecks("T-01", { keep: true });
  const added = [...snapshotObjects(target.server).keys()].filter((name) => !before.has(name));
  expect(added).toHaveLength(2);
  expect(kept.toSorted()).toEqual(added.toSorted());
});
