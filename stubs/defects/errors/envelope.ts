import {
  applyIf,
  defineDefect,
  deleteField,
  mutateAnyResponse,
  mutateErrorResponse,
  mutateRouteErrorResponse,
  setField,
  setStatus,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_ROUTES } from "../../patches/routes.ts";

const UNKNOWN_ROUTE = "reference_route_not_found";
const UNKNOWN_HARNESS = "harness_not_found";

export default [
  defineDefect(
    "error-fields-at-top-level",
    "errors.envelope",
    mutateRouteErrorResponse(
      HARNESS_ROUTES.read,
      UNKNOWN_HARNESS,
      updateField("", ({ error }) => error),
    ),
  ),
  defineDefect(
    "unknown-route-without-envelope",
    "errors.envelope",
    mutateErrorResponse(UNKNOWN_ROUTE, setField("", { detail: "Not Found" })),
  ),
  defineDefect(
    "unknown-method-without-envelope",
    "errors.envelope",
    mutateAnyResponse(
      "*",
      applyIf(({ call }) => !call.route && call.method === "PATCH", setStatus(405), setField("", "")),
    ),
  ),
  defineDefect(
    "error-type-of-its-own",
    "errors.field-type",
    mutateErrorResponse(UNKNOWN_ROUTE, setField("error.type", "not_found_error")),
  ),
  defineDefect(
    "error-code-null",
    "errors.field-code",
    mutateErrorResponse(UNKNOWN_ROUTE, setField("error.code", null)),
  ),
  defineDefect(
    "error-message-empty",
    "errors.field-message",
    mutateErrorResponse(UNKNOWN_HARNESS, setField("error.message", "")),
  ),
  defineDefect(
    "error-detail-as-text",
    "schema.error-valid errors.field-detail",
    mutateErrorResponse(404, setField("error.detail", "none")),
  ),
  defineDefect("error-without-param", "errors.field-param", mutateErrorResponse("*", deleteField("error.param"))),
  defineDefect(
    "error-param-not-dotted",
    "errors.param-dotted-path",
    mutateErrorResponse(UNKNOWN_HARNESS, setField("error.param", "harness_id")),
  ),
  defineDefect(
    "error-param-null-for-wrong-type",
    "errors.param-dotted-path",
    mutateErrorResponse("invalid_input", setField("error.param", null)),
  ),
  defineDefect(
    "error-param-empty-for-no-field",
    "errors.param-dotted-path",
    mutateErrorResponse(401, setField("error.param", "")),
  ),
  defineDefect(
    "error-code-without-prefix",
    "errors.vendor-code-prefix",
    mutateErrorResponse(UNKNOWN_ROUTE, setField("error.code", "not_found")),
  ),
  defineDefect(
    "legacy-detail-says-more",
    "errors.legacy-detail-adds-nothing",
    mutateErrorResponse(UNKNOWN_HARNESS, setField("detail", "The lookup in table harness_configs returned zero rows.")),
  ),
  defineDefect(
    "refusal-answers-200",
    "errors.no-error-in-200",
    mutateRouteErrorResponse(HARNESS_ROUTES.read, UNKNOWN_HARNESS, setStatus(200)),
  ),
  defineDefect(
    "unknown-route-answers-200",
    "errors.no-error-in-200",
    mutateErrorResponse(UNKNOWN_ROUTE, setStatus(200)),
  ),
];
