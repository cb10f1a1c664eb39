import {
  applyIf,
  createStatefulPatch,
  defineDefect,
  interceptRequest,
  mutateErrorResponse,
  mutateSuccessResponse,
  overrideMethod,
  rejectRoute,
  replaceWithError,
  type ServerPatch,
  setField,
  setHeader,
  setStatus,
  updateField,
} from "../../patches/index.ts";
import { FILE_ROUTES } from "../../patches/routes.ts";
import type { SessionFile } from "../../server/sessions/types.ts";

function transformDownload(transform: (bytes: Buffer) => string | Uint8Array): ServerPatch {
  return interceptRequest(FILE_ROUTES.content, async ({ request, next }) => {
    const response = await next(request);
    if (!response.ok) return response;
    response.headers.delete("content-length");
    return new Response(transform(Buffer.from(await response.arrayBuffer())), response);
  });
}

/** Caches each file on its first write, and never updates the cache. */
function cacheFirstVersion(
  createPatch: (getCachedFile: (file: SessionFile) => SessionFile) => ServerPatch,
): ServerPatch {
  return createStatefulPatch(() => {
    const fileCache = new Map<string, SessionFile>();
    return [
      overrideMethod("workspace", "putFile", (original, ...args) => {
        const file = original(...args);
        if (!fileCache.has(file.id)) fileCache.set(file.id, file);
        return file;
      }),
      createPatch((file) => fileCache.get(file.id) ?? file),
    ];
  });
}

export default [
  defineDefect("download-not-served", "files.download", rejectRoute(FILE_ROUTES.content, 404, "file_not_found")),
  defineDefect(
    "download-wrapped-in-json",
    "files.download",
    transformDownload((bytes) => JSON.stringify({ content: bytes.toString("base64") })),
  ),
  defineDefect(
    "download-read-as-text",
    "files.download",
    transformDownload((bytes) => bytes.toString()),
  ),
  defineDefect(
    "download-loses-carriage-returns",
    "files.download",
    transformDownload((bytes) => bytes.map((byte) => (byte === 13 ? 10 : byte))),
  ),
  defineDefect(
    "download-fails-on-non-ascii-name",
    "files.download",
    mutateSuccessResponse(
      FILE_ROUTES.content,
      applyIf(
        ({ headers }) => headers.get("content-disposition")?.includes("filename*"),
        replaceWithError(500, "internal_error"),
      ),
    ),
  ),
  defineDefect(
    "download-always-octet-stream",
    "files.download-content-type",
    mutateSuccessResponse(FILE_ROUTES.content, setHeader("content-type", "application/octet-stream")),
  ),
  defineDefect(
    "download-without-disposition",
    "files.download-disposition",
    mutateSuccessResponse(FILE_ROUTES.content, setHeader("content-disposition", null)),
  ),
  defineDefect(
    "download-without-nosniff",
    "files.download-nosniff",
    mutateSuccessResponse(FILE_ROUTES.content, setHeader("x-content-type-options", null)),
  ),
  defineDefect(
    "nosniff-after-another-value",
    "files.download-nosniff",
    mutateSuccessResponse(FILE_ROUTES.content, setHeader("x-content-type-options", "off, nosniff")),
  ),
  defineDefect(
    "nosniff-only-on-plain-text",
    "files.download-nosniff",
    mutateSuccessResponse(
      FILE_ROUTES.content,
      applyIf(
        ({ headers }) => !headers.get("content-type")?.startsWith("text/plain"),
        setHeader("x-content-type-options", null),
      ),
    ),
  ),
  defineDefect(
    "archive-without-version",
    "lifecycle.version-header-on-download",
    mutateSuccessResponse(FILE_ROUTES.archive, setHeader("uhp-version", null)),
  ),
  defineDefect(
    "preview-empty-pdf",
    "files.preview-unavailable",
    overrideMethod(
      "artifacts",
      "renderPreview",
      () => new Response("", { headers: { "Content-Type": "application/pdf" } }),
    ),
  ),
  defineDefect("preview-not-routed", "files.preview-unavailable", rejectRoute(FILE_ROUTES.preview, 404, "not_found")),
  defineDefect(
    "preview-generic-code",
    "files.preview-unavailable",
    mutateErrorResponse("preview_unavailable", setField("error.code", "not_implemented")),
  ),
  defineDefect(
    "preview-failure-answers-500",
    "files.preview-failed",
    mutateErrorResponse("preview_unavailable", replaceWithError(500, "preview_failed")),
  ),
  defineDefect(
    "preview-failure-generic-code",
    "files.preview-failed",
    mutateErrorResponse("preview_unavailable", setStatus(502), setField("error.code", "harness_error")),
  ),
  defineDefect("archive-not-served", "files.archive", rejectRoute(FILE_ROUTES.archive, 404, "not_found")),
  defineDefect(
    "archive-cut-short",
    "files.archive-complete",
    mutateSuccessResponse(
      FILE_ROUTES.archive,
      updateField("", (bytes) => bytes.subarray(0, -30)),
    ),
  ),
  defineDefect(
    "archive-latest-task-only",
    "files.archive-complete",
    overrideMethod("artifacts", "createArchive", (original, session) =>
      original({ ...session, files: session.turns.at(-1)?.written ?? session.files }),
    ),
  ),
  defineDefect(
    "rewritten-file-served-stale",
    "files.download",
    cacheFirstVersion((getCachedFile) =>
      overrideMethod("artifacts", "getArtifact", (original, ...args) => getCachedFile(original(...args))),
    ),
  ),
  defineDefect(
    "one-rewritten-file-served-stale",
    "files.download",
    cacheFirstVersion((getCachedFile) =>
      overrideMethod("artifacts", "getArtifact", (original, ...args) => {
        const file = original(...args);
        return file.path === "d0.txt" ? getCachedFile(file) : file;
      }),
    ),
  ),
  defineDefect(
    "rewritten-file-archived-stale",
    "files.archive-complete",
    cacheFirstVersion((getCachedFile) =>
      overrideMethod("artifacts", "createArchive", (original, session) =>
        original({ ...session, files: new Map([...session.files].map(([path, file]) => [path, getCachedFile(file)])) }),
      ),
    ),
  ),
];
