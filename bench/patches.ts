/** Large inputs and a slow network, each a change to the reference server. */
import { randomBytes } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { sleep } from "../src/common/clock.ts";
import { NEWEST_VERSION } from "../src/protocol/versions.ts";
import {
  createStatefulPatch,
  interceptRequest,
  patchServices,
  rewriteEvents,
  type ServerPatch,
} from "../stubs/patches/index.ts";
import { DEFAULT_API_KEY } from "../stubs/server/options.ts";

const DAY_SECONDS = 86_400;

/** The first stream gains `count` text deltas. They are empty, so the text still adds up. */
export function createLongStreamPatch(count: number): ServerPatch {
  return createStatefulPatch(() => {
    let remainingCount = count;
    return rewriteEvents(async function* (events) {
      for await (const event of events) {
        yield event;
        if (event.type !== "response.output_text.delta") continue;
        const extra = remainingCount;
        remainingCount = 0;
        for (let sent = 0; sent < extra; sent++) {
          // Otherwise the server would handle no other request meanwhile.
          if (sent % 100 === 0) await setImmediate();
          yield { ...event, delta: "" };
        }
      }
    });
  });
}

/** The first principal already has `count` sessions, a day old. */
export function createManySessionsPatch(count: number): ServerPatch {
  return patchServices(({ auth, harnesses, sessions }) => {
    const request = new Request("http://localhost", { headers: { authorization: `Bearer ${DEFAULT_API_KEY}` } });
    const caller = auth.identifyCaller(request, NEWEST_VERSION);
    for (let index = 0; index < count; index++) {
      const session = sessions.buildSession(caller, harnesses.getDefaultHarness(caller));
      const createdAt = session.createdAt - DAY_SECONDS;
      sessions.addSession({ ...session, createdAt, updatedAt: createdAt });
    }
  });
}

/** Each session in which the agent writes a file gains another, of `size` bytes. */
export function createLargeArtifactPatch(size: number): ServerPatch {
  return patchServices(({ workspace }) => {
    const write = workspace.writeFile.bind(workspace);
    const bytes = randomBytes(size);
    workspace.writeFile = (task, path, written) => {
      write(task, path, written);
      workspace.putFile(task.session, "large.bin", bytes, true);
    };
  });
}

export function createLatencyPatch(ms: number): ServerPatch {
  return interceptRequest("*", ({ request, next, clock }) => sleep(clock, ms).then(() => next(request)));
}
