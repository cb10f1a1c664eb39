/** Requests to each entry of the endpoint table, for requirements that apply to every endpoint. */
import { zipSync } from "fflate";
import { includesClass } from "../../../src/protocol/capabilities.ts";
import { ENDPOINTS, type Endpoint } from "../../../src/protocol/endpoints.ts";
import {
  type ApiRequest,
  createUnknownId,
  type Exchange,
  encodePath,
  type RequestOptions,
  type Target,
  type TargetClient,
} from "../index.ts";

/** An event feed never ends, so a request that opened it would block the probe. */
const EVENT_FEED_ROUTE = "GET /v1/harnesses/{harness_id}/events";

const ID_PREFIXES: Record<string, string> = {
  harness_id: "chrn_",
  response_id: "resp_",
  session_id: "hsess",
  container_id: "cntr_",
  file_id: "file_",
  environment_id: "henv_",
  memory_id: "hmem_",
};

/** Values for a route's parameters, by name. */
export type RouteParameters = Record<string, string | undefined>;

/** Returns the endpoints that the server's version and capabilities imply, regardless of its class. */
export function getClaimedEndpoints({ version, capabilities }: Target): Endpoint[] {
  return ENDPOINTS.filter(
    ({ route, since, capability }) =>
      route !== EVENT_FEED_ROUTE && since <= version && (!capability || capabilities.has(capability)),
  );
}

export function getEndpointsUnderTest(target: Target): Endpoint[] {
  return getClaimedEndpoints(target).filter((endpoint) => includesClass(target.class, endpoint.class));
}

export function getRouteParameterNames({ route }: Endpoint): string[] {
  return route.match(/(?<=\{)\w+/g) ?? [];
}

export function isReadEndpoint({ route }: Endpoint): boolean {
  return route.startsWith("GET ");
}

/** Sends a minimal request to any endpoint but POST /v1/responses. Parameters missing from `ids` get unknown ids. */
export function sendMinimalRequest(
  server: TargetClient,
  endpoint: Endpoint,
  ids: RouteParameters = {},
  overrides: Partial<ApiRequest> = {},
): Promise<Exchange> {
  const [method = "", template = ""] = endpoint.route.split(" ");
  const requestPath = template.replaceAll(
    /\{(\w+)\}/g,
    (_, name: string) => encodePath`${ids[name] ?? createUnknownParameterValue(name)}`,
  );
  if (endpoint.route === "POST /v1/files") return uploadTestFile(server, overrides);
  const content = overrides.body === undefined ? buildRequestContent(server, endpoint) : {};
  const headers = { ...content.headers, ...overrides.headers };
  return server.send({ method, path: requestPath, ...content, ...overrides, headers });
}

/** Builds the endpoint table's body, with the run tag in `name` and a `base` that the server supports. */
export function buildEndpointBody(server: TargetClient, { body }: Endpoint): object | undefined {
  const base = server.target.harness?.object.getField("base").string;
  return (
    body && {
      ...body,
      ...("name" in body && { name: server.createResourceName("any") }),
      ...("base" in body && base && { base }),
    }
  );
}

function buildRequestContent(server: TargetClient, endpoint: Endpoint): Partial<ApiRequest> {
  const text = Buffer.from(server.target.runTag);
  if (endpoint.route.endsWith("/import")) {
    return { body: zipSync({ "note.txt": text }), headers: { "content-type": "application/zip" } };
  }
  if (/^PUT .*\{path\}$/.test(endpoint.route)) return { body: text, headers: { "content-type": "text/plain" } };
  return { json: buildEndpointBody(server, endpoint) };
}

function uploadTestFile(server: TargetClient, options: RequestOptions): Promise<Exchange> {
  const file = new File([server.target.runTag], `${server.createResourceName("any")}.txt`, { type: "text/plain" });
  return server.postForm("/v1/files", { file, purpose: "user_data" }, options);
}

function createUnknownParameterValue(parameter: string): string {
  return parameter === "version" || parameter === "index" ? "1" : createUnknownId(ID_PREFIXES[parameter] ?? "n");
}
