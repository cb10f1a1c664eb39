import { getCallResults, getToolCalls } from "../../../src/traffic/tool-calls.ts";
import { type Exchange, type ObservedValue, parseJson, type Task, throwBlocked, throwInconclusive } from "../index.ts";

/** Matches a tool result that reports an unknown tool or invalid arguments. */
const TOOL_ERROR_PATTERN =
  /error|unknown|invalid|no (such )?tool|not (found|available|supported|allowed)|unsupported|denied/i;

export const QUESTION_KINDS: unknown[] = ["choice", "confirm", "free_text", "secret"];

/** The arguments of `ask_user`. */
export interface AskUserArguments {
  kind: "choice" | "confirm" | "free_text" | "secret";
  prompt: string;
  options?: { id: string; label: string }[];
}

export function getInputRequests(response: ObservedValue): ObservedValue[] {
  return response.getField("output").filterItems("type", "input_request");
}

/** Returns the arguments of each `ask_user` call that the harness did not reject. The tool name may have a prefix. */
export function getAskUserArguments(task: Task): ObservedValue[] {
  const isRejected = (call: ObservedValue): boolean =>
    getCallResults(task, call).some((result) => TOOL_ERROR_PATTERN.test(result.getField("output").string ?? ""));
  return getToolCalls(task)
    .filter((call) => call.getField("name").string?.endsWith("ask_user") && !isRejected(call))
    .map((call) => call.deriveValue("arguments", parseJson(call.getField("arguments").string ?? "")))
    .filter((callArguments) => callArguments.getField("kind").string && callArguments.getField("prompt").string);
}

/** Returns `task` if its response shows that the harness asked a question. Otherwise inconclusive. */
export function requireQuestionAsked(task: Task): Task {
  const wasAborted = task.status === "failed" || task.status === "cancelled";
  const hasQuestionEvidence =
    getAskUserArguments(task).length > 0 || task.getField("incomplete_details.reason").value === "input_required";
  if (getInputRequests(task).length > 0 || (hasQuestionEvidence && !wasAborted)) return task;
  return throwInconclusive(
    "the agent did not call ask_user. Use a harness with that tool and a model that follows its prompt",
    task,
  );
}

/** Returns the last input_request item of `task`. */
export function requireLastQuestion(task: Task): ObservedValue {
  const types = task.getField("output").pluckField("type");
  return (
    getInputRequests(requireQuestionAsked(task)).at(-1) ??
    throwBlocked("tasks.item-input-request", types, "an input_request item")
  );
}

/** Finds the option requested with `id`. Falls back to the label, because a server may generate its own ids. */
export function findOption(question: ObservedValue, id: string): ObservedValue | undefined {
  const options = question.getField("options").getItems();
  return (
    options.find((option) => option.getField("id").value === id) ??
    options.find((option) => option.getField("id").string && option.getField("label").string?.includes(id))
  );
}

/** Returns the id of the last question of `task`, if its kind and options match those in the prompt. */
export function requireQuestionId(task: Task, { kind, options = [] }: AskUserArguments): string {
  const question = requireLastQuestion(task);
  if (!QUESTION_KINDS.includes(question.getField("kind").value))
    throwBlocked("tasks.ask-item-kind", question.getField("kind"), "a known kind");
  const hasOptions = options.every(({ id }) => findOption(question, id));
  if (question.getField("kind").value !== kind || !hasOptions) {
    throwInconclusive(
      `the agent did not ask the requested ${kind} question. Use a model that follows its prompt`,
      question,
    );
  }
  return question.getField("id").string || throwBlocked("tasks.ask-item-id", question.getField("id"), "an id");
}

/** Returns `exchange`. Inconclusive if it is a 410 and `expires_at` may have passed by then. */
export function requireNotExpired(exchange: Exchange, questionTask: Task): Exchange {
  const expiresAt = requireLastQuestion(questionTask).getField("expires_at").number ?? Number.POSITIVE_INFINITY;
  // Computed from server timestamps, because the server clock may differ from the local clock.
  const latestServerTime =
    (questionTask.getField("created_at").number ?? 0) +
    1 +
    (exchange.endedAt - questionTask.createExchange.request.sentAt) / 1000;
  if (exchange.status !== 410 || latestServerTime < expiresAt) return exchange;
  return throwInconclusive(
    "the question expired before it was answered. Increase the server's input_request expiry",
    exchange,
  );
}
