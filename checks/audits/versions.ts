import { filterApiExchanges, filterErrorResponses } from "../../src/traffic/exchange-filters.ts";
import {
  basicReadsProbe,
  missingKeyProbe,
  unknownHarnessProbe,
  unknownRouteProbe,
  unroutedRequestsProbe,
} from "../support/errors/probes.ts";
import { defineCheck, defineTrafficProbe, expect, skipAssertion } from "../support/index.ts";
import { getListedVersions } from "../support/lifecycle/probes.ts";
import {
  expectVersionHeader,
  filterWithVersionHeader,
  isDownload,
  UNSUPPORTED_VERSION_CODE,
  unsupportedVersionProbe,
} from "../support/lifecycle/version-header.ts";
import { streamedTaskProbe } from "../support/streaming/probes.ts";

export default [
  defineCheck({
    id: "V-101",
    title: "Every error response has a UHP-Version header",
    uses: {
      exchanges: defineTrafficProbe(
        missingKeyProbe,
        unknownHarnessProbe,
        unknownRouteProbe,
        unroutedRequestsProbe,
        unsupportedVersionProbe,
      ),
    },
    verifies: {
      "lifecycle.version-header-on-errors"({ exchanges }, target) {
        expectVersionHeader(filterErrorResponses(exchanges));
        const listedVersions = getListedVersions(target);
        const versionRejections = filterWithVersionHeader(exchanges).filter(
          (exchange) => exchange.errorCode === UNSUPPORTED_VERSION_CODE,
        );
        if (listedVersions.length > 0) {
          for (const exchange of versionRejections)
            expect(exchange.getHeader("UHP-Version")).toBeOneOf(...listedVersions);
        } else skipAssertion("the discovery document lists no versions");
      },
    },
  }),
  defineCheck({
    id: "V-102",
    title: "Every successful HTTP response, including a stream, has a UHP-Version header",
    uses: { exchanges: defineTrafficProbe(basicReadsProbe, streamedTaskProbe) },
    verifies: {
      "lifecycle.version-header-on-success": ({ exchanges }) =>
        expectVersionHeader(
          filterApiExchanges(exchanges).filter((exchange) => exchange.ok && !exchange.stream && !isDownload(exchange)),
        ),
      "lifecycle.version-header-on-stream": ({ exchanges }) =>
        expectVersionHeader(exchanges.filter((exchange) => exchange.stream)),
    },
  }),
];
