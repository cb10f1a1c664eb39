/** One object of each kind, created with the first API key and read with the second. */

import { buildIdempotencyOptions } from "../support/contracts/idempotency.ts";
import { createEnvironment } from "../support/environments/test-environment.ts";
import { getEndpointsUnderTest } from "../support/errors/endpoints.ts";
import { writtenFilesProbe } from "../support/files/probes.ts";
import { requireDownloadedArtifacts } from "../support/files/session-artifacts.ts";
import { buildSkill } from "../support/harnesses/skill-bundles.ts";
import { createHarness, parseCreatedHarness, tryCreateHarness } from "../support/harnesses/test-harness.ts";
import {
  createNonce,
  defineProbe,
  encodePath,
  hasTerminalStatus,
  requireSuccess,
  type Target,
  type TargetClient,
  TIMEOUTS_MS,
  throwInconclusive,
} from "../support/index.ts";
import { runWithLongTask } from "../support/long-task.ts";
import { createMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import { buildPlugin } from "../support/plugins/packages.ts";
import { publishShare } from "../support/sessions/share.ts";
import {
  getResourceEndpoints,
  prepareOwnedResource,
  readAsBothPrincipals,
  sendAccessAttempt,
} from "./cross-principal-requests.ts";

const SUBRESOURCE_NAME = "private";

/** Returns a `notApplicableIf` condition that applies when `route` is not under test. */
export function skipWithoutRoute(route: string): (target: Target) => string | false {
  return (target) => !isRouteUnderTest(target, route) && `requires ${route}, which is not under test`;
}

function isRouteUnderTest(target: Target, route: string): boolean {
  return getEndpointsUnderTest(target).some((endpoint) => endpoint.route === route);
}

function requireDistinctKeys({ target: { keys } }: TargetClient): void {
  if (keys.first === keys.second)
    throwInconclusive("both API keys are identical. Set --second-api-key to another principal's key");
}

/** A long task, which the second API key tries to cancel before its owner does. */
export const ownedTaskProbe = defineProbe({
  bypassQueue: true,
  taskCount: 1,
  run: (server) =>
    runWithLongTask(
      async (steps) => {
        requireDistinctKeys(server);
        const { headers } = buildIdempotencyOptions(server);
        const requirementId = "tasks.background-returns-early";
        const fields = { background: true, steps };
        // Without `idempotency`, a server may reject the key.
        const keyedHandle = await server.tryStartTask(fields, { headers });
        const handle = keyedHandle.task.createExchange.ok
          ? keyedHandle
          : await server.startTask(fields, { requirementId });
        const responsePath = encodePath`/v1/responses/${handle.id}`;
        const runningTaskRead = requireSuccess(await server.pollUntilFound(responsePath), "tasks.get-stored");
        const ids = { response_id: handle.id, session_id: handle.sessionId };
        const cancelEndpoints = Object.keys(ids)
          .flatMap((parameter) => getResourceEndpoints(server.target, parameter))
          .filter(({ route }) => route.endsWith("/cancel"));
        const cancelAttempts = await Promise.all(
          cancelEndpoints.map((endpoint) => sendAccessAttempt(server, endpoint, ids)),
        );
        const readAfterCancel = await server.pollWithTimeout(
          TIMEOUTS_MS.rejectedCancel,
          responsePath,
          hasTerminalStatus,
        );
        await handle.waitForTerminalStatus((await handle.cancel()).ok ? TIMEOUTS_MS.cancel : 0);
        return {
          ids,
          responsePath,
          headers: handle === keyedHandle ? headers : {},
          running: runningTaskRead,
          cancels: cancelAttempts,
          readAfterCancel,
        };
      },
      ({ running }) => running.getField("status").value === "completed",
    ),
});

export const ownedResponseProbe = defineProbe({
  reads: { task: ownedTaskProbe },
  run: async (server, { task }) =>
    readAsBothPrincipals(
      server,
      await prepareOwnedResource(server, "response_id", task.ids, task.responsePath),
      "tasks.get-stored",
    ),
});

export const ownedSessionProbe = defineProbe({
  reads: { task: ownedTaskProbe },
  async run(server, { task }) {
    const { target } = server;
    const isShareable = isRouteUnderTest(target, "POST /v1/sessions/{session_id}/share");
    const share = isShareable ? await publishShare(server, task.ids.session_id) : undefined;
    // A filtered listing may use a separate query that omits the owner condition.
    const filters = ["", ...(target.harness ? [encodePath`&harness=${target.harness.id}`] : [])];
    const listingPaths = target.capabilities.has("session_listing")
      ? filters.map((filter) => `/v1/sessions?limit=100${filter}`)
      : [];
    const resource = {
      id: task.ids.session_id,
      ids: task.ids,
      endpoints: getResourceEndpoints(target, "session_id"),
      listingPaths,
    };
    return { ...(await readAsBothPrincipals(server, resource)), share };
  },
});

/** The artifact endpoints are read-only, so this reuses the files of another probe. */
export const ownedArtifactProbe = defineProbe({
  notApplicableIf: skipWithoutRoute("GET /v1/sessions/{session_id}/files"),
  reads: { written: writtenFilesProbe },
  run(server, { written }) {
    requireDistinctKeys(server);
    const [artifact] = requireDownloadedArtifacts(written);
    const ids = { container_id: artifact?.containerId, file_id: artifact?.fileId, session_id: written.task.sessionId };
    const endpoints = [
      ...getResourceEndpoints(server.target, "container_id"),
      ...getResourceEndpoints(server.target, "session_id").filter(({ route }) => route.includes("/files")),
    ];
    return readAsBothPrincipals(server, { id: artifact?.fileId ?? "", ids, endpoints }, "files.download");
  },
});

export const ownedHarnessProbe = defineProbe({
  notApplicableIf: skipWithoutRoute("POST /v1/harnesses"),
  async run(server) {
    requireDistinctKeys(server);
    const plugins = server.target.capabilities.has("plugins") ? [buildPlugin(SUBRESOURCE_NAME)] : undefined;
    const createExchange = await tryCreateHarness(server, "held", { skills: [buildSkill(SUBRESOURCE_NAME)], plugins });
    const harness = createExchange.ok
      ? parseCreatedHarness(server, createExchange)
      : await createHarness(server, "held");
    const ids = { harness_id: harness.id, skill_name: SUBRESOURCE_NAME, plugin_name: SUBRESOURCE_NAME };
    const resource = await prepareOwnedResource(server, "harness_id", ids, harness.path);
    return readAsBothPrincipals(server, { ...resource, listingPaths: ["/v1/harnesses"] }, "harnesses.get");
  },
});

export const ownedEnvironmentProbe = defineProbe({
  notApplicableIf: skipWithoutRoute("POST /v1/environments"),
  async run(server) {
    requireDistinctKeys(server);
    const { id } = await createEnvironment(server, "held");
    const environmentPath = encodePath`/v1/environments/${id}`;
    await server.send({ method: "PUT", path: `${environmentPath}/files/${SUBRESOURCE_NAME}`, body: createNonce() });
    const resource = await prepareOwnedResource(
      server,
      "environment_id",
      { environment_id: id, path: SUBRESOURCE_NAME },
      environmentPath,
    );
    return readAsBothPrincipals(server, { ...resource, listingPaths: ["/v1/environments"] }, "environments.get");
  },
});

/** Uses `restricted: true`, because groups and roles may legitimately give the second key access to other memories. */
export const ownedMemoryProbe = defineProbe({
  notApplicableIf: skipWithoutRoute("POST /v1/memories"),
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory: { provider } }) {
    requireDistinctKeys(server);
    const memory = await createMemory(server, "held", { provider: provider.id, restricted: true });
    const resource = await prepareOwnedResource(server, "memory_id", { memory_id: memory.id }, memory.path);
    return readAsBothPrincipals(server, { ...resource, listingPaths: ["/v1/memories"] }, "memories.get");
  },
});
