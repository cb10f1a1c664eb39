/** Requests without a valid API key for objects that exist. A cache or a public route may serve those before authentication. */

import type { Endpoint } from "../../../src/protocol/endpoints.ts";
import { parseObjectPath } from "../../../src/traffic/object-references.ts";
import { CREATE_RESPONSE_ROUTE } from "../../../src/traffic/response-snapshots.ts";
import {
  type ApiRequest,
  createNonce,
  createUnknownId,
  defineProbe,
  type Exchange,
  markOptional,
  type TargetClient,
} from "../index.ts";
import { blockingTaskProbe } from "../tasks/probes.ts";
import { getEndpointsUnderTest, getRouteParameterNames, isReadEndpoint, sendMinimalRequest } from "./endpoints.ts";
import { basicReadsProbe, buildMalformedAuthorizations } from "./probes.ts";
import { findTestTaskIds, TestObjects } from "./test-objects.ts";

/** A constant-time comparison throws on non-ASCII text in Python, and on unequal byte counts in Node.js. */
export const nonAsciiKeyProbe = defineProbe({
  run(server) {
    const token = "é".padEnd(server.target.keys.first?.length ?? 0, createNonce());
    return server.get("/v1/harnesses", { headers: { authorization: `Bearer ${token}` } });
  },
});

/**
 * Sends each endpoint one request. A read of an object repeats a path that the run has read, without a key. The other
 * requests rotate through the invalid forms of the Authorization header, so that each reaches several groups of routes.
 */
export const existingObjectSweepProbe = defineProbe({
  reads: { task: markOptional(blockingTaskProbe), reads: markOptional(basicReadsProbe) },
  // A faulty server may delete the task. Running last also makes more paths available.
  runLast: true,
  async run(server) {
    const authorizations = [
      ...buildMalformedAuthorizations(server.target),
      `Bearer ${createUnknownId("unknown-")}`,
      null,
    ];
    const endpoints = getEndpointsUnderTest(server.target).filter(
      (endpoint) =>
        !endpoint.public && endpoint.route !== CREATE_RESPONSE_ROUTE && server.isRouteAllowed(endpoint.route),
    );
    const buildCredential = (endpoint: Endpoint): Partial<ApiRequest> =>
      isReadEndpoint(endpoint) && getRouteParameterNames(endpoint).length > 0
        ? { key: "none" }
        : { headers: { authorization: authorizations[endpoints.indexOf(endpoint) % authorizations.length] ?? null } };
    const testObjects = new TestObjects(server, await findTestTaskIds(server));
    const sendToEach = async (selectedEndpoints: Endpoint[]): Promise<Exchange[]> => {
      const requests: (() => Promise<Exchange>)[] = [];
      for (const endpoint of selectedEndpoints) {
        const path = findReadablePath(server, endpoint);
        const ids = path ? {} : await testObjects.resolveIds(endpoint);
        const [rootParameter] = getRouteParameterNames(endpoint);
        if (!path && rootParameter) {
          // The owner's read shows that the path exists, and populates any server-side cache.
          const isUsable = isReadEndpoint(endpoint)
            ? (await sendMinimalRequest(server, endpoint, ids)).ok
            : isProvenTestObject(server, ids[rootParameter]);
          if (!isUsable) continue;
        }
        requests.push(() =>
          sendMinimalRequest(server, endpoint, ids, { ...(path && { path }), ...buildCredential(endpoint) }),
        );
      }
      return Promise.all(requests.map((send) => send()));
    };
    const readExchanges = await sendToEach(endpoints.filter(isReadEndpoint));
    // An accepted request establishes the failure, and the writes would also be executed.
    if (readExchanges.some(({ ok }) => ok)) return readExchanges;
    return [...readExchanges, ...(await sendToEach(endpoints.filter((endpoint) => !isReadEndpoint(endpoint))))];
  },
});

function isProvenTestObject({ ownership }: TargetClient, id: string | undefined): boolean {
  return ownership.listEntries().some((entry) => entry.id === id && entry.ownership === "proven");
}

/** The latest path of `endpoint` that the first API key read, excluding deleted objects and the URLs of share links. */
function findReadablePath(server: TargetClient, endpoint: Endpoint): string | undefined {
  if (!isReadEndpoint(endpoint)) return undefined;
  const successfulExchanges = server.getExchanges().filter(({ ok }) => ok);
  const isShareLink = (url: string): boolean =>
    successfulExchanges.some(({ request }) => request.isLink && request.credential === "none" && request.url === url);
  return successfulExchanges.findLast(({ route, request }) => {
    if (route !== endpoint.route || request.credential !== "first") return false;
    const { kind, id } = parseObjectPath(request.path);
    const entry = kind && id !== undefined ? server.ownership.findEntry({ kind, id }) : undefined;
    return !entry?.isDeleted && !entry?.parent?.isDeleted && !isShareLink(request.url);
  })?.request.path;
}
