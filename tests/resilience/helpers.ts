import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { getRequestListener } from "@hono/node-server";
import { systemClock } from "../../src/common/clock.ts";
import { runSuite } from "../../src/index.ts";
import { createPatchedServer } from "../../stubs/patches/patch-set.ts";
import { DEFAULT_API_KEY } from "../../stubs/server/options.ts";

const BIN = fileURLToPath(new URL("../../bin/uhp-conformance.js", import.meta.url));

export const KEY = DEFAULT_API_KEY;

/**
 * Calls `use` with a reference server on loopback. `proxyHandler` acts as a reverse proxy: it receives each request
 * and either responds or calls `forward`.
 */
export async function withServer({ proxyHandler, patches = [], host = "127.0.0.1", port = 0, tls, ...options }, use) {
  const reference = createPatchedServer(patches, { clock: systemClock, taskMs: 50, ...options });
  const listener = getRequestListener((request) => reference.fetch(request), { overrideGlobalObjects: false });
  const requests = [];
  const handleRequest = (request, response) => {
    requests.push(request);
    const forward = () => listener(request, response);
    const route = `${request.method} ${request.url}`;
    return proxyHandler ? proxyHandler({ request, response, route, forward, requests, crash }) : forward();
  };
  const socket = tls ? createTlsServer(tls, handleRequest) : createServer(handleRequest);
  function crash() {
    socket.close();
    socket.closeAllConnections();
  }
  await once(socket.listen(port, host), "listening");
  const url = `${tls ? "https" : "http"}://${host.includes(":") ? `[${host}]` : host}:${socket.address().port}`;
  try {
    return await use({ url, port: socket.address().port, requests, services: reference.services });
  } finally {
    crash();
    await reference.close();
  }
}

/** Runs the suite against a server built from the `server` options, and returns the report. */
export function runSuiteAgainst(server, options = {}) {
  return withServer(server, ({ url }) => runSuite({ url, apiKey: KEY, ...options }));
}

/** Returns a proxy handler that applies `handler` to routes matching `pattern` and forwards the others. */
export function interceptRoute(pattern, handler) {
  return (proxyContext) => (pattern.test(proxyContext.route) ? handler(proxyContext) : proxyContext.forward());
}

/** A proxy handler that sends interim responses, which no request asked for, before each final one. */
export function sendContinueFirst({ response, forward }) {
  response.writeContinue();
  response.writeEarlyHints({ link: "</style.css>; rel=preload" });
  response.writeContinue();
  return forward();
}

export function createStaticHandler(status, type, body, headers = {}) {
  return ({ response }) => response.writeHead(status, { "content-type": type, ...headers }).end(body);
}

export async function findFreePort() {
  return withServer({}, ({ port }) => port);
}

/** Starts the built command, with no key or proxy from the environment of the tests. */
export function startCli(args, { env, cwd } = {}) {
  return spawn(process.execPath, [BIN, ...args], { env: { PATH: process.env.PATH, ...env }, cwd });
}

export async function waitForExit(child) {
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  return { stdout, stderr, status };
}

export function runCli(args, options) {
  return waitForExit(startCli(args, options));
}

export function getProblemMessages(report) {
  return report.problems.map(({ message }) => message).join("\n");
}
