import type { Build } from "../support/environments/build-helpers.ts";
import { expectOutputContains, findCommandOutput } from "../support/environments/shell-output.ts";
import { defineCheck, expect, type ObservedValue, skipAssertion } from "../support/index.ts";
import {
  emptyRebuildProbe,
  installedProgramsTaskProbe,
  type Package,
  packageInstallBuildProbe,
  SUCCESS_MARKER,
  TEST_PACKAGES,
} from "./package-probes.ts";

function getInstalledPackages(buildOrEnvironment: ObservedValue): ObservedValue {
  const packages = buildOrEnvironment.getField("packages");
  return packages.deriveValue(
    "installed",
    packages.getItems().map((entry) => `${entry.getField("manager").string} ${entry.getField("name").string}`),
  );
}

export function expectPackageReported(buildOrEnvironment: ObservedValue, { manager, name, version }: Package): void {
  expect(getInstalledPackages(buildOrEnvironment)).toContain(`${manager} ${name}`);
  const reportedVersion = buildOrEnvironment.getField("packages").findItem("name", name).getField("version");
  if (reportedVersion.isPresent) expect(reportedVersion).toEqual(version);
  else skipAssertion("the package has no reported version");
}

function buildInstalledAssertion(expectedPackage: Package): (data: { build: Build }) => void {
  return ({ build }) => expectPackageReported(build.ended, expectedPackage);
}

export default [
  defineCheck({
    id: "EN-134",
    title: "A build installs the declared pip and npm packages, and the environment's packages field lists them",
    uses: { build: packageInstallBuildProbe },
    verifies: {
      "environments.build-declared-pip": buildInstalledAssertion(TEST_PACKAGES.declaredPip),
      "environments.build-declared-npm": buildInstalledAssertion(TEST_PACKAGES.declaredNpm),
      "environments.packages-of-active-build": ({ build }) =>
        expect(getInstalledPackages(build.after)).toHaveSameMembers(getInstalledPackages(build.ended)),
    },
  }),
  defineCheck({
    id: "EN-135",
    title: "A build installs the dependencies in requirements.txt, pyproject.toml and package.json",
    uses: { build: packageInstallBuildProbe },
    verifies: {
      "environments.build-requirements-txt": buildInstalledAssertion(TEST_PACKAGES.requirements),
      "environments.build-pyproject": buildInstalledAssertion(TEST_PACKAGES.pyproject),
      "environments.build-package-json": buildInstalledAssertion(TEST_PACKAGES.packageJson),
    },
  }),
  defineCheck({
    id: "EN-138",
    title: "The environment's packages field matches the active version after a rebuild and after a rollback",
    uses: { first: packageInstallBuildProbe, second: emptyRebuildProbe },
    verifies: {
      "environments.packages-of-active-build"({ first, second }) {
        for (const environmentRead of [second.after, second.rolledBack]) {
          const activeBuild = [first, second].find(
            ({ version }) => version === environmentRead.getField("version").value,
          );
          if (activeBuild)
            expect(getInstalledPackages(environmentRead)).toHaveSameMembers(getInstalledPackages(activeBuild.ended));
          else skipAssertion("no active build was read");
        }
      },
    },
  }),
  defineCheck({
    id: "EN-157",
    title: "Programs that a build installed run in a session, by absolute path and through PATH",
    uses: { build: packageInstallBuildProbe, task: installedProgramsTaskProbe },
    verifies: {
      "environments.same-toolchain": ({ task }) => expectOutputContains(task, "path", SUCCESS_MARKER),
      "environments.dependencies-on-path"({ task }) {
        if (findCommandOutput(task, "path")?.string?.includes(SUCCESS_MARKER))
          expectOutputContains(task, "name", SUCCESS_MARKER);
        else skipAssertion("the installed programs did not run by absolute path");
      },
      "environments.build-declared-apt"({ build, task }) {
        if (build.hasApt) expectOutputContains(task, "apt", SUCCESS_MARKER);
        else skipAssertion("the build has no apt package");
      },
    },
  }),
];
