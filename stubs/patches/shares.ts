import { randomUUID } from "node:crypto";
import { mutateSuccessResponse, patchServices, stubResponse } from "./middleware.ts";
import { type InterceptedRequest, replaceWithError, updateField } from "./mutations.ts";
import type { ServerPatch } from "./patch-set.ts";

export function isShareViewRequest({ method, url }: InterceptedRequest): boolean {
  return method === "GET" && url.pathname.startsWith("/share/");
}

/** Any write request at or under a share link returns 200 and has no effect, as on a catch-all route. */
export const shareCatchAllPatch = stubResponse(
  "*",
  ({ method, url }) => method !== "GET" && url.pathname.startsWith("/share/"),
);

/** Each publish request creates a new link, which the protocol allows. */
export const newLinkPerSharePatch = patchServices(({ shares }) => {
  shares.publishSession = shares.createShareLink;
});

/** The responses of `routes` contain a newly signed link, and an unsigned link returns 404. */
export function signShareLinks(...routes: string[]): ServerPatch[] {
  const signUrl = (url: string): string => `${url}?signature=${randomUUID()}`;
  const isUnsigned = (call: InterceptedRequest): boolean =>
    isShareViewRequest(call) && !call.url.searchParams.has("signature");
  return [
    mutateSuccessResponse(routes, updateField("url", signUrl)),
    stubResponse("*", isUnsigned, replaceWithError(404, "not_found")),
  ];
}
