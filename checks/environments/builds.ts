import {
  type Build,
  hasFailed,
  isRunning,
  requireFailedBuild,
  requireSentDuringBuild,
  SLEEP_MS,
} from "../support/environments/build-helpers.ts";
import {
  failedFirstBuildProbe,
  failedRebuildProbe,
  requestsDuringBuildProbe,
  scriptedBuildProbe,
} from "../support/environments/build-probes.ts";
import { firstBuildProbe, otherEnvironmentBuildProbe } from "../support/environments/probes.ts";
import { extractCommandOutput, requireScriptOutput } from "../support/environments/shell-output.ts";
import { getTreePaths } from "../support/environments/source-files.ts";
import {
  defineCheck,
  expect,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
  throwBlocked,
  throwInconclusive,
} from "../support/index.ts";

function wasResponseDelayedByBuild({ startExchange }: Build): boolean {
  return !isRunning(startExchange) && startExchange.headersReceivedAt - startExchange.request.sentAt >= SLEEP_MS;
}

/** Expects `field` in a read of the running build. Inconclusive unless a read certainly fell within the sleep. */
function expectFieldDuringBuild({ startExchange, records }: Build, field: string): void {
  const buildRecordReads = [startExchange, ...records];
  const runningRecords = records.filter(isRunning);
  const recordWithField = runningRecords.find((record) => record.getField(field).string);
  const lastRunningRecord = runningRecords.at(-1);
  const hasGap = records.some(
    (record, index) => record.endedAt - (buildRecordReads[index] ?? startExchange).request.sentAt >= SLEEP_MS,
  );
  const didSleep = lastRunningRecord && lastRunningRecord.endedAt - startExchange.request.sentAt >= SLEEP_MS / 2;
  const evidenceRecord = recordWithField ?? (didSleep && !hasGap ? lastRunningRecord : undefined);
  if (!evidenceRecord)
    throwInconclusive(
      "no GET /v1/environments/{id}/builds/{version} is known to have arrived while setup.sh was running. Run again with lower latency to the server",
      startExchange,
    );
  expect(evidenceRecord).atField(field).toBeNonEmpty();
}

/** Returns the build log. If setup.sh made `failing` fail, the server runs scripts, whatever the log contains. */
function requireBuildLog({ ended }: Build, failing: Build, label: string): ObservedValue {
  const log = ended.getField("log");
  const wasRun = hasFailed(failing) || extractCommandOutput(log, label).isPresent;
  if (!wasRun) throwBlocked("environments.build-setup-sh", log, "the output of setup.sh");
  return log;
}

function requireLabelledOutput(build: Build, failing: Build, label: string): ObservedValue {
  return requireScriptOutput(requireBuildLog(build, failing, label), label);
}

/** Empty if the log does not show where setup.sh started. */
function getLogLinesBeforeScript({ ended }: Build): string[] {
  const lines = ended.getField("log").string?.split("\n").filter(Boolean) ?? [];
  const start = lines.findIndex((line) => line.includes("begin-"));
  return start < 0 ? [] : lines.slice(0, start);
}

function parsePythonVersion(venv: ObservedValue): ObservedValue {
  return venv.deriveValue("Python version", /version(?:_info)? ?= ?(\d+\.\d+)/.exec(venv.string ?? "")?.[1]);
}

export default [
  defineCheck({
    id: "EN-03",
    title: "POST /v1/environments/{id}/build creates version 1 and activates it, and status becomes ready",
    uses: { build: firstBuildProbe },
    verifies: {
      "environments.build-start": ({ build }) => expect(build.startExchange).toHaveStatus(200),
      "environments.build-record": ({ build }) =>
        expect(build.ended).toHaveStatus(200).toMatchSchema("EnvironmentBuild"),
      "environments.success-activates environments.version-is-active-build": ({ build }) =>
        expect(build.after).atField("version").toEqual(build.version),
      "environments.status-ready": ({ build }) => expect(build.after).atField("status").toEqual("ready"),
      "environments.build-numbering": ({ build }) => expect(build.startExchange).atField("version").toEqual(1),
      "environments.versions-list"({ build: { versions, version } }) {
        expect(versions).toHaveStatus(200).atField("active").toEqual(version);
        expect(versions.getField("versions").pluckField("version")).toEqual([version]);
      },
    },
  }),
  defineCheck({
    id: "EN-123",
    title: "GET /v1/environments/{id}/builds/{version} returns that version's record, and 404 for an unknown version",
    uses: { rebuild: failedRebuildProbe, build: firstBuildProbe },
    verifies: {
      "environments.build-record": ({ rebuild }) => expect(rebuild.ended).atField("version").toEqual(rebuild.version),
      "environments.build-record-missing": ({ build }) =>
        expect(build.unknownVersionRead).toHaveStatus(404).atField("error").toHaveType("object"),
    },
  }),
  defineCheck({
    id: "EN-124",
    title:
      "POST /v1/environments/{id}/build returns before the build finishes, and the running build reports a `stage` and a partial `log`",
    uses: { build: scriptedBuildProbe, failing: failedFirstBuildProbe, rebuild: failedRebuildProbe },
    verifies: {
      "environments.build-returns-at-once"({ failing, rebuild }) {
        // A single slow response may be caused by server load.
        const immediateBuild = [failing, rebuild].find(({ startExchange }) => isRunning(startExchange));
        if (immediateBuild || [failing, rebuild].every(wasResponseDelayedByBuild)) {
          expect((immediateBuild ?? failing).startExchange)
            .atField("status")
            .toMeetCondition(immediateBuild !== undefined, "a build that is still running");
        }
      },
      "environments.build-stage"({ build, failing }) {
        expect(build.ended).atField("stage").toBeEmptyOrAbsent();
        expectFieldDuringBuild(failing, "stage");
      },
      "environments.build-progress"({ failing }) {
        // A single line may be the script's heading, which is logged when the script ends.
        if (getLogLinesBeforeScript(failing).length > 1) expectFieldDuringBuild(failing, "log");
        else skipAssertion("the build log has at most one line before the script output");
      },
    },
  }),
  defineCheck({
    id: "EN-125",
    title: "A build creates .venv with the requested Python version, then runs setup.sh in the version's directory",
    uses: { build: scriptedBuildProbe, failing: failedFirstBuildProbe },
    verifies: {
      "environments.build-log": ({ build, failing }) => expect(requireBuildLog(build, failing, "data")).toBeNonEmpty(),
      "environments.build-log-has-setup"({ build, failing }) {
        const log = requireBuildLog(build, failing, "data");
        if (log.string)
          expect(log).toMeetCondition(extractCommandOutput(log, "data").isPresent, "the output of setup.sh");
        else skipAssertion("the build has no log");
      },
      "environments.build-setup-sh": ({ build, failing }) =>
        expect(requireLabelledOutput(build, failing, "data")).toContain(build.token),
      "environments.build-requirements-txt"({ build, failing }) {
        if (!requireLabelledOutput(build, failing, "data").string?.includes(build.token))
          return skipAssertion("the command output does not contain the build token");
        expect(requireLabelledOutput(build, failing, "venv")).toMatch(
          /version|home ?=/,
          "the contents of .venv/pyvenv.cfg, created before setup.sh runs",
        );
      },
      "environments.build-runtime-python environments.runtimes-truthful"({ build, failing }) {
        const pythonVersion = parsePythonVersion(requireLabelledOutput(build, failing, "venv"));
        if (build.python && pythonVersion.isPresent) expect(pythonVersion).toEqual(build.python);
        else skipAssertion("no Python version was requested or reported");
      },
    },
  }),
  defineCheck({
    id: "EN-126",
    title: "POST /v1/environments/{id}/build changes neither the environment's source files nor its `files` field",
    uses: { build: scriptedBuildProbe },
    verifies: {
      "environments.files-tree-is-source"({ build: { before, tree, setupOutput } }) {
        expect(getTreePaths(tree)).toHaveSameMembers(getTreePaths(before.tree));
        expect(setupOutput).toHaveClientErrorStatus();
      },
      "environments.files-summary"({ build: { before, after } }) {
        if (before.object.getField("files").isPresent) expect(after).atField("files").toEqualSameField(before.object);
        else skipAssertion("files was absent before the request");
      },
    },
  }),
  defineCheck({
    id: "EN-127",
    title:
      "If setup.sh fails, the build record has an `error` field, and an environment with no successful build has status failed",
    uses: { build: failedFirstBuildProbe },
    verifies: {
      "environments.build-error": ({ build }) =>
        expect(requireFailedBuild(build).ended).atField("error").toBeNonEmpty(),
      "environments.status-failed"({ build }) {
        expect(requireFailedBuild(build).after).atField("status").toEqual("failed");
        expect(build.after).atField("version").toBeEmptyOrAbsent();
      },
    },
  }),
  defineCheck({
    id: "EN-128",
    title: "During a build, the environment has status building and its active version is unchanged",
    uses: { first: failedFirstBuildProbe, rebuild: failedRebuildProbe },
    verifies: {
      "environments.status-building"({ first, rebuild }) {
        for (const { duringBuild } of [first, rebuild]) {
          expect(requireSuccess(requireSentDuringBuild(duringBuild), "environments.get"))
            .atField("status")
            .toEqual("building");
        }
        expect(rebuild.duringBuild.exchange).atField("version").toEqualSameField(rebuild.first.after);
      },
      "environments.build-field"({ rebuild: { duringBuild, after, version, ended } }) {
        if (!after.getField("build").isPresent) return skipAssertion("the environment has no build field");
        expect(after).toMatchFields({ "build.version": version, "build.status": ended.getField("status") });
        expect(requireSentDuringBuild(duringBuild)).atField("build.version").toEqual(version);
      },
    },
  }),
  defineCheck({
    id: "EN-129",
    title:
      "While an environment is building, requests to build it again, delete it or activate the unfinished version return 409",
    uses: { build: requestsDuringBuildProbe },
    verifies: {
      "environments.one-build-at-a-time": ({ build }) =>
        expect(requireSentDuringBuild(build.rebuild)).toHaveError(409, "environment_busy"),
      "environments.delete-while-building"({ build: { deletion } }) {
        // environment_busy is valid at any time, and the environment must still exist afterwards.
        const isBusy = deletion.exchange.errorCode === "environment_busy";
        expect(isBusy ? deletion.exchange : requireSentDuringBuild(deletion)).toHaveError(409, "environment_busy");
        if (isBusy) expect(deletion.after).toHaveStatus(200);
        else skipAssertion("the DELETE was not rejected as busy");
      },
      "environments.activate-unfinished": ({ build }) =>
        expect(requireSentDuringBuild(build.activation)).toHaveError(409, "environment_not_ready", "environment_busy"),
    },
  }),
  defineCheck({
    id: "EN-130",
    title: "A build's setup.sh cannot read another environment's files",
    uses: { rebuild: failedRebuildProbe, other: otherEnvironmentBuildProbe },
    verifies: {
      "environments.build-cannot-read-environments"({ rebuild, other }) {
        expect(requireLabelledOutput(rebuild, rebuild, "other")).notToContain(other.token);
      },
    },
  }),
];
