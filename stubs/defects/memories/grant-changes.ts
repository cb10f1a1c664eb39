import { defineDefect, overrideMethod, patchMemoryServices } from "../../patches/index.ts";
import { getPrincipal, type Memory, PRIVILEGES } from "../../server/memories/model.ts";

export default [
  defineDefect(
    "search-covers-any-privilege",
    "memories.read-privilege memories.recall-children-only-readable",
    patchMemoryServices(({ access }) =>
      overrideMethod("memories.access", "filterReadable", (_, actor, memories) =>
        memories.filter((memory) => access.isVisibleTo(actor, memory)),
      ),
    ),
  ),
  defineDefect(
    "graph-scope-cached",
    "memories.read-privilege",
    patchMemoryServices(({ access, store }) => {
      const scopes = new Map<string, Memory[]>();
      return overrideMethod("memories.graph", "listRecordsInScope", (_, actor, memory) =>
        scopes
          .getOrInsertComputed(`${actor.id} ${memory.id}`, () => access.getSearchScope(actor, memory))
          .flatMap((scopedMemory) => store.listActiveRecords(scopedMemory)),
      );
    }),
  ),
  defineDefect(
    "memory-idempotency-key-shared-by-callers",
    "memories.write-privilege",
    overrideMethod("memories.replays", "buildCacheKey", (_, __, route, key) => `${route} ${key}`),
  ),
  defineDefect(
    "grant-revoked-through-any-memory",
    "memories.delete-privilege",
    patchMemoryServices(({ tree }) =>
      overrideMethod("memories.grants", "revokeGrant", (original, memory, id) =>
        original(tree.nodes.values().find(({ grants }) => grants.some((grant) => grant.id === id)) ?? memory, id),
      ),
    ),
  ),
  defineDefect(
    "creator-passes-restriction",
    "memories.restricted-stops-inheritance",
    patchMemoryServices(({ tree }) =>
      overrideMethod("memories.access", "getEffectivePrivileges", (original, actor, memory) =>
        tree.listAncestors(memory).some(({ creator }) => creator === getPrincipal(actor))
          ? [...PRIVILEGES]
          : original(actor, memory),
      ),
    ),
  ),
  defineDefect(
    "graph-includes-restricted-descendants",
    "memories.graph-whole",
    patchMemoryServices(({ store, tree }) =>
      overrideMethod("memories.graph", "listRecordsInScope", (_, __, memory) =>
        tree.listSubtree(memory).flatMap((node) => store.listActiveRecords(node)),
      ),
    ),
  ),
];
