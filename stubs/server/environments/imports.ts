import { posix } from "node:path";
import { z } from "zod";
import { ApiError, createTooLargeError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import { type ArchiveMember, readArchive } from "./archive.ts";
import { createEnvironmentInvalidError } from "./errors.ts";
import type { Environment, SourceTree } from "./types.ts";

const GitImport = z.object({ git: z.object({ url: z.url({ protocol: /^https?$/ }), ref: z.string().optional() }) });

/** Imports a whole project atomically. */
export class ImportService extends Service {
  importArchive(environment: Environment, archive: Buffer, replace: boolean): JsonObject {
    this.services.limits.requireFileWithinLimit(archive.length);
    return this.writeMembers(environment, this.unpackArchive(archive), replace);
  }

  /** Policy: this server contacts no repository. */
  rejectRepositoryImport(body: JsonObject): never {
    if (!GitImport.safeParse(body).success)
      throw createEnvironmentInvalidError("A JSON import must name an http or https repository in git.url.", "git");
    throw new ApiError(502, "environment_unavailable", "This server reaches no repository, so import an archive.");
  }

  unpackArchive(archive: Buffer): ArchiveMember[] {
    const { maxFileBytes } = this.services.options;
    let members: ReturnType<typeof readArchive>;
    try {
      members = readArchive(archive, maxFileBytes);
    } catch {
      throw createEnvironmentInvalidError("The body is not a whole zip or tar archive.");
    }
    if (members === "too large") throw createTooLargeError("unpacked archive", maxFileBytes);
    return members;
  }

  writeMembers(environment: Environment, allMembers: ArchiveMember[], replace: boolean): JsonObject {
    const { sources, environments } = this.services;
    const members = allMembers.filter(({ path }) => !/^\.\/?$/.test(path));
    const importableMembers = members.filter((member) => this.isImportable(member));
    const source = this.createInitialSource(environment, replace);
    for (const { path, kind, bytes, isExecutable } of this.stripRootDirectory(importableMembers)) {
      sources.putEntry(source, sources.requireValidPath(path), kind === "directory" ? undefined : bytes);
      if (isExecutable) sources.executableFiles.add(bytes);
    }
    environment.source = source;
    environments.updateTimestamp(environment);
    const writtenFileCount = importableMembers.filter(({ kind }) => kind !== "directory").length;
    return {
      written: writtenFileCount,
      skipped: members.length - importableMembers.length,
      ...sources.getSourceSize(environment),
    };
  }

  isImportable({ kind, path }: ArchiveMember): boolean {
    return kind !== "other" && this.services.sources.isValidPath(path);
  }

  createInitialSource(environment: Environment, replace: boolean): SourceTree {
    return new Map(replace ? [] : environment.source);
  }

  /** Strips the top-level directory if it contains every member. */
  stripRootDirectory(members: ArchiveMember[]): ArchiveMember[] {
    const getPath = ({ path, kind }: ArchiveMember): string =>
      posix.normalize(kind === "directory" ? `${path}/` : path);
    const rootDirectory = `${members[0] && getPath(members[0]).split("/")[0]}/`;
    if (!members.every((member) => getPath(member).startsWith(rootDirectory))) return members;
    return members
      .map((member) => ({ ...member, path: getPath(member).slice(rootDirectory.length) }))
      .filter(({ path }) => path);
  }
}
