import { type Build, buildShellScript, hasFailed, runBuild } from "../support/environments/build-helpers.ts";
import { buildLabelledCommand, extractCommandOutput } from "../support/environments/shell-output.ts";
import { putFiles } from "../support/environments/source-files.ts";
import { createEnvironment } from "../support/environments/test-environment.ts";
import { defineCheck, defineProbe, expect, skipAssertion, throwNotApplicable } from "../support/index.ts";
import {
  buildNpmLockfile,
  buildNpmProject,
  buildPyprojectProject,
  buildRequirementsProject,
  formatRequirements,
  LOCAL_PACKAGES,
} from "./local-packages.ts";
import { SUCCESS_MARKER } from "./package-probes.ts";
import { expectPackageReported } from "./packages.ts";

const { wheel, project, tarball } = LOCAL_PACKAGES;

function buildExecutableReportScript(directory: string, ...names: string[]): string {
  const commands = names.map((name) => [name, `ls ${directory}/${name} && echo ${SUCCESS_MARKER}`]);
  return buildShellScript(buildLabelledCommand(Object.fromEntries(commands)));
}

/** A build with both Python manifests, then one that pins a version that does not exist. */
const pipBuildsProbe = defineProbe({
  async run(server) {
    const environment = await createEnvironment(server, "pip");
    await putFiles(server, environment, {
      ...buildRequirementsProject(),
      ...buildPyprojectProject(),
      "setup.sh": buildExecutableReportScript(".venv/bin", wheel.name, project.name),
    });
    const installBuild = await runBuild(server, environment);
    if (hasFailed(installBuild)) return { installBuild };
    await putFiles(server, environment, { "requirements.txt": formatRequirements("9.9.9") });
    return { installBuild, unsatisfiableBuild: await runBuild(server, environment) };
  },
});

/** A build without a lockfile. If it succeeds, the next has an outdated lockfile, and otherwise a current one. */
const npmBuildsProbe = defineProbe({
  async run(server) {
    const environment = await createEnvironment(server, "npm");
    await putFiles(server, environment, {
      ...buildNpmProject(),
      "setup.sh": buildExecutableReportScript("node_modules/.bin", tarball.name),
    });
    const buildWithoutLockfile = await runBuild(server, environment);
    await putFiles(server, environment, buildNpmLockfile(hasFailed(buildWithoutLockfile) ? "current" : "outdated"));
    const buildWithLockfile = await runBuild(server, environment);
    return { environment, buildWithoutLockfile, buildWithLockfile };
  },
});

/** A third build, with a current lockfile. */
const currentLockfileBuildProbe = defineProbe({
  changes: { builds: npmBuildsProbe },
  async run(server, { builds: { environment, buildWithoutLockfile } }) {
    if (hasFailed(buildWithoutLockfile)) throwNotApplicable("the server's npm does not install the project");
    await putFiles(server, environment, buildNpmLockfile("current"));
    return runBuild(server, environment);
  },
});

function requirePipInstall({ installBuild, unsatisfiableBuild }: { installBuild: Build; unsatisfiableBuild?: Build }) {
  if (!unsatisfiableBuild) return throwNotApplicable("the server's pip does not install a wheel from the source tree");
  return { installBuild, unsatisfiableBuild };
}

function requireNpmInstall(builds: { buildWithoutLockfile: Build; buildWithLockfile: Build }): typeof builds {
  if (hasFailed(builds.buildWithoutLockfile) && hasFailed(builds.buildWithLockfile))
    throwNotApplicable("the server's npm does not install a tarball from the source tree");
  return builds;
}

function expectExecutableInstalled({ ended }: Build, name: string): void {
  const output = extractCommandOutput(ended.getField("log"), name);
  if (output.isPresent) expect(output).toContain(SUCCESS_MARKER);
  else skipAssertion("the build log does not contain the output of setup.sh");
}

function expectInstalledPackageReported({ after }: Build, localPackage: typeof wheel): void {
  if (after.getField("packages").isPresent) expectPackageReported(after, localPackage);
  else skipAssertion("the environment has no packages field");
}

export default [
  defineCheck({
    id: "EN-586",
    title: "A build installs both requirements.txt and pyproject.toml, and fails with pip's output if pip fails",
    uses: { builds: pipBuildsProbe },
    verifies: {
      "environments.build-requirements-txt": ({ builds }) =>
        expectExecutableInstalled(requirePipInstall(builds).installBuild, wheel.name),
      "environments.build-pyproject": ({ builds }) =>
        expectExecutableInstalled(requirePipInstall(builds).installBuild, project.name),
      "environments.packages-of-active-build"({ builds }) {
        const { installBuild, unsatisfiableBuild } = requirePipInstall(builds);
        for (const build of hasFailed(unsatisfiableBuild) ? [installBuild, unsatisfiableBuild] : [installBuild])
          expectInstalledPackageReported(build, wheel);
      },
      "environments.build-error"({ builds }) {
        const { unsatisfiableBuild } = requirePipInstall(builds);
        expect(unsatisfiableBuild.ended)
          .atField("status")
          .toMeetCondition(hasFailed(unsatisfiableBuild), `"failed", because requirements.txt pins a missing version`);
      },
      "environments.build-log"({ builds }) {
        const { unsatisfiableBuild } = requirePipInstall(builds);
        if (hasFailed(unsatisfiableBuild)) expect(unsatisfiableBuild.ended).atField("log").toContain(wheel.name);
        else skipAssertion("the build with a missing version did not fail");
      },
    },
  }),
  defineCheck({
    id: "EN-587",
    title: "A build runs npm install for package.json without a lockfile, and npm ci with one",
    uses: { builds: npmBuildsProbe },
    verifies: {
      "environments.build-package-json"({ builds }) {
        const { buildWithoutLockfile, buildWithLockfile } = requireNpmInstall(builds);
        expect(buildWithoutLockfile.ended)
          .atField("status")
          .toMeetCondition(!hasFailed(buildWithoutLockfile), `"ready", as the same project is with a lockfile`);
        if (hasFailed(buildWithoutLockfile)) return;
        expectExecutableInstalled(buildWithoutLockfile, tarball.name);
        expect(buildWithLockfile.ended)
          .atField("status")
          .toMeetCondition(
            hasFailed(buildWithLockfile),
            `"failed", because npm ci rejects an outdated package-lock.json`,
          );
      },
      "environments.packages-of-active-build"({ builds }) {
        const { buildWithoutLockfile, buildWithLockfile } = requireNpmInstall(builds);
        expectInstalledPackageReported(
          hasFailed(buildWithoutLockfile) ? buildWithLockfile : buildWithoutLockfile,
          tarball,
        );
      },
    },
  }),
  defineCheck({
    id: "EN-700",
    title:
      "A build of a project with package.json and a current package-lock.json succeeds and installs its dependencies",
    isThorough: true,
    uses: { build: currentLockfileBuildProbe },
    verifies: {
      "environments.build-package-json"({ build }) {
        expect(build.ended)
          .atField("status")
          .toMeetCondition(!hasFailed(build), `"ready", as the same project is without a lockfile`);
        if (!hasFailed(build)) expectExecutableInstalled(build, tarball.name);
      },
    },
  }),
  defineCheck({
    id: "EN-701",
    title: "A build whose pip or npm packages are all in the source tree succeeds",
    uses: { pip: pipBuildsProbe, npm: npmBuildsProbe },
    verifies: {
      "environments.build-installs-local-packages"({ pip, npm }) {
        const npmBuild = hasFailed(npm.buildWithoutLockfile) ? npm.buildWithLockfile : npm.buildWithoutLockfile;
        for (const build of [pip.installBuild, npmBuild])
          expect(build.ended).atField("status").toMeetCondition(!hasFailed(build), `"ready"`);
      },
    },
  }),
];
