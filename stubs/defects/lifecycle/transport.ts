import {
  composeMutations,
  defineDefect,
  mutateErrorResponse,
  mutateSuccessResponse,
  replaceWithError,
  setField,
  setHeader,
  stubResponse,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES, SERVER_ROUTES } from "../../patches/routes.ts";

const replaceWithHtmlPage = composeMutations(
  setHeader("Content-Type", "text/html"),
  setField("", "<h1>Not found</h1>"),
);

export default [
  defineDefect(
    "json-labelled-as-text",
    "architecture.json-response-bodies",
    mutateSuccessResponse(SERVER_ROUTES.models, setHeader("Content-Type", "text/plain")),
  ),
  defineDefect(
    "errors-labelled-latin-1",
    "architecture.json-response-bodies",
    mutateErrorResponse(401, setHeader("Content-Type", "application/json; charset=iso-8859-1")),
  ),
  defineDefect(
    "error-page-can-be-framed",
    "security.html-not-frameable errors.envelope",
    mutateErrorResponse(
      "reference_route_not_found",
      replaceWithHtmlPage,
      setHeader("X-Frame-Options", "SAMEORIGIN"),
      setHeader("Content-Security-Policy", null),
    ),
  ),
  defineDefect(
    "accept-header-required",
    "architecture.accept-optional",
    stubResponse(
      SERVER_ROUTES.models,
      ({ headers }) => !headers.has("accept"),
      replaceWithError(406, "reference_not_acceptable"),
    ),
  ),
  defineDefect(
    "charset-in-content-type-refused",
    "architecture.json-request-bodies",
    stubResponse(
      RESPONSE_ROUTES.create,
      ({ headers }) => headers.get("content-type") !== "application/json",
      replaceWithError(415, "reference_unsupported_media_type"),
    ),
  ),
];
