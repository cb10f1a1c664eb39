/** Forwards HTTP requests to one server, with their bytes unchanged and unbuffered. */

import http, { type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import https from "node:https";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { getCACertificates } from "node:tls";
import { isLoopback } from "../common/address.ts";
import { TIMEOUTS_MS } from "../common/limits.ts";
import { explainNetworkError } from "../http/network-error.ts";

/** These describe one connection (RFC 9110, section 7.6.1). */
const HOP_BY_HOP_HEADERS = /^(connection|keep-alive|proxy-connection|proxy-authorization|te|upgrade|host)$/i;

/** Observes one request. Each method is called after the bytes were forwarded. */
export interface ExchangeObserver {
  onRequestData(chunk: Buffer): void;
  onResponse(response: IncomingMessage): void;
  onResponseData(chunk: Buffer): void;
  /** Called once. `abandoned`: the client disconnected. `reset`: the server did. */
  onEnd(closeReason: "closed" | "reset" | "abandoned"): void;
}

export function listHeaderPairs({ rawHeaders }: IncomingMessage): [string, string][] {
  return rawHeaders.flatMap((name, index) =>
    index % 2 ? [] : [[name, rawHeaders[index + 1] ?? ""] as [string, string]],
  );
}

export function createForwarder(
  baseUrl: string,
  { ca, createConnection }: { ca?: string; createConnection?: () => Duplex },
  observe: (request: IncomingMessage, url: string) => ExchangeObserver,
): RequestListener {
  const target = new URL(baseUrl);
  const prefix = target.pathname.replace(/\/$/, "");
  const protocol = target.protocol === "https:" ? https : http;
  const agentOptions = {
    keepAlive: true,
    timeout: TIMEOUTS_MS.idleConnection,
    ...(!isLoopback(baseUrl) && { proxyEnv: process.env }),
    ...(ca !== undefined && { ca: [...getCACertificates("default"), ca] }),
  };
  // Each client connection has its own upstream connection, so that the server sees the client's reuse of them.
  const agents = new WeakMap<Socket, http.Agent>();
  const getAgent = (socket: Socket): http.Agent =>
    agents.getOrInsertComputed(socket, () => {
      const agent = new protocol.Agent(agentOptions);
      if (createConnection) agent.createConnection = createConnection;
      socket.once("close", () => agent.destroy());
      return agent;
    });

  return (request, response) => {
    const { url = "", method, socket } = request;
    if (!url.startsWith("/")) return sendError(response, 400, "Use this URL as the base URL, not as an HTTP proxy.");
    // A link from the server has the prefix already. An API path that looks so does not.
    const hasPrefix = url.startsWith(`${prefix}/`) && (!url.startsWith("/v1/") || url.startsWith(`${prefix}/v1/`));
    const path = hasPrefix ? url : prefix + url;
    const observer = observe(request, target.origin + path);
    const headers = ["Host", target.host, ...listEndToEndHeaders(request)];
    // Node would otherwise send the missing body as chunked.
    const hasBodyFraming = "content-length" in request.headers || "transfer-encoding" in request.headers;
    if (!hasBodyFraming && /^(POST|PUT|PATCH)$/.test(method ?? "")) headers.push("Content-Length", "0");
    const upstreamRequest = protocol.request(target, { method, path, headers, agent: getAgent(socket) });
    let hasEnded = false;
    const endExchange: ExchangeObserver["onEnd"] = (closeReason) => {
      if (!hasEnded) observer.onEnd(closeReason);
      hasEnded = true;
    };

    upstreamRequest.on("response", (reply) => {
      response.sendDate = false;
      try {
        // An HTTP/1.0 client, such as nginx by default, cannot read a chunked body.
        const omittedHeader = request.httpVersion === "1.0" ? "transfer-encoding" : undefined;
        response.writeHead(reply.statusCode ?? 0, reply.statusMessage, listEndToEndHeaders(reply, omittedHeader));
      } catch (error) {
        return void upstreamRequest.destroy(error as Error);
      }
      if (reply.headers["content-length"] === undefined) response.flushHeaders();
      reply.pipe(response);
      observer.onResponse(reply);
      reply.on("data", (chunk) => observer.onResponseData(chunk));
      reply.on("end", () => endExchange("closed"));
      reply.on("error", () => {
        endExchange("reset");
        // The bytes that were already received reach the client before the disconnect.
        socket.destroySoon();
      });
    });
    upstreamRequest.on("error", (error) => {
      // The server may respond, and close, before an upload has ended.
      request.resume();
      if (response.headersSent) return;
      endExchange("reset");
      const { syscall, code } = error as NodeJS.ErrnoException;
      if (syscall !== "connect" && (code === "ECONNRESET" || code === "EPIPE")) socket.destroy();
      else sendError(response, 502, `Cannot reach ${baseUrl}: ${explainNetworkError(error)}`);
    });
    response.on("close", () => {
      if (response.writableFinished) return;
      endExchange("abandoned");
      upstreamRequest.destroy();
    });
    request.pipe(upstreamRequest);
    request.on("data", (chunk) => observer.onRequestData(chunk));
    if (request.headers["transfer-encoding"]) upstreamRequest.flushHeaders();
  };
}

function listEndToEndHeaders(message: IncomingMessage, omittedName?: string): string[] {
  return listHeaderPairs(message)
    .filter(([name]) => !HOP_BY_HOP_HEADERS.test(name) && name.toLowerCase() !== omittedName)
    .flat();
}

function sendError(response: ServerResponse, status: number, message: string): void {
  response
    .writeHead(status, "Proxy Error", { "content-type": "text/plain" })
    .end(`uhp-conformance proxy: ${message}\n`);
}
