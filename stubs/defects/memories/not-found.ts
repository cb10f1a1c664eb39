import {
  applyIf,
  defineDefect,
  mutateRouteErrorResponse,
  overrideMethod,
  overrideOptions,
  patchMemoryServices,
  rejectRoute,
  type ServerPatch,
  setField,
  setStatus,
} from "../../patches/index.ts";
import { MEMORY_ROUTES, RECORD_ROUTES } from "../../patches/routes.ts";
import { createMemoryError } from "../../server/memories/errors.ts";

/** Rejects a memory that is hidden from a human actor with `error`, so that it differs from an unknown memory. */
function rejectHiddenMemoryWith(...error: Parameters<typeof createMemoryError>): ServerPatch {
  return patchMemoryServices((memories) =>
    overrideMethod("memories.access", "requireVisible", (original, actor, id) => {
      const memory = memories.tree.findMemory(id);
      if (memory && actor.type === "human" && !memories.access.isVisibleTo(actor, memory))
        throw createMemoryError(...error);
      return original(actor, id);
    }),
  );
}

export default [
  defineDefect(
    "unknown-memory-lists-no-records",
    "memories.error-not-found",
    patchMemoryServices(({ tree }) =>
      mutateRouteErrorResponse(
        RECORD_ROUTES.list,
        "memory_not_found",
        applyIf(
          ({ call }) => !tree.findMemory(call.url.pathname.split("/").at(-2) ?? null),
          setStatus(200),
          setField("", { data: [] }),
        ),
      ),
    ),
  ),
  defineDefect(
    "hidden-memory-refused-in-other-words",
    "memories.unknown-same-as-forbidden",
    rejectHiddenMemoryWith("memory_not_found", "You have no access to this memory."),
  ),
  defineDefect(
    "hidden-memory-forbidden",
    "memories.no-grant-no-access memories.unknown-same-as-forbidden",
    rejectHiddenMemoryWith("memory_forbidden", "You have no access to this memory."),
  ),
  defineDefect(
    "graph-open-to-every-key",
    "memories.no-grant-no-access",
    patchMemoryServices((memories) =>
      overrideMethod(
        "memories.access",
        "authorizeOperation",
        (original, actor, id, operation) =>
          (operation === "graph" && memories.tree.findMemory(id)) || original(actor, id, operation),
      ),
    ),
  ),
  defineDefect(
    "grant-list-not-implemented",
    "memories.capability-means-core-endpoints",
    rejectRoute(MEMORY_ROUTES.grants, 501, "not_implemented"),
  ),
  defineDefect(
    "memories-off-answers-501",
    "memories.absent-answers-404",
    overrideOptions({ capabilities: { memories: false } }),
    rejectRoute(MEMORY_ROUTES.list, 501, "not_implemented"),
  ),
];
