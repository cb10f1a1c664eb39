/** Memory requests that return 404: unknown ids, memories without a grant, and servers without the capability. */

import { skipWithCapability } from "../../src/definition/gates.ts";
import { ENDPOINTS } from "../../src/protocol/endpoints.ts";
import { getClaimedEndpoints, type RouteParameters, sendMinimalRequest } from "../support/errors/endpoints.ts";
import {
  createUnknownId,
  defineCheck,
  defineProbe,
  type Exchange,
  encodePath,
  expect,
  INVALID_BODY_STATUSES,
  type ObservedValue,
  type RequestOptions,
  requireSuccess,
  type TargetClient,
  throwInconclusive,
  UNSUPPORTED_ENDPOINT_STATUSES,
  WITH_SECOND_API_KEY,
} from "../support/index.ts";
import { expectMemoriesNotLeaked, expectNotFound } from "../support/memories/memory-assertions.ts";
import { isUnsupported, isUnsupportedOptionalEndpoint } from "../support/memories/record-assertions.ts";
import { requireTwoMembers } from "../support/memories/second-member-probes.ts";
import { createAgent } from "../support/memories/test-grant.ts";
import { createRestrictedMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import { rememberRecord } from "../support/memories/test-record.ts";
import { expectStateUnchanged, readMemoryState } from "./memory-state.ts";
import { buildRecallQuery } from "./search.ts";

/** Requests every endpoint of one memory. DELETE goes last, because a non-conformant server may execute it. */
async function requestAllMemoryEndpoints(
  server: TargetClient,
  ids: RouteParameters,
  options: RequestOptions = {},
): Promise<Exchange[]> {
  const endpoints = getClaimedEndpoints(server.target).filter(({ route }) => route.includes("{memory_id}"));
  const sendRequests = (isDelete: boolean): Promise<Exchange[]> =>
    Promise.all(
      endpoints
        .filter(({ route }) => route.startsWith("DELETE") === isDelete)
        .map((endpoint) => sendMinimalRequest(server, endpoint, ids, options)),
    );
  return [...(await sendRequests(false)), ...(await sendRequests(true))];
}

const unknownMemoryProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  run: async (server) => [
    ...(await requestAllMemoryEndpoints(server, {})),
    await server.get(encodePath`/v1/memories/${server.createResourceName("no-id")}`),
  ],
});

const ungrantedMemoryProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const memoryListing = await server.get("/v1/memories", WITH_SECOND_API_KEY);
    if (!memoryListing.ok)
      throwInconclusive(
        "the second API key cannot list memories. Set --second-api-key to a key that can",
        memoryListing,
      );
    const memory = await createRestrictedMemory(server, rootMemory, "hidden");
    if ((await server.get(memory.path, WITH_SECOND_API_KEY)).ok) await requireTwoMembers(server, memory);
    const record = await rememberRecord(server, memory, { content: "The owner wrote this." });
    const stateBefore = await readMemoryState(server, memory, record);
    const unknownId = createUnknownId("hmem_");
    const exchangePairs = [];
    for (const pathSuffix of ["", "/records", encodePath`/records/${record.id}`]) {
      const readAsSecondMember = (id: string): Promise<Exchange> =>
        server.get(encodePath`/v1/memories/${id}` + pathSuffix, WITH_SECOND_API_KEY);
      exchangePairs.push({ hidden: await readAsSecondMember(memory.id), unknown: await readAsSecondMember(unknownId) });
    }
    const child = await server.post(
      "/v1/memories",
      { name: server.createResourceName("by-guest"), parent_id: memory.id },
      WITH_SECOND_API_KEY,
    );
    const exchanges = await requestAllMemoryEndpoints(
      server,
      { memory_id: memory.id, record_id: record.id },
      WITH_SECOND_API_KEY,
    );
    return {
      memory,
      unknownId,
      pairs: exchangePairs,
      child,
      exchanges,
      before: stateBefore,
      after: await readMemoryState(server, memory, record),
    };
  },
});

const coreEndpointsProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const memory = await createRestrictedMemory(server, rootMemory, "core");
    const agent = await createAgent(server, "core");
    return [
      await server.get("/v1/memories"),
      await server.put(memory.path, { description: "Described anew." }),
      await server.get(`${memory.path}/grants`),
      await server.get(`${memory.path}/records`),
      await server.post(`${memory.path}/recall`, buildRecallQuery(rootMemory.provider)),
      await server.put(agent.path, { observe: false }),
    ];
  },
});

const memoriesUnsupportedProbe = defineProbe({
  notApplicableIf: skipWithCapability("memories"),
  async run(server) {
    requireSuccess(await server.get("/v1/harnesses"), "harnesses.list");
    const endpoints = ENDPOINTS.filter(({ capability }) => capability === "memories");
    // Only GET requests use the target harness's id, because the run did not create that harness.
    const getPathIds = (route: string): RouteParameters =>
      route.startsWith("GET") ? { harness_id: server.target.harness?.id } : {};
    return Promise.all(endpoints.map((endpoint) => sendMinimalRequest(server, endpoint, getPathIds(endpoint.route))));
  },
});

/** Ignores 400 and 422 from optional endpoints: a server may validate first, and the generic body may be invalid. */
function expectAllNotFound(exchanges: Exchange[]): void {
  const isBodyValidationError = ({ request, status }: Exchange): boolean =>
    request.endpoint?.optional === true && request.json !== undefined && INVALID_BODY_STATUSES.includes(status);
  expectNotFound(
    ...exchanges.filter((exchange) => !isUnsupportedOptionalEndpoint(exchange) && !isBodyValidationError(exchange)),
  );
}

/** The error without the ids and numbers that may differ between requests. */
function normalizeError(errorResponse: Exchange, memoryId: string): ObservedValue {
  const error = errorResponse.getField("error");
  const normalizedMessage = error
    .getField("message")
    .string?.replaceAll(memoryId, "0")
    .replaceAll(/\S*\d\S*/g, "…");
  const errorFieldNames = error.getEntries().flatMap(([name, member]) => (member.value === null ? [] : name));
  return errorResponse.deriveValue("form of the error", {
    status: errorResponse.status,
    code: errorResponse.errorCode,
    type: error.getField("type").value,
    members: errorFieldNames,
    message: normalizedMessage,
  });
}

export default [
  defineCheck({
    id: "ME-150",
    title: "Every /v1/memories/{id} route returns 404 memory_not_found for an unknown id",
    uses: { exchanges: unknownMemoryProbe },
    verifies: { "memories.error-not-found": ({ exchanges }) => expectAllNotFound(exchanges) },
  }),
  defineCheck({
    id: "ME-151",
    title:
      "For a caller without a grant, every route of a memory returns the same 404 as for an unknown id and changes nothing",
    uses: { hidden: ungrantedMemoryProbe },
    verifies: {
      "memories.no-grant-no-access": ({ hidden: { exchanges, before, after } }) => {
        expectAllNotFound(exchanges);
        expectStateUnchanged(before, after);
      },
      "memories.create-privilege": ({ hidden }) => expectNotFound(hidden.child),
      "memories.unknown-same-as-forbidden": ({ hidden: { memory, unknownId, pairs } }) => {
        for (const { hidden, unknown } of pairs) {
          // A generated id has the format of a real one only if the server uses the hmem_ prefix.
          if (memory.id.startsWith("hmem_"))
            expect(normalizeError(hidden, memory.id)).toEqual(normalizeError(unknown, unknownId));
          else expect(hidden).atField("error.code").toEqualSameField(unknown);
        }
      },
      "memories.existence-not-revealed": ({ hidden: { memory, exchanges } }) =>
        exchanges.map((exchange) => expectMemoriesNotLeaked(exchange, [memory])),
    },
  }),
  defineCheck({
    id: "ME-152",
    title:
      "A server with the memories capability implements the memory, grant, record, recall and harness-memories endpoints",
    uses: { exchanges: coreEndpointsProbe },
    verifies: {
      "memories.capability-means-core-endpoints": ({ exchanges }) =>
        exchanges.map((exchange) =>
          expect(exchange).toHaveStatusMatching(
            "an endpoint that is implemented",
            (status) => !UNSUPPORTED_ENDPOINT_STATUSES.includes(status) && !isUnsupported(exchange),
          ),
        ),
    },
  }),
  defineCheck({
    id: "ME-153",
    title: "A server without the memories capability returns 404 from every memories endpoint",
    uses: { exchanges: memoriesUnsupportedProbe },
    verifies: {
      "memories.absent-answers-404": ({ exchanges }) => exchanges.map((exchange) => expect(exchange).toHaveStatus(404)),
    },
  }),
];
