import type { Endpoint } from "../../src/protocol/endpoints.ts";
import {
  getEndpointsUnderTest,
  getRouteParameterNames,
  isReadEndpoint,
  sendMinimalRequest,
} from "../support/errors/endpoints.ts";
import {
  createUnknownId,
  defineCheck,
  defineProbe,
  type Exchange,
  expect,
  markOptional,
  skipAssertion,
  type TargetClient,
} from "../support/index.ts";
import type { RequestForm } from "../support/request-forms/forms.ts";
import { endpointFormsProbe, taskHttpFormsProbe, taskJsonFormsProbe } from "../support/request-forms/probes.ts";
import { expectFormsHandled, type FormResults, tryEachForm } from "../support/request-forms/try-forms.ts";

const MODELS_PATH = "/v1/models";

const EMPTY_BODY_FORMS = {
  noBody: {
    description: "Content-Type: application/json and no body",
    options: { headers: { "content-type": "application/json" } },
  },
  emptyObject: { description: "the body {}", fields: {} },
} satisfies Record<string, RequestForm>;

function isWriteWithoutBody(endpoint: Endpoint): boolean {
  const takesBody = endpoint.body !== undefined || /^PUT |\/import$/.test(endpoint.route);
  return !isReadEndpoint(endpoint) && !takesBody && !endpoint.optional && getRouteParameterNames(endpoint).length > 0;
}

/** Uses unknown ids, so that no request has an effect. */
const emptyBodyFormsProbe = defineProbe({
  run(server) {
    const tryEndpoint = (endpoint: Endpoint): Promise<FormResults<keyof typeof EMPTY_BODY_FORMS>> =>
      tryEachForm<string>(
        server,
        {
          send: (options, json) => sendMinimalRequest(server, endpoint, {}, { ...options, json }),
          isHandled: ({ status }) => status === 404,
          expected: "status 404 for the unknown id",
        },
        endpoint.route.startsWith("POST ") ? EMPTY_BODY_FORMS : { noBody: EMPTY_BODY_FORMS.noBody },
      );
    return Promise.all(getEndpointsUnderTest(server.target).filter(isWriteWithoutBody).map(tryEndpoint));
  },
});

const lowerCaseSchemeProbe = defineProbe({
  notApplicableIf: ({ keys }) => !keys.first && "the run has no API key",
  run(server) {
    const options = { headers: { authorization: `bearer ${server.target.keys.first}` } };
    return tryEachForm(
      server,
      {
        send: (formOptions) => server.get(MODELS_PATH, formOptions),
        isHandled: ({ ok }) => ok,
        expected: "a 2xx status",
      },
      { scheme: { description: "the scheme bearer in lower case", options } },
    );
  },
});

/** Sends a body that the server rejects without needing to read it, and then a GET on the same connection. */
async function readAfterRejectedBody(server: TargetClient, key: "none" | "first"): Promise<Exchange> {
  const connectionName = createUnknownId("connection-");
  await server.post(`/v1/responses/${createUnknownId("resp_")}/cancel`, {}, { key, connectionName });
  return server.get(MODELS_PATH, { connectionName });
}

/** A failed GET counts only if one on another connection succeeds, and the sequence then fails again. */
const connectionReuseProbe = defineProbe({
  async run(server) {
    const readExchanges: Exchange[] = [];
    for (const key of ["none", "first"] as const) {
      const readExchange = await readAfterRejectedBody(server, key);
      if (readExchange.ok) readExchanges.push(readExchange);
      else if ((await server.get(MODELS_PATH)).ok) readExchanges.push(await readAfterRejectedBody(server, key));
    }
    return readExchanges;
  },
});

export default [
  defineCheck({
    id: "D-420",
    title:
      "Every endpoint accepts a chunked body and capitalized header names, and the connection stays usable after a request body is rejected",
    uses: {
      task: markOptional(taskHttpFormsProbe),
      endpoints: markOptional(endpointFormsProbe),
      reads: connectionReuseProbe,
    },
    verifies: {
      "architecture.http-version"({ task, endpoints = [], reads }) {
        expectFormsHandled([task, ...endpoints], "chunked", "headerCase");
        if (reads.length === 0) skipAssertion("GET /v1/models did not return 2xx on a new connection");
        for (const readExchange of reads) {
          const expected =
            "a 2xx status after a rejected POST on the same connection (read its body, or close the connection)";
          expect(readExchange).toHaveStatusMatching(expected, () => readExchange.ok);
        }
      },
      "tasks.idempotency-key-accepted": ({ task, endpoints = [] }) =>
        expectFormsHandled([task, ...endpoints], "idempotencyKey"),
    },
  }),
  defineCheck({
    id: "D-421",
    title: "Every JSON endpoint accepts a charset parameter, and handles a large body or rejects it with a 4xx",
    uses: { task: taskJsonFormsProbe, endpoints: markOptional(endpointFormsProbe) },
    verifies: {
      "architecture.json-request-bodies"({ task, endpoints = [] }) {
        expectFormsHandled<"charset" | "past100Kb">([task, ...endpoints], "charset", "past100Kb");
        expectFormsHandled([task], "past1Mib", "severalMib");
      },
    },
  }),
  defineCheck({
    id: "D-422",
    title:
      'A request is handled as usual if its Authorization scheme is lowercase "bearer", or if it sends {} to an endpoint that takes no body',
    uses: { emptyBodies: emptyBodyFormsProbe, scheme: markOptional(lowerCaseSchemeProbe) },
    verifies: {
      "architecture.http-conventions"({ emptyBodies, scheme }) {
        expectFormsHandled(emptyBodies, "noBody", "emptyObject");
        expectFormsHandled([scheme], "scheme");
      },
    },
  }),
];
