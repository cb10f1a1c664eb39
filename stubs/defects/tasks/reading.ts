import {
  applyIf,
  defineDefect,
  mutateRequest,
  mutateResponseObject,
  mutateRouteErrorResponse,
  mutateSuccessResponse,
  overrideMethod,
  rejectMatchingTasks,
  renameField,
  replaceWithError,
  setField,
  setStatus,
  updateField,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";
import { decodeAsLatin1 } from "../../patches/text.ts";

export default [
  defineDefect(
    "responses-not-stored",
    "tasks.get-stored tasks.store-default-true",
    mutateSuccessResponse(
      RESPONSE_ROUTES.read,
      applyIf({ status: "completed" }, replaceWithError(404, "response_not_found")),
    ),
  ),
  defineDefect(
    "stored-response-has-no-output",
    "tasks.get-stored",
    mutateSuccessResponse(RESPONSE_ROUTES.read, applyIf({ status: "completed" }, setField("output", []))),
  ),
  defineDefect("store-reported-false", "tasks.store-default-true", mutateResponseObject(setField("store", false))),
  defineDefect(
    "unknown-response-generic-code",
    "tasks.get-unknown",
    mutateRouteErrorResponse(RESPONSE_ROUTES.read, 404, setField("error.code", "not_found")),
  ),
  defineDefect(
    "store-false-refused",
    "tasks.store-false-accepted",
    rejectMatchingTasks((body) => body.store === false),
  ),
  defineDefect(
    "unstored-response-claims-store",
    "tasks.store-false-accepted",
    mutateResponseObject(setField("store", true)),
  ),
  defineDefect(
    "input-items-empty",
    "tasks.input-items",
    mutateSuccessResponse(RESPONSE_ROUTES.inputItems, setField("data", [])),
  ),
  defineDefect(
    "input-items-under-another-key",
    "tasks.input-items",
    mutateSuccessResponse(RESPONSE_ROUTES.inputItems, renameField("data", "items")),
  ),
  defineDefect(
    "input-items-of-the-first-turn",
    "tasks.input-items",
    overrideMethod("responses", "getInputItems", (original, turn) => original(turn.session.turns[0] ?? turn)),
  ),
  defineDefect(
    "string-input-is-a-system-message",
    "tasks.input-string-shorthand",
    mutateSuccessResponse(RESPONSE_ROUTES.inputItems, setField("data.*.role", "system")),
  ),
  defineDefect(
    "unknown-response-has-input-items",
    "tasks.input-items-unknown",
    mutateRouteErrorResponse(
      RESPONSE_ROUTES.inputItems,
      404,
      setStatus(200),
      setField("", { object: "list", data: [] }),
    ),
  ),
  defineDefect(
    "input-decoded-as-latin-1",
    "architecture.json-request-bodies",
    mutateRequest(
      RESPONSE_ROUTES.create,
      updateField("input", (input) => JSON.parse(decodeAsLatin1(JSON.stringify(input)))),
    ),
  ),
];
