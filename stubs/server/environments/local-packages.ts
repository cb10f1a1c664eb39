import { posix } from "node:path";
import { readArchive } from "./archive.ts";
import { BuildError } from "./errors.ts";

type FileMap = ReadonlyMap<string, Uint8Array>;

export interface LocalPackage {
  name: string;
  version: string;
}

/** The spec of `pip install .`: the project that pyproject.toml describes. */
export const PROJECT_SPEC = ".";
const MAX_TARBALL_BYTES = 16 * 1024 * 1024;

export function readText(files: FileMap, path: string): string {
  return Buffer.from(files.get(path) ?? []).toString();
}

/** Resolves a spec in the source tree: the project itself, a `file:` tarball of npm, or a pinned wheel. */
export function findLocalPackage(files: FileMap, spec: string): LocalPackage | undefined {
  if (spec === PROJECT_SPEC) {
    const readField = (field: string): string | undefined =>
      new RegExp(`^${field} *= *"([\\w.-]+)"`, "m").exec(readText(files, "pyproject.toml"))?.[1];
    return { name: readField("name") ?? "project", version: readField("version") ?? "0.0.0" };
  }
  const [tarballName = "", tarballPath] = spec.split("@file:");
  if (tarballPath) return { name: tarballName, version: readTarballVersion(files, posix.normalize(tarballPath)) };
  const [name = "", version = ""] = spec.split("==");
  const hasWheel = files
    .keys()
    .some((path) => path.endsWith(".whl") && posix.basename(path).startsWith(`${name}-${version}-`));
  return hasWheel ? { name, version } : undefined;
}

function readTarballVersion(files: FileMap, path: string): string {
  try {
    const members = readArchive(Buffer.from(files.get(path) ?? []), MAX_TARBALL_BYTES);
    const contents = new Map(members === "too large" ? [] : members.map((member) => [member.path, member.bytes]));
    return String(JSON.parse(readText(contents, "package/package.json")).version);
  } catch {
    throw new BuildError(`npm could not read the tarball ${path}`);
  }
}
