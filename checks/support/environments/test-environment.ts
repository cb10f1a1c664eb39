import {
  BackendOutage,
  createNonce,
  type Exchange,
  encodePath,
  requireId,
  requireNewObject,
  requireSuccess,
  type TargetClient,
  throwBlocked,
  throwInconclusive,
  UnusableCapability,
} from "../index.ts";

export const ENVIRONMENTS_PATH = "/v1/environments";

/** An environment that the run created and may modify. The runner deletes it during cleanup. */
export interface TestEnvironment {
  id: string;
  /** `/v1/environments/{id}` */
  path: string;
  created: Exchange;
}

/** Inconclusive on environment_unavailable: a backend outage violates no requirement. */
export function requireBackendAvailable(exchange: Exchange): Exchange {
  if (exchange.errorCode !== "environment_unavailable") return exchange;
  throw new BackendOutage(exchange);
}

/** Like `requireSuccess`, for a request that depends on the backend. */
export function requireBackendSuccess(exchange: Exchange, requirementId: string): Exchange {
  return requireSuccess(requireBackendAvailable(exchange), requirementId);
}

/** Inconclusive on environment_unsupported: a base that cannot mount environments says so before the lookup. */
export function requireMountSupport(exchange: Exchange): Exchange {
  if (exchange.errorCode !== "environment_unsupported") return exchange;
  const reason = "the harness's base cannot mount an environment. Name another with --harness-id";
  throw new UnusableCapability("environments", reason, exchange);
}

/** A server may truncate slugs so that the run's names collide, so environment_exists is retried with a prefix. */
export async function tryCreateEnvironment(
  server: TargetClient,
  label: string,
  fields: object = {},
): Promise<Exchange> {
  const body = { name: server.createResourceName(label), ...fields };
  const exchange = await server.post(ENVIRONMENTS_PATH, body);
  if (exchange.errorCode !== "environment_exists") return exchange;
  return server.post(ENVIRONMENTS_PATH, { ...body, name: `${createNonce()}-${body.name}` });
}

export async function createEnvironment(
  server: TargetClient,
  label: string,
  fields?: object,
): Promise<TestEnvironment> {
  return parseCreatedEnvironment(server, await tryCreateEnvironment(server, label, fields));
}

export function parseCreatedEnvironment(server: TargetClient, created: Exchange): TestEnvironment {
  const id = requireId(requireBackendSuccess(created, "environments.create"), "environments.create");
  requireNewObject(server, created, "environments.create");
  return { id, path: encodePath`/v1/environments/${id}`, created };
}

/** Returns `mount` without a trailing slash. It is used in shell commands, so it must be shell-safe. */
export function requireMountPath({ created }: TestEnvironment): string {
  const mountPath = created.getField("mount");
  if (!mountPath.string?.startsWith("/")) throwBlocked("environments.mount-reported", mountPath, "an absolute path");
  return isShellSafePath(mountPath.string)
    ? mountPath.string.replace(/\/$/, "")
    : throwInconclusive("the environment's mount contains characters that are unsafe in a shell command", mountPath);
}

export function isShellSafePath(text: string): boolean {
  return /^(\/[\w@+=-][\w.@+=-]*|\/\.\w[\w.-]*)+\/?$/.test(text);
}
