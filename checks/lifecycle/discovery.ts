import {
  CAPABILITIES,
  CAPABILITY_NAMES,
  CONFORMANCE_CLASSES,
  type ConformanceClass,
} from "../../src/protocol/capabilities.ts";
import { isUnrouted } from "../../src/traffic/exchange-filters.ts";
import { unknownRouteProbe } from "../support/errors/probes.ts";
import {
  defineCheck,
  expect,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
  type Target,
  throwInconclusive,
  UNSUPPORTED_ENDPOINT_STATUSES,
} from "../support/index.ts";
import {
  anonymousDiscoveryProbe,
  authenticatedDiscoveryProbe,
  capabilitySamplesProbe,
  getListedVersions,
} from "../support/lifecycle/probes.ts";

const DATE_PATTERN = /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/;

/** These were added to their version after publication, so a server based on the original text omits them. */
const CAPABILITIES_ADDED_BY_AMENDMENT = [
  "input_history",
  "harness_idempotency",
  "input_requests",
  "resume",
  "session_branching",
];

const PROTOCOL_FIELDS = ["object", "protocol", "default_version", "conformance_class", "capabilities"];

/** Lowercases the class. The schema check covers letter case. */
function getClaimedClass({ discovery }: Target): ObservedValue {
  const claimedClass = discovery.getField("conformance_class");
  return claimedClass.string
    ? claimedClass.deriveValue("in lower case", claimedClass.string.toLowerCase())
    : claimedClass;
}

function buildClassCapabilitiesAssertion(requiredClass: ConformanceClass): (data: unknown, target: Target) => void {
  return (_, target) => {
    const includingClasses: unknown[] = CONFORMANCE_CLASSES.slice(CONFORMANCE_CLASSES.indexOf(requiredClass));
    if (requiredClass !== "core" && !includingClasses.includes(getClaimedClass(target).value)) return;
    for (const name of CAPABILITY_NAMES.filter((candidate) => CAPABILITIES[candidate].requiredAt === requiredClass)) {
      expect(target.discovery.getField(["capabilities", name])).toEqual(true);
    }
  };
}

/** Vendor-specific values may change between two reads, but the set of fields may not. */
function getFieldNames(document: ObservedValue): ObservedValue {
  const implementationEntries = document.getField("implementation").getEntries();
  const names = [
    ...document.getEntries().map(([name]) => name),
    ...implementationEntries.map(([name]) => `implementation.${name}`),
  ];
  return document.deriveValue("field names", names);
}

export default [
  defineCheck({
    id: "D-01",
    title: "GET /v1/uhp returns 200 with a JSON object",
    uses: { exchange: anonymousDiscoveryProbe },
    verifies: {
      "lifecycle.discovery-served": ({ exchange }) => expect(exchange).toHaveStatus(200).toHaveType("object"),
    },
  }),
  defineCheck({
    id: "D-02",
    title: "GET /v1/uhp returns 200 without a bearer token",
    uses: { exchange: anonymousDiscoveryProbe },
    verifies: { "lifecycle.discovery-without-token": ({ exchange }) => expect(exchange).toHaveStatus(200) },
  }),
  defineCheck({
    id: "D-03",
    title: "The discovery document matches the Discovery schema",
    uses: {},
    verifies: {
      "lifecycle.discovery-object": (_, { discovery }) => expect(discovery).atField("object").toEqual("uhp.discovery"),
      "lifecycle.discovery-protocol": (_, { discovery }) => expect(discovery).atField("protocol").toEqual("uhp"),
      "lifecycle.discovery-versions": (_, { discovery }) => expect(discovery).atField("versions").toBeNonEmpty("array"),
      "lifecycle.discovery-capabilities": (_, { discovery }) =>
        expect(discovery).atField("capabilities").toMatchSchema("Capabilities"),
      "schema.discovery-valid": (_, { discovery }) => expect(discovery).toMatchSchema("Discovery"),
    },
  }),
  defineCheck({
    id: "D-04",
    title: "The discovery document's default_version is listed in versions",
    uses: {},
    verifies: {
      "lifecycle.discovery-default-version": (_, target) =>
        expect(target.discovery.getField("default_version")).toBeOneOf(...getListedVersions(target)),
    },
  }),
  defineCheck({
    id: "D-05",
    title: "Every capability that conformance_class requires is true in capabilities",
    uses: {},
    verifies: {
      "lifecycle.discovery-class": (_, target) => expect(getClaimedClass(target)).toBeOneOf(...CONFORMANCE_CLASSES),
      "lifecycle.class-consistent-core architecture.class-cumulative": buildClassCapabilitiesAssertion("core"),
      "lifecycle.class-consistent-extended": buildClassCapabilitiesAssertion("extended"),
      "lifecycle.class-consistent-full": buildClassCapabilitiesAssertion("full"),
    },
  }),
  defineCheck({
    id: "D-101",
    title:
      "GET /v1/uhp returns a lowercase conformance_class, versions in YYYY-MM-DD format, and an entry for every capability",
    uses: {},
    verifies: {
      "lifecycle.discovery-class": (_, { discovery }) =>
        expect(discovery.getField("conformance_class")).toBeOneOf(...CONFORMANCE_CLASSES),
      "lifecycle.version-is-date"(_, { discovery }) {
        const declaredVersions = [...discovery.getField("versions").getItems(), discovery.getField("default_version")];
        for (const version of [...declaredVersions, discovery.getHeader("UHP-Version")].filter(
          (candidate) => candidate.isPresent,
        )) {
          expect(version).toMatch(DATE_PATTERN, "a date, as YYYY-MM-DD");
        }
      },
      "lifecycle.capability-false-not-omitted"(_, { discovery, version }) {
        const expectedCapabilities = CAPABILITY_NAMES.filter(
          (name) => CAPABILITIES[name].since <= version && !CAPABILITIES_ADDED_BY_AMENDMENT.includes(name),
        );
        for (const name of expectedCapabilities) expect(discovery.getField(["capabilities", name])).toBeDefined();
      },
    },
  }),
  defineCheck({
    id: "D-102",
    title: "GET /v1/uhp returns the same fields and protocol values with any API key or none",
    uses: { anonymous: anonymousDiscoveryProbe, authenticated: authenticatedDiscoveryProbe },
    verifies: {
      "lifecycle.discovery-with-token"({ authenticated }) {
        for (const exchange of authenticated) expect(exchange).toHaveStatus(200);
      },
      "lifecycle.discovery-not-principal-specific"({ anonymous, authenticated }) {
        requireSuccess(anonymous, "lifecycle.discovery-without-token");
        const presentFields = PROTOCOL_FIELDS.filter((field) => anonymous.getField(field).isPresent);
        for (const exchange of authenticated) {
          expect(getFieldNames(exchange)).toHaveSameMembers(getFieldNames(anonymous));
          for (const field of presentFields) expect(exchange).atField(field).toEqualSameField(anonymous);
          if (anonymous.getField("versions").getItems().length > 0)
            expect(exchange).atField("versions").toHaveSameMembers(anonymous.getField("versions"));
          else skipAssertion("the unauthenticated discovery document lists no versions");
        }
      },
    },
  }),
  defineCheck({
    id: "D-103",
    title: "For each capability that GET /v1/uhp reports as true, the server implements that capability's endpoints",
    uses: { samples: capabilitySamplesProbe, route: unknownRouteProbe },
    verifies: {
      "architecture.no-false-advertising"({ samples, route }) {
        if (!UNSUPPORTED_ENDPOINT_STATUSES.includes(route.status)) {
          throwInconclusive(
            "an unknown route did not return 404, 405 or 501, so a missing endpoint cannot be detected",
            route,
          );
        }
        for (const { capability, exchanges } of samples) {
          const [first] = exchanges;
          const isServed = exchanges.some((exchange) => !isUnrouted(exchange, route));
          if (first) expect(first).toHaveStatusMatching(`an endpoint, since ${capability} is reported`, () => isServed);
        }
      },
    },
  }),
];
