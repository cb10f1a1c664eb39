import { MIB } from "../../../src/common/limits.ts";
import {
  applyIf,
  composeMutations,
  defineDefect,
  type InterceptedRequest,
  interceptRequest,
  mutateRequest,
  replaceWithError,
  setField,
  setHeader,
  stubResponse,
} from "../../patches/index.ts";
import { isChunkedRequest, rejectLargeJson } from "../../patches/request-bodies.ts";
import { FILE_ROUTES, HARNESS_ROUTES, RESPONSE_ROUTES } from "../../patches/routes.ts";

const emptyChunkedBody = applyIf(({ call }) => isChunkedRequest(call), setField("", ""));

function hasEmptyJsonBody({ headers, body }: InterceptedRequest): boolean {
  return headers.get("content-type") === "application/json" && body === undefined;
}

export default [
  defineDefect(
    "chunked-task-read-as-empty",
    "architecture.http-version",
    mutateRequest(RESPONSE_ROUTES.create, emptyChunkedBody),
  ),
  defineDefect(
    "chunked-upload-read-as-empty",
    "architecture.http-version",
    mutateRequest(FILE_ROUTES.upload, emptyChunkedBody),
  ),
  defineDefect(
    "request-chunks-decoded-separately",
    "tasks.input-items",
    interceptRequest(RESPONSE_ROUTES.create, async ({ request, next }) => {
      const chunks = await Array.fromAsync(request.body ?? [], (chunk) => Buffer.from(chunk).toString());
      return next(new Request(request, { body: chunks.join("") }));
    }),
  ),
  defineDefect(
    "charset-rejected-on-harness-update",
    "architecture.json-request-bodies",
    stubResponse(
      HARNESS_ROUTES.update,
      ({ headers }) => headers.get("content-type")?.includes("charset"),
      replaceWithError(415, "reference_unsupported_media_type"),
    ),
  ),
  defineDefect(
    "large-json-gets-500",
    "architecture.json-request-bodies",
    rejectLargeJson(4 * MIB, replaceWithError(500, "reference_internal_error")),
  ),
  defineDefect(
    "large-json-gets-framework-page",
    "errors.envelope",
    rejectLargeJson(
      4 * MIB,
      composeMutations(
        replaceWithError(413, "file_too_large"),
        setHeader("Content-Type", "text/html"),
        setHeader("UHP-Version", null),
        setField("", "<h1>Too large</h1>"),
      ),
    ),
  ),
  defineDefect(
    "idempotency-key-rejected-on-uploads",
    "tasks.idempotency-key-accepted",
    stubResponse(
      FILE_ROUTES.upload,
      ({ headers }) => headers.has("idempotency-key"),
      replaceWithError(400, "invalid_input"),
    ),
  ),
  defineDefect(
    "empty-json-body-rejected-on-cancel",
    "architecture.http-conventions",
    stubResponse(RESPONSE_ROUTES.cancel, hasEmptyJsonBody, replaceWithError(400, "invalid_input")),
  ),
  defineDefect(
    "bearer-scheme-case-sensitive",
    "architecture.http-conventions",
    stubResponse(
      "*",
      ({ headers }) => headers.get("authorization")?.startsWith("bearer "),
      replaceWithError(401, "invalid_credential"),
    ),
  ),
];
