import {
  createFailedOutcome,
  defineDefect,
  isInToolCall,
  type Json,
  overrideMethod,
  overrideTaskOutcome,
  rewriteReply,
} from "../../patches/index.ts";

export default [
  defineDefect(
    "streamed-task-ignores-step-budget",
    "tasks.step-budget-stops",
    overrideMethod("budgets", "allowsStep", (original, task) => task.request.stream === true || original(task)),
  ),
  defineDefect(
    "step-budget-off-by-one",
    "tasks.budget-not-early",
    overrideMethod("budgets", "getStepLimit", (original, task) => Math.max(1, original(task) - 1)),
  ),
  defineDefect(
    "background-task-ignores-time-budget",
    "tasks.time-budget-stops",
    overrideMethod("budgets", "handleTimeout", (original, task) => {
      if (!task.request.background || !task.request.timeout_seconds) original(task);
    }),
  ),
  defineDefect(
    "timeout-during-tool-call-reads-failed",
    "tasks.budget-reports-incomplete",
    overrideTaskOutcome((outcome, task) =>
      outcome.status === "incomplete" && outcome.reason === "timeout" && isInToolCall(task)
        ? createFailedOutcome("timeout", "The command timed out.")
        : outcome,
    ),
  ),
  defineDefect(
    "truncated-reply-reads-completed",
    "tasks.max-output-tokens-applied",
    overrideMethod("requests", "parseRequest", (original, caller, { max_output_tokens: maxTokens, ...body }) =>
      Object.assign(original(caller, body), { maxTokens }),
    ),
    rewriteReply((text, task) => text.slice(0, (task.request as Json).maxTokens ?? text.length)),
  ),
];
