import { z } from "zod";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import { BuildError, createEnvironmentInvalidError } from "./errors.ts";
import { findLocalPackage, type LocalPackage, PROJECT_SPEC, readText } from "./local-packages.ts";
import {
  getPublishedVersions,
  PACKAGE_MANAGERS,
  type PackageManager,
  type PackageSpec,
  parseSpec,
} from "./packages.ts";
import type { Build, EnvironmentSettings } from "./types.ts";

const DEFAULT_PYTHON = "3.12";
const PYTHON_VERSIONS = ["3.11", DEFAULT_PYTHON];
const MANIFEST_PARSERS: Record<PackageManager, Record<string, (text: string) => string[]>> = {
  pip: { "requirements.txt": parseRequirementsTxt, "pyproject.toml": parsePyprojectDependencies },
  npm: { "package.json": parsePackageJsonDependencies },
  apt: {},
};
const PACKAGE_DIRECTORIES: Record<PackageManager, string> = { pip: ".venv/lib", npm: "node_modules", apt: "apt" };
const BIN_DIRECTORIES: Record<PackageManager, string> = {
  pip: ".venv/bin",
  npm: "node_modules/.bin",
  apt: "apt/usr/bin",
};
const PackageJson = z.object({ dependencies: z.record(z.string(), z.string()).default({}) });

/** Simulated package managers. They install a marker file and an executable for each package in the stub registry. */
export class ToolchainService extends Service {
  listRuntimes(): JsonObject {
    return { python: PYTHON_VERSIONS, node: ["20"], os: { name: "simulated", version: "1" }, apt: true };
  }

  requirePython(python: string): void {
    if (python === "" || PYTHON_VERSIONS.includes(python)) return;
    throw createEnvironmentInvalidError(
      `The Python runtime must be one of ${PYTHON_VERSIONS.join(", ")}.`,
      "runtime.python",
    );
  }

  parseDeclaredPackages(packages: Partial<Record<PackageManager, string[]>>): EnvironmentSettings["declared"] {
    const parseSpecs = (manager: PackageManager): PackageSpec[] =>
      (packages[manager] ?? []).map((text) => {
        const spec = parseSpec(manager, text);
        if (!spec)
          throw createEnvironmentInvalidError(
            `A declared package is not a valid ${manager} spec.`,
            `packages.${manager}`,
          );
        return spec;
      });
    return { pip: parseSpecs("pip"), npm: parseSpecs("npm"), apt: parseSpecs("apt") };
  }

  /** Invalid input returns 400, as the OpenAPI document specifies. */
  checkPackage(managerName: string, text: string): JsonObject {
    const manager = PACKAGE_MANAGERS.find((candidate) => candidate === managerName);
    if (!manager)
      throw createEnvironmentInvalidError(`The manager must be one of ${PACKAGE_MANAGERS.join(", ")}.`, "manager", 400);
    const spec = parseSpec(manager, text);
    if (!spec) throw createEnvironmentInvalidError(`The spec is not valid for ${manager}.`, "spec", 400);
    const versions = this.listPublishedVersions(manager, spec.name);
    return {
      object: "environment.package",
      manager,
      ...spec,
      exists: versions.length > 0,
      latest: versions.at(-1) ?? "",
      version: versions.includes(spec.version) ? spec.version : "",
      error: this.resolveVersion(manager, spec) ? "" : "The registry has no such package or version.",
    };
  }

  listPublishedVersions(manager: PackageManager, name: string): string[] {
    return getPublishedVersions(manager, name);
  }

  /** The version that would be installed. */
  resolveVersion(manager: PackageManager, { name, version }: PackageSpec): string | undefined {
    return this.listPublishedVersions(manager, name).findLast((published) => !version || published === version);
  }

  isManagerNeeded({ settings, files }: Build, manager: PackageManager): boolean {
    return (
      settings.declared[manager].length > 0 ||
      Object.keys(MANIFEST_PARSERS[manager]).some((manifest) => files.has(manifest))
    );
  }

  installPackages(build: Build, manager: PackageManager): void {
    const { builds } = this.services;
    if (manager === "pip") this.createVirtualEnvironment(build);
    if (manager === "npm") this.requireCurrentLockfile(build);
    const declaredSpecs = build.settings.declared[manager].map(({ spec }) => spec);
    for (const text of new Set([...declaredSpecs, ...this.readManifestSpecs(build, manager)])) {
      const { name, version } = this.resolvePackage(build, manager, text);
      build.files.set(`${PACKAGE_DIRECTORIES[manager]}/${name}/VERSION`, Buffer.from(version));
      build.files.set(`${BIN_DIRECTORIES[manager]}/${name}`, new Uint8Array());
      build.packages.push({ manager, name, version });
      builds.appendLog(build, `${manager} installed ${name} ${version}\n`);
    }
  }

  resolvePackage(build: Build, manager: PackageManager, text: string): LocalPackage {
    const localPackage = findLocalPackage(build.files, text);
    if (localPackage) return localPackage;
    const spec = parseSpec(manager, text);
    const version = spec && this.resolveVersion(manager, spec);
    if (!spec || !version) throw new BuildError(`${manager} found no package for ${text}`);
    return { name: spec.name, version };
  }

  /** With a lockfile, the build runs `npm ci`, which fails unless the lockfile has every dependency. */
  requireCurrentLockfile({ files }: Build): void {
    const lockfile = readText(files, "package-lock.json");
    if (!lockfile) return;
    const missingSpec = parsePackageJsonDependencies(readText(files, "package.json") || "{}").find(
      (spec) => !lockfile.includes(`"node_modules/${spec.slice(0, spec.indexOf("@", 1))}"`),
    );
    if (missingSpec) throw new BuildError(`npm ci found no entry for ${missingSpec} in package-lock.json`);
  }

  createVirtualEnvironment(build: Build): void {
    const pythonVersion = build.settings.python || DEFAULT_PYTHON;
    build.files.set(".venv/pyvenv.cfg", Buffer.from(`version = ${pythonVersion}.0\n`));
    this.services.builds.appendLog(build, `Made .venv with Python ${pythonVersion}\n`);
  }

  readManifestSpecs({ files }: Build, manager: PackageManager): string[] {
    return Object.entries(MANIFEST_PARSERS[manager]).flatMap(([manifest, parseManifest]) =>
      files.has(manifest) ? parseManifest(readText(files, manifest)) : [],
    );
  }
}

function parseRequirementsTxt(text: string): string[] {
  const lines = text.split("\n").map((line) => line.replace(/#.*/, "").trim());
  return lines.filter((line) => line && !line.startsWith("--"));
}

function parsePyprojectDependencies(text: string): string[] {
  const dependencyListText = /^dependencies *= *\[(.*?)\] *$/ms.exec(text)?.[1] ?? "";
  return [...[...dependencyListText.matchAll(/"([^"]+)"/g)].map(([, spec = ""]) => spec), PROJECT_SPEC];
}

function parsePackageJsonDependencies(text: string): string[] {
  try {
    return Object.entries(PackageJson.parse(JSON.parse(text)).dependencies).map((entry) => entry.join("@"));
  } catch {
    throw new BuildError("npm could not read package.json");
  }
}
