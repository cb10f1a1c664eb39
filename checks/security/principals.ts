/**
 * No endpoint reports a key's principal. Two keys of one principal share all objects, so one object hidden from the
 * second key proves that the principals differ. Any other object that it can access is then an isolation failure.
 */
import { defineProbe, markOptional, throwInconclusive } from "../support/index.ts";
import type { AccessAttempt, CrossPrincipalReads } from "./cross-principal-requests.ts";
import {
  ownedArtifactProbe,
  ownedEnvironmentProbe,
  ownedHarnessProbe,
  ownedResponseProbe,
  ownedSessionProbe,
} from "./owned-resource-probes.ts";

/** Excludes memories, because members of one principal may have separate memories. */
export const distinctPrincipalsProbe = defineProbe({
  reads: {
    response: markOptional(ownedResponseProbe),
    session: markOptional(ownedSessionProbe),
    artifact: markOptional(ownedArtifactProbe),
    harness: markOptional(ownedHarnessProbe),
    environment: markOptional(ownedEnvironmentProbe),
  },
  run: async (_, resourceReads) =>
    provesDistinctPrincipals(Object.values(resourceReads).filter((resource) => resource !== undefined)),
});

export function provesDistinctPrincipals(resourceReads: CrossPrincipalReads[]): boolean {
  const readAttempts = resourceReads.flatMap((resource) => resource.reads).filter(({ control }) => control?.ok);
  // A narrowly scoped key of the same principal may be denied some reads, but is unlikely to be denied all of them.
  const areAllReadsForbidden =
    readAttempts.some(({ real, nonexistent }) => real.status === 403 && nonexistent.status === 404) &&
    readAttempts.every(({ real }) => !real.ok);
  return (
    areAllReadsForbidden ||
    readAttempts.some(isHiddenFromSecondKey) ||
    resourceReads.some(({ listings }) => listings.some(({ containsResource }) => !containsResource))
  );
}

export function isHiddenFromSecondKey({ real, control }: AccessAttempt): boolean {
  return real.status === 404 && control?.ok === true;
}

export function requireDistinctPrincipals(hasDistinctPrincipals: boolean): void {
  if (hasDistinctPrincipals) return;
  throwInconclusive(
    "no object of the first API key was hidden from the second: either both keys belong to one principal, or the server does not " +
      "isolate principals. Set --second-api-key to another principal's key. If it already is, every object is exposed",
  );
}
