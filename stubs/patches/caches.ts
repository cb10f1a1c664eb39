import { createStatefulPatch, interceptRequest } from "./middleware.ts";
import type { InterceptedRequest } from "./mutations.ts";
import type { ServerPatch } from "./patch-set.ts";

/** Replaces an error response with `status` by the latest successful response that has the same cache key. */
export function serveCachedResponseOnError(
  route: string,
  status: number,
  getKey: (call: InterceptedRequest) => string,
): ServerPatch {
  return createStatefulPatch(() => {
    const cachedResponses = new Map<string, Response>();
    return interceptRequest(route, async ({ request, call, next }) => {
      const response = await next(request);
      if (response.ok) cachedResponses.set(getKey(call), response.clone());
      return (response.status === status && cachedResponses.get(getKey(call))?.clone()) || response;
    });
  });
}
