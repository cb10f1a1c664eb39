import { getFileList } from "../support/harnesses/skill-bundles.ts";
import { defineCheck, expect, markOptional, skipAssertion, throwNotApplicable } from "../support/index.ts";
import type { AccessAttempt } from "./cross-principal-requests.ts";
import {
  defineForeignChildrenProbe,
  foreignBlobsProbe,
  foreignBuildProbe,
  foreignCursorProbe,
  foreignMemoryFiltersProbe,
  sharedMemoryKeyProbe,
} from "./indirect-access-probes.ts";
import { expectNotFound } from "./not-found-assertions.ts";
import { ownedEnvironmentProbe, ownedHarnessProbe, ownedMemoryProbe } from "./owned-resource-probes.ts";

/** The status for an unknown subresource is not always specified, so a request fails only if it alone succeeds. */
function expectChildrenUnreachable(attempts: AccessAttempt[]): void {
  const comparableAttempts = attempts.filter(({ nonexistent }) => !nonexistent.ok);
  if (comparableAttempts.length === 0)
    throwNotApplicable(
      "--second-api-key could not create its own harness, environment or memory, or requests for unknown ids under it also returned 2xx",
    );
  for (const { real } of comparableAttempts)
    expect(real).toHaveStatusMatching("an error response, as for an unknown id", () => !real.ok);
}

export default [
  defineCheck({
    id: "A-522",
    title:
      "A caller cannot read another principal's skill or plugin through its own harness, either by name or by `blob` reference",
    uses: { attempts: defineForeignChildrenProbe(ownedHarnessProbe), blobs: foreignBlobsProbe },
    verifies: {
      "security.scope-harness"({ attempts, blobs }) {
        for (const read of blobs) expect(getFileList(read)).toBeEmptyOrAbsent();
        expectChildrenUnreachable(attempts);
      },
    },
  }),
  defineCheck({
    id: "A-523",
    title:
      "GET of another principal's environment file or build under the caller's own environment id does not return it",
    uses: { attempts: defineForeignChildrenProbe(ownedEnvironmentProbe), build: markOptional(foreignBuildProbe) },
    verifies: {
      "environments.scope"({ attempts, build }) {
        if (build) expectNotFound(build.reads);
        else skipAssertion("no environment was built");
        expectChildrenUnreachable(attempts);
      },
    },
  }),
  defineCheck({
    id: "A-524",
    title: "A request for another principal's record id or grant id under the caller's own memory id does not succeed",
    uses: { attempts: defineForeignChildrenProbe(ownedMemoryProbe) },
    verifies: { "memories.no-grant-no-access": ({ attempts }) => expectChildrenUnreachable(attempts) },
  }),
  defineCheck({
    id: "A-525",
    title: "GET /v1/sessions with another principal's cursor lists none of that principal's sessions",
    uses: { listing: foreignCursorProbe },
    verifies: {
      "security.scope-session": ({ listing: { page, leakedIds } }) =>
        expect(page.deriveValue("listed", leakedIds.length > 0)).toMeetCondition(
          leakedIds.length === 0,
          "an error response, or a page without the first API key's sessions",
          `a page with ${leakedIds.length} of them`,
        ),
    },
  }),
  defineCheck({
    id: "A-526",
    title: "POST /v1/memories with another principal's Idempotency-Key does not return that principal's memory",
    uses: { creates: sharedMemoryKeyProbe },
    verifies: {
      "memories.no-grant-no-access"({ creates: { first, second } }) {
        if (!first.ok || !second.ok)
          throwNotApplicable("POST /v1/memories failed for at least one of the two API keys");
        expect(second).atField("id").notToEqual(first.getField("id"));
      },
    },
  }),
  defineCheck({
    id: "A-527",
    title:
      "GET /v1/memories with another principal's memory id in ?parent= or ?ancestor= lists none of that memory's children",
    uses: { filters: foreignMemoryFiltersProbe },
    verifies: {
      "memories.list-hides-unprivileged"({ filters: { childId, listings } }) {
        for (const listing of listings)
          expect(listing).notToLeakText(childId, "no memory of the first API key", "its child memory");
      },
    },
  }),
];
