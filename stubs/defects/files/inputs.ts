import {
  changeFieldType,
  defineDefect,
  deleteField,
  type InterceptedRequest,
  type Json,
  mutateErrorResponse,
  mutateSuccessResponse,
  overrideMethod,
  rejectRoute,
  replaceWithError,
  type ServerPatch,
  setField,
  setStatus,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { FILE_ROUTES, RESPONSE_ROUTES } from "../../patches/routes.ts";
import type { InputFile } from "../../server/tasks/types.ts";
import { corruptInputFile } from "./helpers.ts";

function rejectInputParts(type: string, field: string): ServerPatch {
  const hasPart = ({ body }: InterceptedRequest): boolean =>
    [body?.input]
      .flat()
      .some((item) => [item?.content].flat().some((part: Json) => part?.type === type && part[field]));
  return stubResponse(RESPONSE_ROUTES.create, hasPart, replaceWithError(400, "invalid_input"));
}

function rejectUploads(predicate: (form: string) => boolean): ServerPatch {
  return stubResponse(
    FILE_ROUTES.upload,
    ({ body }) => predicate(Buffer.from(body ?? "").toString()),
    replaceWithError(400, "invalid_input"),
  );
}

const truncateFile = ({ bytes }: InputFile): Partial<InputFile> => ({ bytes: bytes.subarray(0, -4) });
const clearFile = (): Partial<InputFile> => ({ bytes: new Uint8Array() });
const decodeAsText = ({ bytes }: InputFile): Partial<InputFile> => ({
  bytes: Buffer.from(Buffer.from(bytes).toString()),
});

export default [
  defineDefect("inline-file-refused", "files.inline-accepted", rejectInputParts("input_file", "file_data")),
  defineDefect("file-id-refused", "files.file-id-accepted", rejectInputParts("input_file", "file_id")),
  defineDefect("inline-image-refused", "tasks.input-image-inline", rejectInputParts("input_image", "image_url")),
  defineDefect("image-id-refused", "tasks.input-image-by-id", rejectInputParts("input_image", "file_id")),
  defineDefect("inline-file-cut-short", "files.inline-reaches-agent", corruptInputFile("file_data", truncateFile)),
  defineDefect("inline-file-emptied", "files.inline-reaches-agent", corruptInputFile("file_data", clearFile)),
  defineDefect("inline-file-read-as-text", "files.inline-reaches-agent", corruptInputFile("file_data", decodeAsText)),
  defineDefect("uploaded-file-emptied", "files.file-id-reaches-agent", corruptInputFile("file_id", clearFile)),
  defineDefect("uploaded-file-read-as-text", "files.file-id-reaches-agent", corruptInputFile("file_id", decodeAsText)),
  defineDefect("upload-not-served", "files.upload", rejectRoute(FILE_ROUTES.upload, 404, "not_found")),
  defineDefect("upload-answers-201", "files.upload", mutateSuccessResponse(FILE_ROUTES.upload, setStatus(201))),
  defineDefect(
    "upload-refuses-non-ascii-name",
    "files.upload",
    rejectUploads((form) => /filename="[^"]*[^ -~][^"]*"/.test(form)),
  ),
  defineDefect(
    "upload-needs-purpose",
    "files.upload-purpose-optional",
    rejectUploads((form) => !form.includes('name="purpose"')),
  ),
  defineDefect(
    "upload-without-filename",
    "files.upload-object",
    mutateSuccessResponse(FILE_ROUTES.upload, deleteField("filename")),
  ),
  defineDefect(
    "upload-time-as-string",
    "files.upload-object",
    mutateSuccessResponse(FILE_ROUTES.upload, changeFieldType("created_at")),
  ),
  defineDefect(
    "upload-without-object",
    "architecture.file-object-field",
    mutateSuccessResponse(FILE_ROUTES.upload, deleteField("object")),
  ),
  defineDefect(
    "upload-id-unprefixed",
    "architecture.file-id-prefix",
    mutateSuccessResponse(
      FILE_ROUTES.upload,
      updateField("id", (id) => id.replace("file_", "")),
    ),
    overrideMethod("uploads", "getUpload", (original, caller, id, param) => original(caller, `file_${id}`, param)),
  ),
  defineDefect(
    "upload-stored-as-text",
    "files.upload-not-truncated",
    // A large upload is streamed to disk, and so is not decoded.
    overrideMethod("uploads", "createUpload", (original, caller, file) =>
      original(caller, file.bytes.length > 64 * 1024 ? file : { ...file, ...decodeAsText(file) }),
    ),
  ),
  defineDefect(
    "upload-size-in-characters",
    "files.upload-not-truncated",
    overrideMethod("uploads", "serializeUpload", (original, upload) => ({
      ...original(upload),
      bytes: Buffer.from(upload.bytes).toString().length,
    })),
  ),
  defineDefect(
    "large-upload-cut-short",
    "files.upload-not-truncated",
    overrideMethod("uploads", "createUpload", (original, caller, file) =>
      original(caller, { ...file, bytes: file.bytes.subarray(0, 65_536) }),
    ),
  ),
  defineDefect(
    "large-upload-answers-400",
    "files.upload-too-large",
    mutateErrorResponse("file_too_large", setStatus(400)),
  ),
  defineDefect(
    "large-upload-generic-code",
    "files.upload-too-large",
    mutateErrorResponse("file_too_large", setField("error.code", "invalid_input")),
  ),
  defineDefect(
    "large-upload-without-limit",
    "files.upload-too-large-detail",
    mutateErrorResponse("file_too_large", setField("error.detail", null)),
  ),
];
