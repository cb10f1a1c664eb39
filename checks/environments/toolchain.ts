import { projectEnvironmentProbe } from "../support/environments/probes.ts";
import { PUBLISHED_PIP_VERSION, packageLookupsProbe, runtimesProbe } from "../support/environments/toolchain-probes.ts";
import {
  defineCheck,
  type Exchange,
  expect,
  INVALID_BODY_STATUSES,
  requireSuccess,
  skipAssertion,
  throwInconclusive,
  throwNotApplicable,
  UNSUPPORTED_ENDPOINT_STATUSES,
} from "../support/index.ts";

/** Statuses that servers return for an unimplemented endpoint, instead of the required 404. */
const UNIMPLEMENTED_STATUSES = [405, 501];

function requirePackageCheckEndpoint({ known }: { known: Exchange }): void {
  if (UNSUPPORTED_ENDPOINT_STATUSES.includes(known.status))
    throwNotApplicable("the server does not implement GET /v1/environments/packages/check");
}

function requireRegistryResult(exchange: Exchange): Exchange {
  if (exchange.getField("exists").value !== null && exchange.errorCode !== "environment_unavailable") return exchange;
  return throwInconclusive("the server could not query its package registry. Give it access to a registry", exchange);
}

/** The OpenAPI document specifies 400, and the chapter's error table 422. */
function expectInvalid(exchange: Exchange): void {
  expect(exchange).toHaveError(INVALID_BODY_STATUSES, "environment_invalid");
}

export default [
  defineCheck({
    id: "EN-120",
    title: "GET /v1/environments/runtimes matches its schema and lists Python versions as major.minor",
    uses: { runtimes: runtimesProbe, control: projectEnvironmentProbe },
    verifies: {
      "environments.runtimes"({ runtimes }) {
        expect(runtimes).toHaveStatus(200).toMatchSchema("EnvironmentRuntimes");
        for (const pythonVersion of runtimes.getField("python").getItems())
          expect(pythonVersion).toMatch(/^\d+\.\d+$/, "a minor version");
      },
    },
  }),
  defineCheck({
    id: "EN-09",
    title:
      "GET /v1/environments/packages/check, if implemented, returns `exists: true` for a published package and false for an unknown one",
    uses: { lookups: packageLookupsProbe },
    verifies: {
      "environments.package-check-shape"({ lookups }) {
        requirePackageCheckEndpoint(lookups);
        expect(requireRegistryResult(lookups.known)).toHaveStatus(200).toMatchSchema("EnvironmentPackageCheck");
      },
      "environments.package-check-known"({ lookups }) {
        requirePackageCheckEndpoint(lookups);
        expect(requireRegistryResult(lookups.known)).atField("exists").toEqual(true);
        expect(lookups.known).atField("latest").toBeNonEmpty();
      },
      "environments.package-check-unknown"({ lookups }) {
        requirePackageCheckEndpoint(lookups);
        expect(requireRegistryResult(lookups.unknown)).toHaveStatus(200).atField("exists").toEqual(false);
      },
      "environments.package-check-invalid"({ lookups }) {
        requirePackageCheckEndpoint(lookups);
        expectInvalid(lookups.badManager);
      },
    },
  }),
  defineCheck({
    id: "EN-121",
    title:
      "GET /v1/environments/packages/check resolves a pinned package version and rejects an invalid `spec`, or returns 404 if not implemented",
    uses: { lookups: packageLookupsProbe, control: projectEnvironmentProbe },
    verifies: {
      "environments.package-check-absent"({ lookups: { known } }) {
        if (UNIMPLEMENTED_STATUSES.includes(known.status)) expect(known).toHaveStatus(404);
      },
      "environments.package-check-pin"({ lookups }) {
        requirePackageCheckEndpoint(lookups);
        const { known, latest, pinned, unpublished } = lookups;
        for (const exchange of [latest, pinned])
          requireSuccess(requireRegistryResult(exchange), "environments.package-check-shape");
        if (known.getField("latest").string) expect(latest).atField("version").toEqual(known.getField("latest"));
        else skipAssertion("the package lookup has no latest field");
        // A mirror need not keep older releases.
        if (pinned.getField("version").string) expect(pinned).atField("version").toEqual(PUBLISHED_PIP_VERSION);
        else skipAssertion("the pinned package lookup has no version field");
        expect(pinned).toMatchFieldsIfPresent({ manager: "pip", name: "pip", spec: `pip==${PUBLISHED_PIP_VERSION}` });
        expect(requireRegistryResult(unpublished)).toHaveStatus(200).atField("version").toBeEmptyOrAbsent();
      },
      "environments.package-check-unreachable"({ lookups: { known, unknown } }) {
        for (const exchange of [known, unknown]) {
          if (exchange.getField("exists").value === null) expect(exchange).atField("error").toBeNonEmpty();
        }
      },
      "environments.package-check-invalid"({ lookups }) {
        requirePackageCheckEndpoint(lookups);
        expectInvalid(lookups.badSpec);
      },
    },
  }),
];
