import { execFile } from "node:child_process";
import { startFetchServer } from "../../fixture/listen.ts";
import { systemClock } from "../../src/common/clock.ts";
import { parseJson } from "../../src/common/json.ts";
import { runSuite } from "../../src/index.ts";
import { getRequirement } from "../../src/protocol/requirements.ts";
import { selectSample } from "../../src/prove/sample.ts";
import { seedUserData } from "../../src/prove/user-data.ts";
import { DEFECTS } from "../../stubs/defects/index.ts";
import { createPatchedServer } from "../../stubs/patches/patch-set.ts";
import { DEFAULT_API_KEY, DEFAULT_SECOND_API_KEY } from "../../stubs/server/options.ts";

/** The first `count` defects of each chapter, in an order that `seed` determines. */
export function sampleDefects(count, seed) {
  const shuffled = selectSample(DEFECTS, String(seed));
  const failing = shuffled.filter(({ violatedRequirements }) => !getRequirement(violatedRequirements[0]).advisory);
  const byChapter = Map.groupBy(failing, ({ violatedRequirements }) => getRequirement(violatedRequirements[0]).chapter);
  return [...byChapter.values()].flatMap((defects) => defects.slice(0, count));
}

/** Serves the reference server on loopback, with a user's objects on it. */
export async function startServer(patches) {
  const server = createPatchedServer(
    patches.map(({ options }) => ({ options })),
    { clock: systemClock, taskMs: 100, allowCommands: "fixture", maxFileBytes: 1024 * 1024 },
  );
  await seedUserData(server, DEFAULT_API_KEY);
  for (const patch of patches) patch.install?.(server, server.services.options);
  const socket = await startFetchServer((request) => server.fetch(request));
  return {
    server,
    url: socket.url,
    runChecks: (only, options = {}) =>
      runSuite({
        url: socket.url,
        apiKey: DEFAULT_API_KEY,
        secondApiKey: DEFAULT_SECOND_API_KEY,
        taskTimeout: 10,
        only,
        ...options,
      }),
    async [Symbol.asyncDispose]() {
      await server.close();
      await socket.close();
    },
  };
}

export function runScript(script) {
  const env = { PATH: process.env.PATH, UHP_API_KEY: DEFAULT_API_KEY, UHP_SECOND_API_KEY: DEFAULT_SECOND_API_KEY };
  return new Promise((resolve) => {
    execFile("bash", ["--norc", "-c", script], { env }, (_, stdout, stderr) => resolve({ stdout, stderr }));
  });
}

/** What must recur in a response: its status, its error code, and the JSON type and any literal at the offending field. */
export function summarizeResponse(status, body, { where, cause, got }) {
  const json = parseJson(body);
  const path = /, \/([^(]*?)(\/?\(.*)?$/.exec(where)?.[1].split("/").filter(Boolean) ?? [];
  // An item's index differs once the run's other objects and its MCP fixture are gone.
  const findValue = (parent, [key, ...rest]) => {
    if (key === undefined) return parent;
    if (!Array.isArray(parent)) return findValue(parent?.[key], rest);
    const items = [parent[key] ?? parent[0], ...(got === "nothing" ? [] : parent)];
    return items.map((item) => findValue(item, rest)).find((candidate) => candidate !== undefined);
  };
  const value = findValue(json, path);
  const isLiteral = typeof value === "boolean" || (typeof value === "string" && /^[a-z_.]+$/.test(value));
  const isComparable = !body.endsWith("…") && !cause.includes(" event");
  return {
    status,
    ...(isComparable && { code: json?.error?.code, value: isLiteral ? value : value === null ? null : typeof value }),
  };
}

export function parseCurlOutput(stdout) {
  const [, status, body = ""] = /^HTTP\/\S+ (\d+).*?\r\n\r\n(.*)$/s.exec(stdout) ?? [];
  return { status: Number(status), body };
}
