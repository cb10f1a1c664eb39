import {
  applyIf,
  defineDefect,
  deleteField,
  mutateAnyResponse,
  mutateRequest,
  mutateRouteErrorResponse,
  replaceWithError,
  type ServerPatch,
  setField,
  setStatus,
} from "../../patches/index.ts";
import { FILE_ROUTES, HARNESS_ROUTES, RESPONSE_ROUTES } from "../../patches/routes.ts";

const UNPARSABLE_INPUT_REQUIREMENT = "errors.invalid-input-unparsable";
const WRONG_TYPE_REQUIREMENT = "errors.invalid-input-wrong-type";

function crashOnInvalidJson(route: string): ServerPatch {
  return mutateAnyResponse(
    route,
    applyIf(({ call }) => call.body instanceof Uint8Array, replaceWithError(500, "reference_internal_error")),
  );
}

export default [
  defineDefect(
    "unknown-harness-generic-code",
    "harnesses.get-not-found errors.standard-code-used",
    mutateRouteErrorResponse(HARNESS_ROUTES.read, "harness_not_found", setField("error.code", "not_found")),
  ),
  defineDefect(
    "unknown-session-called-response",
    "errors.standard-code-used",
    mutateRouteErrorResponse(FILE_ROUTES.list, 404, setField("error.code", "response_not_found")),
  ),
  defineDefect("unparsable-task-crashes", UNPARSABLE_INPUT_REQUIREMENT, crashOnInvalidJson(RESPONSE_ROUTES.create)),
  defineDefect(
    "unparsable-harness-update-crashes",
    UNPARSABLE_INPUT_REQUIREMENT,
    crashOnInvalidJson(HARNESS_ROUTES.update),
  ),
  defineDefect(
    "invalid-input-answers-422",
    `${WRONG_TYPE_REQUIREMENT} ${UNPARSABLE_INPUT_REQUIREMENT}`,
    mutateRouteErrorResponse(HARNESS_ROUTES.create, "invalid_input", setStatus(422)),
  ),
  defineDefect(
    "mistyped-stream-flag-ignored",
    WRONG_TYPE_REQUIREMENT,
    mutateRequest(
      RESPONSE_ROUTES.create,
      applyIf(({ body }) => typeof body?.stream === "object", deleteField("stream")),
    ),
  ),
];
