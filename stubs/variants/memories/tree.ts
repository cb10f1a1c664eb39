import {
  applyIf,
  createStatefulPatch,
  defineVariant,
  deleteField,
  mutateErrorResponse,
  mutateSuccessResponse,
  overrideMethod,
  patchMemoryServices,
  replaceWithError,
  reverseList,
  setField,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { MEMORY_ROUTES } from "../../patches/routes.ts";

export default [
  defineVariant(
    "memories-placed-under-own-root",
    patchMemoryServices((memories) =>
      overrideMethod("memories.tree", "createMemory", (original, actor, request) => {
        const root =
          memories.listings.listEntryPoints(actor).find(({ name }) => name === actor.id) ??
          original(actor, { name: actor.id });
        return original(actor, { ...request, parent_id: request.parent_id ?? root.id });
      }),
    ),
  ),
  defineVariant(
    "memory-record-counts-null",
    mutateSuccessResponse(MEMORY_ROUTES.read, setField("records.count", null)),
  ),
  defineVariant(
    "memory-answers-least",
    mutateSuccessResponse([MEMORY_ROUTES.delete], deleteField("memories")),
    mutateSuccessResponse(MEMORY_ROUTES.read, deleteField("createdAt"), deleteField("updatedAt")),
    mutateSuccessResponse(MEMORY_ROUTES.grants, deleteField("data.*.inherited")),
  ),
  defineVariant(
    "memory-listings-reversed",
    mutateSuccessResponse(
      MEMORY_ROUTES.list,
      applyIf(({ call }) => !call.url.searchParams.has("granted"), reverseList("data")),
    ),
  ),
  defineVariant(
    "memory-creator-grant-listed",
    mutateSuccessResponse(
      MEMORY_ROUTES.grants,
      updateField("data", (grants, { call }) => [
        {
          id: "creator",
          memory_id: call.url.pathname.split("/")[3],
          principal: "member:creator",
          privileges: ["read", "write", "create", "delete"],
        },
        ...grants,
      ]),
    ),
  ),
  defineVariant(
    "memory-grants-stay-in-scope",
    stubResponse(
      MEMORY_ROUTES.grant,
      ({ body }) => String(body?.principal).startsWith("member:user_"),
      replaceWithError(422, "memory_invalid"),
    ),
  ),
  defineVariant(
    "harness-memories-from-granted-listing",
    patchMemoryServices((memories) =>
      overrideMethod("memories.settings", "listDirectlyGrantedMemories", (_, agent) =>
        memories.listings.listGrantedMemories(agent),
      ),
    ),
  ),
  defineVariant(
    "task-memory-must-be-writable",
    patchMemoryServices((memories) =>
      overrideMethod(
        "memories.turns",
        "requireAgentAccess",
        (_, task, id) => void memories.access.authorizeOperation(memories.turns.getAgent(task), id, "remember"),
      ),
    ),
  ),
  defineVariant(
    "memory-grant-ids-are-principals",
    overrideMethod("memories.grants", "serializeGrant", (original, grant, ...rest) =>
      original({ ...grant, id: grant.principal }, ...rest),
    ),
    overrideMethod("memories.grants", "revokeGrant", (original, memory, id) => ({
      ...original(memory, memory.grants.find(({ principal }) => principal === id)?.id ?? id),
      id,
    })),
  ),
  defineVariant(
    "unknown-memory-named-in-error",
    overrideMethod("memories.tree", "createMemoryId", (original) => `${original().replace(/\d/g, "x")}:node`),
    mutateErrorResponse(
      "memory_not_found",
      updateField(
        "error.message",
        (_, { call }) => `No such memory: ${decodeURIComponent(call.url.pathname.split("/")[3] ?? "")}`,
      ),
    ),
  ),
  defineVariant(
    "only-the-closing-message-is-recorded",
    createStatefulPatch(({ output }) =>
      overrideMethod("agent", "emitReply", async (original, task, ...rest) => {
        await original(task, ...rest);
        await output.streamMessage(task, ["That is everything."]);
      }),
    ),
  ),
];
