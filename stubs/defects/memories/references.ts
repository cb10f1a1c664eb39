import {
  defineDefect,
  deleteField,
  type Json,
  mutateRequest,
  overrideMethod,
  patchMemoryServices,
  replaceWithError,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { RECORD_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "unknown-rel-renamed",
    "memories.reference-round-trip",
    mutateRequest(
      RECORD_ROUTES.remember,
      updateField("references.*.rel", (rel) =>
        /^(derived_from|part_of|about|subject|object|contradicts)$/.test(rel) ? rel : "related",
      ),
    ),
  ),
  defineDefect(
    "reference-forced-into-own-memory",
    "memories.reference-across-memories",
    mutateRequest(RECORD_ROUTES.remember, deleteField("references.*.memory_id")),
  ),
  defineDefect(
    "reference-needs-memory-id",
    "memories.reference-same-memory-default",
    stubResponse(
      RECORD_ROUTES.remember,
      ({ body }) => body.references?.some((reference: Json) => !reference.memory_id),
      replaceWithError(422, "memory_invalid"),
    ),
  ),
  defineDefect(
    "second-object-accepted",
    "memories.one-subject-one-object",
    overrideMethod("memories.references", "requireAtMostOne", (original, references, rel) =>
      rel === "subject" ? original(references, rel) : undefined,
    ),
  ),
  defineDefect(
    "dangling-reference-keeps-its-memory",
    "memories.reference-unknown-same-as-forbidden",
    patchMemoryServices(({ references }) =>
      overrideMethod("memories.references", "serializeReference", (original, actor, reference) =>
        references.findTarget(reference) ? original(actor, reference) : { ...reference, available: false },
      ),
    ),
  ),
];
