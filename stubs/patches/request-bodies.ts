import { stubResponse } from "./middleware.ts";
import type { InterceptedRequest, Mutation } from "./mutations.ts";
import type { ServerPatch } from "./patch-set.ts";

export function isChunkedRequest({ headers }: InterceptedRequest): boolean {
  return headers.has("transfer-encoding");
}

/** Responds with `reject` to a JSON body of more than `maxBytes`, as a framework's body parser does. */
export function rejectLargeJson(maxBytes: number, reject: Mutation): ServerPatch {
  const isTooLarge = ({ headers, bodyByteCount }: InterceptedRequest): boolean =>
    headers.get("content-type")?.startsWith("application/json") === true && bodyByteCount > maxBytes;
  return stubResponse("*", isTooLarge, reject);
}
