import {
  defineDefect,
  freeQueryWritesPatch,
  mutateErrorResponse,
  overrideMethod,
  patchMemoryServices,
  replaceWithError,
  type ServerPatch,
} from "../../patches/index.ts";
import type { Operation } from "../../server/memories/access.ts";
import { createMemoryError } from "../../server/memories/errors.ts";
import { getPrincipal, type Privilege } from "../../server/memories/model.ts";

/** Without `privilege`, the operation is allowed for anyone who can see the memory. */
function overrideRequiredPrivilege(operation: Operation, privilege?: Privilege): ServerPatch {
  return overrideMethod("memories.access", "getRequirements", (original, requestedOperation) =>
    requestedOperation === operation ? { ...original(requestedOperation), privilege } : original(requestedOperation),
  );
}

export default [
  defineDefect("history-needs-no-read", "memories.read-privilege", overrideRequiredPrivilege("history")),
  defineDefect("observe-needs-only-read", "memories.write-privilege", overrideRequiredPrivilege("observe", "read")),
  defineDefect("forget-needs-delete", "memories.write-privilege", overrideRequiredPrivilege("forget", "delete")),
  defineDefect(
    "child-needs-only-write",
    "memories.create-privilege",
    overrideRequiredPrivilege("createChild", "write"),
  ),
  defineDefect("erase-needs-only-write", "memories.delete-privilege", overrideRequiredPrivilege("erase", "write")),
  defineDefect("grant-needs-only-write", "memories.delete-privilege", overrideRequiredPrivilege("grant", "write")),
  defineDefect("reshape-needs-only-write", "memories.update-privileges", overrideRequiredPrivilege("reshape", "write")),
  defineDefect("rename-needs-only-read", "memories.update-privileges", overrideRequiredPrivilege("update", "read")),
  defineDefect(
    "creator-grant-not-inherited",
    "memories.creator-grant-inherited",
    patchMemoryServices((memories) =>
      overrideMethod("memories.access", "getEffectivePrivileges", (original, actor, memory) => {
        const isByAnother =
          memory.creator !== getPrincipal(actor) && memories.tree.findParent(memory)?.creator === getPrincipal(actor);
        return isByAnother ? [] : original(actor, memory);
      }),
    ),
  ),
  defineDefect(
    "forbidden-answers-not-found",
    "memories.error-forbidden",
    mutateErrorResponse("memory_forbidden", replaceWithError(404, "memory_not_found")),
  ),
  defineDefect(
    "named-query-ignores-requires",
    "memories.query-privilege",
    overrideMethod("memories.queries", "authorizeQuery", () => {}),
  ),
  defineDefect(
    "operation-ignores-requires",
    "memories.operation-privilege",
    overrideMethod("memories.types", "authorizeOperation", () => {}),
  ),
  defineDefect(
    "free-write-needs-only-read",
    "memories.free-query-write",
    freeQueryWritesPatch,
    overrideRequiredPrivilege("freeWrite", "read"),
  ),
  defineDefect(
    "part-bytes-for-creator-only",
    "memories.part-bytes-any-reader",
    overrideMethod("memories.access", "authorizeOperation", (original, actor, id, operation) => {
      const memory = original(actor, id, operation);
      if (operation === "partBytes" && memory.creator !== getPrincipal(actor))
        throw createMemoryError("memory_record_not_found", "No such file.");
      return memory;
    }),
  ),
];
