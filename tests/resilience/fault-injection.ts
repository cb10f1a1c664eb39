import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { createStaticHandler } from "./helpers.ts";

const MIB = 1024 * 1024;
const JSON_TYPE = "application/json";
const CREATED = { type: "response.created", sequence_number: 0, response: { id: "resp_1", status: "in_progress" } };

export const formatSseFrame = (event) => `data: ${JSON.stringify(event)}\n\n`;

/** Writes `first`, then `repeatedChunk` until the client stops reading. */
function createEndlessHandler(type, first, repeatedChunk) {
  return ({ response }) => {
    response.writeHead(200, { "content-type": type }).write(first);
    new Readable({
      read() {
        setImmediate(() => this.push(repeatedChunk));
      },
    }).pipe(response);
  };
}

/** Opens a task's stream, then calls `next` with the response. */
function createStreamHandler(next) {
  return ({ response }) =>
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .write(formatSseFrame(CREATED), () => next(response));
}

const bomb = Buffer.concat(Array(1024).fill(gzipSync(Buffer.alloc(MIB, " "))));

/** Faulty handlers for a GET request, each with the expected diagnostic pattern. */
export const BAD_BODIES = {
  "no HTTP response": [() => {}, /no complete HTTP response within/],
  "a stalled body": [
    ({ response }) => response.writeHead(200, { "content-type": JSON_TYPE }).write("{"),
    /no complete HTTP response within/,
  ],
  "an endless body": [createEndlessHandler(JSON_TYPE, '"', "a".repeat(MIB)), /the body exceeds the limit/],
  "a body of 5,000,000 values": [
    createStaticHandler(200, JSON_TYPE, `[${"{},".repeat(5_000_000)}{}]`),
    /exceeds the limit of [\d,]+ values/,
  ],
  "a deeply nested body": [
    createStaticHandler(200, JSON_TYPE, "[".repeat(50_000) + "]".repeat(50_000)),
    /nesting .* exceeds the limit/,
  ],
  "a compression bomb": [
    createStaticHandler(200, JSON_TYPE, bomb, { "content-encoding": "gzip" }),
    /the body exceeds the limit/,
  ],
  "broken compression": [
    createStaticHandler(200, JSON_TYPE, "{}{}", { "content-encoding": "gzip" }),
    /does not match its Content-Encoding/,
  ],
  "a reset": [({ request }) => request.socket.destroy(), /closed the connection/],
  "a Retry-After of years": [createStaticHandler(429, JSON_TYPE, "{}", { "retry-after": "9".repeat(400) }), /too busy/],
  "endless 429s": [createStaticHandler(429, JSON_TYPE, "{}"), /too busy/],
  "a proxy's error page": [
    createStaticHandler(502, "text/html", "<h1>502 Bad Gateway</h1>"),
    /a proxy responded .* 502 error page/,
  ],
  "a login page": [
    createStaticHandler(200, "text/html", '<input type="password">'),
    /a gateway responded .* login page/,
  ],
};

/** Faulty handlers for a streamed task, each with the expected diagnostic pattern. */
export const BAD_STREAMS = {
  "a task that gets no HTTP response": [() => {}, /not observed to start or finish/],
  "a stalled stream": [createStreamHandler(() => {}), /A task did not finish/],
  "endless keep-alives": [
    createStreamHandler((response) => {
      const timer = setInterval(() => response.write(": ping\n\n"), 50);
      response.on("close", () => clearInterval(timer));
    }),
    /A task did not finish/,
  ],
  "an endless stream": [
    createEndlessHandler("text/event-stream", formatSseFrame(CREATED), formatSseFrame({ type: "x" }).repeat(1000)),
    /the stream exceeds the limit/,
  ],
  "an endless line": [
    createEndlessHandler("text/event-stream", "data: ", "a".repeat(MIB)),
    /an event exceeds the limit/,
  ],
  "a reset in mid-stream": [
    createStreamHandler((response) => response.destroy()),
    /reset mid-stream|stream was closed/,
  ],
  "an idle timeout": [
    createStreamHandler((response) => setTimeout(() => response.end(), 3_000)),
    /suggests a proxy's idle timeout/,
  ],
  "AG-UI events": [
    createStaticHandler(
      200,
      "text/event-stream",
      formatSseFrame({ type: "RUN_STARTED" }) + formatSseFrame({ type: "TEXT_MESSAGE_CONTENT" }),
    ),
    /AG-UI events/,
  ],
};
