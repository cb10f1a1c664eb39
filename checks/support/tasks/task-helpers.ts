import { countToolRounds, findCallsContaining, getCallResults, getToolCalls } from "../../../src/traffic/tool-calls.ts";
import { expect, requireSuccess, type Task, throwInconclusive, throwNotApplicable } from "../index.ts";

export const IGNORED_FIELDS_PATH = "metadata.ignored_fields";

/** Returns `task`, or blocks the check on `requirementId` if the server rejected the request. */
export function requireAcceptedTask(task: Task, requirementId: string): Task {
  requireSuccess(task.createExchange, requirementId);
  return task;
}

export function expectTaskAccepted(task: Task): void {
  expect(task.createExchange).toHaveSuccessStatus();
}

/** Whether `metadata.ignored_fields` lists `field`. */
export function isFieldIgnored(task: Task, field: string): boolean {
  return task
    .getField(IGNORED_FIELDS_PATH)
    .getItems()
    .some(({ value }) => value === field);
}

/** Not applicable if `metadata.ignored_fields` lists `field`. */
export function requireFieldApplied(task: Task, field: string): void {
  if (isFieldIgnored(task, field)) throwNotApplicable(`${IGNORED_FIELDS_PATH} contains ${field}`);
}

/** An upper bound on the run time: from sending the request to the last observation of the task. */
export function getMaxRunTimeMs(task: Task): number {
  return task.location.exchange.endedAt - task.createExchange.request.sentAt;
}

/** Inconclusive on model_unavailable, because a default harness is not required to have a working model. */
export function requireAvailableModel(task: Task): Task {
  if (task.createExchange.errorCode !== "model_unavailable") return task;
  return throwInconclusive(
    "the default harness or model returned model_unavailable. Configure a provider for it",
    task,
  );
}

export function hasModelFallback(task: Task): boolean {
  return task.getField("metadata.model_fallback").value === true;
}

export function getIncompleteReason(task: Task): string | undefined {
  return task.getField("incomplete_details.reason").string;
}

export function hasFailedWithTimeout(task: Task): boolean {
  const [code, message = ""] = [task.getField("error.code").string, task.getField("error.message").string];
  const reportsTimeout = code === "timeout" || /time.?out|timed out|budget|deadline/i.test(message);
  return task.status === "failed" && code !== "provider_error" && reportsTimeout;
}

/** Whether the response shows that the task was stopped, regardless of the status that it reports. */
export function wasStopped(task: Task): boolean {
  const hasIncompleteItem = task.getField("output").filterItems("status", "incomplete").length > 0;
  if (task.status === "completed") return hasIncompleteItem || getIncompleteReason(task) === "timeout";
  return task.status === "failed"
    ? hasFailedWithTimeout(task)
    : task.status === "incomplete" || task.status === "cancelled";
}

/** The texts of the task's own message: its string `input`, or the text parts of its last user message. */
export function getPromptTexts({ createExchange }: Task): string[] {
  const input = createExchange.requestJson.getField("input");
  const content = input.filterItems("role", "user").at(-1)?.getField("content") ?? input;
  return [content, ...content.getItems().map((part) => part.getField("text"))].flatMap(({ string }) => string ?? []);
}

/** Whether the task ends with a command of the chain still to run: at its budget exactly, or with no reply. */
export function isCutMidChain(task: Task, chainEnd: string, maxStep: number): boolean {
  const calls = findCallsContaining(task, chainEnd);
  const lastResult = calls.flatMap((call) => getCallResults(task, call)).at(-1);
  const hasReply = task.getField("output").getItems().at(-1)?.getField("type").value === "message";
  return (
    calls.length > 1 &&
    lastResult?.getField("output").string?.includes("echo ") === true &&
    (!hasReply || countToolRounds(task, getToolCalls(task)) === maxStep)
  );
}

export function endedWithoutCancel(task: Task): boolean {
  const reason = getIncompleteReason(task);
  const exhaustedBudget = task.status === "incomplete" && reason && !/cancel|interrupt|abort|stop|user/i.test(reason);
  return task.status === "completed" || Boolean(exhaustedBudget);
}

/** Whether a cancel or a provider error ended the task, which is then no evidence about its budget. */
export function hasOtherStopCause(task: Task): boolean {
  return task.status === "cancelled" || task.getField("error.code").value === "provider_error";
}
