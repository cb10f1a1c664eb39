import {
  applyIf,
  createStatefulPatch,
  defineDefect,
  deleteField,
  filterList,
  mutateRequest,
  mutateResponseObject,
  mutateRouteErrorResponse,
  overrideMethod,
  rejectMatchingTasks,
  setField,
  setStatus,
  updateField,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "missing-input-runs",
    "tasks.input-required",
    mutateRequest(
      RESPONSE_ROUTES.create,
      applyIf(({ body }) => body?.input === undefined, setField("input", "")),
    ),
  ),
  defineDefect(
    "missing-input-blamed-on-the-version",
    "tasks.input-required",
    mutateRouteErrorResponse(
      RESPONSE_ROUTES.create,
      400,
      applyIf(({ call }) => call.body.input === undefined, setField("error.code", "unsupported_protocol_version")),
    ),
  ),
  defineDefect(
    "stream-false-streams",
    "tasks.stream-default-false",
    mutateRequest(
      RESPONSE_ROUTES.create,
      updateField("stream", () => true),
    ),
  ),
  defineDefect(
    "client-metadata-refused",
    "tasks.metadata-accepted",
    rejectMatchingTasks(({ metadata = {} }) =>
      Object.keys(metadata).some((key) => !["harness_id", "session_id", "environment", "memory"].includes(key)),
    ),
  ),
  defineDefect(
    "unknown-task-field-refused",
    "tasks.unknown-fields-ignored",
    rejectMatchingTasks((body) => Object.keys(body).some((key) => key.startsWith("x_"))),
  ),
  defineDefect(
    "only-reserved-fields-reported",
    "tasks.ignored-fields-reported",
    mutateResponseObject(
      filterList("metadata.ignored_fields", (name) => ["tools", "include", "max_output_tokens"].includes(name)),
    ),
  ),
  defineDefect(
    "max-step-refused",
    "tasks.max-step-accepted",
    rejectMatchingTasks((body) => body.max_step),
  ),
  defineDefect(
    "timeout-seconds-refused",
    "tasks.timeout-seconds-accepted",
    rejectMatchingTasks((body) => body.timeout_seconds),
  ),
  defineDefect(
    "max-output-tokens-refused",
    "tasks.max-output-tokens",
    rejectMatchingTasks((body) => body.max_output_tokens),
  ),
  defineDefect(
    "null-budget-refused",
    "schema.request-accepted",
    rejectMatchingTasks((body) => body.max_step === null),
  ),
  defineDefect(
    "null-previous-response-refused",
    "schema.request-accepted",
    rejectMatchingTasks((body) => body.previous_response_id === null),
  ),
  defineDefect(
    "token-cap-silently-dropped",
    "tasks.max-output-tokens-applied",
    mutateRequest(RESPONSE_ROUTES.create, deleteField("max_output_tokens")),
  ),
  defineDefect(
    "instructions-refused",
    "tasks.instructions-applied",
    rejectMatchingTasks((body) => body.instructions),
  ),
  defineDefect(
    "instructions-silently-dropped",
    "tasks.instructions-applied",
    mutateRequest(RESPONSE_ROUTES.create, deleteField("instructions")),
  ),
  defineDefect(
    "instructions-kept-for-the-session",
    "tasks.instructions-this-task-only",
    createStatefulPatch(() => {
      const instructionsBySession = new Map<string, string[]>();
      return overrideMethod("runner", "startTask", (original, task) => {
        task.guidance.push(...(instructionsBySession.get(task.session.id) ?? []));
        instructionsBySession.set(task.session.id, task.guidance);
        original(task);
      });
    }),
  ),
  defineDefect(
    "array-input-refused",
    "tasks.input-array",
    rejectMatchingTasks(({ input }) => Array.isArray(input) && input.length === 1 && input[0]?.role === "user"),
  ),
  defineDefect(
    "message-needs-a-type",
    "tasks.input-array",
    rejectMatchingTasks(({ input }) => Array.isArray(input) && input.length === 1 && !input[0]?.type),
  ),
  defineDefect(
    "input-text-never-reaches-the-agent",
    "tasks.input-text",
    overrideMethod("inputs", "parseTaskInput", (original, caller, request) => ({
      ...original(caller, request),
      ...(Array.isArray(request.input) && { text: "" }),
    })),
  ),
  defineDefect(
    "only-the-first-text-part-heard",
    "tasks.input-text",
    mutateRequest(
      RESPONSE_ROUTES.create,
      updateField("input.*.content", (parts) =>
        Array.isArray(parts) ? parts.filter((part, index) => index === 0 || part.type !== "input_text") : parts,
      ),
    ),
  ),
  defineDefect(
    "only-the-last-text-part-used",
    "tasks.input-text",
    mutateRequest(
      RESPONSE_ROUTES.create,
      updateField("input.*.content", (parts) => {
        if (!Array.isArray(parts)) return parts;
        const lastText = parts.findLast((part) => part?.type === "input_text");
        return parts.filter((part) => part === lastText || part?.type !== "input_text");
      }),
    ),
  ),
  defineDefect(
    "long-message-truncated",
    "tasks.input-array",
    overrideMethod("inputs", "parseMessage", (original, caller, item, param) => {
      const message = original(caller, item, param);
      return typeof item.content === "string" ? { ...message, text: message.text.slice(0, 1_400) } : message;
    }),
  ),
  defineDefect(
    "message-status-rejected",
    "schema.request-accepted tasks.unknown-fields-ignored",
    rejectMatchingTasks(({ input }) => Array.isArray(input) && input.some((item) => item?.status)),
  ),
  defineDefect(
    "temperature-rejected",
    "tasks.unknown-fields-ignored",
    rejectMatchingTasks((body) => body.temperature),
  ),
  defineDefect(
    "metadata-values-must-be-strings",
    "tasks.metadata-accepted",
    rejectMatchingTasks(({ metadata }) => Object.values(metadata ?? {}).some((value) => typeof value === "number")),
  ),
  defineDefect(
    "text-item-needs-a-message",
    "tasks.input-other-items",
    rejectMatchingTasks(({ input }) => Array.isArray(input) && input.some((item) => item?.type === "input_text")),
  ),
  defineDefect(
    "stream-opens-before-harness-lookup",
    "tasks.unknown-harness",
    mutateRouteErrorResponse(
      RESPONSE_ROUTES.create,
      "harness_not_found",
      applyIf(({ call }) => call.body.stream, setStatus(200)),
    ),
  ),
];
