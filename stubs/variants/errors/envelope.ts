import {
  applyIf,
  defineVariant,
  interceptRequest,
  mutateAnyResponse,
  mutateErrorResponse,
  replaceWithError,
  setField,
  updateField,
} from "../../patches/index.ts";
import { OWNER_AUTHORIZATION } from "../../patches/principals.ts";
import { HARNESS_ROUTES, RESPONSE_ROUTES } from "../../patches/routes.ts";

export default [
  defineVariant(
    "errors-with-legacy-detail",
    mutateErrorResponse("*", (message) => setField("detail", message.body?.error?.message)(message)),
  ),
  defineVariant(
    "error-messages-quote-path",
    mutateErrorResponse(
      404,
      updateField("error.message", (_, { call }) => `Nothing was found at ${call.url.pathname}`),
    ),
  ),
  defineVariant(
    "unknown-method-answers-405",
    mutateAnyResponse(
      "*",
      applyIf(({ call }) => !call.route && call.method === "PATCH", replaceWithError(405, "acme_method_not_allowed")),
    ),
  ),
  defineVariant(
    "id-looked-up-before-key",
    interceptRequest([RESPONSE_ROUTES.read, HARNESS_ROUTES.read], async ({ request, call, next }) => {
      const response = await next(request);
      if (response.status !== 401) return response;
      call.headers.set("authorization", OWNER_AUTHORIZATION);
      const lookupResponse = await next(new Request(call.url, { headers: call.headers }));
      return lookupResponse.status === 404 ? lookupResponse : response;
    }),
  ),
];
