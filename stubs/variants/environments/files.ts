import { MIB } from "../../../src/common/limits.ts";
import { transformMembers } from "../../patches/archives.ts";
import {
  applyIf,
  defineVariant,
  deleteField,
  type InterceptedRequest,
  mutateSuccessResponse,
  overrideMethod,
  overrideOptions,
  replaceWithError,
  setHeader,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { ENVIRONMENT_ROUTES } from "../../patches/routes.ts";
import { createEnvironmentInvalidError } from "../../server/environments/errors.ts";

function hasLargeBody({ body }: InterceptedRequest): boolean {
  return body?.length > MIB;
}

export default [
  defineVariant(
    "environment-files-untyped",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.readFile, setHeader("content-type", "application/octet-stream")),
  ),
  defineVariant(
    "environment-answers-bare",
    mutateSuccessResponse(
      ENVIRONMENT_ROUTES.import,
      deleteField("written"),
      deleteField("count"),
      deleteField("bytes"),
    ),
    mutateSuccessResponse(ENVIRONMENT_ROUTES.tree, deleteField("count"), deleteField("entries.*.bytes")),
  ),
  defineVariant(
    "directories-end-in-a-slash",
    mutateSuccessResponse(
      ENVIRONMENT_ROUTES.makeDirectory,
      updateField("path", (path) => `${path}/`),
    ),
    mutateSuccessResponse(
      ENVIRONMENT_ROUTES.tree,
      updateField("entries.*", (entry) => (entry.dir ? { ...entry, path: `${entry.path}/` } : entry)),
    ),
  ),
  defineVariant(
    "dependency-directories-reserved",
    overrideMethod("sources", "writeFile", (original, environment, path, bytes) => {
      if (/^(node_modules|\.venv)\//.test(path))
        throw createEnvironmentInvalidError("Only a build writes there.", "path");
      return original(environment, path, bytes);
    }),
  ),
  defineVariant(
    "climbing-paths-folded",
    stubResponse(
      "*",
      ({ url }) => /^\/v1\/environments\/.*\.\.%2F/.test(url.pathname),
      replaceWithError(404, "not_found"),
    ),
  ),
  defineVariant(
    "large-file-answer-lost",
    overrideOptions({ maxFileBytes: 2 * MIB }),
    mutateSuccessResponse(
      ENVIRONMENT_ROUTES.writeFile,
      applyIf(({ call }) => hasLargeBody(call), replaceWithError(503, "upstream_unavailable")),
    ),
  ),
  defineVariant(
    "large-file-backend-down",
    stubResponse(
      [ENVIRONMENT_ROUTES.writeFile, ENVIRONMENT_ROUTES.import],
      hasLargeBody,
      replaceWithError(503, "environment_unavailable"),
    ),
  ),
  defineVariant(
    "unusual-source-names-rejected",
    overrideMethod("sources", "requireValidPath", (original, path) => {
      if (/^-|[%#?;$]|[^/]{101}/.test(path)) throw createEnvironmentInvalidError("The name is not portable.", "path");
      return original(path);
    }),
  ),
  defineVariant(
    "import-without-gzip-or-many-members",
    overrideMethod("imports", "unpackArchive", (original, archive) => {
      const members = original(archive);
      if (archive[0] === 0x1f || members.length > 500)
        throw createEnvironmentInvalidError("Send an uncompressed tar or a zip, with at most 500 members.");
      return members;
    }),
  ),
  defineVariant(
    "source-files-without-modes",
    transformMembers(() => ({ isExecutable: false })),
  ),
];
