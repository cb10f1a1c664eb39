import { posix } from "node:path";
import { transformMembers } from "../../patches/archives.ts";
import {
  defineDefect,
  interceptRequest,
  mutateRouteErrorResponse,
  mutateSuccessResponse,
  overrideMethod,
  replaceWithError,
  setField,
  setStatus,
  stubResponse,
} from "../../patches/index.ts";
import { ENVIRONMENT_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "import-answered-202",
    "environments.import-zip",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.import, setStatus(202)),
  ),
  defineDefect(
    "import-takes-no-tar",
    "environments.import-tar",
    stubResponse(
      ENVIRONMENT_ROUTES.import,
      ({ body }) => body instanceof Uint8Array && Buffer.from(body).includes("ustar"),
      replaceWithError(422, "environment_invalid"),
    ),
  ),
  defineDefect(
    "import-flattened",
    "environments.import-keeps-tree",
    transformMembers(({ path }) => ({ path: path.replace(/^(\w+\/)\w+\/(?=\w+\.)/, "$1") })),
  ),
  defineDefect(
    "import-as-text",
    "environments.import-keeps-tree",
    transformMembers(({ bytes }) => ({ bytes: Buffer.from(Buffer.from(bytes).toString()) })),
  ),
  defineDefect(
    "import-keeps-wrapper",
    "environments.import-strips-wrapper",
    overrideMethod("imports", "stripRootDirectory", (_, members) => members),
  ),
  defineDefect(
    "import-writes-links",
    "environments.import-drops-links",
    transformMembers(({ kind }) => ({ kind: kind === "other" ? "file" : kind })),
  ),
  defineDefect(
    "import-clamps-escapes",
    "environments.import-drops-escapes",
    transformMembers(({ path }) => ({ path: posix.normalize(path).replace(/^\.\.\//, "") })),
  ),
  defineDefect(
    "import-strips-leading-slash",
    "environments.import-drops-absolute-paths",
    transformMembers(({ path }) => ({ path: path.replace(/^\//, "") })),
  ),
  defineDefect(
    "import-skips-in-silence",
    "environments.import-counts-skipped",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.import, setField("skipped", 0)),
  ),
  defineDefect(
    "import-never-replaces",
    "environments.import-replace",
    overrideMethod("imports", "createInitialSource", (original, environment) => original(environment, false)),
  ),
  defineDefect(
    "import-always-replaces",
    "environments.import-overlay",
    overrideMethod("imports", "createInitialSource", (original, environment) => original(environment, true)),
  ),
  defineDefect(
    "import-of-junk-400",
    "environments.import-invalid",
    mutateRouteErrorResponse(ENVIRONMENT_ROUTES.import, 422, replaceWithError(400, "invalid_input")),
  ),
  defineDefect(
    "import-clears-before-reading",
    "environments.import-invalid",
    overrideMethod("imports", "importArchive", (original, environment, archive, shouldReplace) => {
      if (shouldReplace) environment.source.clear();
      return original(environment, archive, shouldReplace);
    }),
  ),
  defineDefect(
    "import-too-large-as-invalid",
    "environments.import-too-large",
    mutateRouteErrorResponse(ENVIRONMENT_ROUTES.import, 413, replaceWithError(422, "environment_invalid")),
  ),
  defineDefect(
    "import-strips-nested-wrappers",
    "environments.import-strips-wrapper",
    overrideMethod("imports", "stripRootDirectory", (original, members) => original(original(members))),
  ),
  defineDefect(
    "import-truncates-long-names",
    "environments.import-tar",
    transformMembers(({ path }) => ({ path: path.slice(0, 100) })),
  ),
  defineDefect(
    "import-drops-empty-directories",
    "environments.import-keeps-tree",
    overrideMethod("imports", "unpackArchive", (original, archive) =>
      original(archive).filter(({ kind }) => kind !== "directory"),
    ),
  ),
  defineDefect(
    "import-stops-at-1000-members",
    "environments.import-keeps-tree",
    overrideMethod("imports", "unpackArchive", (original, archive) => original(archive).slice(0, 1000)),
  ),
  defineDefect(
    "import-replaces-on-any-replace-value",
    "environments.import-overlay",
    interceptRequest(ENVIRONMENT_ROUTES.import, ({ request, next }) =>
      next(new Request(request.url.replace("replace=0", "replace=1"), request)),
    ),
  ),
  defineDefect(
    "import-drops-file-modes",
    "environments.import-keeps-executable",
    transformMembers(() => ({ isExecutable: false })),
  ),
];
