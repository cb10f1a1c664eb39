/** An overloaded machine or a congested network: any request, HTTP response or stream chunk may be late. */

import { hash } from "node:crypto";
import { type Clock, sleep } from "../../../src/common/clock.ts";
import {
  createStatefulPatch,
  defineVariant,
  interceptRequest,
  rewriteSseFrames,
  type ServerPatch,
} from "../../patches/index.ts";

export interface LatencyProfile {
  /** Every message is delayed by up to this. */
  maxDelayMs: number;
  /** The fraction of messages that are delayed by up to `maxStallMs` instead. */
  stallProbability: number;
  maxStallMs: number;
}

const BUSY_MACHINE: LatencyProfile = { maxDelayMs: 200, stallProbability: 0.05, maxStallMs: 12_000 };

/** Delays each request, HTTP response and burst of stream chunks by a duration that depends only on `seed`. */
export function injectLatency(seed: number, profile: LatencyProfile = BUSY_MACHINE): ServerPatch {
  return createStatefulPatch(() => {
    let drawCount = 0;
    const delayMessage = (clock: Clock): Promise<void> => {
      const digest = hash("md5", `${seed} ${drawCount++}`, "buffer");
      // The first request is discovery, whose timeout ends the run without a verdict.
      const isStall = drawCount > 2 && digest.readUInt32BE(0) / 2 ** 32 < profile.stallProbability;
      return sleep(clock, (digest.readUInt32BE(4) / 2 ** 32) * (isStall ? profile.maxStallMs : profile.maxDelayMs));
    };
    return [
      rewriteSseFrames(async function* (frames, { clock }) {
        let flushedAt = Number.NEGATIVE_INFINITY;
        for await (const frame of frames) {
          // Frames that were queued during a delay follow at once, so delays do not accumulate.
          if (clock.now() > flushedAt) await delayMessage(clock);
          flushedAt = clock.now();
          yield frame;
        }
      }),
      interceptRequest("*", async ({ request, next, clock }) => {
        await delayMessage(clock);
        const response = await next(request);
        await delayMessage(clock);
        return response;
      }),
    ];
  });
}

export default [defineVariant("random-delays-and-stalls", injectLatency(1))];
