import { applyIf, defineDefect, deleteField, mutateRequest } from "../../patches/index.ts";
import { MEMORY_ROUTES, RECORD_ROUTES } from "../../patches/routes.ts";
import { applyBodyDefaults } from "./helpers.ts";

export default [
  defineDefect(
    "memory-update-resets-restricted",
    "memories.update",
    applyBodyDefaults(MEMORY_ROUTES.update, { restricted: false }),
  ),
  defineDefect(
    "empty-memory-description-ignored",
    "memories.update",
    mutateRequest(MEMORY_ROUTES.update, applyIf({ description: "" }, deleteField("description"))),
  ),
  defineDefect(
    "null-parent-id-ignored",
    "memories.move",
    mutateRequest(MEMORY_ROUTES.update, applyIf({ parent_id: null }, deleteField("parent_id"))),
  ),
  defineDefect(
    "empty-references-ignored",
    "memories.revise",
    mutateRequest(
      RECORD_ROUTES.revise,
      applyIf(({ body }) => body?.references?.length === 0, deleteField("references")),
    ),
  ),
  defineDefect(
    "revision-drops-attributes",
    "memories.omitted-fields-kept",
    applyBodyDefaults(RECORD_ROUTES.revise, { attributes: {} }),
  ),
];
