/** The only build that contacts a package registry, so it requires --install-packages. */

import { hasFailed, requireSuccessfulBuild, rollBackToBuild, runBuild } from "../support/environments/build-helpers.ts";
import { buildRunCommandStep } from "../support/environments/shell-output.ts";
import { buildFilePath, putFiles } from "../support/environments/source-files.ts";
import { requireBackendSuccess, requireMountPath } from "../support/environments/test-environment.ts";
import { runtimesProbe } from "../support/environments/toolchain-probes.ts";
import { defineProbe, MissingInput, markOptional, throwInconclusive } from "../support/index.ts";
import { createEnvironmentWithPackages } from "./declaration-probes.ts";
import { startEnvironmentTask } from "./session-probes.ts";

/** Small, pinned packages without dependencies or install scripts. Each is installed by a different mechanism. */
export const TEST_PACKAGES = {
  declaredPip: { manager: "pip", name: "tabulate", version: "0.9.0" },
  declaredNpm: { manager: "npm", name: "semver", version: "7.6.3" },
  requirements: { manager: "pip", name: "six", version: "1.17.0" },
  pyproject: { manager: "pip", name: "idna", version: "3.10" },
  packageJson: { manager: "npm", name: "ms", version: "2.1.3" },
};
export type Package = (typeof TEST_PACKAGES)[keyof typeof TEST_PACKAGES];

const APT_PACKAGE = "hello";
export const SUCCESS_MARKER = "ran-well";

function formatPinnedSpec({ manager, name, version }: Package): string {
  return name + (manager === "pip" ? "==" : "@") + version;
}

const MANIFEST_FILES = {
  "requirements.txt": `${formatPinnedSpec(TEST_PACKAGES.requirements)}\n`,
  "pyproject.toml": [
    "[project]",
    'name = "uhp-conformance-sample"',
    'version = "1.0"',
    `dependencies = ["${formatPinnedSpec(TEST_PACKAGES.pyproject)}"]`,
    "[tool.setuptools]",
    "py-modules = []\n",
  ].join("\n"),
  "package.json": JSON.stringify({
    name: "uhp-conformance-sample",
    private: true,
    dependencies: { [TEST_PACKAGES.packageJson.name]: TEST_PACKAGES.packageJson.version },
  }),
};

export const packageInstallBuildProbe = defineProbe({
  reads: { runtimes: markOptional(runtimesProbe) },
  inconclusiveIf: ({ installPackages }) =>
    !installPackages &&
    new MissingInput("--install-packages", "it installs public packages. Pass --install-packages to allow that"),
  async run(server, { runtimes }) {
    const hasApt = runtimes?.getField("apt").value === true;
    const packages = {
      pip: [formatPinnedSpec(TEST_PACKAGES.declaredPip)],
      npm: [formatPinnedSpec(TEST_PACKAGES.declaredNpm)],
      apt: hasApt ? [APT_PACKAGE] : [],
    };
    const environment = await createEnvironmentWithPackages(server, "packages", packages);
    await putFiles(server, environment, MANIFEST_FILES);
    const build = await runBuild(server, environment);
    if (hasFailed(build))
      throwInconclusive(
        "the environment build that installs packages failed. Check the build's `log` field for errors reaching the package registries",
        build.ended,
      );
    return { ...build, hasApt };
  },
});

/** A second build that installs nothing, and a rollback to the first. */
export const emptyRebuildProbe = defineProbe({
  changes: { first: packageInstallBuildProbe },
  async run(server, { first }) {
    const { environment } = first;
    const emptyPackagesBody = {
      name: environment.created.requestJson.getField("name").value,
      packages: { pip: [], npm: [], apt: [] },
    };
    requireBackendSuccess(await server.put(environment.path, emptyPackagesBody), "environments.update");
    await putFiles(server, environment, { "readme.txt": "Nothing to install.\n" });
    for (const name of Object.keys(MANIFEST_FILES)) {
      requireBackendSuccess(await server.delete(buildFilePath(environment, name)), "environments.file-delete");
    }
    const build = requireSuccessfulBuild(await runBuild(server, environment), "environments.build-start");
    return { ...build, rolledBack: await rollBackToBuild(server, first) };
  },
});

export const installedProgramsTaskProbe = defineProbe({
  taskCount: 1,
  reads: { build: packageInstallBuildProbe },
  async run(server, { build: { environment } }) {
    const mountPath = requireMountPath(environment);
    const [pip, npm] = [TEST_PACKAGES.declaredPip.name, TEST_PACKAGES.declaredNpm.name];
    const buildHelpCommand = (...programs: string[]): string =>
      [...programs.map((program) => `${program} --help > /dev/null`), `echo ${SUCCESS_MARKER}`].join(" && ");
    const step = buildRunCommandStep({
      path: buildHelpCommand(`${mountPath}/.venv/bin/${pip}`, `${mountPath}/node_modules/.bin/${npm}`),
      name: buildHelpCommand(pip, npm),
      apt: buildHelpCommand(APT_PACKAGE),
    });
    const fields = { steps: [step], metadata: { environment: environment.id } };
    return (await startEnvironmentTask(server, "environments.task-override", fields)).waitForTerminalStatus();
  },
});
