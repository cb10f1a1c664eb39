import { defineThoroughDefect, rewriteSseFrames } from "../../patches/index.ts";

const WRITE_TIMEOUT_MS = 30_000;

export default [
  defineThoroughDefect(
    "write-timeout-of-30-seconds",
    "streaming.ends-with-terminal",
    rewriteSseFrames(async function* (frames, { clock }) {
      const expiresAt = clock.now() + WRITE_TIMEOUT_MS;
      for await (const frame of frames) {
        if (clock.now() > expiresAt) throw new Error("write timeout");
        yield frame;
      }
    }),
  ),
];
