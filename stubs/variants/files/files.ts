import { unzipSync, zipSync } from "fflate";
import { generateId } from "../../../fixture/ids.ts";
import {
  CITATIONS_PATH,
  createStatefulPatch,
  defineVariant,
  deleteField,
  interceptRequest,
  mutateErrorResponse,
  mutateResponseObject,
  mutateSuccessResponse,
  overrideMethod,
  overrideOptions,
  rejectRoute,
  replaceWithError,
  setField,
  setHeader,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { FILE_ROUTES } from "../../patches/routes.ts";

const MINIMAL_PDF = "%PDF-1.4\n1 0 obj<</Type/Catalog>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n";

/** Downloads redirect to an object store that needs no API key and sends no UHP headers. */
const separateOriginPatch = createStatefulPatch(() => {
  const storedResponses: Response[] = [];
  return interceptRequest("*", async ({ request, call, next }) => {
    const storedResponse = call.url.port === "9" && storedResponses[Number(call.url.pathname.slice(1))];
    if (storedResponse) return storedResponse;
    const response = await next(request);
    if (call.route !== FILE_ROUTES.content || !response.ok) return response;
    const headers = {
      location: `http://localhost:9/${storedResponses.push(response) - 1}`,
      "uhp-version": response.headers.get("uhp-version") ?? "",
    };
    response.headers.delete("uhp-version");
    return new Response(null, { status: 302, headers });
  });
});

/** A file that is written again gets a new id, and its earlier content stays an artifact. */
const keepFileVersionsPatch = overrideMethod("workspace", "putFile", (original, session, path, ...rest) => {
  const previousFile = session.files.get(path);
  session.files.delete(path);
  const file = original(session, path, ...rest);
  if (previousFile) session.files.set(previousFile.id, { ...previousFile, path: `${previousFile.id}/${path}` });
  return file;
});

export default [
  defineVariant(
    "empty-files-not-artifacts",
    overrideMethod("artifacts", "listArtifacts", (original, session) =>
      original(session).filter(({ bytes }) => bytes.length > 0),
    ),
  ),
  defineVariant("inline-files-limited-to-64-kib", overrideOptions({ maxFileBytes: 64 * 1024 })),
  defineVariant("small-upload-limit", overrideOptions({ maxFileBytes: 512 * 1024 })),
  defineVariant(
    "upload-with-required-fields-only",
    mutateSuccessResponse(FILE_ROUTES.upload, deleteField("bytes"), deleteField("created_at"), deleteField("object")),
  ),
  defineVariant(
    "listed-files-with-required-fields-only",
    mutateSuccessResponse(
      FILE_ROUTES.list,
      ...["container_id", "bytes", "created_at", "object"].map((field) => deleteField(`files.*.${field}`)),
    ),
  ),
  defineVariant(
    "input-files-listed",
    overrideMethod("artifacts", "listArtifacts", (_, session) => [...session.files.values()]),
  ),
  defineVariant(
    "file-names-without-folders",
    mutateSuccessResponse(
      FILE_ROUTES.list,
      updateField("files.*.filename", (name) => name.split("/").at(-1).normalize("NFD")),
    ),
  ),
  defineVariant(
    "inputs-kept-in-a-folder",
    overrideMethod("inputs", "readFile", (original, ...args) => ({ ...original(...args), filename: "attachment" })),
  ),
  defineVariant(
    "agent-cannot-write-files",
    // A build's sandbox is not a registered session, and stays writable.
    createStatefulPatch(({ sessions }) =>
      overrideMethod(
        "workspace",
        "isMounted",
        (original, task, path) => sessions.byId.has(task.session.id) || original(task, path),
      ),
    ),
  ),
  defineVariant(
    "agent-adds-a-newline",
    overrideMethod("workspace", "writeFile", (original, task, path, bytes) =>
      original(task, path, path.endsWith(".txt") ? Buffer.from([...bytes, 10]) : bytes),
    ),
  ),
  defineVariant(
    "citations-with-type-only",
    mutateResponseObject(setField(`${CITATIONS_PATH}.*`, { type: "container_file_citation" })),
  ),
  defineVariant(
    "relative-download-links",
    mutateResponseObject(updateField(`${CITATIONS_PATH}.*.download_url`, (url) => new URL(url).pathname)),
  ),
  defineVariant(
    "downloads-shown-inline",
    overrideMethod(
      "artifacts",
      "formatContentDisposition",
      (_, name) => `inline; filename*=UTF-8''${encodeURIComponent(name)}`,
    ),
  ),
  defineVariant("downloads-on-another-origin", separateOriginPatch),
  defineVariant(
    "nosniff-in-capitals",
    mutateSuccessResponse(FILE_ROUTES.content, setHeader("x-content-type-options", "NOSNIFF")),
  ),
  defineVariant(
    "nosniff-repeated-by-a-proxy",
    mutateSuccessResponse(FILE_ROUTES.content, setHeader("x-content-type-options", "nosniff, nosniff")),
  ),
  defineVariant(
    "previews-rendered",
    overrideMethod(
      "artifacts",
      "renderPreview",
      () => new Response(MINIMAL_PDF, { headers: { "Content-Type": "application/pdf" } }),
    ),
  ),
  defineVariant("previews-fail", mutateErrorResponse("preview_unavailable", replaceWithError(502, "preview_failed"))),
  defineVariant("no-archive-endpoint", rejectRoute(FILE_ROUTES.archive, 404, "reference_not_found")),
  defineVariant(
    "climbing-id-answers-400",
    stubResponse(
      FILE_ROUTES.content,
      ({ url }) => url.pathname.includes("..%2F"),
      replaceWithError(400, "invalid_input"),
    ),
  ),
  defineVariant("each-version-an-artifact", keepFileVersionsPatch),
  defineVariant(
    "drafts-listed-after-their-files",
    keepFileVersionsPatch,
    overrideMethod("workspace", "writeFile", (original, task, path, bytes) => {
      original(task, path, Buffer.from("draft"));
      original(task, path, bytes);
    }),
  ),
  defineVariant(
    "archive-with-a-manifest",
    overrideMethod("artifacts", "createArchive", (original, session) =>
      zipSync({ ...unzipSync(original(session)), "manifest.txt": Buffer.from(generateId("export_")) }),
    ),
  ),
];
