/** A grant is used, replaced and used again, so that a cached privilege shows. */

import { buildIdempotencyOptions } from "../support/contracts/idempotency.ts";
import {
  type ApiRequest,
  defineCheck,
  defineProbe,
  type Exchange,
  encodePath,
  expect,
  requireSuccess,
  skipAssertion,
  WITH_SECOND_API_KEY,
} from "../support/index.ts";
import { buildHasIdsPredicate, expectNotFound } from "../support/memories/memory-assertions.ts";
import { isPrimeAvailable } from "../support/memories/providers.ts";
import { getWriterPrincipal } from "../support/memories/record-lookup.ts";
import { secondMemberProbe } from "../support/memories/second-member-probes.ts";
import { createGrant, requireGrantReplaced } from "../support/memories/test-grant.ts";
import {
  createChildMemory,
  createRestrictedMemory,
  parseCreatedMemory,
  rootMemoryProbe,
  tryCreateMemory,
} from "../support/memories/test-memory.ts";
import { buildReference, parseCreatedRecord, rememberRecord } from "../support/memories/test-record.ts";
import { buildRecallQuery, buildSearchableRecord, findRecallSignal } from "./search.ts";

/** Occurs only in the record that the second member may no longer read. */
const WITHDRAWN_TOKEN = "persimmon";

/** The second member's `read` on a restricted child becomes `write`, and its `read` and `write` on the parent become `read`. */
const replacedGrantsProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe, secondMember: secondMemberProbe },
  async run(server, { rootMemory, rootMemory: { provider }, secondMember }) {
    const pollAsSecondMember = (request: ApiRequest, predicate: (exchange: Exchange) => boolean): Promise<Exchange> =>
      server.pollUntil({ ...request, ...WITH_SECOND_API_KEY }, predicate);
    const parent = await createRestrictedMemory(server, rootMemory, "narrowed");
    const child = await createChildMemory(server, parent, "write-only", { restricted: true });
    await createGrant(server, parent, secondMember, "read", "write");
    await createGrant(server, child, secondMember, "read");
    const record = await rememberRecord(server, child, buildSearchableRecord(WITHDRAWN_TOKEN, { standing: true }));
    const writeRequest = {
      method: "POST",
      path: `${parent.path}/records`,
      json: { type: "note", content: "see below.", references: [buildReference("cites", record)] },
    };
    const writeExchange = await pollAsSecondMember(writeRequest, ({ status }) => status !== 403 && status !== 404);
    const citingRecord = parseCreatedRecord(parent, writeExchange, "memories.grant-takes-effect");
    const readRequests = [
      { method: "GET", path: record.path },
      { method: "GET", path: citingRecord.path },
      { method: "POST", path: `${parent.path}/graph`, json: {} },
      findRecallSignal(provider) && { method: "POST", path: `${parent.path}/recall`, json: buildRecallQuery(provider) },
      isPrimeAvailable(provider, server.target) && { method: "GET", path: `${parent.path}/prime?depth=1` },
    ].filter((request) => typeof request === "object");
    for (const request of readRequests) await server.send({ ...request, ...WITH_SECOND_API_KEY });

    await createGrant(server, child, secondMember, "write");
    const readGrant = await createGrant(server, parent, secondMember, "read");
    // A server that adds to a grant violates that one requirement, and the reads below are then authorized.
    await requireGrantReplaced(server, child, secondMember, "write");
    const readsAfterChange = [];
    for (const request of readRequests)
      readsAfterChange.push(
        await pollAsSecondMember(
          request,
          ({ ok, text }) => !ok || (!text.includes(WITHDRAWN_TOKEN) && !text.includes(child.id)),
        ),
      );
    // A repeatable write: it can be polled until the replacement has taken effect.
    const updateDescriptionRequest = { method: "PUT", path: parent.path, json: { description: "Described anew." } };
    await pollAsSecondMember(updateDescriptionRequest, ({ ok }) => !ok);
    return {
      parent,
      child,
      record,
      citing: citingRecord,
      readGrant,
      write: writeRequest,
      after: readsAfterChange,
      rewritten: await server.send({ ...writeRequest, ...WITH_SECOND_API_KEY }),
    };
  },
});

/** The second member repeats the owner's idempotent write, and revokes the owner's grant through a memory of its own. */
const indirectAccessProbe = defineProbe({
  reads: { secondMember: secondMemberProbe },
  changes: { replaced: replacedGrantsProbe },
  async run(server, { secondMember: { ownedMemory }, replaced: { parent, readGrant, write } }) {
    const keyedWrite = { ...write, ...buildIdempotencyOptions(server) };
    const ownerWrite = requireSuccess(await server.send(keyedWrite), "memories.remember");
    const replayExchange = await server.send({ ...keyedWrite, ...WITH_SECOND_API_KEY });
    const grantsBefore = await server.pollUntil(`${parent.path}/grants`, buildHasIdsPredicate(readGrant));
    // A grant id may be unique only within its memory, and the other memory's grant must stay.
    const ownedGrants = await server.get(`${ownedMemory.path}/grants`, WITH_SECOND_API_KEY);
    if (!ownedGrants.getField("data").findItem("id", readGrant.id).isPresent)
      await server.delete(ownedMemory.path + encodePath`/grants/${readGrant.id}`, WITH_SECOND_API_KEY);
    return {
      ownerWrite,
      replayed: replayExchange,
      grantsBefore,
      grantsAfter: await server.get(`${parent.path}/grants`),
    };
  },
});

/** The first key creates a restricted child in a memory that the second member created. */
const restrictedChildProbe = defineProbe({
  reads: { secondMember: secondMemberProbe, indirect: indirectAccessProbe },
  async run(server, { secondMember: { ownedMemory }, indirect: { ownerWrite } }) {
    const grant = { principal: getWriterPrincipal(ownerWrite), privileges: ["read", "create"] };
    await server.post(`${ownedMemory.path}/grants`, grant, WITH_SECOND_API_KEY);
    const createExchange = await tryCreateMemory(server, "private", { parent_id: ownedMemory.id, restricted: true });
    if (!createExchange.ok) return undefined;
    const child = parseCreatedMemory(server, createExchange);
    await server.pollUntilFound(child.path);
    const read = await server.get(child.path, WITH_SECOND_API_KEY);
    // Each key cleans up its own memories, so neither may be left with the other's below one.
    await server.delete(child.path);
    return read;
  },
});

export default [
  defineCheck({
    id: "ME-670",
    title:
      "After POST /v1/memories/{id}/grants replaces a grant, the caller can no longer use a removed privilege to read, search or write",
    uses: { replaced: replacedGrantsProbe },
    verifies: {
      "memories.read-privilege": ({ replaced: { after } }) => {
        for (const exchange of after)
          expect(exchange).notToLeakText(WITHDRAWN_TOKEN, "no record of a memory on which the caller has only write");
      },
      "memories.reference-unreadable": ({ replaced: { record, citing, after } }) => {
        const citingRecordRead = after.find(({ ok, request }) => ok && request.path === citing.path);
        if (citingRecordRead)
          expect(citingRecordRead.getField("references").findItem("record_id", record.id))
            .atField("available")
            .toEqual(false);
        else skipAssertion("GET of the referring record did not return 2xx");
      },
      "memories.recall-children-only-readable": ({ replaced: { child, after } }) => {
        const children = after
          .map((exchange) => exchange.getField("children"))
          .find(({ value }) => Array.isArray(value));
        if (children) expect(children.pluckField("id")).notToContain(child.id);
        else skipAssertion("no recall response has children");
      },
      "memories.write-privilege": ({ replaced: { rewritten } }) => expect(rewritten).toHaveStatus(403, 404),
    },
  }),

  defineCheck({
    id: "ME-671",
    title:
      "A caller gains no memory access by reusing another caller's Idempotency-Key, using a grant id under another memory, or creating the parent",
    uses: { replaced: replacedGrantsProbe, indirect: indirectAccessProbe, childRead: restrictedChildProbe },
    verifies: {
      "memories.write-privilege": ({ replaced: { rewritten }, indirect: { replayed } }) =>
        rewritten.ok
          ? skipAssertion("the write without an Idempotency-Key returned 2xx")
          : expect(replayed).toHaveClientErrorStatus(),
      "memories.delete-privilege": ({ replaced: { readGrant }, indirect: { grantsBefore, grantsAfter } }) => {
        if (grantsBefore.getField("data").findItem("id", readGrant.id).isPresent)
          expect(grantsAfter.getField("data").pluckField("id")).toContain(readGrant.id);
        else skipAssertion("the grant is absent from the listing");
      },
      "memories.restricted-stops-inheritance": ({ childRead }) =>
        childRead ? expectNotFound(childRead) : skipAssertion("the first API key could not create the child memory"),
    },
  }),
];
