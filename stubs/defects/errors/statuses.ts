import {
  createStatefulPatch,
  defineDefect,
  type Mutation,
  mutateErrorResponse,
  mutateRouteErrorResponse,
  replaceWithError,
  type ServerPatch,
  setField,
  setHeader,
  setStatus,
  stubResponse,
} from "../../patches/index.ts";
import { HARNESS_ROUTES } from "../../patches/routes.ts";

const setRequestErrorType = setField("error.type", "invalid_request_error");

/** Injects an error that no request can trigger, into the first harness read. */
function injectErrorOnce(...mutations: Mutation[]): ServerPatch {
  return createStatefulPatch(() => {
    let remainingCount = 1;
    return stubResponse(HARNESS_ROUTES.read, () => remainingCount-- > 0, ...mutations);
  });
}

export default [
  defineDefect(
    "not-found-typed-as-server-error",
    "errors.type-invalid-request",
    mutateErrorResponse(404, setField("error.type", "server_error")),
  ),
  defineDefect(
    "gone-typed-as-server-error",
    "errors.type-invalid-request-410",
    injectErrorOnce(replaceWithError(410, "input_request_expired"), setField("error.type", "server_error")),
  ),
  defineDefect(
    "unauthorised-typed-as-request-error",
    "errors.type-authentication",
    mutateErrorResponse(401, setRequestErrorType),
  ),
  defineDefect(
    "forbidden-typed-as-request-error",
    "errors.type-permission",
    injectErrorOnce(replaceWithError(403, "insufficient_scope"), setRequestErrorType),
  ),
  defineDefect(
    "limit-typed-as-request-error",
    "errors.type-rate-limit",
    injectErrorOnce(replaceWithError(429, "rate_limited"), setRequestErrorType),
  ),
  defineDefect(
    "crash-typed-as-request-error",
    "errors.type-server",
    injectErrorOnce(replaceWithError(500, "reference_internal_error"), setRequestErrorType),
  ),
  defineDefect(
    "unknown-harness-answers-400",
    "errors.standard-code-used",
    mutateRouteErrorResponse(HARNESS_ROUTES.read, "harness_not_found", setStatus(400)),
  ),
  defineDefect(
    "forbidden-generic-code",
    "errors.insufficient-scope",
    injectErrorOnce(replaceWithError(403, "forbidden")),
  ),
  defineDefect(
    "limit-generic-code",
    "errors.rate-limited",
    injectErrorOnce(replaceWithError(429, "too_many_requests"), setHeader("Retry-After", "1")),
  ),
  defineDefect(
    "limit-without-retry-after",
    "errors.rate-limited-retry-after",
    injectErrorOnce(replaceWithError(429, "rate_limited")),
  ),
  defineDefect(
    "crash-without-correlation-id",
    "security.correlation-id",
    injectErrorOnce(replaceWithError(500, "reference_internal_error")),
  ),
];
