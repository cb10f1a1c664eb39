import { expect, test } from "vitest";
import { LagTracker } from "../../src/driver/lag-tracker.ts";

/** Polls `route` once a second. Returns when the wait ends, if the read is satisfied after `lagMs`. */
function measureWaitMs(tracker, route, cause, lagMs = Number.POSITIVE_INFINITY) {
  const isFinalWait = tracker.startWait(0);
  let sentAt = 0;
  while (!isFinalWait({ route, request: { sentAt } }, sentAt >= lagMs, cause)) sentAt += 1_000;
  return sentAt;
}

test("after a short wait expires, only the lag of its own route extends the next one", () => {
  const tracker = new LagTracker(300_000);
  measureWaitMs(tracker, "GET /v1/sessions", "listing", 4_000);
  expect(measureWaitMs(tracker, "GET /a", "advisory")).toBe(8_000);
  expect(measureWaitMs(tracker, "GET /a", "advisory")).toBe(0);
  expect(measureWaitMs(tracker, "GET /b", "advisory")).toBe(8_000);
  measureWaitMs(tracker, "GET /a", "read replica", 3_000);
  expect(measureWaitMs(tracker, "GET /a", "advisory")).toBe(6_000);
});
