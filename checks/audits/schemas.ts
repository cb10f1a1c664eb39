import { isVersion } from "../../src/protocol/versions.ts";
import { filterJsonSuccesses } from "../../src/traffic/exchange-filters.ts";
import { basicReadsProbe } from "../support/errors/probes.ts";
import { defineCheck, defineTrafficProbe, type Exchange, expect } from "../support/index.ts";

/** Each of these schemas has a dedicated check. */
const SEPARATELY_CHECKED_SCHEMAS = ["Discovery", "Response"];

/** A revoked share has no link. The sharing checks report a missing required link, as an amendment. */
function isShareWithoutLink(exchange: Exchange): boolean {
  const hasLink = exchange.requestJson.getField("enabled").value !== false && exchange.getField("url").string;
  return exchange.request.endpoint?.schema === "SessionShare" && !hasLink;
}

export default [
  defineCheck({
    id: "V-109",
    title: "Every successful JSON response matches the schema of its protocol version",
    uses: { exchanges: defineTrafficProbe(basicReadsProbe) },
    verifies: {
      "schema.structure-normative schema.no-redefinition"({ exchanges }) {
        for (const exchange of filterJsonSuccesses(exchanges).filter((candidate) => !isShareWithoutLink(candidate))) {
          const { endpoint, headers } = exchange.request;
          const version = headers["uhp-version"] ?? exchange.headers["uhp-version"];
          if (!endpoint?.schema || SEPARATELY_CHECKED_SCHEMAS.includes(endpoint.schema) || !isVersion(version))
            continue;
          expect(exchange).toMatchSchema(endpoint.schema, version);
        }
      },
    },
  }),
];
