import { createNotFoundError } from "../errors.ts";
import type { Caller } from "./auth.ts";

export interface OwnedResource {
  /** The owning principal, or null for a resource shared by all principals. */
  owner: string | null;
}

export class ScopeService {
  /** `kind` is the noun of the object's not-found code: harness, response, session, file. */
  isVisibleTo(caller: Caller, object: OwnedResource, _kind: string): boolean {
    return object.owner === null || object.owner === caller.principal;
  }

  /** Returns `object` if it exists and is visible to `caller`. Both failures throw the same 404. */
  requireVisible<T extends OwnedResource>(caller: Caller, object: T | undefined, kind: string, param?: string): T {
    if (!object || !this.isVisibleTo(caller, object, kind)) throw createNotFoundError(kind, param);
    return object;
  }
}
