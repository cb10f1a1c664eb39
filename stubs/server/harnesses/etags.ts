import type { Caller } from "../access/auth.ts";
import { ApiError } from "../errors.ts";
import { Service } from "../service.ts";
import type { Harness } from "./types.ts";

export class EtagService extends Service {
  supportsEtags(caller: Caller): boolean {
    return caller.version >= "2026-10-19";
  }

  computeEtag(harness: Harness): string {
    return `"${harness.id}.${harness.revision}"`;
  }

  /** Compares strongly, so a weak validator never matches. */
  matchesEtag(harness: Harness, ifMatch: string): boolean {
    return ifMatch === "*" || ifMatch.split(",").some((tag) => tag.trim() === this.computeEtag(harness));
  }

  requireMatchingEtag(caller: Caller, harness: Harness, ifMatch: string | undefined): void {
    if (ifMatch === undefined || !this.supportsEtags(caller) || this.matchesEtag(harness, ifMatch)) return;
    throw new ApiError(412, "precondition_failed", "The harness has changed since it was read.");
  }
}
