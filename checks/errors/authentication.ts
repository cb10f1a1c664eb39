import { filterApiExchanges, filterErrorEnvelopes } from "../../src/traffic/exchange-filters.ts";
import { hasBodyText } from "../../src/traffic/text-search.ts";
import { isDistinctiveKey } from "../support/credentials.ts";
import { existingObjectSweepProbe, nonAsciiKeyProbe } from "../support/errors/credential-probes.ts";
import { basicReadsProbe, malformedKeysProbe, missingKeyProbe, unknownKeyProbe } from "../support/errors/probes.ts";
import {
  type EndpointSweep,
  missingKeySweepProbe,
  PREEMPTING_STATUSES,
  requireConclusiveSweep,
  unknownKeySweepProbe,
} from "../support/errors/sweep-probes.ts";
import {
  defineCheck,
  defineTrafficProbe,
  type Exchange,
  expect,
  skipAssertion,
  type Target,
  throwInconclusive,
} from "../support/index.ts";

function expectUnauthorised(sweep: EndpointSweep): void {
  for (const exchange of sweep.exchanges) expect(exchange).toHaveStatus(401);
  requireConclusiveSweep(sweep);
}

/** A server rejects tokens in one code path, so each error code is asserted on only one endpoint. */
function expectErrorCode({ exchanges }: EndpointSweep, code: string): void {
  const unauthorizedExchanges = filterErrorEnvelopes(exchanges).filter((exchange) => exchange.status === 401);
  const byCode = new Map(unauthorizedExchanges.toReversed().map((exchange) => [exchange.errorCode, exchange]));
  for (const exchange of byCode.values()) expect(exchange).atField("error.code").toEqual(code);
}

/** Returns the run's API keys and the request's token, except those that occur in the request's body or path. */
function getSensitiveTokens({ request }: Exchange, target: Target): string[] {
  const { keys } = target;
  const tokens = [keys.first, keys.second, request.headers.authorization?.replace(/^\w+ /, "")];
  return tokens
    .filter((token) => token !== undefined)
    .filter((token) => isDistinctiveKey(token, target) && !request.path.includes(token))
    .filter((token) => typeof request.body !== "string" || !request.body.includes(token));
}

export default [
  defineCheck({
    id: "A-01",
    title: "GET /v1/harnesses without a bearer token returns 401",
    uses: { exchange: missingKeyProbe },
    verifies: { "security.every-endpoint-authenticated": ({ exchange }) => expect(exchange).toHaveStatus(401) },
  }),
  defineCheck({
    id: "A-02",
    title: "GET /v1/harnesses with an unknown bearer token returns 401 with error.type authentication_error",
    uses: { exchange: unknownKeyProbe },
    verifies: {
      "errors.invalid-credential": ({ exchange }) => expect(exchange).toHaveStatus(401),
      "errors.type-authentication": ({ exchange }) =>
        expect(exchange).atField("error.type").toEqual("authentication_error"),
    },
  }),
  defineCheck({
    id: "A-101",
    title: "Every endpoint except discovery returns 401 missing_credential without a bearer token",
    uses: { sweep: missingKeySweepProbe },
    verifies: {
      "errors.missing-credential security.every-endpoint-authenticated": ({ sweep }) => expectUnauthorised(sweep),
      "errors.missing-credential": ({ sweep }) => expectErrorCode(sweep, "missing_credential"),
    },
  }),
  defineCheck({
    id: "A-102",
    title: "Every endpoint except discovery returns 401 invalid_credential for an unknown bearer token",
    uses: { sweep: unknownKeySweepProbe },
    verifies: {
      "errors.invalid-credential security.every-endpoint-authenticated": ({ sweep }) => expectUnauthorised(sweep),
      "errors.invalid-credential": ({ sweep }) => expectErrorCode(sweep, "invalid_credential"),
    },
  }),
  defineCheck({
    id: "A-103",
    title: "The exact bearer token is accepted, and a malformed or nearly matching Authorization header returns 401",
    uses: { malformed: malformedKeysProbe, exchanges: defineTrafficProbe(basicReadsProbe) },
    verifies: {
      "architecture.malformed-token-401"({ malformed }) {
        for (const exchange of malformed) expect(exchange).toHaveError(401, "invalid_credential", "missing_credential");
      },
      "architecture.bearer-token"({ exchanges }) {
        const authenticatedExchanges = filterApiExchanges(exchanges).filter(
          ({ route, request }) => route && request.credential === "first",
        );
        for (const exchange of authenticatedExchanges)
          expect(exchange).toHaveStatusMatching("the API key to be accepted", (status) => status !== 401);
      },
    },
  }),
  defineCheck({
    id: "A-104",
    title: "No HTTP response body or error.message contains the caller's token",
    uses: { rejected: unknownKeyProbe, exchanges: defineTrafficProbe(basicReadsProbe, malformedKeysProbe) },
    verifies: {
      "errors.message-no-credentials"({ rejected, exchanges }, target) {
        for (const exchange of filterErrorEnvelopes(exchanges)) {
          const message = exchange.getField("error.message");
          const containsToken = getSensitiveTokens(exchange, target).some((token) => message.string?.includes(token));
          expect(message).toMeetCondition(!containsToken, "a message without the token");
        }
        // A capture has no probe data.
        if (rejected && !rejected.getField("error.message").string)
          throwInconclusive("the error response to an unknown token has no error.message", rejected);
      },
      "security.no-caller-credential-echo"({ exchanges }, target) {
        for (const exchange of exchanges) {
          const containsToken = getSensitiveTokens(exchange, target).some((token) => hasBodyText(exchange, token));
          expect(exchange).toMeetCondition(
            !containsToken,
            "a body without the caller's token",
            "a body that contains it",
          );
        }
      },
    },
  }),
  defineCheck({
    id: "A-520",
    title: "Every endpoint returns 401 for an existing object if the bearer token is missing, malformed or unknown",
    uses: { exchanges: existingObjectSweepProbe },
    verifies: {
      "security.every-endpoint-authenticated"({ exchanges }) {
        for (const exchange of exchanges)
          if (PREEMPTING_STATUSES.includes(exchange.status))
            skipAssertion("the request was rejected for its id, its body or its route");
          else expect(exchange).toHaveStatus(401);
      },
    },
  }),
  defineCheck({
    id: "A-521",
    title: "A bearer token with a non-ASCII character returns 401",
    uses: { exchange: nonAsciiKeyProbe },
    verifies: {
      // An HTTP server or a firewall may reject the header itself.
      "architecture.malformed-token-401": ({ exchange }) =>
        expect(exchange).toHaveStatusMatching("status 401", (status) => [400, 401, 403].includes(status)),
    },
  }),
];
