import { createServer, type ReferenceServer } from "../server/index.ts";
import type { ServerOptions } from "../server/options.ts";

/** One change to the reference server, applied without editing its source. */
export interface ServerPatch {
  options?: Partial<ServerOptions>;
  install?(server: ReferenceServer, options: Pick<ServerOptions, "clock">): void;
  /** The change is observable only on a real socket, so `prove` serves it on loopback, in real time. */
  requiresSocket?: true;
  /** The API is served below this path. */
  prefix?: string;
}

/**
 * A set of patches that makes the reference server non-conformant (a defect) or different but conformant (a variant).
 */
export interface ServerPatchSet {
  id: string;
  /** The ids of the requirements that it violates; empty for a variant. */
  violatedRequirements: string[];
  /** The chapter that allows a variant's difference. */
  chapter?: string;
  /** Set on a defect that only a `--thorough` run catches. */
  isThorough?: true;
  patches: ServerPatch[];
}

/** `requirementIds` is a space-separated list of up to three ids. */
export function defineDefect(id: string, requirementIds: string, ...patches: ServerPatch[]): ServerPatchSet {
  return { id, violatedRequirements: requirementIds.split(" "), patches };
}

/** A defect that only a `--thorough` run catches. `prove` runs thorough checks against no other defect. */
export function defineThoroughDefect(id: string, requirementIds: string, ...patches: ServerPatch[]): ServerPatchSet {
  return { ...defineDefect(id, requirementIds, ...patches), isThorough: true };
}

export function defineVariant(id: string, ...patches: ServerPatch[]): ServerPatchSet {
  return { id, violatedRequirements: [], patches };
}

export function createPatchedServer(
  patches: readonly ServerPatch[],
  options: Partial<ServerOptions> & Pick<ServerOptions, "clock">,
): ReferenceServer {
  const server = createServer(Object.assign({}, options, ...patches.map((patch) => patch.options)));
  for (const patch of patches) patch.install?.(server, options);
  return server;
}

export function getPathPrefix(patches: readonly ServerPatch[]): string {
  return patches.map((patch) => patch.prefix ?? "").join("");
}
