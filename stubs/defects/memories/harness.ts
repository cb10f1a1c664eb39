import {
  defineDefect,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  patchMemoryServices,
  setField,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_ROUTES } from "../../patches/routes.ts";
import { getPrincipal } from "../../server/memories/model.ts";

export default [
  defineDefect(
    "harness-memories-data-null-when-empty",
    "memories.harness-read",
    mutateSuccessResponse(
      HARNESS_ROUTES.readMemories,
      updateField("data", (data) => (data.length > 0 ? data : null)),
    ),
  ),
  defineDefect(
    "harness-observe-off-at-first",
    "memories.observe-on-by-default",
    overrideMethod("memories.settings", "getDefaultSettings", (original) => ({ ...original(), observe: false })),
  ),
  defineDefect(
    "harness-memories-entry-points-only",
    "memories.harness-data-from-grants",
    patchMemoryServices((memories) =>
      overrideMethod("memories.settings", "listDirectlyGrantedMemories", (_, agent) =>
        memories.listings.listEntryPoints(agent),
      ),
    ),
  ),
  defineDefect(
    "harness-memories-deepest-first",
    "memories.harness-data-order",
    overrideMethod("memories.settings", "listDirectlyGrantedMemories", (original, agent) =>
      original(agent).toReversed(),
    ),
  ),
  defineDefect(
    "harness-default-never-cleared",
    "memories.harness-settings",
    mutateRequest(
      HARNESS_ROUTES.writeMemories,
      updateField("default_memory_id", (id) => id ?? undefined),
    ),
  ),
  defineDefect(
    "harness-default-flag-always-false",
    "memories.harness-settings",
    mutateSuccessResponse(
      [HARNESS_ROUTES.readMemories, HARNESS_ROUTES.writeMemories],
      setField("data.*.default", false),
    ),
  ),
  defineDefect(
    "harness-default-unchecked",
    "memories.default-must-be-writable",
    overrideMethod("memories.settings", "validateDefaultMemory", () => {}),
  ),
  defineDefect(
    "harness-default-grants-all",
    "memories.harness-settings-grant-nothing",
    patchMemoryServices((memories) =>
      overrideMethod("memories.settings", "updateSettings", (original, agent, request) => {
        original(agent, request);
        const memory = memories.tree.findMemory(request.default_memory_id ?? null);
        if (memory)
          memories.grants.createGrant(memory, {
            principal: getPrincipal(agent),
            privileges: ["read", "write", "create"],
          });
      }),
    ),
  ),
  defineDefect(
    "task-memory-checked-for-caller",
    "memories.task-memory-not-found",
    patchMemoryServices((memories) =>
      overrideMethod(
        "memories.turns",
        "requireAgentAccess",
        (_, task, id) =>
          void memories.access.authorizeOperation(memories.members.getHumanActor(task.caller), id, "see"),
      ),
    ),
  ),
  defineDefect(
    "task-memory-found-by-name",
    "memories.task-memory-by-id-only",
    patchMemoryServices((memories) =>
      overrideMethod("memories.turns", "requireAgentAccess", (original, task, id) =>
        original(task, memories.tree.listByDepth().find(({ name }) => name === id)?.id ?? id),
      ),
    ),
  ),
];
