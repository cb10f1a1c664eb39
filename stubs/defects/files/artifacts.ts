import {
  CITATIONS_PATH,
  changeFieldType,
  defineDefect,
  deleteField,
  filterList,
  mutateResponseObject,
  mutateSuccessResponse,
  overrideMethod,
  rejectRoute,
  renameField,
  setField,
  sliceField,
  updateField,
} from "../../patches/index.ts";
import { FILE_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect("file-listing-not-served", "files.list", rejectRoute(FILE_ROUTES.list, 404, "not_found")),
  defineDefect(
    "file-listing-as-data",
    "files.list",
    mutateSuccessResponse(FILE_ROUTES.list, renameField("files", "data")),
  ),
  defineDefect(
    "written-files-not-collected",
    "files.produced-files-are-artifacts",
    overrideMethod("artifacts", "listArtifacts", () => []),
    overrideMethod("artifacts", "buildCitations", () => []),
  ),
  defineDefect(
    "file-listing-one-entry",
    "files.list-every-artifact",
    mutateSuccessResponse(FILE_ROUTES.list, sliceField("files", 0, 1)),
  ),
  defineDefect(
    "file-listing-skips-folders",
    "files.list-every-artifact",
    mutateSuccessResponse(
      FILE_ROUTES.list,
      filterList("files", (file) => !file.filename.includes("/")),
    ),
  ),
  defineDefect(
    "file-listing-latest-task-only",
    "files.list-earlier-tasks",
    overrideMethod("artifacts", "serializeArtifact", (original, session, file) => ({
      ...original(session, file),
      is_latest: session.turns.at(-1)?.written.has(file.path),
    })),
    mutateSuccessResponse(
      FILE_ROUTES.list,
      filterList("files", (file) => file.is_latest),
    ),
  ),
  defineDefect(
    "listed-size-as-string",
    "files.list-item",
    mutateSuccessResponse(FILE_ROUTES.list, changeFieldType("files.*.bytes")),
  ),
  defineDefect(
    "listed-file-without-id",
    "files.list-item",
    mutateSuccessResponse(FILE_ROUTES.list, renameField("files.*.id", "file_id")),
  ),
  defineDefect(
    "artifact-id-unprefixed",
    "architecture.file-id-prefix",
    overrideMethod("workspace", "putFile", (original, session, path, ...rest) => {
      const file = original(session, path, ...rest);
      return Object.assign(file, { id: file.id.replace("file_", "") });
    }),
  ),
  defineDefect(
    "container-id-unprefixed",
    "architecture.container-id-prefix",
    overrideMethod("sessions", "buildSession", (original, ...args) => {
      const session = original(...args);
      return { ...session, containerId: session.id };
    }),
  ),
  defineDefect(
    "artifacts-not-cited",
    "files.citation",
    overrideMethod("artifacts", "buildCitations", () => []),
  ),
  defineDefect(
    "only-first-artifact-cited",
    "files.citation",
    overrideMethod("artifacts", "buildCitations", (original, ...args) => original(...args).slice(0, 1)),
  ),
  defineDefect(
    "citation-offset-as-string",
    "files.citation-fields",
    mutateResponseObject(changeFieldType(`${CITATIONS_PATH}.*.end_index`)),
  ),
  defineDefect(
    "citation-without-type",
    "files.citation-fields",
    mutateResponseObject(deleteField(`${CITATIONS_PATH}.*.type`)),
  ),
  defineDefect(
    "citation-replaces-text",
    "files.citation-additive",
    mutateResponseObject(
      updateField("output.*.content.*", (part) => (part.annotations?.length ? { ...part, text: "" } : part)),
    ),
  ),
  defineDefect(
    "citation-link-broken",
    "files.citation-resolves",
    mutateResponseObject(updateField(`${CITATIONS_PATH}.*.download_url`, (url) => url.replace("/content", ""))),
  ),
  defineDefect(
    "citation-wrong-container",
    "files.citation-resolves",
    mutateResponseObject(setField(`${CITATIONS_PATH}.*.container_id`, "cntr_default")),
  ),
  defineDefect(
    "next-task-clears-artifacts",
    "files.artifacts-live-with-session",
    overrideMethod("tasks", "acceptTask", (original, task) => {
      for (const [path, file] of task.session.files) task.session.files.set(path, { ...file, isArtifact: false });
      original(task);
    }),
  ),
];
