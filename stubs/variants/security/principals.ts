import { generateId } from "../../../fixture/ids.ts";
import {
  defineVariant,
  type InterceptedRequest,
  mutateErrorResponse,
  overrideMethod,
  replaceWithError,
  type ServerPatch,
  stubResponse,
} from "../../patches/index.ts";
import { isSecondPrincipal } from "../../patches/principals.ts";

const singlePrincipalPatch = overrideMethod("auth", "findPrincipal", (original, token) => original(token) && "first");

function forbidSecondKey(predicate: (call: InterceptedRequest) => boolean): ServerPatch {
  return stubResponse(
    "*",
    (call) => isSecondPrincipal(call) && predicate(call),
    replaceWithError(403, "insufficient_scope"),
  );
}

const readOnlySecondKeyPatch = forbidSecondKey(({ method }) => method !== "GET");

function replaceDigitsWithLetters(id: string): string {
  return id.replaceAll(/\d/g, (digit) => "ghijklmnop".charAt(Number(digit)));
}

export default [
  defineVariant("two-keys-of-one-principal", singlePrincipalPatch),
  defineVariant("read-only-key-of-one-principal", singlePrincipalPatch, readOnlySecondKeyPatch),
  defineVariant("read-only-key-of-another-principal", readOnlySecondKeyPatch),
  defineVariant(
    "refusals-quote-ids-of-letters",
    overrideMethod("sessions", "buildSession", (original, ...args) => ({
      ...original(...args),
      id: replaceDigitsWithLetters(generateId("hsess")),
    })),
    mutateErrorResponse("session_not_found", ({ body: { error }, call }) => {
      error.detail = { reference: replaceDigitsWithLetters(generateId("")) };
      error.message = `Nothing is at ${call.url.pathname} (reference ${error.detail.reference}).`;
    }),
  ),
];
