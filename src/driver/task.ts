import { requireSuccess, throwBlocked, throwInconclusive } from "../assert/skip-signals.ts";
import type { Exchange, StreamEvent } from "../traffic/exchange.ts";
import { ObservedValue, type ValueLocation } from "../traffic/observed-value.ts";

export const TERMINAL_STATUSES = ["completed", "failed", "incomplete", "cancelled"] as const;

/** The latest observed state of a task: the response object from the POST, an event or a later GET. */
export class Task extends ObservedValue {
  /** The POST that started it. */
  readonly createExchange: Exchange;
  readonly value: unknown;
  readonly location: ValueLocation;

  constructor(createExchange: Exchange, response: ObservedValue) {
    super();
    this.createExchange = createExchange;
    this.value = response.value;
    this.location = response.location;
  }

  /** Throws `Blocked` if the server returned no response id. */
  get id(): string {
    return getResponseId(this) ?? throwBlocked("tasks.response-id", this.getField("id"), "a response id");
  }

  /** Throws `Blocked` if the server returned no session id. */
  get sessionId(): string {
    const reportedSessionId = this.getField("metadata.session_id");
    return (
      getResponseSessionId(this) ?? throwBlocked("lifecycle.session-id-reported", reportedSessionId, "a session id")
    );
  }

  get status(): string | undefined {
    return this.getField("status").string;
  }

  get events(): StreamEvent[] {
    return this.createExchange.events;
  }

  /** The text of the assistant's messages. */
  get outputText(): string {
    return getOutputText(this);
  }
}

export function getOutputText(response: ObservedValue): string {
  const messages = response.getField("output").filterItems("type", "message");
  return messages
    .flatMap((message) =>
      message
        .getField("content")
        .getItems()
        .map((part) => part.getField("text").string ?? ""),
    )
    .join("\n");
}

export function getResponseId(response: ObservedValue): string | undefined {
  return response.getField("id").string || response.getField("response_id").string || undefined;
}

export function getResponseSessionId(response: ObservedValue): string | undefined {
  return response.getField("metadata.session_id").string || response.getField("session_id").string || undefined;
}

/** Throws `Blocked` for `requirementId` unless the create request returned 2xx with a response object or events. */
export function requireAccepted(task: Task, requirementId = "tasks.create"): void {
  requireSuccess(task.createExchange, requirementId);
  const isResponse = getResponseId(task) || task.status || task.events.length > 0;
  if (!isResponse) throwBlocked(requirementId, task, "a response object, or a stream of events");
}

/** A task that starts a new session must not get `session_busy`. An idempotent replay has its own requirement. */
export function requireIndependentSession(createExchange: Exchange): void {
  const isNewSession =
    !createExchange.requestJson.getField("previous_response_id").value &&
    !createExchange.request.headers["idempotency-key"];
  if (isNewSession && createExchange.errorCode === "session_busy")
    requireSuccess(createExchange, "lifecycle.concurrent-sessions");
}

/** A task with status `failed` and no `error` may still be running. */
export function isFailedWithoutError(response: ObservedValue): boolean {
  return response.getField("status").value === "failed" && !response.getField("error").value;
}

/** Returns `task` if its status is `completed`. Otherwise the check is inconclusive. */
export function requireCompletedTask(task: Task): Task {
  if (task.status === "completed") return task;
  const reason = task.getField("error.message").string ?? task.getField("incomplete_details.reason").string;
  const statusText = `The task ended with status ${task.status ?? "(missing)"}${reason ? ` (${reason})` : ""}`;
  return throwInconclusive(`${statusText}. Use a harness and a model that complete a short task`, task);
}
