import {
  defineCheck,
  type Exchange,
  expect,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
} from "../support/index.ts";
import { expectAncestors, expectDeleted } from "../support/memories/memory-assertions.ts";
import { getReferenceTargets } from "../support/memories/record-lookup.ts";
import type { TestGrant } from "../support/memories/test-grant.ts";
import {
  createdGrantsProbe,
  invalidPrincipalKindsProbe,
  otherProvidersProbe,
  repeatedGrantProbe,
  revokeGrantProbe,
} from "./grants-probes.ts";

const PRINCIPAL_PATTERN = /^(member|group|x\.[a-z0-9_.-]+):.+/;

function requireGrants(listed: Exchange): ObservedValue {
  return requireSuccess(listed, "memories.grant-list").getField("data");
}

function expectGrant(entry: ObservedValue, { created, memoryId }: TestGrant): void {
  expect(entry).atField("memory_id").toEqual(memoryId);
  expect(entry).atField("principal").toEqualSameField(created.requestJson);
  expect(entry).atField("privileges").toHaveSameMembers(created.requestJson.getField("privileges"));
}

/** Grant ids are scoped to a memory, so a grant in `others`, on another memory, may have the same id. */
function findGrantEntry(listed: Exchange, testGrant: TestGrant, others: TestGrant[]): ObservedValue {
  const grants = requireGrants(listed);
  const isOtherGrant = (entry: ObservedValue): boolean =>
    others.some(({ id, memoryId }) => id === testGrant.id && entry.getField("memory_id").value === memoryId);
  return (
    grants.filterItems("id", testGrant.id).find((entry) => !isOtherGrant(entry)) ??
    grants.deriveValue(`grant ${testGrant.id}`, undefined)
  );
}

function expectListedGrant(entry: ObservedValue, testGrant: TestGrant, isInherited: boolean): void {
  expect(entry).toHaveType("object").toMatchFieldsIfPresent({ inherited: isInherited });
  if (entry.isPresent) expectGrant(entry, testGrant);
  else skipAssertion("the grant is absent from the listing");
}

export default [
  defineCheck({
    id: "ME-110",
    title:
      "GET /v1/memories/{id}/grants lists both direct and inherited grants, each with the memory_id that it was created on",
    uses: { grants: createdGrantsProbe },
    verifies: {
      "memories.grant-create": ({ grants: { otherPrincipalGrant } }) => {
        expect(otherPrincipalGrant.created).toHaveStatus(200).toMatchSchema("MemoryGrant");
        expectGrant(otherPrincipalGrant.created, otherPrincipalGrant);
      },
      "memories.grant-list": ({ grants: { parentGrant, otherPrincipalGrant, childGrant, onParent, onChild } }) => {
        for (const grant of [parentGrant, otherPrincipalGrant]) {
          expectListedGrant(findGrantEntry(onParent, grant, [childGrant]), grant, false);
          expectListedGrant(findGrantEntry(onChild, grant, [childGrant]), grant, true);
        }
        expectListedGrant(findGrantEntry(onChild, childGrant, [parentGrant, otherPrincipalGrant]), childGrant, false);
        expect(findGrantEntry(onParent, childGrant, [parentGrant, otherPrincipalGrant])).toBeUndefined();
      },
      "memories.principal-form": ({ grants }) =>
        requireGrants(grants.onChild)
          .getItems()
          .map((entry) => expect(entry).atField("principal").toMatch(PRINCIPAL_PATTERN, "<kind>:<id>")),
    },
  }),
  defineCheck({
    id: "ME-111",
    title: "DELETE /v1/memories/{id}/grants/{grant_id} removes that grant and no other",
    uses: { grants: createdGrantsProbe, revoked: revokeGrantProbe },
    verifies: {
      "memories.grant-revoke": ({ grants: { parentGrant, otherPrincipalGrant, childGrant }, revoked }) => {
        expectDeleted(revoked.exchange, parentGrant.id);
        if (!revoked.exchange.ok) return skipAssertion("the request that revokes the grant did not return 2xx");
        for (const grantListing of [revoked.onParent, revoked.onChild])
          expect(findGrantEntry(grantListing, parentGrant, [childGrant])).toBeUndefined();
        expect(findGrantEntry(revoked.onParent, otherPrincipalGrant, [childGrant])).toHaveType("object");
        expect(findGrantEntry(revoked.onChild, childGrant, [parentGrant, otherPrincipalGrant])).toHaveType("object");
      },
    },
  }),
  defineCheck({
    id: "ME-112",
    title: "A second POST /grants for the same principal and memory replaces the first grant's privileges",
    uses: { repeated: repeatedGrantProbe },
    verifies: {
      "memories.grant-replaces": ({ repeated: { principal, listed } }) => {
        const principalGrants = requireGrants(listed).filterItems("principal", principal);
        expect(listed.deriveValue(`grants to ${principal}`, principalGrants.length)).toEqual(1);
        for (const entry of principalGrants.slice(-1))
          expect(entry).atField("privileges").toHaveSameMembers(["read", "create"]);
      },
    },
  }),
  defineCheck({
    id: "ME-113",
    title: "POST /v1/memories/{id}/grants with an unknown or missing principal kind returns 4xx and creates no grant",
    uses: { invalidKinds: invalidPrincipalKindsProbe },
    verifies: {
      "memories.principal-kind-refused": ({ invalidKinds: { exchanges, listed } }) => {
        for (const exchange of exchanges) {
          expect(exchange).toHaveClientErrorStatus();
          expect(requireGrants(listed).pluckField("principal")).notToContain(
            exchange.requestJson.getField("principal"),
          );
        }
      },
    },
  }),
  defineCheck({
    id: "ME-114",
    title:
      "A memory's `ancestors` and `restricted` fields, inherited grants and record references behave the same on every memory provider",
    uses: { other: otherProvidersProbe },
    verifies: {
      "memories.server-rules-any-provider": ({ other: { target, results } }) => {
        for (const { root, unrestrictedMemory, inherited, restrictedDefault, referencingRecord } of results) {
          expectAncestors(unrestrictedMemory.created, root);
          expect(inherited).toHaveSuccessStatus();
          expect(restrictedDefault).toHaveClientErrorStatus();
          expect(getReferenceTargets(referencingRecord, "derived_from")).toContain(target.id);
        }
      },
      "memories.provider-inherited": ({ other }) =>
        other.results.map(({ root, unrestrictedMemory }) =>
          expect(unrestrictedMemory.created).atField("provider").toEqualSameField(root.created.requestJson),
        ),
    },
  }),
];
