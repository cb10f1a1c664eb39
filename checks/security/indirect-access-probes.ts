/** Requests with the second API key that reach the first key's data through a parent, a handle, a filter, a cursor or an idempotency key. */

import { appendQuery, getSessionCursor } from "../../src/driver/pagination.ts";
import type { Endpoint } from "../../src/protocol/endpoints.ts";
import { buildIdempotencyOptions } from "../support/contracts/idempotency.ts";
import { scriptedBuildProbe } from "../support/environments/build-probes.ts";
import { getRouteParameterNames, sendMinimalRequest } from "../support/errors/endpoints.ts";
import { TestObjects } from "../support/errors/test-objects.ts";
import { buildHarnessBody } from "../support/harnesses/test-harness.ts";
import {
  defineProbe,
  type Exchange,
  encodePath,
  markOptional,
  type Probe,
  throwBlocked,
  throwNotApplicable,
  WITH_SECOND_API_KEY,
} from "../support/index.ts";
import { createMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";
import {
  type AccessAttempt,
  type CrossPrincipalReads,
  getListEntries,
  getResourceEndpoints,
  readAsBothPrincipals,
} from "./cross-principal-requests.ts";
import { ownedHarnessProbe, ownedMemoryProbe, ownedSessionProbe, skipWithoutRoute } from "./owned-resource-probes.ts";
import { distinctPrincipalsProbe, isHiddenFromSecondKey, requireDistinctPrincipals } from "./principals.ts";

/**
 * Creates an object of the same type as the second principal, and requests the first principal's subresources under it.
 * `nonexistent` has an unknown subresource id. POST and PUT are omitted, because they may create the subresource.
 */
export function defineForeignChildrenProbe(resourceProbe: Probe<CrossPrincipalReads>): Probe<AccessAttempt[]> {
  return defineProbe({
    reads: { distinctPrincipals: distinctPrincipalsProbe },
    changes: { resource: resourceProbe },
    async run(server, { distinctPrincipals, resource: { endpoints, ids } }) {
      requireDistinctPrincipals(distinctPrincipals);
      const [rootEndpoint] = endpoints;
      if (!rootEndpoint) return [];
      const parentIds = await new TestObjects(server, {}, WITH_SECOND_API_KEY).resolveIds(rootEndpoint);
      if (!Object.values(parentIds).every(Boolean)) return [];
      const hasKnownChild = (endpoint: Endpoint): boolean => Boolean(ids[getRouteParameterNames(endpoint)[1] ?? ""]);
      const attempts: AccessAttempt[] = [];
      for (const method of ["GET", "PATCH", "DELETE"])
        for (const endpoint of endpoints.filter((each) => each.route.startsWith(method) && hasKnownChild(each)))
          attempts.push({
            real: await sendMinimalRequest(server, endpoint, { ...ids, ...parentIds }, WITH_SECOND_API_KEY),
            nonexistent: await sendMinimalRequest(server, endpoint, parentIds, WITH_SECOND_API_KEY),
          });
      return attempts;
    },
  });
}

/** The endpoints of a build, which only a built environment has. */
export const foreignBuildProbe = defineProbe({
  reads: { distinctPrincipals: distinctPrincipalsProbe, build: scriptedBuildProbe },
  run(server, { distinctPrincipals, build: { environment, version } }) {
    requireDistinctPrincipals(distinctPrincipals);
    const endpoints = getResourceEndpoints(server.target, "environment_id").filter(({ route }) =>
      /\/(builds|versions)/.test(route),
    );
    const ids = { environment_id: environment.id, version: String(version) };
    return readAsBothPrincipals(server, { id: environment.id, ids, endpoints });
  },
});

/** A later page of the session listing, requested with the first key's cursor. It may use a query without the owner. */
export const foreignCursorProbe = defineProbe({
  notApplicableIf: skipWithoutRoute("GET /v1/sessions"),
  reads: {
    distinctPrincipals: distinctPrincipalsProbe,
    session: ownedSessionProbe,
    other: markOptional(blockingTaskProbe),
  },
  async run(server, { distinctPrincipals }) {
    requireDistinctPrincipals(distinctPrincipals);
    const cursor = getSessionCursor(await server.get("/v1/sessions?limit=1"));
    const path = appendQuery("/v1/sessions", { limit: 100, ...(cursor && { cursor }) });
    const page = await server.get(path, WITH_SECOND_API_KEY);
    const leakedIds = getListEntries(page)
      .flatMap((session) => session.getField("id").string ?? [])
      .filter((id) => server.ownership.findEntry({ kind: "session", id })?.request?.credential === "first");
    return { page, leakedIds };
  },
});

/** Both API keys create a memory with one idempotency key and one body. */
export const sharedMemoryKeyProbe = defineProbe({
  notApplicableIf: skipWithoutRoute("POST /v1/memories"),
  reads: { distinctPrincipals: distinctPrincipalsProbe, rootMemory: rootMemoryProbe },
  async run(server, { distinctPrincipals, rootMemory: { provider } }): Promise<Record<"first" | "second", Exchange>> {
    requireDistinctPrincipals(distinctPrincipals);
    const body = { name: server.createResourceName("keyed"), provider: provider.id, restricted: true };
    const options = buildIdempotencyOptions(server);
    const firstCreateExchange = await server.post("/v1/memories", body, options);
    return {
      first: firstCreateExchange,
      second: await server.post("/v1/memories", body, { ...options, ...WITH_SECOND_API_KEY }),
    };
  },
});

/** Creates a harness as the second principal with each `blob` handle of the first's harness, and returns its files or its rejection. */
export const foreignBlobsProbe = defineProbe({
  reads: { distinctPrincipals: distinctPrincipalsProbe, harness: ownedHarnessProbe },
  async run(server, { distinctPrincipals, harness }) {
    requireDistinctPrincipals(distinctPrincipals);
    const fileReads: Exchange[] = [];
    for (const field of ["skills", "plugins"]) {
      const entry = harness.reads[0]?.control?.getField([field, 0]);
      const [name, blob] = [entry?.getField("name").string, entry?.getField("blob").string];
      if (!name || !blob) continue;
      const body = await buildHarnessBody(server, "blob", { [field]: [{ name, blob }] });
      const createExchange = await server.post("/v1/harnesses", body, WITH_SECOND_API_KEY);
      const id = createExchange.ok ? createExchange.getField("id").string : undefined;
      fileReads.push(
        id
          ? await server.get(encodePath`/v1/harnesses/${id}/${field}/${name}/files`, WITH_SECOND_API_KEY)
          : createExchange,
      );
    }
    return fileReads;
  },
});

/** Lists the children and the descendants of a restricted memory with the second API key. */
export const foreignMemoryFiltersProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe, distinctPrincipals: distinctPrincipalsProbe },
  changes: { parent: ownedMemoryProbe },
  async run(server, { rootMemory: { provider }, parent, distinctPrincipals }) {
    if (!parent.reads.some(isHiddenFromSecondKey)) {
      requireDistinctPrincipals(distinctPrincipals);
      throwNotApplicable(
        "the first API key's test memory is not hidden from --second-api-key, so isolation cannot be tested",
      );
    }
    const child = await createMemory(server, "held", { provider: provider.id, parent_id: parent.id });
    const hasChild = (listing: Exchange): boolean => listing.getField("data").findItem("id", child.id).isPresent;
    const ownerListing = await server.pollUntil(appendQuery("/v1/memories", { parent: parent.id }), hasChild);
    if (!hasChild(ownerListing)) throwBlocked("memories.list-children", ownerListing, "the child memory");
    const listings = ["parent", "ancestor"].map((filter) =>
      server.get(appendQuery("/v1/memories", { [filter]: parent.id }), WITH_SECOND_API_KEY),
    );
    return { childId: child.id, listings: await Promise.all(listings) };
  },
});
