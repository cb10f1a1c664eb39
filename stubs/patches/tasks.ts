import { buildHarnessError } from "../server/errors.ts";
import type { Task, TaskOutcome } from "../server/tasks/types.ts";
import { createStatefulPatch, overrideMethod, stubResponse } from "./middleware.ts";
import {
  applyIf,
  type InterceptedRequest,
  type Json,
  type Mutation,
  replaceWithError,
  updateField,
} from "./mutations.ts";
import type { ServerPatch } from "./patch-set.ts";
import { RESPONSE_ROUTES } from "./routes.ts";

/** The path of the citations within a response object. */
export const CITATIONS_PATH = "output.*.content.*.annotations";

/** Rejects with 400 the tasks whose body matches `predicate`, to simulate over-strict validation. */
export function rejectMatchingTasks(predicate: (body: Json) => unknown): ServerPatch {
  return stubResponse(
    RESPONSE_ROUTES.create,
    ({ body }: InterceptedRequest) => body && predicate(body),
    replaceWithError(400, "invalid_input"),
  );
}

/** Changes the outcome of tasks, both in the store and in every HTTP response. */
export function overrideTaskOutcome(transform: (outcome: TaskOutcome, task: Task) => TaskOutcome): ServerPatch {
  return overrideMethod("runner", "finishTask", (originalFinishTask, task, originalOutcome) =>
    originalFinishTask(task, transform(originalOutcome, task)),
  );
}

export function createFailedOutcome(code: string, message: string, type: Json = "harness_error"): TaskOutcome {
  return { status: "failed", error: { ...buildHarnessError(code, message), type } };
}

/** Mutates the output items of `type`. */
export function mutateOutputItems(type: string, ...mutations: Mutation[]): Mutation {
  return updateField("output.*", (item, message) => {
    const itemMessage = { ...message, body: item };
    applyIf({ type }, ...mutations)(itemMessage);
    return itemMessage.body;
  });
}

export const modelSubstitutionPatch = overrideMethod("models", "allowsSubstitution", () => true);

export const HARNESS_CRASH_ERROR = buildHarnessError("harness_error", "The harness exited.");

/** The agent emits nothing for 40 s, which exceeds the maximum idle time of a stream. */
export const longReasoningPatch = createStatefulPatch(({ pace }) =>
  overrideMethod("agent", "emitReasoning", (original, task) => pace.delayTask(task, 40_000).then(() => original(task))),
);

export function runAfterTask(callback: (task: Task) => void): ServerPatch {
  return overrideMethod("runner", "finishTask", (original, task, outcome) => {
    original(task, outcome);
    callback(task);
  });
}

export function rewriteReply(transform: (text: string, task: Task) => string): ServerPatch {
  return overrideMethod("agent", "emitReply", (original, task, text, slowly) =>
    original(task, transform(text, task), slowly),
  );
}

/** The agent only replies, and calls no tool. */
export function replyWithoutTools(getReplyText: (task: Task) => string): ServerPatch {
  return overrideMethod("agent", "createScript", function* (_, task) {
    yield { do: "reply", text: getReplyText(task), slowly: false };
  });
}

export function isBlocking({ request }: Task): boolean {
  return !request.stream && !request.background;
}

export function isInToolCall({ turn }: Task): boolean {
  return turn.output.at(-1)?.type === "function_call";
}
