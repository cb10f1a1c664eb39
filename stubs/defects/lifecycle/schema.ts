import {
  changeFieldType,
  defineDefect,
  deleteField,
  mutateResponseObject,
  mutateSuccessResponse,
  renameField,
} from "../../patches/index.ts";
import { HARNESS_ROUTES, SERVER_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "catalogue-without-backend-default",
    "schema.structure-normative",
    mutateSuccessResponse(SERVER_ROUTES.models, deleteField("backends.*.default")),
  ),
  defineDefect(
    "harness-created-at-as-text",
    "schema.no-redefinition",
    mutateSuccessResponse(HARNESS_ROUTES.read, changeFieldType("createdAt")),
  ),
  defineDefect(
    "harness-fields-in-snake-case",
    "versioning.mixed-casing",
    mutateSuccessResponse(HARNESS_ROUTES.list, renameField("harnesses.*.defaultModel", "default_model")),
  ),
  defineDefect(
    "response-field-in-camel-case",
    "versioning.mixed-casing",
    mutateResponseObject(renameField("incomplete_details", "incompleteDetails")),
  ),
];
