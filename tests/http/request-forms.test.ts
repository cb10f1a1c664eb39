import { isUtf8 } from "node:buffer";
import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import {
  brotliCompressSync,
  constants,
  createBrotliCompress,
  createDeflate,
  createGzip,
  createZstdCompress,
  gzipSync,
} from "node:zlib";
import { expect, test } from "vitest";
import { ACCEPT_ENCODING, decodeBody } from "../../src/http/content-coding.ts";
import { SegmentedBody } from "../../src/traffic/segmented-body.ts";
import { startRawServer } from "./raw-server.ts";

async function startServer(listener) {
  const { send } = await startRawServer(listener);
  return async (request) => JSON.parse(await send(request));
}

const COMPRESSORS = {
  gzip: () => createGzip({ flush: constants.Z_SYNC_FLUSH }),
  deflate: () => createDeflate({ flush: constants.Z_SYNC_FLUSH }),
  br: () => createBrotliCompress({ flush: constants.BROTLI_OPERATION_FLUSH }),
  zstd: () => createZstdCompress({ flush: constants.ZSTD_e_flush }),
};

test.each(ACCEPT_ENCODING.split(", "))("a flushed %s chunk is decoded before the body ends", async (coding) => {
  const source = new PassThrough();
  const chunks = decodeBody(source.pipe(COMPRESSORS[coding]()), coding)[Symbol.asyncIterator]();
  for (const chunk of ["first", "second"]) {
    source.write(chunk);
    expect(String((await chunks.next()).value)).toBe(chunk);
  }
  source.end();
});

test("several codings are removed in reverse order", async () => {
  expect(await text(decodeBody(Readable.from([brotliCompressSync(gzipSync("ok"))]), "GZIP, br"))).toBe("ok");
});

test("a chunked body is split inside its multi-byte characters, and header names can be capitalized", async () => {
  const send = await startServer((request, response) => {
    const chunks = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => {
      const body = Buffer.concat(chunks).toString();
      response.end(JSON.stringify({ body, isSplit: !chunks.every(isUtf8), rawHeaders: request.rawHeaders }));
    });
  });
  const headers = { "transfer-encoding": "chunked", "uhp-version": "1", "content-type": "text/plain" };
  expect(await send({ headers, body: "a é😀 b", capitalizesHeaderNames: true })).toEqual({
    body: "a é😀 b",
    isSplit: true,
    rawHeaders: expect.arrayContaining(["chunked", "UHP-Version", "Content-Type"]),
  });
});

test("only a named connection is reused after its request body was rejected", async () => {
  const send = await startServer((request, response) =>
    response.writeHead(Number(request.url.slice(1))).end(String(request.socket.remotePort)),
  );
  const isReusedAfter = async (status, connectionName) =>
    (await send({ path: `/${status}`, body: "{}", connectionName })) === (await send({ path: "/200", connectionName }));
  expect([await isReusedAfter(200), await isReusedAfter(401), await isReusedAfter(401, "a")]).toEqual([
    true,
    false,
    true,
  ]);
});

test("a segmented body is sent whole, with a Content-Length", async () => {
  const send = await startServer(async (request, response) =>
    response.end(JSON.stringify({ length: request.headers["content-length"], body: await text(request) })),
  );
  const segment = Buffer.from("é-");
  const body = new SegmentedBody([segment, Buffer.alloc(0), segment, Buffer.from("end")]);
  expect(await send({ body })).toEqual({ length: "9", body: "é-é-end" });
});

test("an error response that precedes the end of a segmented body is read", async () => {
  const send = await startServer((_request, response) => response.writeHead(413).end('"too large"'));
  expect(await send({ body: new SegmentedBody(Array(26).fill(Buffer.alloc(2 ** 20))) })).toBe("too large");
});
