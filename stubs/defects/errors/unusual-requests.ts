import {
  defineDefect,
  defineThoroughDefect,
  interceptRequest,
  mutateRouteErrorResponse,
  replaceWithError,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { FILE_ROUTES, HARNESS_ROUTES, RESPONSE_ROUTES } from "../../patches/routes.ts";

const replaceWithCrash = replaceWithError(500, "reference_internal_error");

export default [
  defineDefect(
    "upload-without-file-gets-500",
    "errors.invalid-input-unparsable",
    mutateRouteErrorResponse(FILE_ROUTES.upload, 400, replaceWithCrash),
  ),
  defineThoroughDefect(
    "mistyped-skill-gets-500",
    "errors.invalid-input-wrong-type",
    stubResponse(
      HARNESS_ROUTES.create,
      ({ body }) => Array.isArray(body?.skills) && typeof body.skills[0]?.files === "number",
      replaceWithCrash,
    ),
  ),
  defineThoroughDefect(
    "error-param-relative-to-nested-object",
    "errors.param-dotted-path",
    mutateRouteErrorResponse(
      HARNESS_ROUTES.create,
      400,
      updateField("error.param", (param) => param?.split(".").at(-1) ?? null),
    ),
  ),
  defineDefect(
    "null-input-item-gets-500",
    "errors.invalid-input-wrong-type",
    stubResponse(
      RESPONSE_ROUTES.create,
      ({ body }) => Array.isArray(body?.input) && body.input.includes(null),
      replaceWithCrash,
    ),
  ),
  defineDefect(
    "form-media-type-gets-500",
    "errors.invalid-input-unparsable",
    stubResponse(
      RESPONSE_ROUTES.create,
      ({ headers }) => !headers.get("content-type")?.includes("json"),
      replaceWithCrash,
    ),
  ),
  defineDefect(
    "non-ascii-id-gets-500",
    "errors.standard-code-used",
    stubResponse(RESPONSE_ROUTES.read, ({ url }) => url.pathname.includes("%"), replaceWithCrash),
  ),
  defineDefect(
    "undecodable-path-gets-framework-error",
    "errors.envelope",
    interceptRequest(RESPONSE_ROUTES.read, async ({ request, call, next }) => {
      try {
        decodeURIComponent(call.url.pathname);
      } catch {
        return Response.json(
          { error: "Bad Request", message: "The URL is not valid", statusCode: 400 },
          { status: 400 },
        );
      }
      return next(request);
    }),
  ),
];
