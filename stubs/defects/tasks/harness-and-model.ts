import {
  applyIf,
  createFailedOutcome,
  createStatefulPatch,
  defineDefect,
  deleteField,
  modelSubstitutionPatch,
  mutateErrorResponse,
  mutateRequest,
  mutateResponseObject,
  mutateSuccessResponse,
  overrideMethod,
  overrideTaskOutcome,
  patchServices,
  rejectMatchingTasks,
  setField,
  setStatus,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_ROUTES, RESPONSE_ROUTES } from "../../patches/routes.ts";
import { BUILT_IN_HARNESS_ID } from "../../server/harnesses/harnesses.ts";

const OTHER_MODEL = "script-small";
const SECOND_HARNESS_ID = "chrn_second";

/** Puts a copy of the built-in harness ahead of it in the list. */
const secondHarnessPatch = patchServices(({ harnesses: { byId } }) => {
  const builtIn = byId.get(BUILT_IN_HARNESS_ID);
  if (!builtIn) return;
  const harnesses = [{ ...builtIn, id: SECOND_HARNESS_ID }, ...byId.values()];
  byId.clear();
  for (const harness of harnesses) byId.set(harness.id, harness);
});

export default [
  defineDefect(
    "harness-id-required",
    "tasks.default-harness-used",
    rejectMatchingTasks((body) => !body.metadata?.harness_id && !body.previous_response_id),
  ),
  defineDefect(
    "metadata-required",
    "schema.no-extra-required-field",
    rejectMatchingTasks((body) => !body.metadata),
  ),
  defineDefect(
    "default-harness-not-reported",
    "tasks.default-harness-reported",
    mutateResponseObject(deleteField("metadata.harness_id")),
  ),
  defineDefect(
    "unknown-harness-falls-back",
    "tasks.unknown-harness",
    overrideMethod("tasks", "resolveHarness", (original, caller, request, previous) => {
      try {
        return original(caller, request, previous);
      } catch {
        return original(caller, { ...request, metadata: {} }, previous);
      }
    }),
  ),
  defineDefect(
    "built-in-harnesses-confused",
    "tasks.harness-selected",
    secondHarnessPatch,
    mutateRequest(
      RESPONSE_ROUTES.create,
      updateField("metadata.harness_id", (id) => (id === SECOND_HARNESS_ID ? BUILT_IN_HARNESS_ID : id)),
    ),
  ),
  defineDefect(
    "default-model-not-used",
    "harnesses.default-model-applied",
    overrideMethod("models", "selectModel", (original, harness, model) => original(harness, model ?? OTHER_MODEL)),
  ),
  defineDefect(
    "named-model-ignored",
    "tasks.model-canonical-id",
    overrideMethod("models", "selectModel", (original, harness, model) => ({
      ...original(harness, model),
      model: harness.config.defaultModel,
    })),
  ),
  defineDefect(
    "available-model-lacks-its-key",
    "harnesses.available-true-runs",
    overrideTaskOutcome((original, { turn }) =>
      turn.model === OTHER_MODEL
        ? createFailedOutcome("provider_error", "No API key is set for this model.")
        : original,
    ),
  ),
  defineDefect(
    "unservable-model-answers-400",
    "tasks.unservable-model-one-of-two",
    mutateErrorResponse("model_unavailable", setStatus(400), setField("error.code", "invalid_input")),
  ),
  defineDefect(
    "unavailable-model-said-to-run",
    "harnesses.available-false-not-run",
    overrideMethod("models", "selectModel", (original, harness, model) =>
      model === "script-remote" ? { model, metadata: {} } : original(harness, model),
    ),
  ),
  defineDefect(
    "substitution-not-flagged",
    "tasks.substitution-flag",
    modelSubstitutionPatch,
    mutateResponseObject(deleteField("metadata.model_fallback")),
  ),
  defineDefect(
    "substitution-hides-the-request",
    "tasks.substitution-requested-model",
    modelSubstitutionPatch,
    mutateResponseObject(deleteField("metadata.requested_model")),
  ),
  defineDefect(
    "substitution-gives-no-reason",
    "tasks.substitution-reason",
    modelSubstitutionPatch,
    mutateResponseObject(deleteField("metadata.model_fallback_reason")),
  ),
  defineDefect(
    "substitute-is-any-model",
    "tasks.substitute-is-default",
    modelSubstitutionPatch,
    mutateResponseObject(applyIf(({ body }) => body.metadata.model_fallback, setField("model", OTHER_MODEL))),
  ),
  defineDefect(
    "harness-lists-another-backends-model",
    "harnesses.available-true-runs",
    mutateSuccessResponse(
      HARNESS_ROUTES.models,
      updateField("models", (models) => [...models, { id: "script-tiny", backend: "scripted-lite", available: true }]),
    ),
  ),
  defineDefect(
    "model-sticks-to-the-session",
    "tasks.model-not-inherited",
    createStatefulPatch(({ tasks }) =>
      overrideMethod("tasks", "buildTask", (original, caller, request, input) =>
        original(caller, { ...request, model: request.model ?? tasks.findPreviousTurn(caller, request)?.model }, input),
      ),
    ),
  ),
];
