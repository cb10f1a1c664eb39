import {
  defineDefect,
  defineThoroughDefect,
  mutateSuccessResponse,
  overrideMethod,
  type ServerPatch,
  setField,
} from "../../patches/index.ts";
import { ENVIRONMENT_OBJECT_ROUTES } from "../../patches/routes.ts";
import type { PackageManager } from "../../server/environments/packages.ts";

function ignoreDeclaredPackages(manager: PackageManager): ServerPatch {
  return overrideMethod("builds", "planStages", (original, caller, build) => {
    build.settings = { ...build.settings, declared: { ...build.settings.declared, [manager]: [] } };
    return original(caller, build);
  });
}

function ignoreManifest(manifest: string): ServerPatch {
  return overrideMethod("builds", "shouldCopyPath", (original, path) => path !== manifest && original(path));
}

import { BuildError } from "../../server/environments/errors.ts";

export default [
  defineDefect("declared-pip-ignored", "environments.build-declared-pip", ignoreDeclaredPackages("pip")),
  defineDefect("declared-npm-ignored", "environments.build-declared-npm", ignoreDeclaredPackages("npm")),
  defineDefect("declared-apt-ignored", "environments.build-declared-apt", ignoreDeclaredPackages("apt")),
  defineDefect("requirements-ignored", "environments.build-requirements-txt", ignoreManifest("requirements.txt")),
  defineDefect("pyproject-ignored", "environments.build-pyproject", ignoreManifest("pyproject.toml")),
  defineDefect("package-json-ignored", "environments.build-package-json", ignoreManifest("package.json")),
  defineDefect(
    "environment-packages-empty",
    "environments.packages-of-active-build",
    mutateSuccessResponse(ENVIRONMENT_OBJECT_ROUTES, setField("packages", [])),
  ),
  defineDefect(
    "built-programs-do-not-run",
    "environments.same-toolchain",
    overrideMethod("shell", "isInstalled", () => false),
  ),
  defineDefect(
    "dependencies-not-on-path",
    "environments.dependencies-on-path",
    overrideMethod("shell", "isInstalled", (original, task, name) => name.includes("/") && original(task, name)),
  ),
  defineDefect(
    "packages-survive-rollback",
    "environments.packages-of-active-build",
    overrideMethod("environments", "serializeEnvironment", (original, environment) => ({
      ...original(environment),
      packages: environment.builds.findLast(({ status }) => status === "ready")?.packages ?? [],
    })),
  ),
  defineDefect(
    "pyproject-ignored-beside-requirements",
    "environments.build-pyproject",
    overrideMethod("toolchain", "readManifestSpecs", (original, build, manager) => {
      const files = new Map(build.files);
      if (files.has("requirements.txt")) files.delete("pyproject.toml");
      return original({ ...build, files }, manager);
    }),
  ),
  defineDefect(
    "installer-failure-ignored",
    "environments.build-error",
    overrideMethod("toolchain", "installPackages", (original, build, manager) => {
      try {
        original(build, manager);
      } catch (error) {
        if (manager !== "pip") throw error;
      }
    }),
  ),
  defineDefect(
    "lockfile-ignored",
    "environments.build-package-json",
    overrideMethod("toolchain", "requireCurrentLockfile", () => {}),
  ),
  defineDefect(
    "npm-ci-without-lockfile",
    "environments.build-package-json",
    overrideMethod("toolchain", "requireCurrentLockfile", (original, build) =>
      original({ ...build, files: new Map([["package-lock.json", Buffer.from("{}")], ...build.files]) }),
    ),
  ),
  defineThoroughDefect(
    "every-lockfile-fails-build",
    "environments.build-package-json",
    overrideMethod("toolchain", "requireCurrentLockfile", (_, { files }) => {
      if (files.has("package-lock.json")) throw new BuildError("npm ci is not available");
    }),
  ),
  defineDefect(
    "installs-run-outside-source-tree",
    "environments.build-installs-local-packages",
    overrideMethod("toolchain", "resolvePackage", (original, build, manager, spec) =>
      original({ ...build, files: new Map() }, manager, spec),
    ),
  ),
];
