import { Duplex } from "node:stream";
import { constants, createGzip } from "node:zlib";
import { sleep } from "../../../src/common/clock.ts";
import {
  applyIf,
  defineVariant,
  interceptRequest,
  longReasoningPatch,
  mutateSuccessResponse,
  parseFrame,
  rewriteSseFrames,
  type ServerPatch,
  setHeader,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";

function rewriteEachFrame(rewrite: (frame: string) => string): ServerPatch {
  return rewriteSseFrames(async function* (frames) {
    for await (const frame of frames) yield rewrite(frame);
  });
}

function setLineEnding(lineEnding: string): ServerPatch {
  return rewriteEachFrame((frame) => frame.replaceAll("\n", lineEnding));
}

function reformatEachEvent(formatEvent: (event: unknown) => string): ServerPatch {
  return rewriteEachFrame((frame) => (parseFrame(frame) ? `${formatEvent(parseFrame(frame))}\n\n` : frame));
}

/** Each chunk is flushed, so that a stream's events are not held back. */
const gzipPatch: ServerPatch = {
  ...interceptRequest("*", async ({ request, next }) => {
    const response = await next(request);
    if (!response.body || !/json|event-stream/.test(response.headers.get("content-type") ?? "")) return response;
    const gzip = Duplex.toWeb(createGzip({ flush: constants.Z_SYNC_FLUSH })) as TransformStream;
    const compressedResponse = new Response(response.body.pipeThrough(gzip), response);
    compressedResponse.headers.set("content-encoding", "gzip");
    compressedResponse.headers.delete("content-length");
    return compressedResponse;
  }),
  requiresSocket: true,
};

export default [
  defineVariant("lf-framing", setLineEnding("\n")),
  defineVariant("crlf-framing", setLineEnding("\r\n")),
  defineVariant(
    "comments-after-the-terminal-event",
    rewriteSseFrames(async function* (frames, { clock }) {
      yield* frames;
      await sleep(clock, 10_000);
      yield ": idle\n\n";
    }),
  ),
  defineVariant("cr-framing", setLineEnding("\r")),
  defineVariant(
    "one-byte-chunks",
    rewriteSseFrames(async function* (frames) {
      for await (const frame of frames) for (const byte of Buffer.from(frame)) yield Uint8Array.of(byte);
    }),
  ),
  defineVariant(
    "data-without-space-or-event-line",
    reformatEachEvent((event) => `data:${JSON.stringify(event)}`),
  ),
  defineVariant(
    "data-on-many-lines",
    reformatEachEvent((event) => `data: ${JSON.stringify(event, null, 1).replaceAll("\n", "\ndata: ")}`),
  ),
  defineVariant(
    "comments-and-other-fields",
    reformatEachEvent(
      (event) => `: hello\n\nretry: 3000\nid: 7\n: within\ndata: ${JSON.stringify(event)}\nevent: message`,
    ),
  ),
  defineVariant(
    "stream-headers-say-more",
    mutateSuccessResponse(
      RESPONSE_ROUTES.create,
      applyIf(
        ({ headers }) => headers.get("content-type") === "text/event-stream",
        setHeader("content-type", "text/event-stream; charset=utf-8"),
        setHeader("cache-control", "no-transform, no-cache"),
      ),
    ),
  ),
  defineVariant(
    "keep-alive-with-other-text",
    longReasoningPatch,
    rewriteEachFrame((frame) => frame.replace(/^: keep-alive/, ":ping")),
  ),
  defineVariant("gzip-of-json-and-streams", gzipPatch),
];
