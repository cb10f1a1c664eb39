import { posix } from "node:path";
import { unescape as decodePercentEscapes } from "node:querystring";
import {
  createStatefulPatch,
  defineDefect,
  deleteField,
  filterList,
  type Json,
  mutateRequest,
  mutateRouteErrorResponse,
  mutateSuccessResponse,
  overrideMethod,
  replaceWithError,
  type ServerPatch,
  setField,
  setHeader,
  setStatus,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { ENVIRONMENT_OBJECT_ROUTES, ENVIRONMENT_ROUTES } from "../../patches/routes.ts";

function transformStoredBytes(transform: (bytes: Buffer) => Uint8Array): ServerPatch {
  return overrideMethod("sources", "writeFile", (original, environment, path, bytes) => ({
    ...original(environment, path, transform(Buffer.from(bytes))),
    bytes: bytes.length,
  }));
}

function filterTreeEntries(isListed: (entry: Json) => unknown): ServerPatch {
  return mutateSuccessResponse(ENVIRONMENT_ROUTES.tree, filterList("entries", isListed));
}

export default [
  defineDefect(
    "environment-file-put-201",
    "environments.file-put",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.writeFile, setStatus(201)),
  ),
  defineDefect(
    "environment-empty-file-refused",
    "environments.file-put",
    stubResponse(
      ENVIRONMENT_ROUTES.writeFile,
      ({ body, url }) => !body?.length && url.pathname.includes("/."),
      replaceWithError(422, "environment_invalid"),
    ),
  ),
  defineDefect(
    "environment-file-without-type",
    "environments.file-get",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.readFile, setHeader("content-type", null)),
  ),
  defineDefect(
    "environment-file-as-text",
    "environments.file-bytes-preserved",
    transformStoredBytes((bytes) => Buffer.from(bytes.toString())),
  ),
  defineDefect(
    "environment-file-line-ends-changed",
    "environments.file-bytes-preserved",
    transformStoredBytes((bytes) => Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1")),
  ),
  defineDefect(
    "environment-tree-top-level-only",
    "environments.files-tree",
    filterTreeEntries(({ path, dir }) => dir || !path.includes("/")),
  ),
  defineDefect(
    "environment-tree-hides-dot-files",
    "environments.files-tree",
    filterTreeEntries(({ path }) => !posix.basename(path).startsWith(".")),
  ),
  defineDefect(
    "environment-parents-not-made",
    "environments.file-put-makes-directories",
    overrideMethod("sources", "getParentPaths", (original, path) => original(path).slice(0, 1)),
  ),
  defineDefect(
    "environment-size-in-blocks",
    "environments.files-summary",
    mutateSuccessResponse(
      ENVIRONMENT_OBJECT_ROUTES,
      updateField("files.bytes", (bytes) => Math.ceil(bytes / 4096) * 4096),
    ),
  ),
  defineDefect(
    "environment-missing-file-200",
    "environments.file-missing",
    mutateRouteErrorResponse(
      ENVIRONMENT_ROUTES.deleteFile,
      "file_not_found",
      setStatus(200),
      setField("", { deleted: false }),
    ),
  ),
  defineDefect(
    "environment-directory-not-kept",
    "environments.directory-create",
    overrideMethod("sources", "createDirectory", (original, environment, path) =>
      original({ ...environment, source: new Map() }, path),
    ),
  ),
  defineDefect(
    "environment-file-delete-pretended",
    "environments.file-delete",
    overrideMethod("sources", "removePath", (original, environment, path) =>
      original(
        environment.source.get(path)?.bytes ? { ...environment, source: new Map(environment.source) } : environment,
        path,
      ),
    ),
  ),
  defineDefect(
    "environment-directory-delete-shallow",
    "environments.directory-delete",
    overrideMethod("sources", "removePath", (original, environment, path) =>
      environment.source.delete(path) ? { path, deleted: true } : original(environment, path),
    ),
  ),
  defineDefect(
    "environment-directory-delete-by-prefix",
    "environments.directory-delete",
    overrideMethod("sources", "removePath", (original, environment, path) => {
      const result = original(environment, path);
      for (const entryPath of environment.source.keys())
        if (entryPath.startsWith(path)) environment.source.delete(entryPath);
      return result;
    }),
  ),
  defineDefect(
    "environment-escape-clamped",
    "environments.path-escape-refused",
    overrideMethod("sources", "requireValidPath", (original, path) => original(posix.resolve("/", path).slice(1))),
  ),
  defineDefect(
    "environment-escape-checked-at-start",
    "environments.path-escape-refused",
    overrideMethod("sources", "requireValidPath", (original, path) =>
      /^\w.*\/\.\.\//.test(path) ? path : original(path),
    ),
  ),
  defineDefect(
    "environment-directory-escape",
    "environments.path-escape-refused",
    mutateRequest(
      ENVIRONMENT_ROUTES.makeDirectory,
      updateField("path", (path) => String(path).replaceAll("../", "")),
    ),
  ),
  defineDefect(
    "environment-limit-unstated",
    "environments.file-too-large",
    mutateRouteErrorResponse(ENVIRONMENT_ROUTES.writeFile, 413, deleteField("error.detail.max_bytes")),
  ),
  defineDefect(
    "environment-file-truncated",
    "environments.file-never-truncated",
    createStatefulPatch(({ options }) =>
      overrideMethod("sources", "writeFile", (original, environment, path, bytes) =>
        original(environment, path, bytes.subarray(0, options.maxFileBytes)),
      ),
    ),
  ),
  defineDefect(
    "environment-path-with-two-dots-rejected",
    "environments.file-put",
    overrideMethod("sources", "writeFile", (original, environment, path, bytes) =>
      original(environment, path.includes("..") ? "../" : path, bytes),
    ),
  ),
  defineDefect(
    "environment-path-decoded-twice",
    "environments.files-tree",
    overrideMethod("sources", "requireValidPath", (original, path) => original(decodePercentEscapes(path))),
  ),
  defineDefect(
    "environment-tree-depth-limited",
    "environments.files-tree",
    filterTreeEntries(({ path }) => path.split("/").length <= 10),
  ),
  defineDefect(
    "environment-directory-delete-by-like-pattern",
    "environments.directory-delete",
    overrideMethod("sources", "removePath", (original, environment, path) => {
      const result = original(environment, path);
      const pattern = new RegExp(`^${RegExp.escape(path).replaceAll("_", ".")}/`);
      for (const entryPath of environment.source.keys())
        if (pattern.test(entryPath)) environment.source.delete(entryPath);
      return result;
    }),
  ),
  defineDefect(
    "environment-size-ignores-deletes",
    "environments.files-summary",
    createStatefulPatch(() => {
      const maxSizeById = new Map<string, { count: number; bytes: number }>();
      return overrideMethod("sources", "getSourceSize", (original, environment) => {
        const size = original(environment);
        if (size.count >= (maxSizeById.get(environment.id)?.count ?? 0)) maxSizeById.set(environment.id, size);
        return maxSizeById.get(environment.id) ?? size;
      });
    }),
  ),
];
