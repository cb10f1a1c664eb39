import { defineCheck, expect, skipAssertion } from "../support/index.ts";
import {
  expectListedBefore,
  expectMemoriesListed,
  expectMemoriesNotLeaked,
  expectNotFound,
  expectOnlyMemoriesListed,
  expectPrivileges,
  findMemoryEntry,
} from "../support/memories/memory-assertions.ts";
import { secondMemberPrincipalProbe } from "../support/memories/second-member-probes.ts";
import {
  accessRemovalProbe,
  permissionTreeProbe,
  secondMemberListingsProbe,
  secondMemberReadsProbe,
} from "./permission-tree-probes.ts";

export default [
  defineCheck({
    id: "ME-120",
    title:
      "GET /v1/memories/{id} returns 404 to a caller without a grant, and succeeds after a grant to the principal in that caller's written_by",
    uses: { writer: secondMemberPrincipalProbe },
    verifies: {
      "memories.grant-takes-effect memories.writer-is-principal": ({ writer: { before, after } }) => {
        if (!before.ok) expect(after).toHaveStatus(200).atField("privileges").toContain("read");
        else skipAssertion("the memory was readable before the grant");
      },
      "memories.no-grant-no-access": ({ writer }) => expectNotFound(writer.before),
    },
  }),
  defineCheck({
    id: "ME-121",
    title:
      "A caller's grants on a memory and its ancestors are combined, except that a memory with `restricted: true` inherits none",
    uses: { reads: secondMemberReadsProbe },
    verifies: {
      "memories.grants-inherited": ({ reads }) => {
        expectPrivileges(reads.later, ["read"]);
        expectNotFound(reads.top, reads.sibling);
      },
      "memories.privileges-field": ({ reads }) => expectPrivileges(reads.branch, ["read"]),
      "memories.grants-additive": ({ reads }) =>
        [reads.added, reads.narrower].map((read) => expectPrivileges(read, ["read", "write"])),
      "memories.restricted-stops-inheritance": ({ reads }) => {
        expectNotFound(reads.restrictedChild, reads.belowRestricted);
        if (reads.grantedRestricted.ok) expect(reads.grantedRestricted).atField("privileges").notToContain("write");
        else skipAssertion("GET of the memory did not return 2xx");
      },
      "memories.restricted-own-grants-flow": ({ reads }) =>
        [reads.grantedRestricted, reads.belowGrantedRestricted].map((read) =>
          expect(read).toHaveStatus(200).atField("privileges").toContain("create"),
        ),
    },
  }),
  defineCheck({
    id: "ME-122",
    title: "Inherited access ends when the grant is revoked, the memory is restricted, or it moves to another parent",
    uses: { removals: accessRemovalProbe },
    verifies: {
      "memories.revoke-ends-access": ({ removals }) => expectNotFound(...removals.revoked),
      "memories.restricted-stops-inheritance": ({ removals }) => expectNotFound(removals.restricted),
      "memories.grants-inherited": ({ removals }) => {
        expectNotFound(removals.movedAway);
        if (removals.reopened) expectPrivileges(removals.reopened, ["read"]);
        else skipAssertion("the memory was not read after its restriction was removed");
      },
    },
  }),
  defineCheck({
    id: "ME-123",
    title:
      "GET /v1/memories and the `ancestors` field start at the highest memory granted to the caller, and omit memories that it cannot read",
    uses: { permissionTree: permissionTreeProbe, reads: secondMemberReadsProbe, listings: secondMemberListingsProbe },
    verifies: {
      "memories.list-enters-at-branch": ({
        permissionTree: { top, branch, grantedBelowRestricted, later, added, grantedRestricted },
        listings,
      }) =>
        expectMemoriesListed(
          listings.entries,
          [branch, grantedBelowRestricted],
          [top, later, added, grantedRestricted],
        ),
      "memories.ancestors-only-visible": ({ permissionTree: { branch }, reads }) => {
        expect(reads.branch).toHaveStatus(200).atField("ancestors").toBeEmptyOrAbsent();
        if (reads.later.ok) expect(reads.later).atField("ancestors").toEqual([branch.id]);
        else skipAssertion("GET of the memory did not return 2xx");
      },
      "memories.list-hides-unprivileged": ({
        permissionTree: { top, sibling, restrictedChild, belowRestricted, later, added },
        listings,
      }) => {
        const { entries, granted, children, descendants } = listings;
        for (const listing of [entries, granted, descendants])
          expectMemoriesListed(listing, [], [top, sibling, restrictedChild, belowRestricted]);
        expectOnlyMemoriesListed(children, [later, added]);
      },
      "memories.list-descendants": ({
        permissionTree: { later, grantedBelowRestricted, added, narrower, grantedRestricted, belowGrantedRestricted },
        listings,
      }) =>
        expectMemoriesListed(listings.descendants, [
          later,
          grantedBelowRestricted,
          added,
          narrower,
          grantedRestricted,
          belowGrantedRestricted,
        ]),
      "memories.existence-not-revealed": ({
        permissionTree: { top, sibling, restrictedChild, belowRestricted },
        reads,
        listings: { underHidden, ...lists },
      }) => {
        for (const exchange of [...Object.values(reads), ...Object.values(lists)])
          expectMemoriesNotLeaked(exchange, [top, sibling, restrictedChild, belowRestricted]);
        const count = reads.branch.getField("children.count");
        if (count.number !== undefined)
          expect(count).toMeetCondition(
            count.number <= 2,
            "at most 2, the number of children that the caller can read",
          );
        else skipAssertion("children.count is not a number");
        for (const { hidden, unknown } of underHidden) {
          expect(hidden).toHaveStatusMatching(
            `status ${unknown.status}, as for an unknown id`,
            (status) => status === unknown.status,
          );
          if (unknown.ok) expect(hidden).atField("data").toBeEmptyOrAbsent();
          else if (unknown.errorCode) expect(hidden).atField("error.code").toEqualSameField(unknown);
        }
      },
    },
  }),
  defineCheck({
    id: "ME-124",
    title:
      "GET /v1/memories?granted=true lists the highest memories that the caller can access, and descendants where its privileges differ",
    uses: { permissionTree: permissionTreeProbe, listings: secondMemberListingsProbe },
    verifies: {
      "memories.granted-entry-points": ({
        permissionTree: { branch, grantedBelowRestricted },
        listings: { granted },
      }) => {
        expectMemoriesListed(granted, [branch, grantedBelowRestricted]);
        expect(findMemoryEntry(granted, branch)).atField("privileges").toHaveSameMembers(["read"]);
      },
      "memories.granted-where-different": ({ permissionTree: { added, grantedRestricted }, listings: { granted } }) => {
        expectMemoriesListed(granted, [added, grantedRestricted]);
        expect(findMemoryEntry(granted, added)).atField("privileges").toHaveSameMembers(["read", "write"]);
      },
      "memories.granted-omits-same": ({ permissionTree: { later, narrower, belowGrantedRestricted }, listings }) =>
        expectMemoriesListed(listings.granted, [], [later, narrower, belowGrantedRestricted]),
      "memories.granted-order": ({
        permissionTree: { branch, grantedBelowRestricted, added, grantedRestricted },
        listings: { granted },
      }) => {
        for (const descendant of [grantedBelowRestricted, added]) expectListedBefore(granted, branch, descendant);
        expectListedBefore(granted, added, grantedRestricted);
      },
    },
  }),
];
