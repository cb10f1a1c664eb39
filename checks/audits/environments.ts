import { buildSchemaFilter } from "../../src/traffic/exchange-filters.ts";
import { projectReadProbe, updatedEnvironmentProbe } from "../support/environments/object-probes.ts";
import { firstBuildProbe, rollbackProbe } from "../support/environments/probes.ts";
import {
  defineAudit,
  defineCheck,
  defineTrafficProbe,
  type Exchange,
  expect,
  type ObservedValue,
} from "../support/index.ts";

/** September 2001 in epoch milliseconds, and far above any current time in epoch seconds. */
const MIN_EPOCH_MS = 1e12;

const collectEnvironments = buildSchemaFilter("Environment");

function expectFieldConstant(exchanges: readonly Exchange[], field: string): void {
  const firstObjectById = new Map<unknown, ObservedValue>();
  for (const environment of collectEnvironments(exchanges).filter(
    (candidate) => candidate.getField("id").string && candidate.getField(field).string,
  )) {
    const firstObservedObject = firstObjectById.get(environment.getField("id").value);
    if (firstObservedObject) expect(environment).atField(field).toEqualSameField(firstObservedObject);
    else firstObjectById.set(environment.getField("id").value, environment);
  }
}

export default [
  defineAudit({
    id: "EN-122",
    title: "Every build record matches the EnvironmentBuild schema, with status building, ready or failed",
    minimalProbes: [firstBuildProbe],
    selectValues: buildSchemaFilter("EnvironmentBuild"),
    verifies: {
      "environments.build-record": (record) => expect(record).toMatchSchema("EnvironmentBuild"),
      "environments.build-status-sequence": (record) =>
        expect(record).atField("status").toBeOneOf("building", "ready", "failed"),
      "environments.build-error": (record) =>
        record.getField("status").value === "ready" && expect(record).atField("error").toBeEmptyOrAbsent(),
    },
  }),
  defineAudit({
    id: "EN-101",
    title: "Every Environment object has the required fields, a henv_ id, a valid status and millisecond timestamps",
    minimalProbes: [projectReadProbe, updatedEnvironmentProbe],
    selectValues: collectEnvironments,
    verifies: {
      "environments.object-required-fields"(environment) {
        for (const field of ["id", "name", "slug", "status", "mount"])
          expect(environment).atField(field).toBeNonEmpty();
        expect(environment).toMatchFieldsIfPresent({ object: "environment" });
      },
      "environments.id-prefix": (environment) => expect(environment).atField("id").toStartWith("henv_"),
      "environments.status-values": (environment) =>
        expect(environment).atField("status").toBeOneOf("empty", "building", "ready", "failed"),
      "environments.timestamps"(environment) {
        for (const timestamp of [environment.getField("createdAt"), environment.getField("updatedAt")].filter(
          (candidate) => candidate.isPresent,
        )) {
          expect(timestamp)
            .toHaveType("integer")
            .toBeBetween(MIN_EPOCH_MS, 100 * MIN_EPOCH_MS);
        }
      },
      "architecture.environment-object-field": (environment) => expect(environment).atField("object").toBeDefined(),
    },
  }),
  defineCheck({
    id: "EN-105",
    title:
      "An environment's `slug` and `mount` fields do not change when it is renamed, built or switched to another version",
    uses: { exchanges: defineTrafficProbe(updatedEnvironmentProbe, rollbackProbe) },
    verifies: {
      "environments.slug-fixed": ({ exchanges }) => expectFieldConstant(exchanges, "slug"),
      "environments.mount-constant": ({ exchanges }) => expectFieldConstant(exchanges, "mount"),
    },
  }),
];
