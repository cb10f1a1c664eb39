/** A memory tree created with the first API key, with grants to the second member on some of its nodes. */

import {
  createUnknownId,
  defineProbe,
  type Exchange,
  requireSuccess,
  throwBlocked,
  throwInconclusive,
  WITH_SECOND_API_KEY,
} from "../support/index.ts";
import { buildHasIdsPredicate } from "../support/memories/memory-assertions.ts";
import { requirePrimeSupport } from "../support/memories/providers.ts";
import { isPartial, requireComplete } from "../support/memories/record-assertions.ts";
import { listRecords } from "../support/memories/record-listing.ts";
import {
  buildHasRecordsPredicate,
  findRecord,
  getRecordIds,
  type RecordIdentity,
} from "../support/memories/record-lookup.ts";
import { secondMemberProbe } from "../support/memories/second-member-probes.ts";
import { createGrant } from "../support/memories/test-grant.ts";
import {
  createChildMemory,
  createRestrictedMemory,
  moveMemory,
  rootMemoryProbe,
} from "../support/memories/test-memory.ts";
import { buildReference, parseCreatedRecord, rememberRecord } from "../support/memories/test-record.ts";
import { isSubtreeCapped } from "./recall-assertions.ts";
import {
  buildRecallQuery,
  buildSearchableRecord,
  fetchGraph,
  findRecallSignal,
  recallRecords,
  requireSignal,
} from "./search.ts";
import { buildChildrenPath, buildDescendantsPath, GRANTED_MEMORIES_PATH } from "./tree-probes.ts";

/**
 *     top                             restricted
 *       sibling
 *       branch                        read
 *         later                       created after the grant
 *         restrictedChild             restricted
 *           belowRestricted
 *           grantedBelowRestricted    read
 *         added                       write; created and granted first, then moved here
 *           narrower                  read
 *           grantedRestricted         restricted; read, create
 *             belowGrantedRestricted
 */
export const permissionTreeProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe, secondMember: secondMemberProbe },
  async run(server, { rootMemory, secondMember }) {
    const topMemory = await createRestrictedMemory(server, rootMemory, "top");
    const [sibling, added] = [
      await createChildMemory(server, topMemory, "sibling"),
      await createChildMemory(server, topMemory, "added"),
    ];
    await createGrant(server, added, secondMember, "write");
    const branchMemory = await createChildMemory(server, topMemory, "branch");
    await createGrant(server, branchMemory, secondMember, "read");
    await moveMemory(server, added, branchMemory);
    const laterMemory = await createChildMemory(server, branchMemory, "later");
    const restrictedChild = await createChildMemory(server, branchMemory, "cut", { restricted: true });
    const [belowRestricted, grantedBelowRestricted] = [
      await createChildMemory(server, restrictedChild, "behind"),
      await createChildMemory(server, restrictedChild, "inside"),
    ];
    const narrowerGrantMemory = await createChildMemory(server, added, "narrower");
    const grantedRestricted = await createChildMemory(server, added, "gated", { restricted: true });
    const belowGrantedRestricted = await createChildMemory(server, grantedRestricted, "below-gated");
    await createGrant(server, grantedBelowRestricted, secondMember, "read");
    await createGrant(server, narrowerGrantMemory, secondMember, "read");
    await createGrant(server, grantedRestricted, secondMember, "read", "create");
    // The last write that the second key can see shows that its reads reflect the whole tree.
    await server.pollUntilFound({ method: "GET", path: belowGrantedRestricted.path, ...WITH_SECOND_API_KEY });
    return {
      top: topMemory,
      sibling,
      branch: branchMemory,
      later: laterMemory,
      restrictedChild,
      belowRestricted,
      grantedBelowRestricted,
      added,
      narrower: narrowerGrantMemory,
      grantedRestricted,
      belowGrantedRestricted,
    };
  },
});

/** Each memory of the permission tree, read with the second API key. */
export const secondMemberReadsProbe = defineProbe({
  reads: { permissionTree: permissionTreeProbe },
  async run(server, { permissionTree }) {
    const memoryReads = Object.entries(permissionTree).map(async ([name, { path }]) => [
      name,
      await server.get(path, WITH_SECOND_API_KEY),
    ]);
    return Object.fromEntries(await Promise.all(memoryReads)) as Record<keyof typeof permissionTree, Exchange>;
  },
});

export const secondMemberListingsProbe = defineProbe({
  reads: { permissionTree: permissionTreeProbe },
  async run(server, { permissionTree: { top, branch, later, added, grantedRestricted } }) {
    const listAsSecondMember = (requestPath: string, ...expected: RecordIdentity[]): Promise<Exchange> =>
      server.pollUntil({ method: "GET", path: requestPath, ...WITH_SECOND_API_KEY }, buildHasIdsPredicate(...expected));
    const unknownMemory = { id: createUnknownId("hmem_") };
    const underHidden = [];
    for (const buildListingPath of [buildChildrenPath, buildDescendantsPath]) {
      underHidden.push({
        hidden: await listAsSecondMember(buildListingPath(top)),
        unknown: await listAsSecondMember(buildListingPath(unknownMemory)),
      });
    }
    return {
      entries: await listAsSecondMember("/v1/memories", branch),
      granted: await listAsSecondMember(GRANTED_MEMORIES_PATH, branch, grantedRestricted),
      children: await listAsSecondMember(buildChildrenPath(branch), later, added),
      descendants: await listAsSecondMember(buildDescendantsPath(branch), later, grantedRestricted),
      underHidden,
    };
  },
});

/** Standing records on one topic. `referencingRecord` references `visibleRecord` and `secret`; the second member can read only `visibleRecord`. */
export const permissionTreeRecordsProbe = defineProbe({
  reads: { permissionTree: permissionTreeProbe },
  async run(
    server,
    { permissionTree: { top, branch, later, restrictedChild, belowRestricted, grantedBelowRestricted } },
  ) {
    const buildStandingFact = (detail: string): object => buildSearchableRecord(detail, { standing: true });
    const secretRecord = await rememberRecord(server, top, buildStandingFact("in secret"));
    const visibleRecord = await rememberRecord(server, later, buildStandingFact("in the open"));
    const references = [buildReference("derived_from", secretRecord), buildReference("derived_from", visibleRecord)];
    return {
      secret: secretRecord,
      visibleRecord,
      referencingRecord: await rememberRecord(server, branch, { ...buildStandingFact("in March"), references }),
      restrictedRecords: [
        await rememberRecord(server, restrictedChild, buildStandingFact("at the gate")),
        await rememberRecord(server, belowRestricted, buildStandingFact("behind it")),
      ],
      grantedBelowRestricted: await rememberRecord(server, grantedBelowRestricted, buildStandingFact("inside")),
    };
  },
});

/** The second member's recall, sent after the owner's finds every record, so index lag cannot explain an absence. */
export const secondMemberRecallProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe, permissionTree: permissionTreeProbe, records: permissionTreeRecordsProbe },
  async run(
    server,
    {
      rootMemory: { provider },
      permissionTree: { branch },
      records: { visibleRecord, referencingRecord, restrictedRecords, grantedBelowRestricted },
    },
  ) {
    requireSignal(provider);
    const [question, hasAllRecords] = [
      buildRecallQuery(provider),
      buildHasRecordsPredicate(visibleRecord, referencingRecord, grantedBelowRestricted, ...restrictedRecords),
    ];
    const ownerExchange = requireSuccess(
      await recallRecords(server, branch, question, (exchange) => hasAllRecords(exchange) || isSubtreeCapped(exchange)),
      "memories.recall-answer",
    );
    if (isSubtreeCapped(ownerExchange))
      throwInconclusive(
        "POST /recall searches fewer descendant memories than the test created. Raise the server's limit on memories per recall",
        ownerExchange,
      );
    // Only a recall by meaning may rank a matching record out of its results.
    if (!hasAllRecords(ownerExchange) && !isPartial(ownerExchange) && findRecallSignal(provider) !== "query")
      throwBlocked("memories.recall-subtree", getRecordIds(ownerExchange), "every matching record of the subtree");
    if (!hasAllRecords(ownerExchange))
      throwInconclusive(
        "the owner's recall did not return all the test records. Run again when indexing has caught up",
        ownerExchange,
      );
    return requireSuccess(
      await server.post(`${branch.path}/recall`, ownerExchange.requestJson.value, WITH_SECOND_API_KEY),
      "memories.read-privilege",
    );
  },
});

export const secondMemberPrimeProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe, permissionTree: permissionTreeProbe, records: permissionTreeRecordsProbe },
  async run(server, { rootMemory, permissionTree: { branch }, records: { restrictedRecords } }) {
    requirePrimeSupport(rootMemory.provider);
    const requestPath = `${branch.path}/prime?depth=2&budget=4000`;
    const ownerExchange = requireSuccess(
      await server.pollUntil(requestPath, buildHasRecordsPredicate(...restrictedRecords)),
      "memories.prime",
    );
    if (!restrictedRecords.every((record) => findRecord(ownerExchange, record).isPresent))
      throwBlocked(
        "memories.prime-depth",
        getRecordIds(requireComplete(ownerExchange)),
        "the standing records two levels down",
      );
    return server.get(requestPath, WITH_SECOND_API_KEY);
  },
});

/** The second member's graphs of the whole branch, and around a record that it cannot read. */
export const secondMemberGraphProbe = defineProbe({
  reads: { permissionTree: permissionTreeProbe, records: permissionTreeRecordsProbe },
  async run(server, { permissionTree: { branch }, records: { restrictedRecords, grantedBelowRestricted } }) {
    const graphPath = `${branch.path}/graph`;
    await fetchGraph(server, branch, {}, buildHasRecordsPredicate(grantedBelowRestricted, ...restrictedRecords));
    return {
      whole: await server.post(graphPath, {}, WITH_SECOND_API_KEY),
      aroundHidden: await server.post(graphPath, { around: restrictedRecords[0]?.id }, WITH_SECOND_API_KEY),
    };
  },
});

/** The `referencingRecord` record, as each read endpoint returns it to the second member. */
export const secondMemberReferenceReadsProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe, permissionTree: permissionTreeProbe, records: permissionTreeRecordsProbe },
  async run(server, { rootMemory, permissionTree: { branch }, records: { referencingRecord, secret } }) {
    await fetchGraph(
      server,
      branch,
      { around: referencingRecord.id },
      buildHasRecordsPredicate(referencingRecord, secret),
    );
    return {
      read: requireSuccess(
        await server.pollUntilFound({ method: "GET", path: referencingRecord.path, ...WITH_SECOND_API_KEY }),
        "memories.read-privilege",
      ),
      lists: [
        await listRecords(server, branch, {
          ...WITH_SECOND_API_KEY,
          until: buildHasRecordsPredicate(referencingRecord),
        }),
        ...(rootMemory.provider.keepsVersions
          ? [await server.get(`${referencingRecord.path}/history`, WITH_SECOND_API_KEY)]
          : []),
      ],
      graph: await server.post(`${branch.path}/graph`, { around: referencingRecord.id }, WITH_SECOND_API_KEY),
    };
  },
});

/** The second member references `secret`, then revises the record: with the redacted reference, a restated one and none. */
export const unreadableReferenceProbe = defineProbe({
  reads: { permissionTree: permissionTreeProbe },
  changes: { records: permissionTreeRecordsProbe },
  async run(server, { permissionTree: { added }, records: { secret } }) {
    const fields = { type: "note", content: "Promoted.", references: [buildReference("derived_from", secret)] };
    const writeExchange = await server.post(`${added.path}/records`, fields, WITH_SECOND_API_KEY);
    const record = parseCreatedRecord(added, writeExchange, "memories.reference-write-needs-no-read");
    const asWritten = await server.pollUntilFound(record.path);
    const revisions = [];
    for (const references of [[{ record_id: secret.id, available: false }], [buildReference("about", secret)], []]) {
      const json = { content: `Promoted, with ${references.length} shown.`, references };
      const exchange = await server.send({ method: "PATCH", path: record.path, json, ...WITH_SECOND_API_KEY });
      if (exchange.ok) revisions.push(await server.get(record.path));
    }
    return { written: writeExchange, asWritten, revisions };
  },
});

/** A fact that the second member can read contradicts one that it cannot read. */
export const unreadableContradictionProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe, secondMember: secondMemberProbe },
  async run(server, { rootMemory, secondMember }) {
    requireSignal(rootMemory.provider);
    const ungrantedParent = await createRestrictedMemory(server, rootMemory, "closed");
    const unrestrictedMemory = await createChildMemory(server, ungrantedParent, "open");
    await createGrant(server, unrestrictedMemory, secondMember, "read");
    const contradictedFact = await rememberRecord(server, ungrantedParent, { content: "The contract has ended." });
    const fact = await rememberRecord(server, unrestrictedMemory, {
      ...buildSearchableRecord("in May"),
      references: [buildReference("contradicts", contradictedFact)],
    });
    const ownerExchange = await recallRecords(
      server,
      unrestrictedMemory,
      buildRecallQuery(rootMemory.provider),
      buildHasRecordsPredicate(fact),
    );
    return {
      fact,
      contradictedFact,
      exchange: await server.post(
        `${unrestrictedMemory.path}/recall`,
        ownerExchange.requestJson.value,
        WITH_SECOND_API_KEY,
      ),
    };
  },
});

/** Ends the second member's access to three children: by a temporary restriction, a move, and a revoked grant. */
export const accessRemovalProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe, secondMember: secondMemberProbe },
  async run(server, { rootMemory, secondMember }) {
    const parent = await createRestrictedMemory(server, rootMemory, "lent");
    const [child, childToRestrict] = [
      await createChildMemory(server, parent, "child"),
      await createChildMemory(server, parent, "closing"),
    ];
    const [childToMove, newParent] = [
      await createChildMemory(server, parent, "leaving"),
      await createRestrictedMemory(server, rootMemory, "away"),
    ];
    const readGrant = await createGrant(server, parent, secondMember, "read");
    const waitForNotFound = (requestPath: string): Promise<Exchange> =>
      server.pollUntilNotFound({ method: "GET", path: requestPath, ...WITH_SECOND_API_KEY });
    // These reads also populate the server's privilege cache, if it has one.
    for (const { path } of [parent, child, childToRestrict, childToMove])
      requireSuccess(
        await server.pollUntilFound({ method: "GET", path, ...WITH_SECOND_API_KEY }),
        "memories.grants-inherited",
      );
    requireSuccess(await server.put(childToRestrict.path, { restricted: true }), "memories.update");
    const readWhileRestricted = await waitForNotFound(childToRestrict.path);
    const isRestrictionRemoved =
      (await server.put(childToRestrict.path, { restricted: false })).getField("restricted").value === false;
    const readAfterUnrestrict =
      isRestrictionRemoved &&
      (await server.pollUntilFound({ method: "GET", path: childToRestrict.path, ...WITH_SECOND_API_KEY }));
    await moveMemory(server, childToMove, newParent);
    const movedAway = await waitForNotFound(childToMove.path);
    requireSuccess(await server.delete(readGrant.path), "memories.grant-revoke");
    return {
      restricted: readWhileRestricted,
      reopened: readAfterUnrestrict,
      movedAway,
      revoked: [
        await waitForNotFound(parent.path),
        await waitForNotFound(child.path),
        await waitForNotFound(`${child.path}/records`),
      ],
    };
  },
});
