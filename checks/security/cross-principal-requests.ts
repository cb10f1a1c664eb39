/** Requests with the second API key for an object of the first, on every entry of the endpoint table. */

import type { Endpoint } from "../../src/protocol/endpoints.ts";
import {
  getClaimedEndpoints,
  getRouteParameterNames,
  isReadEndpoint,
  type RouteParameters,
  sendMinimalRequest,
} from "../support/errors/endpoints.ts";
import { TestObjects } from "../support/errors/test-objects.ts";
import {
  type Exchange,
  type ObservedValue,
  requireSuccess,
  type Target,
  type TargetClient,
  TIMEOUTS_MS,
  WITH_SECOND_API_KEY,
} from "../support/index.ts";

/** An object created with the first API key. */
interface OwnedResource {
  id: string;
  /** Its id and those of its subresources, keyed by route parameter name. */
  ids: RouteParameters;
  endpoints: Endpoint[];
  /** The paths that list such objects, where the server has any. */
  listingPaths?: string[];
}

/** One request sent twice with the second API key: for the first key's object, and for an unknown id. */
export interface AccessAttempt {
  real: Exchange;
  nonexistent: Exchange;
  /** The same request with the first API key, if it was sent. */
  control?: Exchange;
}

/** The second API key's list, fetched while the first key's list contained the object. */
export interface SecondPrincipalListing {
  list: Exchange;
  containsResource: boolean;
}

export interface CrossPrincipalReads extends OwnedResource {
  reads: AccessAttempt[];
  listings: SecondPrincipalListing[];
}

export interface CrossPrincipalWrites {
  writes: AccessAttempt[];
  /** The first key's reads from before and after those writes. */
  ownerReads: { before: Exchange; after: Exchange }[];
}

/** Returns the endpoints whose first route parameter is `parameter`. */
export function getResourceEndpoints(target: Target, parameter: string): Endpoint[] {
  return getClaimedEndpoints(target).filter((endpoint) => getRouteParameterNames(endpoint)[0] === parameter);
}

/** Waits until the owner can read `resourcePath`, then creates one subresource of each kind that can be created. */
export async function prepareOwnedResource(
  server: TargetClient,
  parameter: string,
  knownIds: RouteParameters,
  resourcePath: string,
): Promise<OwnedResource> {
  const endpoints = getResourceEndpoints(server.target, parameter);
  const subresources = new TestObjects(server, knownIds);
  let ids = knownIds;
  await server.pollUntilFound(resourcePath);
  for (const endpoint of endpoints) ids = await subresources.resolveIds(endpoint);
  return { id: knownIds[parameter] ?? "", ids, endpoints };
}

export async function sendAccessAttempt(
  server: TargetClient,
  endpoint: Endpoint,
  ids: RouteParameters,
): Promise<AccessAttempt> {
  const [rootParameter = ""] = getRouteParameterNames(endpoint);
  const options = { ...WITH_SECOND_API_KEY, followRedirects: isReadEndpoint(endpoint) };
  const [real, nonexistent] = await Promise.all([
    sendMinimalRequest(server, endpoint, ids, options),
    sendMinimalRequest(server, endpoint, { ...ids, [rootParameter]: undefined }, options),
  ]);
  return { real, nonexistent };
}

/** Reads and lists the object with both keys. Blocks the check on `requirementId` if the owner cannot read it. */
export async function readAsBothPrincipals(
  server: TargetClient,
  resource: OwnedResource,
  requirementId?: string,
): Promise<CrossPrincipalReads> {
  const readAttempts = await Promise.all(
    resource.endpoints.filter(isReadEndpoint).map(async (endpoint) => ({
      control: await readAsOwner(server, endpoint, resource),
      ...(await sendAccessAttempt(server, endpoint, resource.ids)),
    })),
  );
  const [primaryRead] = readAttempts;
  if (requirementId && primaryRead) requireSuccess(primaryRead.control, requirementId);
  const { id, listingPaths = [] } = resource;
  const listings = await Promise.all(
    listingPaths.map((listingPath) =>
      fetchSecondPrincipalListing(server, id, listingPath, primaryRead?.real.ok === true),
    ),
  );
  return { ...resource, reads: readAttempts, listings: listings.filter((listing) => listing !== undefined) };
}

/**
 * Sends every write with the second API key: deletions last, and subresources before their parent.
 * If the keys may be one principal, sends only cancels and deletions, and the owner repeats those that returned 404.
 */
export async function sendCrossPrincipalWrites(
  server: TargetClient,
  resource: OwnedResource,
  hasDistinctPrincipals: boolean,
): Promise<CrossPrincipalWrites> {
  const { endpoints, ids } = resource;
  const readAllAsOwner = (): Promise<Exchange[]> =>
    Promise.all(endpoints.filter(isReadEndpoint).map((endpoint) => readAsOwner(server, endpoint, resource)));
  const mutatingEndpoints = endpoints.filter(
    (endpoint) => !isReadEndpoint(endpoint) && !isDeletion(endpoint) && server.isRouteAllowed(endpoint.route),
  );
  const deleteEndpoints = endpoints
    .filter(isDeletion)
    .sort((a, b) => b.route.split("/").length - a.route.split("/").length);
  const ownerReadsBefore = await readAllAsOwner();
  const writeAttempts: AccessAttempt[] = [];
  for (const endpoint of [
    ...mutatingEndpoints.filter(({ route }) => hasDistinctPrincipals || route.endsWith("/cancel")),
    ...deleteEndpoints,
  ]) {
    const accessAttempt = await sendAccessAttempt(server, endpoint, ids);
    const needsControl = !hasDistinctPrincipals && accessAttempt.real.status === 404;
    writeAttempts.push({
      ...accessAttempt,
      control: needsControl ? await sendMinimalRequest(server, endpoint, ids) : undefined,
    });
  }
  const isUnmodified = writeAttempts.every(({ real, control }) => !real.ok && !control?.ok);
  const ownerReadsAfter = isUnmodified ? await readAllAsOwner() : [];
  return {
    writes: writeAttempts,
    ownerReads: ownerReadsAfter.map((read, index) => ({ before: ownerReadsBefore[index] ?? read, after: read })),
  };
}

function isDeletion({ route }: Endpoint): boolean {
  return route.startsWith("DELETE ");
}

function readAsOwner(server: TargetClient, endpoint: Endpoint, { ids }: OwnedResource): Promise<Exchange> {
  return sendMinimalRequest(server, endpoint, ids, { followRedirects: true });
}

/** Returns the entries of any UHP list body. */
export function getListEntries(list: ObservedValue): ObservedValue[] {
  return list.getEntries().flatMap(([, member]) => member.getItems());
}

/** A list may be eventually consistent and its first page may shift, so the owner's list is read before and after. */
async function fetchSecondPrincipalListing(
  server: TargetClient,
  id: string,
  listingPath: string,
  isReadable: boolean,
): Promise<SecondPrincipalListing | undefined> {
  const containsResource = (list: Exchange): boolean =>
    getListEntries(list).some((entry) => [entry.getField("id").value, entry.getField("session_id").value].includes(id));
  const hasCaughtUp = (list: Exchange): boolean => !list.ok || containsResource(list);
  const ownerList = await server.pollUntil(listingPath, hasCaughtUp);
  const request = { method: "GET", path: listingPath, ...WITH_SECOND_API_KEY };
  const listExchange = await server.pollWithTimeout(
    TIMEOUTS_MS.minConsistency,
    request,
    (exchange) => !isReadable || !containsResource(ownerList) || hasCaughtUp(exchange),
  );
  const isConclusive =
    containsResource(listExchange) ||
    (listExchange.ok && containsResource(ownerList) && containsResource(await server.get(listingPath)));
  return isConclusive ? { list: listExchange, containsResource: containsResource(listExchange) } : undefined;
}
