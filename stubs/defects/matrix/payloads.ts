import {
  defineThoroughDefect,
  overrideMethod,
  replaceWithError,
  rewriteReply,
  stubResponse,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";

/** Linux's limit on one command-line argument. */
const MAX_ARGUMENT_LENGTH = 128 * 1024;
const MAX_TEXT_COLUMN_LENGTH = 65_535;

export default [
  defineThoroughDefect(
    "long-prompt-returns-500",
    "tasks.create",
    stubResponse(
      RESPONSE_ROUTES.create,
      ({ body }) => typeof body?.input === "string" && body.input.length > MAX_ARGUMENT_LENGTH,
      replaceWithError(500, "acme_spawn_failed"),
    ),
  ),
  defineThoroughDefect(
    "long-prompt-truncated-for-the-model",
    "tasks.input-string-shorthand",
    overrideMethod("agent", "createScript", (original, task) =>
      original({ ...task, progress: { ...task.progress, prompt: task.progress.prompt.slice(0, MAX_ARGUMENT_LENGTH) } }),
    ),
  ),
  defineThoroughDefect(
    "long-reply-truncated",
    "tasks.item-message",
    rewriteReply((text) => text.slice(0, MAX_TEXT_COLUMN_LENGTH)),
  ),
  defineThoroughDefect(
    "parallel-results-attached-to-the-last-call",
    "tasks.item-function-call-output",
    overrideMethod("output", "addToolResult", (original, task, callId, output) =>
      original(task, task.turn.output.findLast((item) => item.type === "function_call")?.call_id ?? callId, output),
    ),
  ),
];
