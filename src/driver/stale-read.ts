/** Detects a read that does not yet reflect a write that the server acknowledged to this run. */

import { isDeepStrictEqual } from "node:util";
import { decodeSegment, percentEncode } from "../common/address.ts";
import { isErrorCode } from "../protocol/error-codes.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { createExchangeIndex } from "../traffic/exchange-index.ts";
import type { ObservedValue } from "../traffic/observed-value.ts";
import { hasTerminalStatus } from "../traffic/response-snapshots.ts";
import { getResponseId, getResponseSessionId } from "./task.ts";

/** An object, or a subresource that exists whenever the object does. Captures the object's path. */
const OBJECT_PATH =
  /^(\/v1\/(?:memories\/[^/?]+\/records|responses|sessions|harnesses|environments|memories)\/[^/?]+)(?:\/(?:turns|input_items|files|grants|records|history))?$/;

const MEMORY_PATH = /^(\/v1\/memories\/[^/?]+)/;

const PARENT_ID_FIELDS = ["parent_id", "memory_id", "metadata.session_id", "metadata.harness_id"];

const findPostsByPath = createExchangeIndex(({ request }) => (request.method === "POST" ? request.path : undefined));
/** PUT, PATCH and DELETE. */
const findChangesByPath = createExchangeIndex(({ request }) =>
  /^(PUT|PATCH|DELETE)$/.test(request.method) ? request.path : undefined,
);

function getLastSegment(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** The representations of the object at `objectPath` in the HTTP responses to its create and its updates, oldest first. */
function collectWrittenStates(objectPath: string, exchanges: readonly Exchange[]): ObservedValue[] {
  const id = getLastSegment(objectPath);
  const collectionPath = objectPath.slice(0, -id.length - 1);
  const [createPath, getId] =
    collectionPath === "/v1/sessions" ? ["/v1/responses", getResponseSessionId] : [collectionPath, getResponseId];
  const decodedId = decodeSegment(id);
  return [...findPostsByPath(exchanges, createPath), ...findChangesByPath(exchanges, objectPath)]
    .filter(({ ok, requestJson }) => ok && requestJson.getField("store").value !== false)
    .flatMap(({ responses }) => responses.filter((state) => getId(state) === decodedId));
}

/** Whether the run may have deleted or erased the object, or an object that contains it. */
function mayBeDeleted(id: string, states: ObservedValue[], exchanges: readonly Exchange[]): boolean {
  const ids = new Set([id]);
  const addParentIds = (state: ObservedValue): void => {
    for (const field of PARENT_ID_FIELDS) ids.add(percentEncode(state.getField(field).string || id));
  };
  states.forEach(addParentIds);
  // The iteration also visits the ids that it adds, and so walks up a tree of memories.
  for (const memoryId of ids) collectWrittenStates(`/v1/memories/${memoryId}`, exchanges).forEach(addParentIds);
  // An erasure also reaches the records that refer to an erased one.
  const hasReferences = states.some((state) => state.getField("references.0").isPresent);
  const isErasingWrite = ({ request: { path }, requestJson }: Exchange): boolean =>
    path.endsWith("/erase") &&
    ids.has(path.split("/").at(-2) ?? "") &&
    (hasReferences ||
      requestJson
        .getField("record_ids")
        .getItems()
        .some(({ string }) => percentEncode(string ?? "") === id));
  return exchanges
    .filter(({ request, ok, status }) => request.method !== "GET" && (ok || status >= 500))
    .some((write) =>
      write.request.method === "DELETE" ? ids.has(getLastSegment(write.request.path)) : isErasingWrite(write),
    );
}

/** Whether a field that the last update set still has a value from before that update. */
function hasSupersededField(read: Exchange, states: ObservedValue[]): boolean {
  const latestState = states.at(-1);
  if (!latestState || !["PUT", "PATCH"].includes(latestState.location.exchange.request.method)) return false;
  const sentFields = latestState.location.exchange.requestJson.getEntries();
  const echoedFields = sentFields.filter(([name, { value }]) =>
    isDeepStrictEqual(value, latestState.getField([name]).value),
  );
  const fields = ["updated_at", "updatedAt", ...echoedFields.map(([name]) => name)];
  return fields.some((field) => {
    const matchesRead = (state: ObservedValue): boolean =>
      isDeepStrictEqual(state.getField([field]).value, read.getField([field]).value);
    return (
      latestState.getField([field]).isPresent &&
      read.getField([field]).isPresent &&
      !matchesRead(latestState) &&
      states.some(matchesRead)
    );
  });
}

/** Whether a response reads as running although its POST had shown its end before `read` was sent. */
function missesEndOfTask(read: Exchange, states: ObservedValue[]): boolean {
  const isRunning = read.route === "GET /v1/responses/{response_id}" && read.getField("status").value === "in_progress";
  return (
    isRunning &&
    states.some((state) => hasTerminalStatus(state) && state.location.exchange.endedAt <= read.request.sentAt)
  );
}

/** Whether `read` misses an object that the run created, or shows a state that the run has since replaced. */
export function isStaleRead(read: Exchange, exchanges: readonly Exchange[]): boolean {
  const { method, path, credential, endpoint } = read.request;
  const pattern = read.errorCode === "memory_not_found" ? MEMORY_PATH : OBJECT_PATH;
  const objectPath = method === "GET" ? pattern.exec(path)?.[1] : undefined;
  // A vendor's code, such as `route_not_found`, may mean that the endpoint does not exist.
  const hasNotFoundCode = isErrorCode(read.errorCode) && read.errorCode.endsWith("_not_found");
  const isMissing = read.status === 404 && !endpoint?.optional && hasNotFoundCode;
  if (!objectPath || !(isMissing || (read.ok && path === objectPath))) return false;
  const isRunning = read.getField("status").value === "in_progress";
  // Most reads are of an object that was never updated, and need no search of the traffic's bodies.
  if (!isMissing && !isRunning && findChangesByPath(exchanges, path).length === 0) return false;
  const states = collectWrittenStates(objectPath, exchanges);
  if (!isMissing) return hasSupersededField(read, states) || missesEndOfTask(read, states);
  const isCreator = states[0]?.location.exchange.request.credential === credential;
  return isCreator && !mayBeDeleted(getLastSegment(objectPath), states, exchanges);
}
