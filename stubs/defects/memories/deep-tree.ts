import {
  defineDefect,
  mutateSuccessResponse,
  overrideMethod,
  patchMemoryServices,
  sliceField,
} from "../../patches/index.ts";
import { MEMORY_ROUTES } from "../../patches/routes.ts";

const MAX_DEPTH = 8;

export default [
  defineDefect(
    "ancestors-limited-to-8",
    "memories.ancestors",
    mutateSuccessResponse(MEMORY_ROUTES.read, sliceField("ancestors", -MAX_DEPTH)),
  ),
  defineDefect(
    "recall-default-depth-8",
    "memories.recall-subtree",
    overrideMethod("memories.recall", "getSearchScope", (original, actor, memory, request) =>
      original(actor, memory, { ...request, depth: request.depth ?? MAX_DEPTH }),
    ),
  ),
  defineDefect(
    "grants-inherited-8-levels",
    "memories.default-must-be-writable",
    overrideMethod("memories.access", "getInheritanceChain", (original, memory) =>
      original(memory).slice(0, MAX_DEPTH),
    ),
  ),
  defineDefect(
    "cycle-search-8-levels",
    "memories.move-cycle-refused",
    // The move is acknowledged and not made, because the reference server cannot hold a cycle.
    patchMemoryServices(({ tree }) =>
      overrideMethod("memories.tree", "moveMemory", (original, actor, memory, parentId) => {
        const parent = tree.findMemory(parentId);
        if (!parent || !tree.listAncestors(parent).slice(0, -MAX_DEPTH).includes(memory))
          original(actor, memory, parentId);
      }),
    ),
  ),
  defineDefect(
    "delete-cascades-8-levels",
    "memories.delete-takes-descendants",
    patchMemoryServices(({ tree }) =>
      overrideMethod("memories.tree", "listSubtree", (_, memory) => [
        memory,
        ...tree.listDescendants(memory, MAX_DEPTH),
      ]),
    ),
  ),
];
