import { sleep } from "../../../src/common/clock.ts";
import {
  applyIf,
  createStatefulPatch,
  defineVariant,
  mutateSuccessResponse,
  overrideMethod,
  patchServices,
  rewriteSseFrames,
  setField,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";
import { ApiError } from "../../server/errors.ts";

const POLL_MS = 1_200;

export default [
  defineVariant(
    "events-in-bursts",
    rewriteSseFrames(async function* (frames, { clock }) {
      let polledAt = clock.now();
      for await (const frame of frames) {
        // Frames that were already queued are sent without a delay.
        if (clock.now() > polledAt) await sleep(clock, POLL_MS);
        polledAt = clock.now();
        yield frame;
      }
    }),
  ),
  defineVariant(
    "stream-closes-after-45-seconds",
    rewriteSseFrames(async function* (frames, { clock }) {
      yield* frames;
      await sleep(clock, 45_000);
    }),
  ),
  defineVariant(
    "running-task-shows-no-output",
    mutateSuccessResponse(RESPONSE_ROUTES.read, applyIf({ status: "in_progress" }, setField("output", []))),
  ),
  defineVariant(
    "one-task-at-a-time-in-silence",
    createStatefulPatch(({ runner, tasks }, clock) => {
      let queue = Promise.resolve();
      return overrideMethod("runner", "startTask", (original, task) => {
        runner.running.add(task);
        task.session.running = task;
        queue = queue.then(() => {
          if (task.ended.signal.aborted) return;
          task.startedAt = clock.now();
          original(task);
          return tasks.waitForTask(task);
        });
      });
    }),
  ),
  defineVariant(
    "one-task-at-a-time-by-503",
    patchServices(({ limits, runner }) => {
      limits.requireTaskCapacity = () => {
        if (runner.running.size > 0) throw new ApiError(503, "harness_unavailable", "Every worker is busy.");
      };
    }),
  ),
];
