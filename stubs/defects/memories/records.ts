import {
  applyIf,
  changeFieldType,
  defineDefect,
  deleteField,
  type Json,
  mutateErrorResponse,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  patchMemoryServices,
  patchServices,
  type ServerPatch,
  setField,
  setStatus,
  sliceField,
  updateField,
} from "../../patches/index.ts";
import { MEMORY_ROUTES, RECORD_ROUTES } from "../../patches/routes.ts";
import { dropUtcOffset } from "../../patches/text.ts";
import { ignoreQueryParameter } from "./helpers.ts";

/** Copies a value from the request body into `field` of the response. */
function echoRequestField(route: string, field: string, getRequestValue: (body: Json) => unknown): ServerPatch {
  return mutateSuccessResponse(
    route,
    updateField(field, (serverValue, { call }) => getRequestValue(call.body) ?? serverValue),
  );
}

export default [
  defineDefect(
    "remember-answers-201",
    "memories.remember",
    mutateSuccessResponse(RECORD_ROUTES.remember, setStatus(201)),
  ),
  defineDefect(
    "remember-collapses-whitespace",
    "memories.remember",
    overrideMethod("memories.content", "buildTextParts", (original, text) => original(text.replace(/\s+/g, " "))),
  ),
  defineDefect(
    "recalled-record-without-memory-id",
    "memories.record-required-fields",
    mutateSuccessResponse(MEMORY_ROUTES.recall, deleteField("results.*.record.memory_id")),
  ),
  defineDefect(
    "record-read-without-content",
    "memories.record-get",
    mutateSuccessResponse(RECORD_ROUTES.read, applyIf({ version: 1, type: "fact" }, setField("content", []))),
  ),
  defineDefect(
    "graph-record-content-a-string",
    "memories.content-always-list",
    mutateSuccessResponse(
      MEMORY_ROUTES.graph,
      updateField("nodes.*.record.content", (parts) => parts[0]?.text ?? ""),
    ),
  ),
  defineDefect(
    "record-trust-taken-from-writer",
    "memories.trust-untrusted",
    echoRequestField(RECORD_ROUTES.remember, "trust", (body) => body.trust),
  ),
  defineDefect(
    "record-attributes-stringified",
    "memories.attributes-round-trip",
    mutateRequest(RECORD_ROUTES.remember, changeFieldType("attributes.rate"), changeFieldType("attributes.site")),
  ),
  defineDefect(
    "record-writer-taken-from-request",
    "memories.writer-stamped",
    echoRequestField(RECORD_ROUTES.remember, "written_by", (body) => body.written_by),
  ),
  defineDefect(
    "revision-writer-taken-from-request",
    "memories.writer-stamped",
    echoRequestField(RECORD_ROUTES.revise, "written_by", (body) => body.written_by),
  ),
  defineDefect(
    "record-writer-type-user",
    "memories.writer-kinds",
    mutateSuccessResponse(RECORD_ROUTES.list, setField("data.*.written_by.type", "user")),
  ),
  defineDefect(
    "stated-record-written-by-provider",
    "memories.key-acts-as-member",
    mutateSuccessResponse(RECORD_ROUTES.remember, setField("written_by.kind", "provider")),
  ),
  defineDefect(
    "record-title-merged-into-content",
    "memories.title-round-trip",
    mutateRequest(
      RECORD_ROUTES.remember,
      applyIf(
        ({ body }) => body.title && typeof body.content === "string",
        updateField("content", (text, { body }) => `${body.title}\n${text}`),
      ),
    ),
  ),
  defineDefect(
    "lone-title-copied-to-content",
    "memories.title-alone",
    mutateRequest(
      RECORD_ROUTES.remember,
      updateField("", (body) => ({ content: body.title, ...body })),
    ),
  ),
  defineDefect(
    "record-title-cut-at-255",
    "memories.title-length",
    mutateRequest(RECORD_ROUTES.remember, sliceField("title", 0, 255)),
  ),
  defineDefect(
    "empty-record-stored",
    "memories.empty-record-refused",
    overrideMethod("memories.records", "requireNonEmpty", () => {}),
  ),
  defineDefect(
    "link-stored-as-note",
    "memories.core-types",
    mutateRequest(RECORD_ROUTES.remember, applyIf({ type: "link" }, setField("type", "note"))),
  ),
  defineDefect(
    "valid-time-offset-dropped",
    "memories.valid-time",
    mutateRequest(RECORD_ROUTES.remember, updateField("time.valid_to", dropUtcOffset)),
  ),
  defineDefect(
    "first-version-supersedes-zero",
    "memories.first-version",
    mutateSuccessResponse(RECORD_ROUTES.remember, setField("supersedes", 0)),
  ),
  defineDefect(
    "written-at-taken-from-request",
    "memories.written-at-stamped",
    echoRequestField(RECORD_ROUTES.remember, "time.written_at", (body) => body.time?.written_at),
  ),
  defineDefect(
    "stated-record-follows-its-memory",
    "memories.follows-not-on-stated",
    mutateSuccessResponse(RECORD_ROUTES.read, setField("follows", { kind: "memory", id: "self", name: "Notes" })),
  ),
  defineDefect(
    "episode-revisable",
    "memories.episode-append-only",
    overrideMethod("memories.records", "requireRevisable", () => {}),
  ),
  defineDefect(
    "record-list-takes-in-children",
    "memories.record-list",
    patchMemoryServices(({ tree }) =>
      overrideMethod("memories.records", "selectRecords", (original, memory, request) =>
        [memory, ...tree.listChildren(memory)].flatMap((scopedMemory) => original(scopedMemory, request)),
      ),
    ),
  ),
  defineDefect(
    "record-pages-overlap",
    "memories.record-list-paging",
    mutateSuccessResponse(
      RECORD_ROUTES.list,
      updateField("next", (next) => next && String(next - 1)),
    ),
  ),
  defineDefect(
    "record-list-ignores-type",
    "memories.record-list-type",
    ignoreQueryParameter(RECORD_ROUTES.list, "type"),
  ),
  defineDefect(
    "unknown-record-is-unknown-memory",
    "memories.error-record-not-found",
    mutateErrorResponse("memory_record_not_found", setField("error.code", "memory_not_found")),
  ),
  defineDefect(
    "record-found-through-parent",
    "memories.record-id-confined",
    patchServices(({ memories: { store, tree } }) => {
      store.findRecord = (memory, id) =>
        [memory, ...tree.listChildren(memory)].map((scopedMemory) => scopedMemory.records.get(id)).find(Boolean);
    }),
  ),
  defineDefect(
    "long-record-pages-cut-short",
    "memories.record-list",
    overrideMethod("memories.records", "listRecords", (original, actor, memory, request) => {
      const page = original(actor, memory, request);
      // `next` is still computed from the requested `limit`.
      return { ...page, data: page.data.slice(0, 5) };
    }),
  ),
];
