import { type Build, requireFailedBuild } from "../support/environments/build-helpers.ts";
import { failedRebuildProbe, recoveredBuildProbe } from "../support/environments/build-probes.ts";
import { rollbackProbe } from "../support/environments/probes.ts";
import { requireScriptOutput } from "../support/environments/shell-output.ts";
import {
  defineCheck,
  type Exchange,
  expect,
  type ObservedValue,
  requireSuccess,
  throwInconclusive,
} from "../support/index.ts";
import { buildSequenceProbe } from "./build-sequence-probes.ts";

function expectVersionsListed(versions: ObservedValue, builds: Build[]): void {
  expect(versions.pluckField("version")).toHaveSameMembers(builds.map(({ version }) => version));
  for (const { version, ended } of builds)
    expect(versions.findItem("version", version)).atField("status").toEqualSameField(ended);
}

function expectActiveVersion(environment: Exchange, { version }: Build): void {
  expect(environment).atField("version").toEqual(version);
}

export default [
  defineCheck({
    id: "EN-04",
    title:
      "A source edit leaves the active version unchanged until the next build, and an earlier version can be activated",
    uses: { rollback: rollbackProbe },
    verifies: {
      "environments.source-edit-keeps-version": ({ rollback: { first, second } }) =>
        expect(requireSuccess(second.readAfterEdit, "environments.get"))
          .atField("version")
          .toEqualSameField(first.after),
      "environments.build-numbering": ({ rollback: { first, second } }) =>
        expect(second.startExchange)
          .atField("version")
          .toEqual(first.version + 1),
      "environments.success-activates": ({ rollback: { second } }) => expectActiveVersion(second.after, second),
      "environments.activate": ({ rollback: { first, activateExchange } }) =>
        expect(activateExchange).toHaveStatus(200).atField("version").toEqual(first.version),
      "environments.activate-unknown-version": ({ rollback }) => expect(rollback.unknown).toHaveStatus(404, 409),
    },
  }),
  defineCheck({
    id: "EN-131",
    title:
      "POST /v1/environments/{id}/versions/{version}/activate changes the active version, starts no build and leaves latestVersion unchanged",
    uses: { rollback: rollbackProbe },
    verifies: {
      "environments.activate environments.version-is-active-build"({ rollback: { first, activateExchange, after } }) {
        requireSuccess(activateExchange, "environments.activate");
        expectActiveVersion(after, first);
      },
      "environments.activate-no-rebuild"({ rollback: { first, second, activateExchange, after, versions } }) {
        expect(requireSuccess(activateExchange, "environments.activate")).atField("status").notToEqual("building");
        expect(after).atField("status").notToEqual("building");
        expect(
          requireSuccess(versions, "environments.versions-list").getField("versions").pluckField("version"),
        ).toHaveSameMembers([first.version, second.version]);
      },
      "environments.latest-version": ({ rollback }) =>
        expect(rollback.after).atField("latestVersion").toEqual(rollback.second.version),
      "environments.versions-list": ({ rollback }) =>
        expect(rollback.versions).atField("active").toEqual(rollback.after.getField("version")),
      "environments.activate-unknown-version"({ rollback: { unknown, after, afterUnknown } }) {
        if (unknown.status === 409) expect(unknown).toHaveError(409, "environment_not_ready");
        expect(afterUnknown).atField("version").toEqualSameField(after);
      },
    },
  }),
  defineCheck({
    id: "EN-132",
    title:
      "A failed rebuild leaves the environment's active version unchanged, and activating the failed version returns 409 environment_not_ready",
    uses: { rebuild: failedRebuildProbe },
    verifies: {
      "environments.failed-build-keeps-active"({ rebuild }) {
        expect(requireFailedBuild(rebuild).after).atField("status").toEqual("ready");
        expect(rebuild.after).atField("version").toEqualSameField(rebuild.first.after);
      },
      "environments.activate-unfinished"({ rebuild }) {
        requireFailedBuild(rebuild);
        expect(rebuild.activateExchange).toHaveError(409, "environment_not_ready");
        expect(rebuild.afterActivation).atField("version").toEqualSameField(rebuild.after);
      },
    },
  }),
  defineCheck({
    id: "EN-133",
    title:
      "A failed build gets its own version number, which appears in the environment's `versions` and `latestVersion` fields",
    uses: { rebuild: failedRebuildProbe, recovered: recoveredBuildProbe },
    verifies: {
      "environments.versions-list"({ rebuild }) {
        expect(rebuild.versions).toHaveStatus(200).toMatchSchema("EnvironmentVersionList");
        expect(rebuild.versions).toMatchFieldsIfPresent({ id: rebuild.environment.id });
        expectVersionsListed(rebuild.versions.getField("versions"), [rebuild.first, rebuild]);
      },
      "environments.versions-field": ({ rebuild, recovered }) =>
        expectVersionsListed(recovered.after.getField("versions"), [rebuild.first, rebuild, recovered]),
      "environments.latest-version": ({ rebuild }) =>
        expect(rebuild.after).atField("latestVersion").toEqual(rebuild.version),
      "environments.build-numbering": ({ rebuild, recovered }) =>
        expect(recovered.startExchange)
          .atField("version")
          .toEqual(rebuild.version + 1),
    },
  }),
  defineCheck({
    id: "EN-136",
    title:
      "After a rollback, a failed build leaves the active version unchanged, and a successful build becomes active",
    uses: { builds: buildSequenceProbe },
    verifies: {
      "environments.failed-build-keeps-active"({ builds: { rolledBack, failure } }) {
        expect(requireFailedBuild(failure).after)
          .atField("version")
          .toEqualSameField(requireSuccess(rolledBack, "environments.get"));
      },
      "environments.build-numbering": ({ builds: { second, failure } }) =>
        expect(failure.startExchange)
          .atField("version")
          .toEqual(second.version + 1),
      "environments.success-activates": ({ builds: { last } }) => expectActiveVersion(last.after, last),
    },
  }),
  defineCheck({
    id: "EN-137",
    title: "A build starts from the current source tree, not from an earlier version's files",
    uses: { builds: buildSequenceProbe },
    verifies: {
      "environments.build-snapshots-source"({ builds: { earlier, later, first, second, last } }) {
        const getScriptOutput = ({ ended }: Build, label: string): ObservedValue =>
          requireScriptOutput(ended.getField("log"), label);
        if (!getScriptOutput(first, "removed").string?.includes(earlier)) {
          throwInconclusive(
            "the first build's setup.sh did not read removed.txt, so its absence from later builds proves nothing",
            first.ended,
          );
        }
        for (const build of [second, last]) {
          expect(getScriptOutput(build, "edited")).toContain(later);
          expect(getScriptOutput(build, "removed")).notToContain(earlier);
        }
      },
    },
  }),
];
