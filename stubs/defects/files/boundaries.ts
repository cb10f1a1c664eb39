import { posix } from "node:path";
import { zipSync } from "fflate";
import {
  defineDefect,
  filterList,
  mutateSuccessResponse,
  overrideMethod,
  type ServerPatch,
  sliceField,
  updateField,
} from "../../patches/index.ts";
import { FILE_ROUTES } from "../../patches/routes.ts";
import { decodeAsLatin1 } from "../../patches/text.ts";
import { corruptInputFile } from "./helpers.ts";

const KIB = 1024;

function truncateInputFiles(field: "file_data" | "file_id", maxBytes: number): ServerPatch {
  return corruptInputFile(field, ({ bytes }) => ({ bytes: bytes.subarray(0, maxBytes) }));
}

export default [
  defineDefect(
    "shell-files-in-directories-not-collected",
    "files.list-every-artifact",
    overrideMethod("shell", "executeCommand", async (original, task, command) => {
      const output = await original(task, command);
      const file = command.redirect?.path.includes("/") && task.session.files.get(command.redirect.path);
      if (file) task.session.files.set(file.path, { ...file, isArtifact: false });
      return output;
    }),
  ),
  defineDefect(
    "large-inline-file-crashes",
    "files.inline-accepted",
    overrideMethod("inputs", "readInlineFile", (original, part, param) => {
      if ((part.file_data?.length ?? 0) > 128 * KIB) throw new RangeError("Maximum call stack size exceeded");
      return original(part, param);
    }),
  ),
  defineDefect(
    "upload-name-decoded-as-latin1",
    "files.upload-filename-kept",
    mutateSuccessResponse(FILE_ROUTES.upload, updateField("filename", decodeAsLatin1)),
  ),
  defineDefect(
    "listed-name-percent-decoded",
    "files.list-filename-kept",
    mutateSuccessResponse(
      FILE_ROUTES.list,
      updateField("files.*.filename", (name) => name.replace(/%([0-7][0-9a-f])/gi, decodeURIComponent)),
    ),
  ),
  defineDefect(
    "file-listing-capped-at-100",
    "files.list-every-artifact",
    mutateSuccessResponse(FILE_ROUTES.list, sliceField("files", 0, 100)),
  ),
  defineDefect(
    "file-listing-limited-in-depth",
    "files.list-every-artifact",
    mutateSuccessResponse(
      FILE_ROUTES.list,
      filterList("files", ({ filename }) => filename.split("/").length <= 5),
    ),
  ),
  defineDefect(
    "stopped-task-loses-its-files",
    "files.produced-files-are-artifacts",
    overrideMethod("runner", "recordOutcome", (original, task, outcome) => {
      if (outcome.status === "incomplete" && outcome.reason === "max_steps")
        for (const file of task.turn.written.values())
          task.session.files.set(file.path, { ...file, isArtifact: false });
      original(task, outcome);
    }),
  ),
  defineDefect(
    "download-rejects-consecutive-dots",
    "files.download",
    overrideMethod("artifacts", "getArtifact", (original, caller, containerId, fileId) => {
      const file = original(caller, containerId, fileId);
      return file.path.includes("..") ? original(caller, containerId, "") : file;
    }),
  ),
  defineDefect(
    "large-download-cut-short",
    "files.download",
    overrideMethod("artifacts", "getArtifact", (original, ...args) => {
      const file = original(...args);
      return { ...file, bytes: file.bytes.subarray(0, 256 * KIB) };
    }),
  ),
  defineDefect(
    "disposition-quote-unescaped",
    "files.download-disposition",
    overrideMethod("artifacts", "formatContentDisposition", (original, name) =>
      /^[ -~]*$/.test(name) ? `attachment; filename="${name}"` : original(name),
    ),
  ),
  defineDefect(
    "archive-flattens-directories",
    "files.archive-complete",
    overrideMethod("artifacts", "createArchive", (_, session) => {
      const artifacts = [...session.files.values()].filter((file) => file.isArtifact);
      return zipSync(Object.fromEntries(artifacts.map(({ path, bytes }) => [posix.basename(path), bytes])));
    }),
  ),
  defineDefect("large-inline-file-cut-short", "files.inline-reaches-agent", truncateInputFiles("file_data", 64 * KIB)),
  defineDefect("large-file-id-cut-short", "files.file-id-reaches-agent", truncateInputFiles("file_id", 64 * KIB)),
];
