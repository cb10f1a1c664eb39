import { isLoopback } from "../../../src/common/address.ts";

/** Exactly `localhost`, or a loopback address. `*.localhost` is excluded: DNS may resolve it to any address. */
export function isStrictLoopback(url: string): boolean {
  return isLoopback(url) && !new URL(url).hostname.endsWith(".localhost");
}
