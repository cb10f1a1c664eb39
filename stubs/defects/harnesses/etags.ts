import { sleep } from "../../../src/common/clock.ts";
import {
  applyIf,
  createStatefulPatch,
  defineDefect,
  type InterceptedRequest,
  interceptRequest,
  mutateAnyResponse,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  replaceWithError,
  setHeader,
  stubResponse,
} from "../../patches/index.ts";
import { HARNESS_ROUTES } from "../../patches/routes.ts";

const rejectWithPreconditionFailed = replaceWithError(412, "precondition_failed");

export default [
  defineDefect(
    "harness-etag-weak",
    "harnesses.etag-strong-and-changing",
    overrideMethod("etags", "computeEtag", (original, harness) => `W/${original(harness)}`),
  ),
  defineDefect(
    "harness-etag-of-name",
    "harnesses.etag-strong-and-changing",
    overrideMethod("etags", "computeEtag", (_, { config }) => `"${encodeURIComponent(config.name)}"`),
  ),
  defineDefect(
    "harness-update-without-etag",
    "harnesses.if-match-current harnesses.if-match-star",
    mutateSuccessResponse(HARNESS_ROUTES.update, setHeader("etag", null)),
  ),
  defineDefect(
    "if-match-star-unknown",
    "harnesses.if-match-star",
    overrideMethod(
      "etags",
      "matchesEtag",
      (original, harness, ifMatch) => ifMatch !== "*" && original(harness, ifMatch),
    ),
  ),
  defineDefect(
    "if-match-ignored",
    "harnesses.if-match-stale harnesses.if-match-before-body",
    mutateRequest(HARNESS_ROUTES.update, setHeader("if-match", null)),
  ),
  defineDefect(
    "if-match-required-once-used",
    "harnesses.if-match-absent",
    createStatefulPatch(() => {
      const pathsWithIfMatch = new Set<string>();
      const isIfMatchMissing = ({ url, headers }: InterceptedRequest): boolean => {
        if (headers.has("if-match")) pathsWithIfMatch.add(url.pathname);
        return pathsWithIfMatch.has(url.pathname) && !headers.has("if-match");
      };
      return stubResponse(HARNESS_ROUTES.update, isIfMatchMissing, rejectWithPreconditionFailed);
    }),
  ),
  defineDefect(
    "if-match-before-lookup",
    "harnesses.if-match-after-scope",
    mutateAnyResponse(
      HARNESS_ROUTES.update,
      applyIf(({ status, call }) => status === 404 && call.headers.has("if-match"), rejectWithPreconditionFailed),
    ),
  ),
  defineDefect(
    "harness-etag-ignores-lists",
    "harnesses.etag-strong-and-changing",
    overrideMethod("etags", "computeEtag", (_, { config }) => {
      const scalarValues = Object.values(config).filter((value) => !Array.isArray(value));
      return `"${encodeURIComponent(scalarValues.join())}"`;
    }),
  ),
  defineDefect(
    "if-match-not-atomic",
    "harnesses.if-match-stale",
    interceptRequest(HARNESS_ROUTES.update, async ({ request, call, next, clock }) => {
      const currentResponse = await next(new Request(call.url, { headers: call.headers }));
      if (currentResponse.headers.get("etag") !== call.headers.get("if-match")) return next(request);
      await sleep(clock, 50, request.signal);
      request.headers.delete("if-match");
      return next(request);
    }),
  ),
];
