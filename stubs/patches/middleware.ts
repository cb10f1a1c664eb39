import type { Clock } from "../../src/common/clock.ts";
import { parseJson } from "../../src/common/json.ts";
import { ENDPOINTS, findEndpoint } from "../../src/protocol/endpoints.ts";
import type { ReferenceServer } from "../server/index.ts";
import type { ServerOptions } from "../server/options.ts";
import {
  composeMutations,
  type InterceptedRequest,
  type Json,
  type MutableMessage,
  type Mutation,
  replaceWithError,
} from "./mutations.ts";
import type { ServerPatch } from "./patch-set.ts";
import { ENVIRONMENT_ROUTES } from "./routes.ts";

type Services = ReferenceServer["services"];

/** A row of the endpoint table, several, or `*` for every request. */
export type Routes = string | string[];

export interface MiddlewareContext {
  request: Request;
  call: InterceptedRequest;
  /** Passes a request on to the server. */
  next(request: Request): Promise<Response>;
  services: Services;
  clock: Clock;
}

export function overrideOptions(options: Partial<ServerOptions>): ServerPatch {
  return { options };
}

/** Changes the server's services in place. To wrap a method, use `overrideMethod`. */
export function patchServices(modify: (services: Services, clock: Clock) => unknown): ServerPatch {
  return { install: (server, { clock }) => void modify(server.services, clock) };
}

/** The services by name, those of memories as `memories.store`. */
type ServicesByName = Services & {
  [Name in keyof Services["memories"] as `memories.${Name}`]: Services["memories"][Name];
};

/** Replaces one method of a service. The replacement is handed the original before its arguments. */
export function overrideMethod<Name extends keyof ServicesByName, Method extends keyof ServicesByName[Name]>(
  service: Name,
  method: Method,
  replacement: ServicesByName[Name][Method] extends (...args: infer Args) => infer Result
    ? (original: (...args: Args) => Result, ...args: Args) => Result
    : never,
): ServerPatch {
  return patchServices((services) => {
    const owner = service.split(".").reduce((parent: Json, key) => parent[key], services);
    const originalMethod = owner[method].bind(owner);
    owner[method] = (...args: unknown[]): unknown => (replacement as Json)(originalMethod, ...args);
  });
}

/** For a patch that has state or uses the server's services: `createPatch` is called once per server. */
export function createStatefulPatch(
  createPatch: (services: Services, clock: Clock) => ServerPatch | ServerPatch[],
): ServerPatch {
  return {
    install(server, options) {
      for (const patch of [createPatch(server.services, options.clock)].flat()) patch.install?.(server, options);
    },
  };
}

/** For a patch that uses the memory services. */
export function patchMemoryServices(createPatch: (memories: Services["memories"]) => ServerPatch): ServerPatch {
  return createStatefulPatch(({ memories }) => createPatch(memories));
}

/** General-purpose middleware, for cases that no other helper covers. */
export function interceptRequest(
  routes: Routes,
  handle: (context: MiddlewareContext) => Response | Promise<Response>,
): ServerPatch {
  const selectedRoutes = [routes].flat();
  const unknownRoute = selectedRoutes.find(
    (route) => route !== "*" && !ENDPOINTS.some((endpoint) => endpoint.route === route),
  );
  if (unknownRoute) throw new Error(`"${unknownRoute}" is not in the endpoint table`);
  return {
    install(server, { clock }) {
      const nextFetch = server.fetch.bind(server);
      server.fetch = async (request) => {
        const { method } = request;
        const url = new URL(request.url);
        const route = findEndpoint(method, url.pathname)?.route;
        if (!selectedRoutes.some((selectedRoute) => selectedRoute === "*" || selectedRoute === route))
          return nextFetch(request);
        const bytes = request.body ? await request.clone().bytes() : undefined;
        const body = bytes && parseBody(bytes, request.headers, route === ENVIRONMENT_ROUTES.writeFile);
        const call = {
          route,
          method,
          url,
          headers: new Headers(request.headers),
          body,
          bodyByteCount: bytes?.length ?? 0,
        };
        return handle({ request, call, next: nextFetch, services: server.services, clock });
      };
    },
  };
}

/** Mutates the 2xx responses of `routes`. For a stream, only the status and the headers are mutated. */
export function mutateSuccessResponse(routes: Routes, ...mutations: Mutation[]): ServerPatch {
  return mutateResponses(routes, (response) => response.ok, composeMutations(...mutations));
}

/** Mutates every response of `routes`, including errors. */
export function mutateAnyResponse(routes: Routes, ...mutations: Mutation[]): ServerPatch {
  return mutateResponses(routes, () => true, composeMutations(...mutations));
}

/** Mutates the error responses whose code or status is `codeOrStatus`. `*` matches all. */
export function mutateErrorResponse(codeOrStatus: string | number, ...mutations: Mutation[]): ServerPatch {
  return mutateRouteErrorResponse("*", codeOrStatus, ...mutations);
}

/** Like `mutateErrorResponse`, but only for `routes`. */
export function mutateRouteErrorResponse(
  routes: Routes,
  codeOrStatus: string | number,
  ...mutations: Mutation[]
): ServerPatch {
  const matchesError = ({ status, body }: MutableMessage): boolean =>
    ["*", status, body?.error?.code].includes(codeOrStatus);
  return mutateResponses(
    routes,
    (response) => !response.ok,
    (message) => matchesError(message) && composeMutations(...mutations)(message),
  );
}

/** Mutates a request before the server receives it, to simulate a server that ignores or misparses part of it. */
export function mutateRequest(routes: Routes, ...mutations: Mutation[]): ServerPatch {
  return interceptRequest(routes, ({ request, call, next }) => {
    const message = { status: 0, headers: new Headers(call.headers), body: structuredClone(call.body), call };
    composeMutations(...mutations)(message);
    message.headers.delete("content-length");
    const { method, signal } = request;
    return next(new Request(call.url, { method, signal, headers: message.headers, body: encodeBody(message.body) }));
  });
}

/** Responds without calling the server, so the request has no effect. `mutations` start from `200 {}`. */
export function stubResponse(
  routes: Routes,
  predicate: (call: InterceptedRequest) => unknown,
  ...mutations: Mutation[]
): ServerPatch {
  return interceptRequest(routes, async ({ request, call, next }) => {
    if (!predicate(call)) return next(request);
    // The discovery response supplies the headers that every response to this request would have.
    const { headers } = await next(new Request(new URL("/v1/uhp", call.url), { headers: pickVersionHeader(call) }));
    const message = { status: 200, headers: new Headers(headers), body: {}, call };
    composeMutations(...mutations)(message);
    return buildResponse(message);
  });
}

/** Rejects every request to `routes`. */
export function rejectRoute(routes: Routes, code: number, errorCode: string): ServerPatch {
  return stubResponse(routes, () => true, replaceWithError(code, errorCode));
}

export function isStream(response: Response): boolean {
  return response.headers.get("content-type")?.startsWith("text/event-stream") === true;
}

function pickVersionHeader({ headers }: InterceptedRequest): Record<string, string> {
  const version = headers.get("uhp-version");
  return version ? { "uhp-version": version } : {};
}

function mutateResponses(routes: Routes, predicate: (response: Response) => boolean, mutate: Mutation): ServerPatch {
  return interceptRequest(routes, async ({ request, call, next }) => {
    const response = await next(request);
    if (!predicate(response)) return response;
    const body = isStream(response)
      ? undefined
      : parseBody(await response.bytes(), response.headers, response.ok && call.route === ENVIRONMENT_ROUTES.readFile);
    const message = { status: response.status, headers: new Headers(response.headers), body, call };
    mutate(message);
    return buildResponse(isStream(response) ? { ...message, body: response.body } : message);
  });
}

/** A file stays as bytes even if it is JSON, because re-serializing would change the bytes. */
function parseBody(bytes: Uint8Array, headers: Headers, isFile: boolean): Json {
  const isJson = !isFile && headers.get("content-type")?.startsWith("application/json");
  return (isJson ? parseJson(Buffer.from(bytes).toString()) : undefined) ?? bytes;
}

function encodeBody(body: Json): string | Uint8Array | ReadableStream | undefined {
  const isRaw = typeof body === "string" || body instanceof Uint8Array || body instanceof ReadableStream;
  return isRaw ? body : JSON.stringify(body);
}

function buildResponse({ status, headers, body }: MutableMessage): Response {
  headers.delete("content-length");
  return new Response([204, 304].includes(status) ? null : encodeBody(body), { status, headers });
}
