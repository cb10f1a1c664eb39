import {
  applyIf,
  changeFieldType,
  defineDefect,
  deleteField,
  mutateRouteErrorResponse,
  mutateSuccessResponse,
  renameField,
  replaceWithError,
  setField,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_ROUTES, SERVER_ROUTES } from "../../patches/routes.ts";
import { BUILT_IN_HARNESS_ID } from "../../server/harnesses/harnesses.ts";

const replaceWithGenericNotFound = replaceWithError(404, "not_found");

export default [
  defineDefect(
    "harness-list-under-data",
    "harnesses.list",
    mutateSuccessResponse(HARNESS_ROUTES.list, renameField("harnesses", "data")),
  ),
  defineDefect(
    "built-in-harness-cannot-be-read",
    "harnesses.get",
    mutateSuccessResponse(
      HARNESS_ROUTES.read,
      applyIf({ id: BUILT_IN_HARNESS_ID }, replaceWithError(404, "harness_not_found")),
    ),
  ),
  defineDefect(
    "model-catalogue-is-a-list",
    "harnesses.models-catalogue",
    mutateSuccessResponse(
      SERVER_ROUTES.models,
      updateField("backends", (backends) => Object.values(backends)),
    ),
  ),
  defineDefect(
    "catalogue-model-without-available",
    "harnesses.model-object",
    mutateSuccessResponse(SERVER_ROUTES.models, deleteField("backends.*.models.*.available")),
  ),
  defineDefect(
    "harness-model-available-is-text",
    "harnesses.model-object",
    mutateSuccessResponse(HARNESS_ROUTES.models, changeFieldType("models.*.available")),
  ),
  defineDefect(
    "harness-models-under-data",
    "harnesses.harness-models",
    mutateSuccessResponse(HARNESS_ROUTES.models, renameField("models", "data")),
  ),
  defineDefect(
    "harness-models-name-the-base",
    "harnesses.harness-models",
    mutateSuccessResponse(
      HARNESS_ROUTES.models,
      updateField("harness_id", (_, { body }) => body.backend),
    ),
  ),
  defineDefect(
    "fallback-is-another-model",
    "harnesses.fallback-repeats-default",
    mutateSuccessResponse(HARNESS_ROUTES.models, setField("fallback", "script-small")),
  ),
  defineDefect(
    "harness-read-generic-not-found",
    "harnesses.get-not-found",
    mutateRouteErrorResponse(HARNESS_ROUTES.read, 404, replaceWithGenericNotFound),
  ),
  defineDefect(
    "harness-models-generic-not-found",
    "harnesses.harness-models-not-found",
    mutateRouteErrorResponse(HARNESS_ROUTES.models, 404, replaceWithGenericNotFound),
  ),
  defineDefect(
    "harness-read-gives-label-as-base",
    "architecture.base-is-stable-string",
    mutateSuccessResponse(
      HARNESS_ROUTES.read,
      applyIf(
        { id: BUILT_IN_HARNESS_ID },
        updateField("base", (_, { body }) => body.baseLabel),
      ),
    ),
  ),
];
