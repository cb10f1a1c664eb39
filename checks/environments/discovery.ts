import { skipWithCapability } from "../../src/definition/gates.ts";
import { ENDPOINTS, type Endpoint } from "../../src/protocol/endpoints.ts";
import { isRejectedForUnrelatedCause, isUnrouted } from "../../src/traffic/exchange-filters.ts";
import { projectEnvironmentProbe } from "../support/environments/probes.ts";
import { getRouteParameterNames, sendMinimalRequest } from "../support/errors/endpoints.ts";
import { unknownRouteProbe } from "../support/errors/probes.ts";
import { defineCheck, defineProbe, type Exchange, expect, type TargetClient } from "../support/index.ts";

const ENVIRONMENT_ENDPOINTS = ENDPOINTS.filter(({ capability }) => capability === "environments");

function requestEndpoints(server: TargetClient, endpoints: Endpoint[]): Promise<Exchange[]> {
  return Promise.all(endpoints.map((endpoint) => sendMinimalRequest(server, endpoint)));
}

const unknownEnvironmentProbe = defineProbe({
  run: (server) =>
    requestEndpoints(
      server,
      ENVIRONMENT_ENDPOINTS.filter((endpoint) => getRouteParameterNames(endpoint).length > 0),
    ),
});

const environmentsUnsupportedProbe = defineProbe({
  notApplicableIf: skipWithCapability("environments"),
  run: (server) => requestEndpoints(server, ENVIRONMENT_ENDPOINTS),
});

/** A route is unimplemented if it responds like an unknown route while others return environment_not_found. */
function findUnimplementedRoutes(exchanges: Exchange[], route: Exchange): Exchange[] {
  const hasEnvironmentRoutes = exchanges.some(({ errorCode }) => errorCode === "environment_not_found");
  return exchanges.filter((exchange) => hasEnvironmentRoutes && isUnrouted(exchange, route));
}

export default [
  defineCheck({
    id: "EN-160",
    title:
      "Every /v1/environments/{id} endpoint is implemented, and returns 404 environment_not_found for an unknown id",
    uses: { exchanges: unknownEnvironmentProbe, route: unknownRouteProbe, control: projectEnvironmentProbe },
    verifies: {
      "environments.capability-means-all-endpoints"({ exchanges, route }) {
        const unimplementedRoutes = findUnimplementedRoutes(exchanges, route);
        for (const exchange of exchanges)
          expect(exchange).toHaveStatusMatching(
            "a response from an implemented endpoint",
            () => !unimplementedRoutes.includes(exchange),
          );
      },
      "environments.error-not-found"({ exchanges, route }) {
        const unimplementedRoutes = findUnimplementedRoutes(exchanges, route);
        for (const exchange of exchanges.filter(
          (candidate) => !unimplementedRoutes.includes(candidate) && !isRejectedForUnrelatedCause(candidate),
        )) {
          expect(exchange).toHaveError(404, "environment_not_found");
        }
      },
    },
  }),
  defineCheck({
    id: "EN-161",
    title: "A server without the environments capability returns 404 from every environments endpoint",
    uses: { exchanges: environmentsUnsupportedProbe },
    verifies: {
      "environments.absent-answers-404": ({ exchanges }) =>
        exchanges.map((exchange) => expect(exchange).toHaveStatus(404)),
    },
  }),
];
