import { NEWEST_VERSION, PROTOCOL_VERSIONS } from "../../../src/protocol/versions.ts";
import {
  applyIf,
  createStatefulPatch,
  defineDefect,
  deleteField,
  type MutableMessage,
  mutateAnyResponse,
  mutateErrorResponse,
  mutateRequest,
  mutateStreamResponse,
  mutateSuccessResponse,
  overrideMethod,
  setField,
  setHeader,
  sliceField,
} from "../../patches/index.ts";
import { FILE_ROUTES, HARNESS_ROUTES, RESPONSE_ROUTES, SERVER_ROUTES } from "../../patches/routes.ts";

const [OLDEST_VERSION] = PROTOCOL_VERSIONS;
const UNSUPPORTED_VERSION_CODE = "unsupported_protocol_version";
const removeVersionHeader = setHeader("UHP-Version", null);

function getRequestedVersion({ call }: MutableMessage): string | null {
  return call.headers.get("UHP-Version");
}

export default [
  defineDefect(
    "version-header-ignored",
    "lifecycle.unsupported-version-400 lifecycle.no-silent-version-swap lifecycle.supported-version-honoured",
    mutateRequest("*", removeVersionHeader),
  ),
  defineDefect(
    "version-ignored-on-stored-response",
    "lifecycle.no-silent-version-swap",
    mutateRequest(RESPONSE_ROUTES.read, removeVersionHeader),
  ),
  defineDefect(
    "future-version-served-as-newest",
    "lifecycle.unsupported-version-400",
    overrideMethod("versions", "negotiateVersion", (original, version) =>
      original(version && version > NEWEST_VERSION ? NEWEST_VERSION : version),
    ),
  ),
  defineDefect(
    "version-refusal-without-list",
    "lifecycle.unsupported-version-detail",
    mutateErrorResponse(UNSUPPORTED_VERSION_CODE, deleteField("error.detail.supported")),
  ),
  defineDefect(
    "version-refusal-lists-default-only",
    "lifecycle.unsupported-version-detail",
    mutateErrorResponse(UNSUPPORTED_VERSION_CODE, setField("error.detail.supported", [NEWEST_VERSION])),
  ),
  defineDefect(
    "version-refusal-repeats-version",
    "lifecycle.version-header-on-errors",
    mutateErrorResponse(UNSUPPORTED_VERSION_CODE, (message) =>
      setHeader("UHP-Version", getRequestedVersion(message))(message),
    ),
  ),
  defineDefect(
    "errors-without-version",
    "lifecycle.version-header-on-errors",
    mutateErrorResponse("*", removeVersionHeader),
  ),
  defineDefect(
    "discovery-without-version",
    "lifecycle.version-header-on-success",
    mutateSuccessResponse(SERVER_ROUTES.discovery, removeVersionHeader),
  ),
  defineDefect(
    "models-without-version",
    "lifecycle.version-header-on-success",
    mutateSuccessResponse(SERVER_ROUTES.models, removeVersionHeader),
  ),
  defineDefect(
    "stream-without-version",
    "lifecycle.version-header-on-stream",
    mutateStreamResponse(removeVersionHeader),
  ),
  defineDefect(
    "download-without-version",
    "lifecycle.version-header-on-download",
    mutateSuccessResponse(FILE_ROUTES.content, removeVersionHeader),
  ),
  defineDefect(
    "answers-always-name-default-version",
    "lifecycle.supported-version-honoured",
    mutateAnyResponse("*", setHeader("UHP-Version", NEWEST_VERSION)),
  ),
  defineDefect(
    "absent-version-means-oldest",
    "lifecycle.absent-header-default",
    overrideMethod("versions", "negotiateVersion", (original, version) => original(version ?? OLDEST_VERSION)),
  ),
  defineDefect(
    "version-sticks-between-requests",
    "lifecycle.version-per-request",
    createStatefulPatch(() => {
      let lastVersion: string | undefined;
      return overrideMethod("versions", "negotiateVersion", (original, version) => {
        const servedVersion = original(version ?? lastVersion);
        lastVersion = servedVersion;
        return servedVersion;
      });
    }),
  ),
  defineDefect(
    "served-version-not-listed",
    "lifecycle.discovery-versions-complete",
    mutateSuccessResponse(SERVER_ROUTES.discovery, sliceField("versions", 1)),
  ),
  defineDefect(
    "oldest-version-lists-harnesses-as-data",
    "schema.structure-normative",
    mutateSuccessResponse(
      HARNESS_ROUTES.list,
      applyIf(
        (message) => getRequestedVersion(message) === OLDEST_VERSION,
        deleteField("harnesses"),
        setField("data", []),
      ),
    ),
  ),
  defineDefect(
    "stream-names-the-default-version",
    "lifecycle.supported-version-honoured",
    mutateStreamResponse(setHeader("uhp-version", NEWEST_VERSION)),
  ),
  defineDefect(
    "not-found-names-the-default-version",
    "lifecycle.supported-version-honoured",
    mutateErrorResponse(404, setHeader("uhp-version", NEWEST_VERSION)),
  ),
];
