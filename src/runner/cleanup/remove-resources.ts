import { encodePath } from "../../common/address.ts";
import { InfrastructureError } from "../../common/infrastructure-error.ts";
import { LIMITS, TIMEOUTS_MS } from "../../common/limits.ts";
import type { Client } from "../../http/client.ts";
import type { RequestOptions } from "../../http/request.ts";
import { UNSUPPORTED_ENDPOINT_STATUSES } from "../../protocol/endpoints.ts";
import type { Exchange } from "../../traffic/exchange.ts";
import { CREATE_RESPONSE_ROUTE, hasTerminalStatus } from "../../traffic/response-snapshots.ts";
import type { OwnedResource } from "./removal-plan.ts";

/** Removes one object, and returns the exchange that shows whether it was removed. */
type Remover = (client: Client, id: string, requestOptions: RequestOptions) => Promise<Exchange>;

/** `undeletable`: the server has no endpoint to delete sessions, which is optional below class Full. */
type RemovalResult = "removed" | "remaining" | "undeletable";

const NOT_FOUND_STATUSES = [404, 410];

function buildRemover(collection: string): Remover {
  const isNotBusy = (exchange: Exchange): boolean => !exchange.errorCode?.endsWith("_busy");
  return (client, id, requestOptions) =>
    client.pollUntil(
      { method: "DELETE", path: encodePath`/v1/${collection}/${id}`, ...requestOptions },
      isNotBusy,
      TIMEOUTS_MS.busyResourceDelete,
    );
}

const stopTask: Remover = async (client, id, requestOptions) => {
  await client.send({ method: "POST", path: encodePath`/v1/responses/${id}/cancel`, ...requestOptions });
  const readRequest = { method: "GET", path: encodePath`/v1/responses/${id}`, ...requestOptions };
  return client.pollUntil(
    readRequest,
    (exchange) => !exchange.ok || hasTerminalStatus(exchange),
    TIMEOUTS_MS.cleanupStep,
  );
};

/** The first revision of 2026-08-11 uses other requests to revoke a share and to delete a session. */
const revokeShare: Remover = async (client, id, requestOptions) => {
  const share = { path: encodePath`/v1/sessions/${id}/share`, ...requestOptions };
  const exchange = await client.send({ method: "DELETE", ...share });
  return exchange.status === 405 ? client.send({ method: "POST", json: { enabled: false }, ...share }) : exchange;
};

const deleteSession: Remover = async (client, id, requestOptions) => {
  const exchange = await buildRemover("sessions")(client, id, requestOptions);
  return isEndpointMissing(exchange) ? buildRemover("traces")(client, id, requestOptions) : exchange;
};

function isEndpointMissing(exchange: Exchange): boolean {
  return UNSUPPORTED_ENDPOINT_STATUSES.includes(exchange.status) && !exchange.errorCode?.startsWith("session_");
}

/** In deletion order. A session is deleted before its responses, which contain its run tag. */
const REMOVERS_BY_KIND: [OwnedResource["kind"], Remover][] = [
  ["running task", stopTask],
  ["share", revokeShare],
  ["session", deleteSession],
  ["response", buildRemover("responses")],
  ["harness", buildRemover("harnesses")],
  ["environment", buildRemover("environments")],
  ["memory", buildRemover("memories")],
];

/** A server that handles concurrent requests one at a time needs its slowest latency for each of them. */
function computeRequestTimeoutMs({ settings: { exchanges, requestTimeoutMs } }: Client): number {
  const maxLatencyMs = exchanges
    .filter(({ route }) => route !== CREATE_RESPONSE_ROUTE)
    .reduce((maxMs, { headersReceivedAt, request }) => Math.max(maxMs, headersReceivedAt - request.sentAt), 0);
  return Math.max(TIMEOUTS_MS.cleanupStep, Math.min(requestTimeoutMs, 2 * LIMITS.concurrentRequests * maxLatencyMs));
}

/** The client has its own abort signal, so that it also works after an interruption. */
export function createCleanupClient(client: Client): Client {
  return client.withSettings({
    abortSignal: new AbortController().signal,
    requestTimeoutMs: computeRequestTimeoutMs(client),
    retryTimeoutMs: TIMEOUTS_MS.cleanupStep,
  });
}

/** Removes `objects`, and returns those that remain. */
export async function removeResources(
  client: Client,
  objects: readonly OwnedResource[],
): Promise<Record<"remaining" | "undeletable", OwnedResource[]>> {
  const results = new Map<OwnedResource, RemovalResult>();
  let isUnreachable = false;
  const tryRemove = async (object: OwnedResource, remove: Remover): Promise<void> => {
    try {
      results.set(object, isUnreachable ? "remaining" : await removeResource(client, object, remove));
    } catch (error) {
      if (!(error instanceof InfrastructureError)) throw error;
      isUnreachable = true;
      results.set(object, "remaining");
    }
  };
  const filterByResult = (result: RemovalResult): OwnedResource[] =>
    objects.filter((object) => results.get(object) === result);

  for (const [kind, remove] of REMOVERS_BY_KIND) {
    // One endpoint that hangs must not leave the other kinds behind.
    isUnreachable = false;
    await Promise.all(objects.filter((object) => object.kind === kind).map((object) => tryRemove(object, remove)));
    if (kind === "running task") continue;
    // Retry once, for an object that another object still referenced.
    const remainingObjects = filterByResult("remaining").filter((object) => object.kind === kind);
    await Promise.all(remainingObjects.map((object) => tryRemove(object, remove)));
  }
  return { remaining: filterByResult("remaining"), undeletable: filterByResult("undeletable") };
}

async function removeResource(
  client: Client,
  { kind, id, key, authorization, request }: OwnedResource,
  remove: Remover,
): Promise<RemovalResult> {
  // A memory may have been created under a newer version than the one that is tested: see `TaskMemory`.
  const version = kind === "memory" ? request?.headers["uhp-version"] : undefined;
  let exchange = await remove(client, id, { key, headers: version ? { "uhp-version": version } : {} });
  if (exchange.status === 404 && authorization !== undefined) {
    const creatorExchange = await remove(client, id, { headers: { authorization } });
    if (creatorExchange.ok) exchange = creatorExchange;
  }
  // An object from a listing may be only readable by the key that listed it, and belong to the other key.
  if (exchange.status === 403 && !request && client.settings.secondApiKey)
    exchange = await remove(client, id, { key: key === "first" ? "second" : "first" });
  if (kind === "running task" && exchange.ok) return hasTerminalStatus(exchange) ? "removed" : "remaining";
  if (kind === "session" && isEndpointMissing(exchange)) return "undeletable";
  return exchange.ok || NOT_FOUND_STATUSES.includes(exchange.status) ? "removed" : "remaining";
}
