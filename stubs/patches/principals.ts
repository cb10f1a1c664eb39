import { DEFAULT_API_KEY, DEFAULT_SECOND_API_KEY } from "../server/options.ts";
import { mutateRequest, type Routes } from "./middleware.ts";
import { applyIf, type InterceptedRequest, setHeader } from "./mutations.ts";
import type { ServerPatch } from "./patch-set.ts";

export const OWNER_AUTHORIZATION = `Bearer ${DEFAULT_API_KEY}`;

export function isSecondPrincipal({ headers }: InterceptedRequest): boolean {
  return headers.get("authorization") === `Bearer ${DEFAULT_SECOND_API_KEY}`;
}

/** `routes` authenticate the caller, but do not check that it owns the resource. */
export function skipOwnershipCheck(
  routes: Routes,
  predicate: (call: InterceptedRequest) => unknown = () => true,
): ServerPatch {
  return mutateRequest(
    routes,
    applyIf(({ call }) => isSecondPrincipal(call) && predicate(call), setHeader("authorization", OWNER_AUTHORIZATION)),
  );
}
