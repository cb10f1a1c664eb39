import { hash } from "node:crypto";
import {
  createStatefulPatch,
  defineVariant,
  type Mutation,
  type Routes,
  replaceWithError,
  type ServerPatch,
  setField,
  setHeader,
  setStatus,
  stubResponse,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";

/** Rejects about one in `rejectionInterval` requests, deterministically. */
function shedRequests(routes: Routes, rejectionInterval: number, ...mutations: Mutation[]): ServerPatch {
  return createStatefulPatch(() => {
    let requestCount = 0;
    const shouldShed = (): boolean =>
      hash("sha1", `${requestCount++}`, "buffer").readUInt16BE() % rejectionInterval === 0;
    return stubResponse(routes, shouldShed, ...mutations);
  });
}

export default [
  defineVariant(
    "random-429s",
    shedRequests("*", 10, replaceWithError(429, "rate_limited"), setHeader("Retry-After", "1")),
  ),
  defineVariant("random-503s", shedRequests(RESPONSE_ROUTES.create, 3, replaceWithError(503, "harness_unavailable"))),
  defineVariant(
    "random-429s-from-proxy",
    shedRequests(
      "*",
      10,
      setStatus(429),
      setHeader("UHP-Version", null),
      setHeader("Content-Type", "text/html"),
      setField("", "<h1>429</h1>"),
    ),
  ),
];
