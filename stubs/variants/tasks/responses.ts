import { NEWEST_VERSION } from "../../../src/protocol/versions.ts";
import {
  applyIf,
  createStatefulPatch,
  defineVariant,
  deleteField,
  type Json,
  modelSubstitutionPatch,
  mutateOutputItems,
  mutateRequest,
  mutateResponseObject,
  mutateRouteErrorResponse,
  mutateSuccessResponse,
  overrideMethod,
  overrideOptions,
  setField,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_ROUTES, RESPONSE_ROUTES } from "../../patches/routes.ts";

/** In characters. A prompt up to this length produces no reasoning item. */
const SHORT_PROMPT_LENGTH = 120;

export default [
  defineVariant("substitutes-models", modelSubstitutionPatch),
  defineVariant(
    "usage-null",
    overrideMethod("runner", "computeUsage", () => null),
  ),
  defineVariant(
    "usage-in-part",
    overrideMethod("runner", "computeUsage", () => ({ input_tokens: 0, total_tokens: 7 })),
  ),
  defineVariant(
    "no-reasoning-items",
    overrideMethod("output", "addReasoning", () => undefined),
  ),
  defineVariant(
    "encrypted-reasoning-only-on-long-prompts",
    overrideMethod(
      "output",
      "addReasoning",
      (original, task, text) => task.input.text.length > SHORT_PROMPT_LENGTH && original(task, text),
    ),
    mutateResponseObject(mutateOutputItems("reasoning", setField("encrypted_content", "gAAAA"))),
  ),
  defineVariant(
    "missing-input-has-a-vendor-code",
    mutateRouteErrorResponse(
      RESPONSE_ROUTES.create,
      400,
      applyIf(
        ({ call }) => call.body?.constructor === Object && !("input" in call.body),
        setField("error.code", "acme_field_required"),
      ),
    ),
  ),
  defineVariant(
    "metadata-echoed",
    overrideMethod("tasks", "buildMetadata", (original, request) => {
      // A client's session hint must not hide the session that the task ran in.
      const { session_id: _hint, ...clientMetadata } = request.metadata ?? {};
      return { ...clientMetadata, ignored_fields: [], ...original(request) };
    }),
  ),
  defineVariant(
    "unstored-responses-readable",
    overrideMethod("responses", "isReadable", () => true),
  ),
  defineVariant(
    "time-budget-overshot",
    overrideMethod("budgets", "getTimeLimitSeconds", (original, task) => original(task) + 12),
  ),
  defineVariant(
    "harness-time-budget-waits-for-a-command",
    createStatefulPatch(({ budgets, options }) => [
      overrideMethod("budgets", "startTimeoutTimer", (original, task) =>
        task.harness.config.timeoutSeconds ? undefined : original(task),
      ),
      overrideMethod("agent", "runToolStep", async (original, task, call) => {
        const result = await original(task, call);
        if (options.clock.now() - task.startedAt > budgets.getTimeLimitSeconds(task) * 1000)
          budgets.handleTimeout(task);
        return result;
      }),
    ]),
  ),
  defineVariant(
    "time-budget-reported-ignored",
    overrideMethod("budgets", "getTimeLimitSeconds", (original, task) =>
      original({ ...task, request: { ...task.request, timeout_seconds: null } }),
    ),
    overrideMethod(
      "requests",
      "supportsField",
      (original, caller, field) => field !== "timeout_seconds" && original(caller, field),
    ),
  ),
  defineVariant(
    "background-reported-ignored",
    overrideMethod(
      "requests",
      "supportsField",
      (original, caller, field) => field !== "background" && original(caller, field),
    ),
    overrideMethod("requests", "parseRequest", (original, caller, body) => ({
      ...original(caller, body),
      background: undefined,
    })),
  ),
  defineVariant("no-idempotency", overrideOptions({ capabilities: { idempotency: false } })),
  defineVariant(
    "input-items-paged",
    mutateSuccessResponse(
      RESPONSE_ROUTES.inputItems,
      deleteField("data.*.type"),
      setField("has_more", false),
      setField("first_id", null),
    ),
  ),
  defineVariant(
    "replays-have-extra-keys",
    mutateSuccessResponse(
      RESPONSE_ROUTES.create,
      applyIf(({ call }) => call.headers.has("idempotency-key"), setField("_cached", true)),
    ),
  ),
  defineVariant(
    "cancelled-has-an-error",
    mutateResponseObject(
      applyIf(
        { status: "cancelled" },
        setField("error", { type: "harness_error", code: "cancelled", message: "Cancelled." }),
      ),
    ),
  ),
  defineVariant(
    "incomplete-details-only-where-the-version-has-it",
    mutateResponseObject(
      applyIf(
        ({ call }) => (call.headers.get("uhp-version") ?? NEWEST_VERSION) < NEWEST_VERSION,
        deleteField("incomplete_details"),
      ),
    ),
  ),
  defineVariant(
    "model-recovers-after-listing",
    createStatefulPatch(() => {
      let hasRecovered = false;
      return [
        mutateRequest(RESPONSE_ROUTES.create, ({ body }) => {
          hasRecovered ||= body?.model === "script-small";
        }),
        mutateSuccessResponse(
          HARNESS_ROUTES.models,
          applyIf(
            () => !hasRecovered,
            updateField("models.*", (model: Json) =>
              model.id === "script-small" ? { ...model, available: false } : model,
            ),
          ),
        ),
      ];
    }),
  ),
];
