import type { ArchiveMember } from "../server/environments/archive.ts";
import { overrideMethod } from "./middleware.ts";
import type { ServerPatch } from "./patch-set.ts";

export function transformMembers(transform: (member: ArchiveMember) => Partial<ArchiveMember>): ServerPatch {
  return overrideMethod("imports", "unpackArchive", (original, archive) =>
    original(archive).map((member) => ({ ...member, ...transform(member) })),
  );
}
