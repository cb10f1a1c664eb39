/** The server that a command is timed against, behind a counter. Both suites are counted here, and so alike. */
import { once } from "node:events";
import { createServer, request as httpRequest, type IncomingMessage, type ServerResponse } from "node:http";
import { request as httpsRequest } from "node:https";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream";
import { getRequestListener } from "@hono/node-server";
import { systemClock } from "../src/common/clock.ts";
import { createPatchedServer, type ServerPatch } from "../stubs/patches/patch-set.ts";

export const TASK_MS = 2_000;

interface CountingServer {
  url: string;
  getCounts(): { tasks: number; requests: number };
  close(): Promise<void>;
}

type Listener = (request: IncomingMessage, response: ServerResponse) => unknown;

export async function startCountedReferenceServer(patches: ServerPatch[]): Promise<CountingServer> {
  const server = createPatchedServer(patches, { clock: systemClock, taskMs: TASK_MS, allowCommands: "fixture" });
  const countingServer = await startCountingServer(
    getRequestListener((request) => server.fetch(request), { overrideGlobalObjects: false }),
  );
  return { ...countingServer, close: () => server.close().then(countingServer.close) };
}

/** Passes each request on with its path as it came, and asks for no compression, which would hide a task's id. */
export async function startCountingProxy(url: string): Promise<CountingServer> {
  const { origin, protocol, host, pathname } = new URL(url);
  const send = protocol === "https:" ? httpsRequest : httpRequest;
  const countingServer = await startCountingServer((request, response) => {
    const headers = { ...request.headers, host, "accept-encoding": "identity" };
    const upstreamRequest = send(origin, { method: request.method, path: request.url, headers }, (upstreamResponse) => {
      response.writeHead(upstreamResponse.statusCode ?? 502, upstreamResponse.rawHeaders).flushHeaders();
      pipeline(upstreamResponse, response, () => {});
    });
    request.pipe(upstreamRequest).on("error", () => response.destroy());
    response.on("close", () => response.writableFinished || upstreamRequest.destroy());
  });
  return { ...countingServer, url: countingServer.url + pathname.replace(/\/$/, "") };
}

/** Counts distinct response ids from `POST /v1/responses`, so a replay or an error response is not a task. */
async function startCountingServer(listener: Listener): Promise<CountingServer> {
  const ids = new Set<string>();
  let requests = 0;
  const server = createServer((request, response) => {
    requests++;
    if (request.method === "POST" && request.url?.endsWith("/v1/responses"))
      captureFirstResponseId(response, (id) => ids.add(id));
    listener(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    getCounts: () => ({ tasks: ids.size, requests }),
    close: async () => server.close().closeAllConnections(),
  };
}

function captureFirstResponseId(response: ServerResponse, onId: (id: string) => void): void {
  let written = "";
  let id: string | undefined;
  for (const method of ["write", "end"] as const) {
    const original = response[method];
    response[method] = (...args: unknown[]) => {
      const [chunk] = args;
      if (!id && (typeof chunk === "string" || chunk instanceof Uint8Array)) {
        written += Buffer.from(chunk).toString();
        id = /"id":\s*"(resp_[^"]+)"/.exec(written)?.[1];
        if (id) onId(id);
      }
      return Reflect.apply(original, response, args);
    };
  }
}
