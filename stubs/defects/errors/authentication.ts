import { serveCachedResponseOnError } from "../../patches/caches.ts";
import {
  applyIf,
  defineDefect,
  type InterceptedRequest,
  mutateErrorResponse,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  type Routes,
  replaceWithError,
  type ServerPatch,
  setField,
  setHeader,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { OWNER_AUTHORIZATION } from "../../patches/principals.ts";
import { FILE_ROUTES, HARNESS_ROUTES, RESPONSE_ROUTES, SERVER_ROUTES } from "../../patches/routes.ts";
import { DEFAULT_API_KEY } from "../../server/options.ts";

const AUTHENTICATION_REQUIREMENT = "security.every-endpoint-authenticated";

function getBearerToken({ headers }: InterceptedRequest): string | undefined {
  return headers.get("authorization")?.replace("Bearer ", "");
}

/** Authenticates every request to `routes` as the first principal. */
function bypassAuthentication(routes: Routes): ServerPatch {
  return mutateRequest(routes, setHeader("authorization", OWNER_AUTHORIZATION));
}

export default [
  defineDefect(
    "harness-list-unguarded",
    `${AUTHENTICATION_REQUIREMENT} errors.missing-credential`,
    bypassAuthentication(HARNESS_ROUTES.list),
  ),
  defineDefect(
    "model-catalogue-unguarded",
    `${AUTHENTICATION_REQUIREMENT} errors.invalid-credential`,
    bypassAuthentication(SERVER_ROUTES.models),
  ),
  defineDefect("response-delete-unguarded", AUTHENTICATION_REQUIREMENT, bypassAuthentication(RESPONSE_ROUTES.delete)),
  defineDefect("harness-update-unguarded", AUTHENTICATION_REQUIREMENT, bypassAuthentication(HARNESS_ROUTES.update)),
  defineDefect("task-creation-unguarded", AUTHENTICATION_REQUIREMENT, bypassAuthentication(RESPONSE_ROUTES.create)),
  defineDefect("upload-unguarded", AUTHENTICATION_REQUIREMENT, bypassAuthentication(FILE_ROUTES.upload)),
  defineDefect(
    "any-token-accepted",
    "errors.invalid-credential",
    overrideMethod("auth", "findPrincipal", (original, token) => original(token) ?? "guest"),
  ),
  defineDefect(
    "missing-token-answers-403",
    "errors.missing-credential",
    mutateErrorResponse("missing_credential", replaceWithError(403, "insufficient_scope")),
  ),
  defineDefect(
    "missing-token-called-invalid",
    "errors.missing-credential",
    mutateErrorResponse("missing_credential", setField("error.code", "invalid_credential")),
  ),
  defineDefect(
    "unknown-token-generic-code",
    "errors.invalid-credential",
    mutateErrorResponse("invalid_credential", setField("error.code", "unauthorized")),
  ),
  defineDefect(
    "token-compared-by-prefix",
    "architecture.malformed-token-401",
    overrideMethod(
      "auth",
      "findPrincipal",
      (original, token) => original(token) ?? original(token.slice(0, DEFAULT_API_KEY.length)),
    ),
  ),
  defineDefect(
    "token-scheme-ignored",
    "architecture.malformed-token-401",
    overrideMethod("auth", "parseBearerToken", (_, value) => value.split(" ")[1]),
  ),
  defineDefect(
    "valid-token-refused-for-models",
    "architecture.bearer-token",
    stubResponse(SERVER_ROUTES.models, getBearerToken, replaceWithError(401, "invalid_credential")),
  ),
  defineDefect(
    "refusal-quotes-token",
    "errors.message-no-credentials",
    mutateErrorResponse(
      "invalid_credential",
      updateField("error.message", (_, { call }) => `The token ${getBearerToken(call)} is not valid.`),
    ),
  ),
  defineDefect(
    "answer-echoes-token",
    "security.no-caller-credential-echo",
    mutateSuccessResponse(SERVER_ROUTES.models, (message) =>
      setField("requested_by", getBearerToken(message.call))(message),
    ),
  ),
  defineDefect(
    "cached-read-skips-authentication",
    AUTHENTICATION_REQUIREMENT,
    serveCachedResponseOnError(RESPONSE_ROUTES.inputItems, 401, ({ url }) => url.href),
  ),
  defineDefect(
    "token-comparison-throws-on-non-ascii",
    "architecture.malformed-token-401",
    mutateErrorResponse(
      "invalid_credential",
      applyIf(({ call }) => /[^ -~]/.test(getBearerToken(call) ?? ""), replaceWithError(500, "acme_internal_error")),
    ),
  ),
];
