import { truncateNamePatch } from "../../patches/harnesses.ts";
import {
  defineDefect,
  deleteField,
  mutateErrorResponse,
  mutateRequest,
  mutateRouteErrorResponse,
  mutateSuccessResponse,
  overrideMethod,
  patchServices,
  rejectRoute,
  replaceWithError,
  type ServerPatch,
  setField,
  setStatus,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_ROUTES, HARNESS_WRITE_ROUTES } from "../../patches/routes.ts";
import { DEFAULT_BASE } from "../../server/harnesses/models.ts";

function acceptUnknownFields(operation: "create" | "update"): ServerPatch {
  return overrideMethod("configs", "requireKnownFields", (original, harnessWrite) => {
    if ((harnessWrite.existing ? "update" : "create") !== operation) original(harnessWrite);
  });
}

export default [
  defineDefect(
    "harness-create-answers-201",
    "harnesses.create",
    mutateSuccessResponse(HARNESS_ROUTES.create, setStatus(201)),
  ),
  defineDefect(
    "harness-create-not-implemented",
    "harnesses.create",
    rejectRoute(HARNESS_ROUTES.create, 501, "not_implemented"),
  ),
  defineDefect(
    "new-harness-unlisted",
    "harnesses.create",
    overrideMethod("harnesses", "listHarnesses", (original, caller) =>
      original(caller).filter(({ owner }) => owner === null),
    ),
  ),
  defineDefect(
    "harness-create-ignores-model",
    "harnesses.create-field-mapping",
    mutateRequest(HARNESS_ROUTES.create, deleteField("default_model")),
  ),
  defineDefect("harness-name-truncated-silently", "harnesses.name-not-truncated", truncateNamePatch),
  defineDefect(
    "harness-prompt-on-one-line",
    "harnesses.create-field-mapping",
    mutateRequest(
      HARNESS_WRITE_ROUTES,
      updateField("system_prompt", (text) => text.replace(/\s+/g, " ")),
    ),
  ),
  defineDefect(
    "harness-base-defaulted",
    "harnesses.create-base-required",
    overrideMethod("configs", "parseBase", (original, body) => original({ base: DEFAULT_BASE, ...body })),
  ),
  defineDefect(
    "any-base-accepted",
    "harnesses.create-unsupported-base",
    overrideMethod("configs", "parseBase", (original, body) => {
      return typeof body.base === "string" ? original({ base: DEFAULT_BASE }) : original(body);
    }),
  ),
  defineDefect(
    "unsupported-base-is-400",
    "harnesses.create-unsupported-base",
    mutateErrorResponse("unsupported_base", setStatus(400)),
  ),
  defineDefect("harness-create-takes-unknown-field", "harnesses.create-unknown-field", acceptUnknownFields("create")),
  defineDefect("harness-update-takes-unknown-field", "harnesses.update-unknown-field", acceptUnknownFields("update")),
  defineDefect(
    "harness-stored-before-fields-checked",
    "harnesses.create-unknown-field",
    patchServices(({ configs, harnesses }) => {
      const [originalRequireKnownFields, originalCreateHarness] = [
        configs.requireKnownFields.bind(configs),
        harnesses.createHarness.bind(harnesses),
      ];
      configs.requireKnownFields = (write) => write.existing && originalRequireKnownFields(write);
      harnesses.createHarness = (caller, body) => {
        const harness = originalCreateHarness(caller, body);
        originalRequireKnownFields({ caller, body, base: harness.base });
        return harness;
      };
    }),
  ),
  defineDefect(
    "unknown-harness-field-unnamed",
    "harnesses.unknown-field-named",
    mutateRouteErrorResponse(
      HARNESS_WRITE_ROUTES,
      422,
      setField("error.message", "Invalid body."),
      setField("error.param", null),
    ),
  ),
  defineDefect(
    "no-field-suggested",
    "harnesses.unknown-field-suggestion",
    overrideMethod("configs", "suggestField", () => undefined),
  ),
  defineDefect(
    "any-default-model-accepted",
    "harnesses.create-model-not-available harnesses.update-model-not-available",
    overrideMethod("models", "requireSupportedModel", () => undefined),
  ),
  defineDefect(
    "default-model-refused-with-task-code",
    "harnesses.create-model-not-available harnesses.update-model-not-available",
    mutateErrorResponse("model_not_available", setField("error.code", "model_unavailable")),
  ),
  defineDefect(
    "read-only-harness-fields-refused",
    "harnesses.read-only-fields-ignored versioning.harness-read-only-fields-ignored harnesses.read-body-saves",
    stubResponse(HARNESS_WRITE_ROUTES, ({ body }) => body.createdAt, replaceWithError(422, "invalid_input")),
  ),
  defineDefect(
    "harness-create-takes-created-at",
    "harnesses.read-only-fields-ignored",
    overrideMethod("harnesses", "createHarness", (original, caller, body) => {
      const harness = original(caller, body);
      return Object.assign(harness, { createdAt: body.createdAt ?? harness.createdAt });
    }),
  ),
  defineDefect(
    "camel-case-prompt-dropped",
    "harnesses.read-body-saves",
    mutateRequest(HARNESS_ROUTES.update, deleteField("systemPrompt")),
  ),
  defineDefect(
    "camel-case-mcp-enabled",
    "harnesses.read-body-saves",
    mutateRequest(HARNESS_ROUTES.update, deleteField("mcpServers.*.enabled")),
  ),
  defineDefect(
    "harness-step-budget-refused",
    "harnesses.create-field-mapping",
    stubResponse(HARNESS_ROUTES.create, ({ body }) => body?.max_step, replaceWithError(422, "acme_unsupported")),
  ),
  defineDefect(
    "memories-on-harness-object",
    "harnesses.memories-not-a-field",
    mutateSuccessResponse(HARNESS_ROUTES.read, setField("memories", [])),
  ),
  defineDefect(
    "falsy-unknown-field-accepted",
    "harnesses.create-unknown-field harnesses.update-unknown-field",
    overrideMethod("configs", "requireKnownFields", (original, write) =>
      original({ ...write, body: Object.fromEntries(Object.entries(write.body).filter(([, value]) => value)) }),
    ),
  ),
];
