import { posix } from "node:path";
import { isContainedPath } from "../contained-path.ts";
import { ApiError } from "../errors.ts";

import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import { createEnvironmentInvalidError } from "./errors.ts";
import type { Environment, SourceTree } from "./types.ts";

const MAX_PATH_LENGTH = 1024;
const MAX_ENTRY_COUNT = 20_000;

export function computeTotalSize(files: Iterable<Uint8Array>): { count: number; bytes: number } {
  const fileList = [...files];
  return { count: fileList.length, bytes: fileList.reduce((sum, file) => sum + file.length, 0) };
}

/** The files that an owner puts into an environment. No session sees them until they are built. */
export class SourceFileService extends Service {
  /** The contents of files with an executable mode. Versions and mounts share these objects with the source. */
  readonly executableFiles = new WeakSet<Uint8Array>();

  isValidPath(path: string): boolean {
    return path.length <= MAX_PATH_LENGTH && isContainedPath(path);
  }

  /** Returns the normalized `path`. Throws if it escapes the root or is too long. */
  requireValidPath(path: string): string {
    if (this.isValidPath(path)) return posix.normalize(path).replace(/\/$/, "");
    throw createEnvironmentInvalidError(
      `A path must lie inside the root, and have at most ${MAX_PATH_LENGTH} characters.`,
      "path",
    );
  }

  getFiles({ source }: Environment): Map<string, Uint8Array> {
    return new Map([...source].flatMap(([path, { bytes }]) => (bytes ? [[path, bytes]] : [])));
  }

  getSourceSize(environment: Environment): { count: number; bytes: number } {
    return computeTotalSize(this.getFiles(environment).values());
  }

  serializeTree(environment: Environment): JsonObject {
    const entries = [...environment.source]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([path, { bytes, mtime }]) => ({ path, dir: !bytes, bytes: bytes?.length ?? 0, mtime }));
    return { entries, ...this.getSourceSize(environment) };
  }

  readFile({ source }: Environment, path: string): Uint8Array {
    const bytes = source.get(this.requireValidPath(path))?.bytes;
    if (!bytes) throw createFileNotFoundError();
    return bytes;
  }

  writeFile(environment: Environment, rawPath: string, bytes: Uint8Array): JsonObject {
    const path = this.requireValidPath(rawPath);
    this.services.limits.requireFileWithinLimit(bytes.length);
    this.putEntry(environment.source, path, bytes);
    this.services.environments.updateTimestamp(environment);
    return { path, bytes: bytes.length, dir: false };
  }

  createDirectory(environment: Environment, rawPath: string): JsonObject {
    const path = this.requireValidPath(rawPath);
    this.putEntry(environment.source, path, undefined);
    this.services.environments.updateTimestamp(environment);
    return { path, dir: true };
  }

  removePath(environment: Environment, rawPath: string): JsonObject {
    const { source } = environment;
    const path = this.requireValidPath(rawPath);
    if (!source.delete(path)) throw createFileNotFoundError();
    for (const descendantPath of source.keys())
      if (descendantPath.startsWith(`${path}/`)) source.delete(descendantPath);
    this.services.environments.updateTimestamp(environment);
    return { path, deleted: true };
  }

  /** Stores a file, or a directory if `bytes` is undefined, and creates its parent directories. */
  putEntry(source: SourceTree, path: string, bytes: Uint8Array | undefined): void {
    const parentPaths = this.getParentPaths(path);
    const existingEntry = source.get(path);
    if (parentPaths.some((parent) => source.get(parent)?.bytes) || (existingEntry && !existingEntry.bytes !== !bytes)) {
      throw createEnvironmentInvalidError("A file and a directory cannot have the same path.", "path");
    }
    if (!existingEntry && source.size >= MAX_ENTRY_COUNT) {
      throw createEnvironmentInvalidError(`An environment holds at most ${MAX_ENTRY_COUNT} files and directories.`);
    }
    const mtime = this.getNowSeconds();
    for (const parent of parentPaths) if (!source.has(parent)) source.set(parent, { mtime });
    source.set(path, { bytes, mtime });
  }

  getParentPaths(path: string): string[] {
    return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
  }
}

function createFileNotFoundError(): ApiError {
  return new ApiError(404, "file_not_found", "The environment has no such file.");
}
