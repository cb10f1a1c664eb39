import { createStatefulPatch, defineDefect, overrideMethod, patchMemoryServices } from "../../patches/index.ts";
import { type Actor, getPrincipal, type Memory, PRIVILEGES } from "../../server/memories/model.ts";

const isCreator = (actor: Actor, memory: Memory): boolean => memory.creator === getPrincipal(actor);

export default [
  defineDefect(
    "grant-to-person-ignored",
    "memories.grant-takes-effect",
    overrideMethod("memories.access", "getDirectPrivileges", (original, actor, memory) =>
      actor.type === "human" && !isCreator(actor, memory) ? [] : original(actor, memory),
    ),
  ),
  defineDefect(
    "writer-id-is-key-id",
    "memories.writer-is-principal",
    overrideMethod("memories.records", "buildWriter", (original, actor) =>
      actor.type === "human" ? { ...original(actor), id: `key_${actor.id}` } : original(actor),
    ),
  ),
  defineDefect(
    "memories-open-to-every-key",
    "memories.no-grant-no-access",
    overrideMethod("memories.access", "getDirectPrivileges", (original, actor, memory) =>
      actor.type === "human" ? [...original(actor, memory), "read"] : original(actor, memory),
    ),
  ),
  defineDefect(
    "grants-not-inherited-by-people",
    "memories.grants-inherited",
    patchMemoryServices((memories) =>
      overrideMethod("memories.access", "getEffectivePrivileges", (original, actor, memory) =>
        actor.type === "human" &&
        original(actor, memory).length < PRIVILEGES.length &&
        memories.access.getDirectPrivileges(actor, memory).length === 0
          ? []
          : original(actor, memory),
      ),
    ),
  ),
  defineDefect(
    "lower-read-grant-narrows",
    "memories.grants-additive",
    patchMemoryServices((memories) =>
      overrideMethod("memories.access", "getEffectivePrivileges", (original, actor, memory) => {
        const directPrivileges = memories.access.getDirectPrivileges(actor, memory);
        return directPrivileges.includes("read") ? [...directPrivileges] : original(actor, memory);
      }),
    ),
  ),
  defineDefect(
    "restriction-stops-at-own-node",
    "memories.restricted-stops-inheritance",
    patchMemoryServices((memories) =>
      overrideMethod("memories.access", "getEffectivePrivileges", (original, actor, memory) => {
        const parent = memories.tree.findParent(memory);
        const grandparent = parent?.restricted && !memory.restricted && memories.tree.findParent(parent);
        return grandparent && original(actor, memory).length === 0
          ? original(actor, grandparent)
          : original(actor, memory);
      }),
    ),
  ),
  defineDefect(
    "restriction-only-at-creation",
    "memories.restricted-stops-inheritance",
    createStatefulPatch(() => {
      const restrictedAtCreation = new WeakSet<Memory>();
      return [
        overrideMethod("memories.tree", "createMemory", (original, actor, request) => {
          const memory = original(actor, request);
          if (memory.restricted) restrictedAtCreation.add(memory);
          return memory;
        }),
        overrideMethod("memories.access", "stopsInheritance", (_, memory) => restrictedAtCreation.has(memory)),
      ];
    }),
  ),
  defineDefect(
    "restricted-grants-stay-put",
    "memories.restricted-own-grants-flow",
    overrideMethod("memories.access", "getInheritanceChain", (original, memory) =>
      original(memory).filter((source) => source === memory || !source.restricted || source.parentId === null),
    ),
  ),
  defineDefect(
    "entry-points-are-roots-only",
    "memories.list-enters-at-branch",
    overrideMethod("memories.listings", "listEntryPoints", (original, actor) =>
      original(actor).filter(({ parentId }) => parentId === null),
    ),
  ),
  defineDefect(
    "ancestors-reach-the-root",
    "memories.ancestors-only-visible",
    patchMemoryServices((memories) =>
      overrideMethod("memories.views", "getVisibleAncestorIds", (_, __, memory) =>
        memories.tree.listAncestors(memory).map(({ id }) => id),
      ),
    ),
  ),
  defineDefect(
    "hidden-parent-id-shown",
    "memories.existence-not-revealed",
    overrideMethod("memories.views", "getVisibleParentId", (_, __, memory) => memory.parentId),
  ),
  defineDefect(
    "hidden-children-counted",
    "memories.existence-not-revealed",
    patchMemoryServices((memories) =>
      overrideMethod("memories.views", "serializeSummary", (original, actor, memory) => ({
        ...original(actor, memory),
        children: { count: memories.tree.listChildren(memory).length },
      })),
    ),
  ),
  defineDefect(
    "hidden-children-listed",
    "memories.list-hides-unprivileged",
    patchMemoryServices((memories) =>
      overrideMethod("memories.listings", "listVisibleChildren", (_, __, memory) => memories.tree.listChildren(memory)),
    ),
  ),
  defineDefect(
    "granted-is-entry-points",
    "memories.granted-where-different",
    overrideMethod("memories.listings", "hasDifferentPrivileges", () => false),
  ),
  defineDefect(
    "granted-in-order-of-creation",
    "memories.granted-order",
    patchMemoryServices((memories) =>
      overrideMethod("memories.listings", "listGrantedMemories", (original, actor) => {
        const grantedMemories = original(actor);
        return [...memories.tree.nodes.values()].filter((memory) => grantedMemories.includes(memory));
      }),
    ),
  ),
  defineDefect(
    "moved-memory-keeps-inherited-grants",
    "memories.grants-inherited",
    patchMemoryServices(({ access }) =>
      overrideMethod("memories.tree", "moveMemory", (original, actor, memory, parentId) => {
        const inheritedGrants = access.getInheritanceChain(memory).flatMap(({ grants }) => grants);
        original(actor, memory, parentId);
        memory.grants = inheritedGrants;
      }),
    ),
  ),
];
