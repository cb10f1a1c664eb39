/** Projects that carry their dependencies, so that a build installs them without contacting a registry. */

import { gzipSync } from "node:zlib";
import { createTarArchive, createZipArchive } from "../support/environments/archives.ts";
import type { FileContentsByPath } from "../support/environments/source-files.ts";

/** Each package installs an executable of its own name, which exits with status 0. */
export const LOCAL_PACKAGES = {
  wheel: { manager: "pip", name: "uhpcwheel", version: "1.2.3" },
  project: { manager: "pip", name: "uhpcproject", version: "1.2.3" },
  tarball: { manager: "npm", name: "uhpctarball", version: "1.2.3" },
};
type LocalPackage = (typeof LOCAL_PACKAGES)["wheel"];

function buildWheel({ name, version }: LocalPackage): [fileName: string, bytes: Uint8Array] {
  const infoDirectory = `${name}-${version}.dist-info`;
  const files = {
    [`${name}.py`]: "def main():\n    pass\n",
    [`${infoDirectory}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n`,
    [`${infoDirectory}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`${infoDirectory}/entry_points.txt`]: `[console_scripts]\n${name} = ${name}:main\n`,
  };
  const recordPath = `${infoDirectory}/RECORD`;
  const record = [...Object.keys(files), recordPath].map((path) => `${path},,\n`).join("");
  return [`${name}-${version}-py3-none-any.whl`, createZipArchive({ ...files, [recordPath]: record }).body];
}

export function formatRequirements(version: string): string {
  return `--no-index\n--find-links ./vendor\n${LOCAL_PACKAGES.wheel.name}==${version}\n`;
}

export function buildRequirementsProject(): FileContentsByPath {
  const [fileName, bytes] = buildWheel(LOCAL_PACKAGES.wheel);
  return { [`vendor/${fileName}`]: bytes, "requirements.txt": formatRequirements(LOCAL_PACKAGES.wheel.version) };
}

/** The build backend is in the project and copies a finished wheel, so pip does not download setuptools. */
export function buildPyprojectProject(): FileContentsByPath {
  const { name, version } = LOCAL_PACKAGES.project;
  const [fileName, bytes] = buildWheel(LOCAL_PACKAGES.project);
  return {
    [`backend/${fileName}`]: bytes,
    "backend/copy_wheel.py": [
      "import shutil",
      "def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):",
      `    shutil.copyfile("backend/${fileName}", wheel_directory + "/${fileName}")`,
      `    return "${fileName}"\n`,
    ].join("\n"),
    "pyproject.toml": [
      "[project]",
      `name = "${name}"`,
      `version = "${version}"`,
      "[build-system]",
      "requires = []",
      'build-backend = "copy_wheel"',
      'backend-path = ["backend"]\n',
    ].join("\n"),
  };
}

const NPM_TARBALL_PATH = "vendor/package.tgz";
const NPM_DEPENDENCIES = { [LOCAL_PACKAGES.tarball.name]: `file:${NPM_TARBALL_PATH}` };

export function buildNpmProject(): FileContentsByPath {
  const { name, version } = LOCAL_PACKAGES.tarball;
  const tarball = createTarArchive({
    "package/package.json": JSON.stringify({ name, version, bin: { [name]: "run.sh" } }),
    "package/run.sh": "#!/bin/sh\n",
  });
  return {
    [NPM_TARBALL_PATH]: gzipSync(tarball.body),
    ".npmrc": "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n",
    "package.json": JSON.stringify({ private: true, dependencies: NPM_DEPENDENCIES }),
  };
}

/** `npm ci` rejects a lockfile that lacks a dependency of package.json, and `npm install` accepts it. */
export function buildNpmLockfile(state: "current" | "outdated"): FileContentsByPath {
  const { name, version } = LOCAL_PACKAGES.tarball;
  const currentPackages = {
    "": { dependencies: NPM_DEPENDENCIES },
    [`node_modules/${name}`]: { version, resolved: NPM_DEPENDENCIES[name], bin: { [name]: "run.sh" } },
  };
  const packages = state === "current" ? currentPackages : { "": {} };
  return { "package-lock.json": JSON.stringify({ lockfileVersion: 3, requires: true, packages }) };
}
