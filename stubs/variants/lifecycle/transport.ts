import { sleep } from "../../../src/common/clock.ts";
import { findEndpoint } from "../../../src/protocol/endpoints.ts";
import {
  applyIf,
  composeMutations,
  defineVariant,
  deleteField,
  interceptRequest,
  type MutableMessage,
  mutateAnyResponse,
  mutateErrorResponse,
  mutateEvent,
  mutateRequest,
  mutateResponseObject,
  mutateSuccessResponse,
  replaceWithError,
  type ServerPatch,
  setField,
  setHeader,
  setStatus,
  stubResponse,
} from "../../patches/index.ts";
import { isChunkedRequest, rejectLargeJson } from "../../patches/request-bodies.ts";
import { HARNESS_WRITE_ROUTES, SERVER_ROUTES } from "../../patches/routes.ts";

const LATENCY_MS = 150;
const JSON_LIMIT_BYTES = 4 * 1024 * 1024;

/** The server writes its own links without the prefix, so only the API moves. */
function serveUnderPrefix(prefix: string): ServerPatch {
  const prefixPatch = interceptRequest("*", ({ request, call: { url, route }, next }) => {
    if (url.pathname.startsWith(`${prefix}/`)) return next(new Request(request.url.replace(prefix, ""), request));
    return route && !route.includes("/containers/") ? new Response(null, { status: 404 }) : next(request);
  });
  return { ...prefixPatch, prefix };
}

function hasResponseSchema({ call }: MutableMessage): boolean {
  return findEndpoint(call.method, call.url.pathname)?.schema !== undefined;
}

const LIST_PATHS = ["harnesses", "backends.*.models", "models", "sessions", "turns", "data", "environments"];

function addVendorField(...paths: string[]): (message: MutableMessage) => void {
  return composeMutations(...paths.map((path) => setField(`${path}acme_region`, "north")));
}

export default [
  defineVariant("path-prefix", serveUnderPrefix("/api/harness")),
  defineVariant(
    "unknown-fields-everywhere",
    mutateSuccessResponse(
      "*",
      applyIf(hasResponseSchema, addVendorField("", ...LIST_PATHS.map((list) => `${list}.*.`))),
    ),
    mutateSuccessResponse(
      SERVER_ROUTES.discovery,
      setField("capabilities.acme_regions", true),
      addVendorField("implementation."),
    ),
    mutateErrorResponse("*", addVendorField("", "error.", "error.detail.")),
    mutateResponseObject(addVendorField("", "metadata.")),
    mutateEvent("*", addVendorField("")),
    // A server must accept its own read-only fields in a request.
    mutateRequest(HARNESS_WRITE_ROUTES, deleteField("acme_region")),
  ),
  defineVariant(
    "json-without-charset",
    mutateAnyResponse(
      "*",
      applyIf(
        (message) =>
          (hasResponseSchema(message) || message.status >= 400) &&
          message.headers.get("content-type")?.includes("json"),
        setHeader("content-type", "application/json"),
      ),
    ),
  ),
  defineVariant(
    "content-length-required",
    stubResponse("*", isChunkedRequest, replaceWithError(411, "reference_length_required")),
  ),
  defineVariant(
    "json-limit-of-4-mib",
    rejectLargeJson(
      JSON_LIMIT_BYTES,
      composeMutations(
        replaceWithError(413, "file_too_large"),
        setField("error.detail", { max_bytes: JSON_LIMIT_BYTES }),
      ),
    ),
  ),
  defineVariant(
    "json-limit-in-nginx",
    rejectLargeJson(
      JSON_LIMIT_BYTES,
      composeMutations(
        setStatus(413),
        setHeader("UHP-Version", null),
        setHeader("Content-Type", "text/html"),
        setField("", "<center>nginx</center>"),
      ),
    ),
  ),
  defineVariant(
    "slow-network",
    interceptRequest("*", async ({ request, next, clock }) => {
      await sleep(clock, LATENCY_MS);
      return next(request);
    }),
  ),
];
