import { defineDefect, overrideMethod, patchMemoryServices } from "../../patches/index.ts";
import { createMemoryError } from "../../server/memories/errors.ts";

export default [
  defineDefect(
    "recall-searches-past-cutoff",
    "memories.recall-only-readable",
    patchMemoryServices((memories) =>
      overrideMethod("memories.recall", "getSearchScope", (_, __, memory, { depth }) => [
        memory,
        ...memories.tree.listDescendants(memory, depth ?? undefined),
      ]),
    ),
  ),
  defineDefect(
    "recall-prunes-at-cutoff",
    "memories.recall-granted-inside-cutoff",
    patchMemoryServices((memories) =>
      overrideMethod("memories.recall", "getSearchScope", (original, actor, memory, request) =>
        original(actor, memory, request).filter(
          (candidate) => candidate === memory || memories.listings.findVisibleParent(actor, candidate),
        ),
      ),
    ),
  ),
  defineDefect(
    "recall-names-hidden-children",
    "memories.recall-children-only-readable",
    patchMemoryServices((memories) =>
      overrideMethod("memories.views", "serializeAdjacentMemories", (original, actor, memory) => ({
        ...original(actor, memory),
        children: memories.tree.listChildren(memory).map((child) => memories.views.serializeSummary(actor, child)),
      })),
    ),
  ),
  defineDefect(
    "recall-names-hidden-parent",
    "memories.recall-parent-hidden",
    patchMemoryServices((memories) =>
      overrideMethod("memories.views", "serializeAdjacentMemories", (original, actor, memory) => {
        const parent = memories.tree.findParent(memory);
        return { ...original(actor, memory), parent: parent && memories.views.serializeSummary(actor, parent) };
      }),
    ),
  ),
  defineDefect(
    "recall-brings-hidden-rival",
    "memories.recall-contradiction-readable-only",
    patchMemoryServices((memories) =>
      overrideMethod("memories.recall", "findContradictions", (original, actor, ranked, request) => {
        const creator = memories.tree.findMemory(ranked[0]?.record.memoryId ?? null)?.creator;
        return original({ ...actor, id: creator?.replace("member:", "") ?? actor.id }, ranked, request);
      }),
    ),
  ),
  defineDefect(
    "prime-reads-past-cutoff",
    "memories.prime-only-readable",
    patchMemoryServices((memories) =>
      overrideMethod("memories.priming", "getSearchScope", (_, __, memory, depth) => [
        memory,
        ...memories.tree.listDescendants(memory, depth),
      ]),
    ),
  ),
  defineDefect(
    "hidden-reference-keeps-rel",
    "memories.reference-unreadable",
    overrideMethod("memories.references", "serializeReference", (original, actor, reference) => ({
      rel: reference.rel,
      ...original(actor, reference),
    })),
  ),
  defineDefect(
    "hidden-edge-keeps-rel",
    "memories.graph-unreadable-target",
    overrideMethod("memories.graph", "buildEdge", (original, actor, node, reference) => ({
      ...original(actor, node, reference),
      rel: reference.rel,
    })),
  ),
  defineDefect(
    "hidden-target-is-a-node",
    "memories.graph-unreadable-target",
    patchMemoryServices((memories) =>
      overrideMethod("memories.graph", "findReferencedRecords", (_, __, records) =>
        records
          .flatMap(({ references }) => references)
          .flatMap((reference) => memories.references.findTarget(reference)?.head ?? [])
          .filter(({ status }) => status === "active"),
      ),
    ),
  ),
  defineDefect(
    "reference-needs-read",
    "memories.reference-write-needs-no-read",
    patchMemoryServices((memories) =>
      overrideMethod("memories.references", "mergeReferences", (original, actor, memory, requested, previous) => {
        const references = original(actor, memory, requested, previous);
        const hasUnreadableTarget = references.some(
          (reference) =>
            !previous.includes(reference) &&
            memories.references.findTarget(reference) &&
            !memories.references.findReadableTarget(actor, reference),
        );
        if (hasUnreadableTarget) throw createMemoryError("memory_not_found", "No such memory.");
        return references;
      }),
    ),
  ),
  defineDefect(
    "revision-drops-hidden-reference",
    "memories.reference-hidden-survives-revision",
    overrideMethod("memories.references", "filterHiddenReferences", () => []),
  ),
  defineDefect(
    "hidden-reference-restated",
    "memories.reference-hidden-survives-revision",
    overrideMethod("memories.references", "mergeReferences", (original, actor, memory, requested, previous) => {
      const stated = original(actor, memory, requested, []);
      return [...stated, ...original(actor, memory, [], previous)];
    }),
  ),
];
