import {
  applyIf,
  defineDefect,
  filterList,
  mutateSuccessResponse,
  overrideMethod,
  overrideProvider,
  patchMemoryServices,
  setField,
  updateField,
} from "../../patches/index.ts";
import { MEMORY_ROUTES, RECORD_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "core-types-not-listed",
    "memories.types-list",
    overrideProvider({ types: false }),
    mutateSuccessResponse(MEMORY_ROUTES.types, setField("data", [])),
  ),
  defineDefect(
    "extension-type-unprefixed",
    "memories.extension-type-prefix",
    mutateSuccessResponse(
      MEMORY_ROUTES.types,
      updateField("data.*.type", (type) => type.replace(/^x\./, "")),
    ),
  ),
  defineDefect(
    "extension-record-not-versioned",
    "memories.extension-record",
    mutateSuccessResponse(
      RECORD_ROUTES.revise,
      applyIf(({ body }) => body.type.startsWith("x."), setField("version", 1)),
    ),
  ),
  defineDefect(
    "operation-answers-bare-result",
    "memories.operation-run",
    mutateSuccessResponse(
      RECORD_ROUTES.operate,
      updateField("", (body) => body.result),
    ),
  ),
  defineDefect(
    "operation-finds-record-in-any-memory",
    "memories.error-record-not-found",
    patchMemoryServices(({ tree }) =>
      overrideMethod("memories.types", "runOperation", (original, actor, memory, id, name) =>
        original(actor, tree.listByDepth().find(({ records }) => records.has(id)) ?? memory, id, name),
      ),
    ),
  ),
  defineDefect(
    "declared-types-not-listed",
    "memories.types-list",
    mutateSuccessResponse(
      MEMORY_ROUTES.types,
      filterList("data", ({ core }) => core),
    ),
  ),
];
