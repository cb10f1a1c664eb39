import { expect, onTestFinished, test, vi } from "vitest";
import { parseRetryAfterMs } from "../../src/http/throttling.ts";

const NOW = Date.UTC(2027, 0, 8, 8, 49, 30);

test.each([
  ["7", 7000],
  ["Fri, 08 Jan 2027 08:49:37 GMT", 7000],
  ["Friday, 08-Jan-27 08:49:37 GMT", 7000],
  ["Fri Jan  8 08:49:37 2027", 7000],
  ["Fri Jan  8 08:49:29 2027", undefined],
  ["soon", undefined],
])("Retry-After %j gives %s ms in any time zone", (header, expectedMs) => {
  onTestFinished(() => vi.unstubAllEnvs());
  for (const timeZone of ["Asia/Tokyo", "America/Los_Angeles"]) {
    vi.stubEnv("TZ", timeZone);
    expect(new Date(NOW).getTimezoneOffset()).not.toBe(0);
    expect(parseRetryAfterMs({ headers: { "retry-after": header } }, NOW)).toBe(expectedMs);
  }
});
