import {
  applyIf,
  defineDefect,
  mutateSuccessResponse,
  overrideMethod,
  overrideProvider,
  rejectRoute,
  replaceWithError,
  reverseList,
  setField,
  setStatus,
  stubResponse,
} from "../../patches/index.ts";
import { MEMORY_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "consolidation-answers-202",
    "memories.consolidation-start",
    mutateSuccessResponse(MEMORY_ROUTES.consolidate, setStatus(202)),
  ),
  defineDefect(
    "consolidation-status-succeeded",
    "memories.consolidation-get",
    mutateSuccessResponse(
      MEMORY_ROUTES.consolidation,
      applyIf({ status: "completed" }, setField("status", "succeeded")),
    ),
  ),
  defineDefect(
    "consolidations-oldest-first",
    "memories.consolidation-list",
    mutateSuccessResponse(MEMORY_ROUTES.consolidations, reverseList("data")),
  ),
  defineDefect(
    "exhausted-consolidation-completed",
    "memories.consolidation-stopped",
    mutateSuccessResponse(MEMORY_ROUTES.consolidation, applyIf({ status: "stopped" }, setField("status", "completed"))),
  ),
  defineDefect(
    "consolidation-changes-only-created",
    "memories.consolidation-changes",
    overrideMethod("memories.consolidations", "listChangedVersions", (original, memory, run) =>
      original(memory, run).filter(({ version }) => version === 1),
    ),
  ),
  defineDefect(
    "consolidation-record-without-run",
    "memories.consolidation-writer",
    overrideMethod("memories.consolidations", "buildWriter", (_, memory) => ({
      kind: "provider",
      id: memory.provider,
    })),
  ),
  defineDefect(
    "revert-keeps-created-records",
    "memories.consolidation-revert",
    overrideMethod("memories.consolidations", "undoChange", (original, memory, run, change) =>
      change.kind === "created" ? undefined : original(memory, run, change),
    ),
  ),
  defineDefect(
    "revert-erases-created-records",
    "memories.consolidation-revert-appends",
    overrideMethod("memories.consolidations", "undoChange", (original, memory, run, change) =>
      change.kind === "created" ? void memory.records.delete(change.record.id) : original(memory, run, change),
    ),
  ),
  defineDefect(
    "declared-trigger-refused",
    "memories.consolidation-trigger-only",
    overrideProvider({ consolidate: "trigger" }),
    rejectRoute(MEMORY_ROUTES.consolidate, 422, "memory_unsupported"),
  ),
  defineDefect(
    "memory-moved-while-consolidating",
    "memories.error-busy",
    overrideMethod("memories.tree", "requireIdle", () => {}),
  ),
  defineDefect(
    "revert-leaves-records-forgotten",
    "memories.consolidation-revert",
    overrideMethod("memories.consolidations", "undoChange", (original, memory, run, change) =>
      change.kind === "forgotten" ? undefined : original(memory, run, change),
    ),
  ),
  defineDefect(
    "consolidation-refuses-any-budget",
    "memories.consolidation-start",
    stubResponse(MEMORY_ROUTES.consolidate, ({ body }) => body?.budget, replaceWithError(422, "memory_invalid")),
  ),
];
