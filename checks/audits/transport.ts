import { isUtf8 } from "node:buffer";
import { filterErrorResponses, filterJsonSuccesses, isFromProxy } from "../../src/traffic/exchange-filters.ts";
import { basicReadsProbe, missingKeyProbe, unknownRouteProbe } from "../support/errors/probes.ts";
import {
  defineCheck,
  defineTrafficProbe,
  type Exchange,
  expect,
  isLoopback,
  throwNotApplicable,
} from "../support/index.ts";

const UTF8_JSON_PATTERN = /^application\/json\s*(?:$|;(?!.*charset=(?!"?utf-?8)))/i;

function forbidsFraming({ headers }: Exchange): boolean {
  const isForbiddenByCsp = /(?:^|[;,])\s*frame-ancestors\s+'none'\s*(?:$|[;,])/i.test(
    headers["content-security-policy"] ?? "",
  );
  return isForbiddenByCsp || /^deny(\s*,\s*deny)*$/i.test(headers["x-frame-options"] ?? "");
}

export default [
  defineCheck({
    id: "D-104",
    title:
      "HTTP responses are UTF-8 JSON, use TLS with Strict-Transport-Security, and forbid embedding in a frame if they are HTML",
    uses: { exchanges: defineTrafficProbe(basicReadsProbe, missingKeyProbe, unknownRouteProbe) },
    verifies: {
      "architecture.json-response-bodies"({ exchanges }) {
        for (const exchange of [...filterJsonSuccesses(exchanges), ...filterErrorResponses(exchanges)]) {
          expect(exchange).atHeader("Content-Type").toMatch(UTF8_JSON_PATTERN, "application/json, in UTF-8");
          expect(exchange).toMeetCondition(isUtf8(exchange.bytes), "a body in UTF-8", "invalid UTF-8");
        }
      },
      "architecture.tls"(_, { baseUrl, discovery }) {
        expect(discovery).toMeetCondition(
          baseUrl.startsWith("https:") || isLoopback(baseUrl),
          "https, except on a loopback address",
          baseUrl,
        );
      },
      "security.hsts"(_, { baseUrl, discovery }) {
        if (!baseUrl.startsWith("https:"))
          throwNotApplicable("Strict-Transport-Security applies only to an https base URL");
        expect(discovery).atHeader("Strict-Transport-Security").toBeNonEmpty();
      },
      "security.html-not-frameable"({ exchanges }) {
        for (const page of exchanges.filter(
          (exchange) => exchange.mediaType === "text/html" && !isFromProxy(exchange),
        )) {
          expect(page.getHeader("X-Frame-Options")).toMeetCondition(
            forbidsFraming(page),
            "DENY, or frame-ancestors 'none'",
          );
        }
      },
    },
  }),
];
