/** HTTP/1.1 over in-memory connections. They involve no real I/O, so a simulated clock never advances during one. */
import { Agent, createServer, request as httpRequest, type IncomingMessage, type RequestListener } from "node:http";
import { Duplex } from "node:stream";
import { buffer } from "node:stream/consumers";
import { listHeaderPairs } from "../../src/capture/forward.ts";
import type { FetchHandler } from "../../src/prove/reference-run.ts";

const NULL_BODY_STATUSES = [204, 205, 304];

/** The part of `net.Socket` that `node:http` uses. */
class MemorySocket extends Duplex {
  peer: MemorySocket | undefined;

  override _read(): void {}

  override _write(chunk: Buffer, _encoding: string, callback: () => void): void {
    this.deliverChunk(chunk);
    callback();
  }

  override _final(callback: () => void): void {
    this.deliverChunk(null);
    callback();
  }

  override _destroy(error: Error | null, callback: (error: Error | null) => void): void {
    this.deliverChunk(null);
    callback(error);
  }

  destroySoon(): void {
    this.end(() => this.destroy());
  }

  setKeepAlive(): void {}
  setTimeout(): void {}
  ref(): void {}
  unref(): void {}

  private deliverChunk(chunk: Buffer | null): void {
    process.nextTick(() => this.peer?.push(chunk));
  }
}

/** Returns a function that opens a connection to `listener`. */
export function createMemoryServer(listener: RequestListener): () => Duplex {
  // The reference server's own limits apply, as they do in process.
  const server = createServer({ maxHeaderSize: 2 ** 20 }, listener);
  return () => {
    const [clientSocket, serverSocket] = [new MemorySocket(), new MemorySocket()];
    [clientSocket.peer, serverSocket.peer] = [serverSocket, clientSocket];
    server.emit("connection", serverSocket);
    return clientSocket;
  };
}

/** Unlike the listener of @hono/node-server, it uses no real timer and no real date. */
export function createFetchListener(fetch: FetchHandler): RequestListener {
  return async (incoming, outgoing) => {
    const abortController = new AbortController();
    outgoing.on("close", () => outgoing.writableFinished || abortController.abort());
    try {
      const body = await buffer(incoming);
      const response = await fetch(
        new Request(`http://${incoming.headers.host}${incoming.url}`, {
          method: incoming.method,
          headers: listHeaderPairs(incoming),
          body: body.length > 0 ? body : undefined,
          signal: abortController.signal,
        }),
      );
      outgoing.sendDate = false;
      outgoing.writeHead(response.status, [...response.headers].flat()).flushHeaders();
      const sink = new WritableStream({ write: (chunk) => void outgoing.write(chunk) });
      await response.body?.pipeTo(sink, { signal: abortController.signal });
      outgoing.end();
    } catch {
      incoming.socket.destroySoon();
    }
  };
}

export function createMemoryFetch(connect: () => Duplex): FetchHandler {
  const agent = Object.assign(new Agent({ keepAlive: true }), { createConnection: connect });
  return async (request) => {
    const { method, url, signal } = request;
    const body = request.body ? await request.bytes() : undefined;
    const headers = Object.fromEntries(request.headers);
    if (body && !headers["transfer-encoding"]) headers["content-length"] = `${body.length}`;
    const incoming = await new Promise<IncomingMessage>((resolve, reject) =>
      httpRequest(url, { method, headers, agent, signal }, resolve).on("error", reject).end(body),
    );
    const status = incoming.statusCode ?? 0;
    const init = { status, headers: listHeaderPairs(incoming) };
    if (!NULL_BODY_STATUSES.includes(status)) return new Response(ReadableStream.from(incoming), init);
    incoming.resume();
    return new Response(null, init);
  };
}
