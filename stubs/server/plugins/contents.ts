import { posix } from "node:path";
import { ApiError } from "../errors.ts";
import { decodeBundleFile } from "../harnesses/skills.ts";
import type { BundleFile } from "../harnesses/types.ts";
import type { PackageContents } from "./types.ts";

export function decodePackageFiles(files: BundleFile[]): PackageContents {
  return new Map(files.map((file) => [posix.normalize(file.path), decodeBundleFile(file)]));
}

/** Undefined if the file is absent or is not JSON. */
export function readJsonFile(contents: PackageContents, path: string): unknown {
  try {
    return JSON.parse(contents.get(path)?.toString() ?? "");
  } catch {
    return undefined;
  }
}

/** A member of a JSON file, as a JSON pointer after the file's name. */
export function formatMemberPath(file: string, ...keys: PropertyKey[]): string {
  const segments = keys.map((key) => String(key).replaceAll("~", "~0").replaceAll("/", "~1"));
  return keys.length > 0 ? `${file}#/${segments.join("/")}` : file;
}

export function createPluginInvalidError(path: string, reason: string): ApiError {
  const errorOptions = { param: "plugins", detail: { path, reason } };
  return new ApiError(
    422,
    "plugin_invalid",
    "A plugin package is not valid, for the reason in `detail`.",
    errorOptions,
  );
}
