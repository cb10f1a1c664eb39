import type { OwnedResource } from "../access/scope.ts";
import type { PackageManager, PackageSpec } from "./packages.ts";

/** A file, or a directory if `bytes` is undefined. Immutable, so versions can share it. */
interface SourceEntry {
  readonly bytes?: Uint8Array;
  /** Unix seconds. */
  readonly mtime: number;
}

/** Every file and directory, by normalised path. */
export type SourceTree = Map<string, SourceEntry>;

/** What a `PUT` changes. */
export interface EnvironmentSettings {
  name: string;
  description: string;
  entry: string;
  declared: Record<PackageManager, PackageSpec[]>;
  /** Empty for the default. */
  python: string;
}

export interface InstalledPackage {
  manager: PackageManager;
  name: string;
  version: string;
}

export interface Build {
  version: number;
  status: "building" | "ready" | "failed";
  /** Unix seconds. */
  startedAt: number;
  finishedAt: number | null;
  stage: string;
  log: string;
  error: string;
  /** The environment's settings when the build started. */
  settings: EnvironmentSettings;
  packages: InstalledPackage[];
  files: Map<string, Uint8Array>;
  /** Aborts to stop the build. */
  ended: AbortController;
}

export interface Environment extends OwnedResource {
  id: string;
  slug: string;
  settings: EnvironmentSettings;
  source: SourceTree;
  /** Oldest first. */
  builds: Build[];
  active?: Build;
  /** Unix milliseconds. */
  createdAt: number;
  updatedAt: number;
}
