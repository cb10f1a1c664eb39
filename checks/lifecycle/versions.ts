import { isVersion } from "../../src/protocol/versions.ts";
import { requireConclusiveSweep, unsupportedVersionSweepProbe } from "../support/errors/sweep-probes.ts";
import { writtenFilesProbe } from "../support/files/probes.ts";
import {
  defineCheck,
  defineGetProbe,
  defineTrafficProbe,
  type Exchange,
  expect,
  skipAssertion,
  type Target,
} from "../support/index.ts";
import {
  anonymousDiscoveryProbe,
  buildVersionOptions,
  firstListedVersionProbe,
  getListedVersions,
  nonDefaultVersionErrorsProbe,
  readsPerVersionProbe,
  unlistedVersionsProbe,
  versionResetProbe,
} from "../support/lifecycle/probes.ts";
import {
  expectVersionHeader,
  filterWithVersionHeader,
  isDownload,
  UNSUPPORTED_VERSION_CODE,
  unsupportedVersionProbe,
} from "../support/lifecycle/version-header.ts";
import { deleteRunningResponseProbe } from "../support/tasks/delete-probes.ts";

function getRequestedVersion({ request }: Exchange): string {
  return request.headers["uhp-version"] ?? "";
}

function expectDefaultVersion(exchanges: Exchange[], { discovery }: Target): void {
  const defaultVersion = discovery.getField("default_version");
  if (defaultVersion.string) {
    for (const exchange of exchanges) expect(exchange).atHeader("UHP-Version").toEqual(defaultVersion);
  } else skipAssertion("the discovery document has no default version");
}

export default [
  defineCheck({
    id: "V-01",
    title: "GET /v1/uhp returns a UHP-Version header",
    uses: { exchange: anonymousDiscoveryProbe },
    verifies: { "lifecycle.version-header-on-success": ({ exchange }) => expectVersionHeader([exchange]) },
  }),
  defineCheck({
    id: "V-02",
    title: "A request with a supported UHP-Version returns 200 with the same UHP-Version",
    uses: { exchange: firstListedVersionProbe },
    verifies: {
      "lifecycle.supported-version-honoured": ({ exchange }) =>
        expect(exchange).toHaveStatus(200).atHeader("UHP-Version").toEqual(getRequestedVersion(exchange)),
    },
  }),
  defineCheck({
    id: "V-03",
    title: "An unsupported UHP-Version returns 400 unsupported_protocol_version with error.detail.supported",
    uses: { exchange: unsupportedVersionProbe },
    verifies: {
      "lifecycle.unsupported-version-400": ({ exchange }) =>
        expect(exchange).toHaveError(400, UNSUPPORTED_VERSION_CODE),
      "lifecycle.unsupported-version-detail": ({ exchange }) =>
        expect(exchange).atField("error.detail.supported").toBeNonEmpty("array"),
    },
  }),
  defineCheck({
    id: "V-103",
    title: "Every file download has a UHP-Version header",
    uses: { files: writtenFilesProbe, exchanges: defineTrafficProbe() },
    verifies: {
      "lifecycle.version-header-on-download": ({ exchanges }) =>
        expectVersionHeader(exchanges.filter((exchange) => exchange.ok && isDownload(exchange))),
    },
  }),
  defineCheck({
    id: "V-104",
    title: "Every request is served with its requested UHP-Version, or with default_version if the header is absent",
    uses: {
      exchanges: defineTrafficProbe(
        readsPerVersionProbe,
        nonDefaultVersionErrorsProbe,
        deleteRunningResponseProbe,
        anonymousDiscoveryProbe,
        defineGetProbe("/v1/models", buildVersionOptions(null)),
      ),
    },
    verifies: {
      "lifecycle.supported-version-honoured"({ exchanges }, target) {
        const listedVersions = getListedVersions(target);
        for (const exchange of filterWithVersionHeader(exchanges).filter((candidate) =>
          listedVersions.includes(getRequestedVersion(candidate)),
        )) {
          expect(exchange)
            .toHaveStatusMatching(
              "a listed version to be served",
              () => exchange.errorCode !== UNSUPPORTED_VERSION_CODE,
            )
            .atHeader("UHP-Version")
            .toEqual(getRequestedVersion(exchange));
        }
      },
      "lifecycle.absent-header-default"({ exchanges }, target) {
        const unversionedExchanges = filterWithVersionHeader(exchanges).filter(
          (exchange) => !getRequestedVersion(exchange),
        );
        for (const exchange of unversionedExchanges) {
          expect(exchange).toHaveStatusMatching(
            "the default version for a request without UHP-Version",
            () => exchange.errorCode !== UNSUPPORTED_VERSION_CODE,
          );
        }
        expectDefaultVersion(unversionedExchanges, target);
      },
    },
  }),
  defineCheck({
    id: "V-105",
    title: "UHP-Version applies to one request: the next request without it is served with default_version",
    uses: { exchanges: versionResetProbe },
    verifies: {
      "lifecycle.version-per-request": ({ exchanges }, target) =>
        expectDefaultVersion(filterWithVersionHeader(exchanges), target),
    },
  }),
  defineCheck({
    id: "V-106",
    title: "Every endpoint returns 400 unsupported_protocol_version for an unsupported UHP-Version",
    uses: { sweep: unsupportedVersionSweepProbe },
    verifies: {
      "lifecycle.no-silent-version-swap"({ sweep }) {
        for (const exchange of sweep.exchanges)
          expect(exchange).toHaveStatusMatching("an error response", () => !exchange.ok);
      },
      "lifecycle.unsupported-version-400"({ sweep }) {
        for (const exchange of sweep.exchanges) expect(exchange).toHaveError(400, UNSUPPORTED_VERSION_CODE);
        requireConclusiveSweep(sweep);
      },
    },
  }),
  defineCheck({
    id: "V-107",
    title:
      "A UHP-Version that discovery does not list returns 400, with error.detail.supported equal to the listed versions",
    uses: { exchanges: unlistedVersionsProbe },
    verifies: {
      "lifecycle.discovery-versions-complete"({ exchanges }) {
        for (const exchange of exchanges) {
          const isServed = exchange.ok && exchange.headers["uhp-version"] === getRequestedVersion(exchange);
          expect(exchange).toHaveStatusMatching(
            `an error response for the unlisted version ${getRequestedVersion(exchange)}`,
            () => !isServed,
          );
        }
      },
      "lifecycle.unsupported-version-400"({ exchanges }) {
        for (const exchange of exchanges) expect(exchange).toHaveError(400, UNSUPPORTED_VERSION_CODE);
      },
      "lifecycle.unsupported-version-detail"({ exchanges }, target) {
        for (const exchange of exchanges)
          expect(exchange).atField("error.detail.supported").toHaveSameMembers(getListedVersions(target));
      },
    },
  }),
  defineCheck({
    id: "V-108",
    title: "For each listed UHP-Version, the Core endpoints return bodies that match that version's schema",
    uses: { exchanges: readsPerVersionProbe },
    verifies: {
      "schema.structure-normative"({ exchanges }, target) {
        for (const exchange of exchanges) {
          const [version, schema] = [getRequestedVersion(exchange), exchange.request.endpoint?.schema];
          const controlExchange = exchanges.find(
            (candidate) => candidate.route === exchange.route && getRequestedVersion(candidate) === target.version,
          );
          if (controlExchange?.ok && schema && isVersion(version))
            expect(exchange).toHaveStatus(200).toMatchSchema(schema, version);
          else skipAssertion("the same request with the version under test did not return 2xx");
        }
      },
    },
  }),
];
