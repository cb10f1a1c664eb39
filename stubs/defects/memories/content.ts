import {
  createStatefulPatch,
  defineDefect,
  deleteField,
  filterList,
  type Json,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  patchMemoryServices,
  patchServices,
  replaceWithError,
  type ServerPatch,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { RECORD_ROUTES } from "../../patches/routes.ts";

function transformRequestParts(transform: (parts: Json[]) => Json[]): ServerPatch {
  return mutateRequest(
    RECORD_ROUTES.remember,
    updateField("content", (content) => (Array.isArray(content) ? transform(content) : content)),
  );
}

function hasMultipleTextParts(parts: Json[]): boolean {
  return parts.length > 1 && parts.every((part) => part.type === "text" && !part.role);
}

export default [
  defineDefect(
    "record-parts-sorted",
    "memories.content-order",
    transformRequestParts((parts) =>
      hasMultipleTextParts(parts) ? parts.toSorted((a, b) => a.text.localeCompare(b.text)) : parts,
    ),
  ),
  defineDefect(
    "record-parts-merged",
    "memories.content-parts-not-merged",
    transformRequestParts((parts) =>
      hasMultipleTextParts(parts) ? [{ type: "text", text: parts.map((part) => part.text).join("\n") }] : parts,
    ),
  ),
  defineDefect(
    "unknown-part-role-dropped",
    "memories.malformed-part-refused",
    mutateRequest(
      RECORD_ROUTES.remember,
      updateField("content.*.role", (role) =>
        ["user", "assistant", "system", "tool"].includes(role) ? role : undefined,
      ),
    ),
  ),
  defineDefect(
    "part-role-lost",
    "memories.part-role",
    mutateSuccessResponse(RECORD_ROUTES.read, deleteField("content.*.role")),
  ),
  defineDefect(
    "part-name-lost",
    "memories.part-name",
    mutateRequest(RECORD_ROUTES.remember, deleteField("content.*.name")),
  ),
  defineDefect(
    "extension-part-dropped",
    "memories.extension-part-carried",
    transformRequestParts((parts) => parts.filter((part) => !part.type.startsWith("x."))),
  ),
  defineDefect(
    "part-bytes-of-text-empty",
    "memories.part-bytes-not-a-file",
    overrideMethod("memories.content", "getPartFile", (original, recordData, index) =>
      recordData.content[Number(index)]?.type === "text"
        ? { name: "", mediaType: "text/plain", bytes: new Uint8Array() }
        : original(recordData, index),
    ),
  ),
  defineDefect(
    "unknown-record-type-left-out-of-list",
    "memories.unknown-type-carried",
    mutateSuccessResponse(
      RECORD_ROUTES.list,
      filterList("data", (record) => !record.type.startsWith("x.")),
    ),
  ),
  defineDefect(
    "declared-media-refused",
    "memories.file-part",
    stubResponse(
      RECORD_ROUTES.remember,
      ({ body }) => body.content?.[1]?.file,
      replaceWithError(422, "memory_unsupported"),
    ),
  ),
  defineDefect(
    "file-part-name-from-client",
    "memories.file-part-completed",
    mutateSuccessResponse(
      RECORD_ROUTES.remember,
      updateField("content.1.file", (file, { call }) => ({ ...file, ...call.body.content[1].file })),
    ),
  ),
  defineDefect(
    "file-part-without-size",
    "memories.file-part-completed",
    mutateSuccessResponse(RECORD_ROUTES.remember, deleteField("content.*.file.bytes")),
  ),
  defineDefect(
    "stated-file-text-called-derived",
    "memories.file-part-text",
    mutateSuccessResponse(
      RECORD_ROUTES.remember,
      updateField("content.*.text_source", () => "derived"),
    ),
  ),
  defineDefect(
    "file-text-not-searched",
    "memories.file-part-text-searched",
    overrideMethod("memories.signals", "getSearchableText", (original, record) =>
      original({ ...record, content: record.content.filter((part) => !part.file) }),
    ),
  ),
  defineDefect(
    "part-bytes-decoded-as-text",
    "memories.part-bytes",
    mutateSuccessResponse(
      RECORD_ROUTES.partBytes,
      updateField("", (bytes) => Buffer.from(bytes).toString()),
    ),
  ),
  defineDefect(
    "declared-media-not-described",
    "memories.file-described",
    overrideMethod("memories.content", "describeFile", () => undefined),
  ),
  defineDefect(
    "history-names-newest-file",
    "memories.file-record-revised",
    mutateSuccessResponse(
      RECORD_ROUTES.history,
      updateField("data.*.content.*.file", (file, { body }) => body.data.at(-1).content[0]?.file ?? file),
    ),
  ),
  defineDefect(
    "forgotten-file-still-served",
    "memories.file-record-forgotten",
    patchServices(({ memories: { records } }) => {
      records.getRecordWithFiles = records.getRecord;
    }),
  ),
  defineDefect(
    "erased-file-still-served",
    "memories.file-erased",
    createStatefulPatch(() => {
      const erasedRecords = new Map<string, Json>();
      return [
        overrideMethod("memories.store", "removeRecord", (original, version) => {
          erasedRecords.set(version.id, version);
          original(version);
        }),
        overrideMethod(
          "memories.records",
          "getRecordWithFiles",
          (original, memory, id, request) => erasedRecords.get(id) ?? original(memory, id, request),
        ),
      ];
    }),
  ),
  defineDefect(
    "undeclared-media-kept",
    "memories.media-not-kept-refused",
    overrideMethod("memories.content", "requireSupportedMediaType", () => {}),
  ),
  defineDefect(
    "revision-drops-unkept-file",
    "memories.media-not-kept-refused",
    overrideMethod("memories.records", "reviseRecord", (original, actor, memory, id, request) => {
      try {
        return original(actor, memory, id, request);
      } catch (error) {
        if (!Array.isArray(request.content)) throw error;
        return original(actor, memory, id, {
          ...request,
          content: request.content.filter(({ type }) => type !== "file"),
        });
      }
    }),
  ),
  defineDefect(
    "part-bytes-of-replaced-file",
    "memories.part-bytes",
    patchMemoryServices(({ store }) =>
      overrideMethod("memories.records", "getRecordWithFiles", (original, memory, id, request) => {
        const currentVersion = original(memory, id, request);
        const [first] = store.requireRecord(memory, id).previousVersions;
        const [bytes] = first?.files.values() ?? [];
        return bytes
          ? { ...currentVersion, files: new Map([...currentVersion.files.keys()].map((file) => [file, bytes])) }
          : currentVersion;
      }),
    ),
  ),
  defineDefect(
    "episode-parts-typed-as-input",
    "memories.content-always-list",
    overrideMethod("memories.views", "serializeRecord", (original, actor, record) => {
      const content = record.content.map((part) => ({ ...part, type: "input_text" }));
      return original(actor, record.attributes.response_id ? { ...record, content } : record);
    }),
  ),
];
