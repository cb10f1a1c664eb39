import type { Clock } from "../../src/common/clock.ts";

/**
 * A clock that advances only while the event loop is idle. With the server in the same process, a short timeout then
 * expires only if the server stalls, and never because the machine is slow.
 */
export function createIdleClock(): Clock {
  const origin = Date.now() - performance.nodeTiming.idleTime;
  const now = () => origin + performance.nodeTiming.idleTime;
  return {
    now,
    schedule(ms, callback) {
      const dueAt = now() + ms;
      let timer = setTimeout(function fireIfDue() {
        if (now() >= dueAt) callback();
        else timer = setTimeout(fireIfDue, dueAt - now());
      }, ms);
      return () => clearTimeout(timer);
    },
    awaitRealIo: (promise) => promise,
  };
}
