/** Accessors and assertions for HTTP responses that contain Memory objects. */
import { type Exchange, encodePath, expect, type ObservedValue, skipAssertion, throwInconclusive } from "../index.ts";
import { containsMemoryIdentifier } from "./memory-id-search.ts";
import type { TestMemory } from "./test-memory.ts";

export const PRIVILEGES = ["read", "write", "create", "delete"] as const;
export type Privilege = (typeof PRIVILEGES)[number];

export function findMemoryEntry(listing: ObservedValue, { id }: { id: string }): ObservedValue {
  return listing.getField("data").findItem("id", id);
}

/** For a listing to which UHP gives no cursor: whether the server says that it has a further page. */
export function hasNextPage(listing: Exchange): boolean {
  return ["next", "next_cursor", "has_more"].some((field) => listing.getField(field).value);
}

/** UHP defines no cursor for memory listings, so a memory missing from a partial first page is inconclusive. */
function requireOnFirstPage(listing: Exchange, memories: TestMemory[]): void {
  if (hasNextPage(listing) && memories.some((memory) => !findMemoryEntry(listing, memory).isPresent)) {
    throwInconclusive(
      "the memory listing has more than one page. Raise the page size, or use an API key with fewer memories",
      listing,
    );
  }
}

export function expectMemoriesListed(listing: Exchange, included: TestMemory[], excluded: TestMemory[] = []): void {
  expect(listing).toHaveStatus(200);
  const ids = listing.getField("data").pluckField("id");
  for (const { id } of excluded) expect(ids).notToContain(id);
  requireOnFirstPage(listing, included);
  for (const { id } of included) expect(ids).toContain(id);
}

export function expectOnlyMemoriesListed(listing: Exchange, memories: TestMemory[]): void {
  expect(listing).toHaveStatus(200);
  requireOnFirstPage(listing, memories);
  expect(listing.getField("data").pluckField("id")).toHaveSameMembers(memories.map(({ id }) => id));
}

/** Asserts nothing unless both are listed. */
export function expectListedBefore(listing: Exchange, ancestor: TestMemory, descendant: TestMemory): void {
  const ids = listing
    .getField("data")
    .getItems()
    .map((entry) => entry.getField("id").value);
  if (!ids.includes(ancestor.id) || !ids.includes(descendant.id)) {
    skipAssertion("the listing lacks the ancestor or the descendant");
    return;
  }
  const isInOrder = ids.indexOf(ancestor.id) < ids.indexOf(descendant.id);
  expect(listing.getField("data").pluckField("id")).toMeetCondition(
    isInOrder,
    `${ancestor.id} before its descendant ${descendant.id}`,
  );
}

/** The server may put a `root` created without parent_id under one of its memories, so root's ancestors come first. */
export function expectAncestors(memory: ObservedValue, root: TestMemory, ...intermediates: TestMemory[]): void {
  const rootAncestorIds = root.created
    .getField("ancestors")
    .getItems()
    .map(({ value }) => value);
  expect(memory)
    .atField("ancestors")
    .toEqual([...rootAncestorIds, root.id, ...intermediates.map(({ id }) => id)]);
}

export function expectPrivileges(read: Exchange, privileges: readonly Privilege[]): void {
  expect(read)
    .toHaveStatus(200)
    .atField("privileges")
    .toHaveSameMembers([...privileges]);
}

/** A read-only second API key gets insufficient_scope for a write, before the memory lookup. */
function isSecondKeyScopeError({ request, errorCode }: Exchange): boolean {
  return request.credential === "second" && request.method !== "GET" && errorCode === "insufficient_scope";
}

export function expectNotFound(...exchanges: Exchange[]): void {
  for (const exchange of exchanges)
    if (!isSecondKeyScopeError(exchange)) expect(exchange).toHaveError(404, "memory_not_found");
    else skipAssertion("the second API key was rejected for its scope");
}

/** The fields of a DELETE response are optional, but must be correct if present. */
export function expectDeleted(exchange: Exchange, id: string): void {
  expect(exchange).toHaveStatus(200).toMatchFieldsIfPresent({ id, deleted: true });
}

/** Expects no id or name of a `hidden` memory in the body, except those that the request itself contained. */
export function expectMemoriesNotLeaked(exchange: Exchange, hidden: TestMemory[]): void {
  const requestText = `${exchange.request.path} ${JSON.stringify(exchange.requestJson.value)}`;
  const identifiers = hidden.flatMap(({ id, created }) => [id, created.requestJson.getField("name").string ?? id]);
  const isInRequest = (identifier: string): boolean =>
    requestText.includes(identifier) || requestText.includes(encodePath`${identifier}`);
  const leakedIdentifiers = identifiers.filter(
    (identifier) => !isInRequest(identifier) && containsMemoryIdentifier(exchange, identifier),
  );
  expect(exchange).toMeetCondition(
    leakedIdentifiers.length === 0,
    "no id or name of a memory that the caller cannot read",
    leakedIdentifiers.join(", "),
  );
}

/** For `pollUntil`: a listing of memories or grants has all of `expected`. An error or a further page ends the wait. */
export function buildHasIdsPredicate(...expected: { id: string }[]): (listing: Exchange) => boolean {
  return (listing) =>
    !listing.ok ||
    hasNextPage(listing) ||
    expected.every(({ id }) => listing.getField("data").findItem("id", id).isPresent);
}

/** For `pollUntil`: a listing of memories or grants lacks the object. */
export function buildLacksIdPredicate({ id }: { id: string }): (listing: Exchange) => boolean {
  return (listing) => !listing.getField("data").findItem("id", id).isPresent;
}
