import {
  applyIf,
  defineDefect,
  type InterceptedRequest,
  mutateSuccessResponse,
  rewriteSseFrames,
  type ServerPatch,
  setField,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";

function bufferFramesAfter(
  unbufferedFrameCount: number,
  applies = (_call: InterceptedRequest): unknown => true,
): ServerPatch {
  return rewriteSseFrames(async function* (frames, { call }) {
    const bufferedFrames: string[] = [];
    let frameCount = 0;
    for await (const frame of frames) {
      if (frameCount++ < unbufferedFrameCount || !applies(call)) yield frame;
      else bufferedFrames.push(frame);
    }
    yield bufferedFrames.join("");
  });
}

export default [
  defineDefect("stream-buffered", "streaming.not-buffered", bufferFramesAfter(0)),
  defineDefect("stream-buffered-after-created", "streaming.not-buffered", bufferFramesAfter(1)),
  defineDefect(
    "stream-buffered-by-compression",
    "streaming.not-buffered",
    bufferFramesAfter(0, ({ headers }) => headers.get("accept-encoding")?.includes("gzip")),
  ),
  defineDefect(
    "output-events-deferred",
    "streaming.output-not-deferred",
    bufferFramesAfter(2),
    mutateSuccessResponse(RESPONSE_ROUTES.read, applyIf({ status: "in_progress" }, setField("output", []))),
  ),
];
