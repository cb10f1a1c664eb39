import { defineVariant, mutateSuccessResponse, overrideMethod, setField } from "../../patches/index.ts";
import { delayStoring } from "../../patches/races.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";

export default [
  defineVariant(
    "streamed-responses-stored-300-ms-late",
    delayStoring(({ request }) => request.stream),
  ),
  defineVariant(
    "input-tokens-all-cached",
    overrideMethod("runner", "computeUsage", (original, task) => {
      const usage = original(task);
      return usage && { ...usage, input_tokens: 0, cache_read_tokens: usage.input_tokens };
    }),
  ),
  defineVariant(
    "stored-response-has-more-metadata",
    mutateSuccessResponse(RESPONSE_ROUTES.read, setField("metadata.stored_by", "replica-1")),
  ),
  defineVariant(
    "step-budget-overshot-by-two",
    overrideMethod("budgets", "getStepLimit", (original, task) => original(task) + 2),
  ),
  defineVariant(
    "agent-has-no-shell",
    overrideMethod("tools", "isDisabled", (original, task, name) => name === "shell" || original(task, name)),
  ),
];
