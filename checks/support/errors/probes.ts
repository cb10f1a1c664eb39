import type { Endpoint } from "../../../src/protocol/endpoints.ts";
import { CREATE_RESPONSE_ROUTE } from "../../../src/traffic/response-snapshots.ts";
import {
  createNonce,
  createUnknownId,
  defineGetProbe,
  defineProbe,
  type Exchange,
  type RequestOptions,
  type Target,
  type TargetClient,
} from "../index.ts";
import { sendUntilAccepted } from "../send-until-accepted.ts";
import {
  buildEndpointBody,
  getEndpointsUnderTest,
  getRouteParameterNames,
  isReadEndpoint,
  sendMinimalRequest,
} from "./endpoints.ts";
import { TestObjects } from "./test-objects.ts";

export const unknownHarnessProbe = defineGetProbe(`/v1/harnesses/${createUnknownId("chrn_")}`);

export const unknownRouteProbe = defineGetProbe(`/v1/${createNonce()}`);

export const missingKeyProbe = defineGetProbe("/v1/harnesses", { key: "none" });

export const unknownKeyProbe = defineGetProbe("/v1/harnesses", {
  headers: { authorization: `Bearer ${createUnknownId("unknown-")}` },
});

/** Near matches of the real key detect an inexact comparison. A key prefix is at most one character long. */
export function buildMalformedAuthorizations({ keys }: Target): string[] {
  const key = keys.first ?? createNonce();
  const headers = ["Bearer", `Bearer ${key}x`, `Bearer x${key}`, `Bearer ${key.slice(0, 1)}`, `Basic ${key}`];
  return headers.filter((header) => header !== `Bearer ${key}`);
}

export const malformedKeysProbe = defineProbe({
  run: (server) =>
    Promise.all(
      buildMalformedAuthorizations(server.target).map((authorization) =>
        server.get("/v1/harnesses", { headers: { authorization } }),
      ),
    ),
});

export const basicReadsProbe = defineProbe({
  run: (server) => readEndpoints(server, getEndpointsUnderTest(server.target)),
});

/** Reads those of `endpoints` that return JSON and need no object other than the run's harness. */
export function readEndpoints(
  server: TargetClient,
  endpoints: Endpoint[],
  options?: RequestOptions,
): Promise<Exchange[]> {
  const ids = { harness_id: server.target.harness?.id };
  const isAvailable = (parameter: string): boolean => parameter === "harness_id" && ids.harness_id !== undefined;
  const readable = endpoints.filter(
    (candidate) =>
      isReadEndpoint(candidate) &&
      candidate.schema &&
      !candidate.optional &&
      getRouteParameterNames(candidate).every(isAvailable),
  );
  return Promise.all(readable.map((endpoint) => sendMinimalRequest(server, endpoint, ids, options)));
}

export const unknownIdsProbe = defineProbe({
  run(server) {
    const endpoints = getEndpointsUnderTest(server.target).filter(
      (endpoint) => getRouteParameterNames(endpoint).length > 0,
    );
    return Promise.all(endpoints.map((endpoint) => sendMinimalRequest(server, endpoint)));
  },
});

export const unroutedRequestsProbe = defineProbe({
  async run(server) {
    const responsePath = `/v1/responses/${createUnknownId("resp_")}`;
    const routes = [server.post(`/v1/${createNonce()}`, {}), server.get(`${responsePath}/${createNonce()}`)];
    const unsupportedMethodRequests = ["/v1/uhp", "/v1/models", responsePath].map((path) =>
      server.send({ method: "PATCH", path, json: {} }),
    );
    const exchanges = await Promise.all([...routes, ...unsupportedMethodRequests]);
    // The audits evaluate the requests with an unsupported method, from the traffic.
    return { routes: exchanges.slice(0, routes.length) };
  },
});

/** Sends a task that no server can run, which tests request parsing without starting a task. */
export function sendTaskToUnknownHarness(server: TargetClient, options?: RequestOptions): Promise<Exchange> {
  return server.sendTaskExpectingRejection({ metadata: { harness_id: createUnknownId("chrn_") } }, options);
}

export const taskOnUnknownHarnessProbe = defineProbe({ run: (server) => sendTaskToUnknownHarness(server) });

const JSON_HEADERS = { "content-type": "application/json" };

/** Values that even a lenient parser cannot coerce to the correct type. */
const MISTYPED_TASK_FIELDS: Record<string, unknown>[] = [
  { input: 42 },
  { input: { text: "ok" } },
  { model: ["any"] },
  { metadata: "any" },
  { metadata: { harness_id: ["any"] } },
  { previous_response_id: ["any"] },
  { instructions: { text: "ok" } },
  { stream: ["any"] },
  { background: ["any"] },
  { store: ["any"] },
  { max_step: "many" },
  { timeout_seconds: "soon" },
];

export const malformedTasksProbe = defineProbe({
  async run(server) {
    const { harness, model } = server.target;
    const input = server.buildPrompt({ do: "say", text: "ok" });
    // In the background, so that one which the server accepts is cancelled at once.
    const task = { input, model, background: true, metadata: { harness_id: harness?.id } };
    const mistypedBodies = MISTYPED_TASK_FIELDS.map((fields) => JSON.stringify({ ...task, ...fields }));
    const sendBody = (body: string): Promise<Exchange> => server.sendTaskExpectingRejection({}, { body });
    return {
      unparsable: await sendUntilAccepted([buildTruncatedJson(task), ""], sendBody),
      mistyped: await sendUntilAccepted(["[]", "null", ...mistypedBodies], sendBody),
    };
  },
});

/** Sends malformed bodies to every other endpoint that requires a body, using test objects. */
export const malformedBodiesProbe = defineProbe({
  notApplicableIf: (target) =>
    getEndpointsWithBody(target).length === 0 && "only POST /v1/responses takes a body in this conformance class",
  async run(server) {
    const testObjects = new TestObjects(server);
    const results = { unparsable: [] as Exchange[], mistyped: [] as Exchange[] };
    for (const endpoint of getEndpointsWithBody(server.target)) {
      if (!server.isRouteAllowed(endpoint.route)) continue;
      const body = buildEndpointBody(server, endpoint) ?? {};
      const [field = ""] = Object.keys(body);
      const ids = await testObjects.resolveIds(endpoint);
      const sendBody = (text: string): Promise<Exchange> =>
        sendMinimalRequest(server, endpoint, ids, { body: text, headers: JSON_HEADERS });
      results.unparsable.push(await sendBody(buildTruncatedJson(body)));
      results.mistyped.push(await sendBody("42"));
      // The fields of an optional endpoint may have a provider-specific schema.
      if (endpoint.optional) continue;
      results.mistyped.push(
        await sendBody(JSON.stringify({ ...body, [field]: { [server.createResourceName("any")]: true } })),
      );
    }
    return results;
  },
});

function getEndpointsWithBody(target: Target): Endpoint[] {
  return getEndpointsUnderTest(target).filter(
    ({ route, body = {} }) => route !== CREATE_RESPONSE_ROUTE && Object.keys(body).length > 0,
  );
}

function buildTruncatedJson(body: object): string {
  return JSON.stringify(body).slice(0, -1);
}
