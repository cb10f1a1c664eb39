import type { Endpoint } from "../../../src/protocol/endpoints.ts";
import { isErrorCode } from "../../../src/protocol/error-codes.ts";
import { CREATE_RESPONSE_ROUTE } from "../../../src/traffic/response-snapshots.ts";
import {
  createUnknownId,
  defineProbe,
  type Exchange,
  markOptional,
  type Probe,
  type RequestOptions,
  type TargetClient,
  throwInconclusive,
} from "../index.ts";
import { blockingTaskProbe } from "../tasks/probes.ts";
import { getEndpointsUnderTest, getRouteParameterNames, isReadEndpoint, sendMinimalRequest } from "./endpoints.ts";
import { basicReadsProbe } from "./probes.ts";
import { findTestTaskIds, TestObjects } from "./test-objects.ts";

/** The exchanges of one kind of invalid request, sent to every endpoint. */
export interface EndpointSweep {
  /** Exchanges whose result is attributable to the invalid part alone. */
  exchanges: Exchange[];
  /** Exchanges rejected because of an unknown id, where no existing id was available. */
  ambiguous: Exchange[];
}

interface InvalidRequestSpec {
  options: RequestOptions;
  /** The expected `error.code`. */
  code: string;
  skipsDiscovery?: true;
}

/** Statuses that an unknown id, a minimal body or a missing route may cause before the invalid part is checked. */
export const PREEMPTING_STATUSES = [400, 404, 405, 415, 422, 501];

export const missingKeySweepProbe = defineSweepProbe({
  options: { key: "none" },
  code: "missing_credential",
  skipsDiscovery: true,
});

export const unknownKeySweepProbe = defineSweepProbe({
  options: { headers: { authorization: `Bearer ${createUnknownId("unknown-")}` } },
  code: "invalid_credential",
  skipsDiscovery: true,
});

export const unsupportedVersionSweepProbe = defineSweepProbe({
  options: { headers: { "UHP-Version": "1999-01-01" } },
  code: "unsupported_protocol_version",
});

/** Call after the assertions, so that their failures are still reported. */
export function requireConclusiveSweep({ ambiguous }: EndpointSweep): void {
  if (ambiguous.length === 0) return;
  const routes = ambiguous.map((exchange) => exchange.route).join(", ");
  throwInconclusive(
    `testing ${routes} requires an existing id, because the server looks up the id first, and this run created none. Run the whole suite with tasks enabled`,
    ...ambiguous,
  );
}

/** A server may report either of two errors, so a request rejected for an unknown id is retried with a real one. */
function defineSweepProbe(spec: InvalidRequestSpec): Probe<EndpointSweep> {
  const unknownIdRequestsProbe = defineProbe({
    run(server) {
      const endpoints = getEndpointsUnderTest(server.target).filter(
        (candidate) => candidate.route !== CREATE_RESPONSE_ROUTE && !(candidate.public && spec.skipsDiscovery),
      );
      return Promise.all(
        endpoints.map(async (endpoint) => ({
          endpoint,
          exchange: await sendMinimalRequest(server, endpoint, {}, spec.options),
        })),
      );
    },
  });
  // Apart from the rest, since a cap on tasks may keep it from being sent. In the background, so that it can be cancelled.
  const taskRequestProbe = defineProbe({
    run: (server) => server.sendTaskExpectingRejection({ background: true }, spec.options),
  });
  return defineProbe({
    reads: {
      results: unknownIdRequestsProbe,
      attempt: markOptional(taskRequestProbe),
      task: markOptional(blockingTaskProbe),
      reads: markOptional(basicReadsProbe),
    },
    // A faulty server may delete the task. Running last also makes more existing ids available.
    runLast: true,
    async run(server, { results, attempt }) {
      const ambiguousResults = results.filter(({ exchange }) => isAmbiguousRejection(exchange, spec));
      const exchanges = results
        .filter((candidate) => !ambiguousResults.includes(candidate))
        .map(({ exchange }) => exchange);
      if (attempt && !isHarnessOrModelError(attempt)) exchanges.push(attempt);
      const result: EndpointSweep = { exchanges, ambiguous: [] };
      // If a request was accepted, the failure is established, and further requests would also be executed.
      if (ambiguousResults.length === 0 || exchanges.some((exchange) => exchange.ok)) return result;
      const testObjects = new TestObjects(server, await findTestTaskIds(server));
      for (const { endpoint, exchange } of ambiguousResults) {
        const conclusiveExchange = await retryWithExistingObject(server, endpoint, spec, testObjects);
        if (conclusiveExchange) exchanges.push(conclusiveExchange);
        else if (!endpoint.optional && getRouteParameterNames(endpoint).length > 0 && isErrorCode(exchange.errorCode)) {
          result.ambiguous.push(exchange);
        }
      }
      return result;
    },
  });
}

function isHarnessOrModelError({ errorCode }: Exchange): boolean {
  return errorCode === "harness_not_found" || errorCode === "model_unavailable";
}

function isAmbiguousRejection(exchange: Exchange, spec: InvalidRequestSpec): boolean {
  return PREEMPTING_STATUSES.includes(exchange.status) && exchange.errorCode !== spec.code;
}

/** An ambiguous rejection counts only if the same request succeeds without `spec.options`. */
async function retryWithExistingObject(
  server: TargetClient,
  endpoint: Endpoint,
  spec: InvalidRequestSpec,
  testObjects: TestObjects,
): Promise<Exchange | undefined> {
  if (!server.isRouteAllowed(endpoint.route)) return undefined;
  const ids = await testObjects.resolveIds(endpoint);
  const pathOverrides = [{}, ...collectReadablePaths(server, endpoint).map((path) => ({ path }))];
  for (const pathOverride of pathOverrides) {
    const exchange = await sendMinimalRequest(server, endpoint, ids, { ...pathOverride, ...spec.options });
    if (!isAmbiguousRejection(exchange, spec) || (await sendMinimalRequest(server, endpoint, ids, pathOverride)).ok)
      return exchange;
  }
  return undefined;
}

/** Returns up to three paths of `endpoint` that the run has read successfully. */
function collectReadablePaths(server: TargetClient, endpoint: Endpoint): string[] {
  const successfulReads = server
    .getExchanges()
    .filter(({ ok, route, request }) => ok && route === endpoint.route && request.credential === "first");
  return isReadEndpoint(endpoint) ? [...new Set(successfulReads.map(({ request }) => request.path))].slice(0, 3) : [];
}
