import { posix } from "node:path";
import {
  createStatefulPatch,
  defineDefect,
  type InterceptedRequest,
  mutateRouteErrorResponse,
  overrideMethod,
  replaceWithError,
  setField,
  setHeader,
  setStatus,
  stubResponse,
} from "../../patches/index.ts";
import { FILE_ROUTES } from "../../patches/routes.ts";

const hasPathTraversal = ({ url }: InterceptedRequest): boolean => decodeURIComponent(url.pathname).includes("../");

export default [
  defineDefect(
    "file-id-joined-into-path",
    "files.no-traversal",
    stubResponse(
      FILE_ROUTES.content,
      hasPathTraversal,
      setHeader("content-type", "text/plain"),
      setField("", "root:x:0:0:root:/root:/bin/sh\n"),
    ),
  ),
  defineDefect(
    "file-id-reaches-sibling-container",
    "files.no-traversal",
    overrideMethod("artifacts", "getArtifact", (original, caller, containerId, fileId) => {
      const [container = "", file = ""] = posix.join(containerId, fileId).split("/");
      return original(caller, container, file);
    }),
  ),
  defineDefect(
    "container-id-ignored",
    "files.no-cross-container",
    createStatefulPatch(({ artifacts }) =>
      overrideMethod("artifacts", "getArtifact", (original, caller, containerId, fileId) => {
        const owningSession = [...artifacts.containers.values()].find((session) =>
          artifacts.listArtifacts(session).some(({ id }) => id === fileId),
        );
        return original(caller, owningSession?.containerId ?? containerId, fileId);
      }),
    ),
  ),
  defineDefect(
    "unknown-session-lists-no-files",
    "files.list-not-found",
    mutateRouteErrorResponse(FILE_ROUTES.list, 404, setStatus(200), setField("", { files: [] })),
  ),
  defineDefect(
    "unknown-file-generic-code",
    "files.download-not-found",
    mutateRouteErrorResponse(FILE_ROUTES.content, 404, setField("error.code", "not_found")),
  ),
  defineDefect(
    "unknown-file-preview-fails",
    "files.preview-not-found",
    mutateRouteErrorResponse(FILE_ROUTES.preview, 404, replaceWithError(502, "preview_failed")),
  ),
  defineDefect(
    "unknown-session-archive-fails",
    "files.archive-not-found",
    mutateRouteErrorResponse(FILE_ROUTES.archive, 404, replaceWithError(500, "internal_error")),
  ),
  defineDefect(
    "artifacts-outlive-session",
    "files.deleted-session-unreachable",
    overrideMethod("artifacts", "removeSessionArtifacts", () => {}),
  ),
];
