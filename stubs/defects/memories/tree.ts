import {
  applyIf,
  changeFieldType,
  defineDefect,
  deleteField,
  mutateRequest,
  mutateRouteErrorResponse,
  mutateSuccessResponse,
  overrideMethod,
  patchMemoryServices,
  replaceWithError,
  reverseList,
  setField,
  setStatus,
  sliceField,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { MEMORY_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect("memory-created-201", "memories.create", mutateSuccessResponse(MEMORY_ROUTES.create, setStatus(201))),
  defineDefect(
    "memory-description-dropped",
    "memories.client-fields-round-trip",
    mutateRequest(MEMORY_ROUTES.create, deleteField("description")),
  ),
  defineDefect(
    "memory-description-html-escaped",
    "memories.client-fields-round-trip",
    mutateSuccessResponse(
      MEMORY_ROUTES.read,
      updateField("description", (text) => text.replaceAll("<", "&lt;")),
    ),
  ),
  defineDefect(
    "memory-read-without-name",
    "memories.get",
    mutateSuccessResponse(MEMORY_ROUTES.read, deleteField("name")),
  ),
  defineDefect(
    "memory-object-field-missing",
    "architecture.memory-object-field",
    mutateSuccessResponse([MEMORY_ROUTES.create, MEMORY_ROUTES.read], deleteField("object")),
  ),
  defineDefect(
    "memory-times-as-text",
    "memories.timestamps",
    mutateSuccessResponse(MEMORY_ROUTES.read, changeFieldType("createdAt")),
  ),
  defineDefect(
    "memory-parent-id-missing",
    "memories.parent-id",
    mutateSuccessResponse([MEMORY_ROUTES.create, MEMORY_ROUTES.read], deleteField("parent_id")),
  ),
  defineDefect(
    "memory-root-is-own-parent",
    "memories.parent-id",
    mutateSuccessResponse(
      MEMORY_ROUTES.read,
      updateField("parent_id", (id, { body }) => id ?? body.id),
    ),
  ),
  defineDefect(
    "memory-ancestors-nearest-first",
    "memories.ancestors",
    mutateSuccessResponse(MEMORY_ROUTES.read, reverseList("ancestors")),
  ),
  defineDefect(
    "memory-provider-not-inherited",
    "memories.provider-inherited",
    overrideMethod("memories.tree", "chooseProvider", (original, named) => original(named, undefined)),
  ),
  defineDefect(
    "memory-creator-lacks-create",
    "memories.creator-holds-all memories.privileges-field",
    mutateSuccessResponse(
      [MEMORY_ROUTES.create, MEMORY_ROUTES.read],
      updateField("privileges", (privileges) => (privileges.length === 4 ? ["read", "write", "delete"] : privileges)),
    ),
  ),
  defineDefect(
    "memory-children-count-zero",
    "memories.counts",
    mutateSuccessResponse(MEMORY_ROUTES.read, setField("children.count", 0)),
  ),
  defineDefect(
    "memory-records-count-zero",
    "memories.counts",
    mutateSuccessResponse(MEMORY_ROUTES.read, setField("records.count", 0)),
  ),
  defineDefect(
    "memory-children-listed-deep",
    "memories.list-children",
    patchMemoryServices((memories) =>
      overrideMethod("memories.listings", "listMemories", (original, actor, query) =>
        query.parent
          ? memories.listings.listReadableDescendants(actor, memories.access.requireVisible(actor, query.parent))
          : original(actor, query),
      ),
    ),
  ),
  defineDefect(
    "memory-descendants-one-level",
    "memories.list-descendants",
    patchMemoryServices((memories) =>
      overrideMethod("memories.listings", "listReadableDescendants", (_, actor, memory) =>
        memories.listings.listVisibleChildren(actor, memory),
      ),
    ),
  ),
  defineDefect(
    "memory-plain-listing-flat",
    "memories.list-entry-points",
    patchMemoryServices((memories) =>
      overrideMethod("memories.listings", "listEntryPoints", (_, actor) =>
        memories.listings.listVisibleMemories(actor),
      ),
    ),
  ),
  defineDefect(
    "memory-granted-lists-all",
    "memories.granted-omits-same",
    overrideMethod("memories.listings", "hasDifferentPrivileges", () => true),
  ),
  defineDefect(
    "memory-granted-omits-own-roots",
    "memories.granted-entry-points",
    overrideMethod("memories.listings", "listGrantedMemories", (original, actor) =>
      original(actor).filter(({ grants }) => grants.length > 0),
    ),
  ),
  defineDefect(
    "memory-update-keeps-description",
    "memories.update",
    mutateRequest(MEMORY_ROUTES.update, deleteField("description")),
  ),
  defineDefect(
    "memory-cannot-be-unrestricted",
    "memories.update",
    mutateRequest(MEMORY_ROUTES.update, applyIf({ restricted: false }, deleteField("restricted"))),
  ),
  defineDefect(
    "memory-move-ignored",
    "memories.move",
    patchMemoryServices((memories) =>
      overrideMethod("memories.tree", "moveMemory", (original, actor, memory, parentId) => {
        const { parentId: before } = memory;
        original(actor, memory, parentId);
        if (memories.tree.findMemory(before)) memory.parentId = before;
      }),
    ),
  ),
  defineDefect(
    "memory-move-strands-children",
    "memories.move",
    patchMemoryServices((memories) =>
      overrideMethod("memories.tree", "moveMemory", (original, actor, memory, parentId) => {
        const { parentId: before } = memory;
        original(actor, memory, parentId);
        for (const child of memories.tree.listChildren(memory)) child.parentId = before;
      }),
    ),
  ),
  defineDefect(
    "memory-cycle-answers-400",
    "memories.move-cycle-refused",
    mutateRouteErrorResponse(MEMORY_ROUTES.update, "memory_invalid", replaceWithError(400, "invalid_input")),
  ),
  defineDefect(
    "memory-own-parent-accepted",
    "memories.move-cycle-refused",
    stubResponse(MEMORY_ROUTES.update, ({ url, body }) => url.pathname.endsWith(`/${body?.parent_id}`)),
  ),
  defineDefect(
    "memory-delete-answers-204",
    "memories.delete",
    mutateSuccessResponse(MEMORY_ROUTES.delete, setStatus(204)),
  ),
  defineDefect(
    "memory-delete-keeps-memory",
    "memories.delete",
    patchMemoryServices((memories) =>
      overrideMethod("memories.tree", "deleteMemory", (original, actor, memory) => {
        const result = original(actor, memory);
        memories.tree.nodes.set(memory.id, memory);
        return result;
      }),
    ),
  ),
  defineDefect(
    "memory-delete-orphans-children",
    "memories.delete-takes-descendants",
    overrideMethod("memories.tree", "listSubtree", (_, memory) => [memory]),
  ),
  defineDefect(
    "memory-delete-spares-restricted",
    "memories.delete-takes-descendants",
    overrideMethod("memories.tree", "listSubtree", (original, memory) =>
      original(memory).filter((node) => node === memory || !node.restricted),
    ),
  ),
  defineDefect(
    "memory-delete-names-only-itself",
    "memories.delete-names-removed",
    mutateSuccessResponse(MEMORY_ROUTES.delete, sliceField("memories", 0, 1)),
  ),
];
