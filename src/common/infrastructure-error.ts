export type InfrastructureErrorKind =
  | "network"
  | "timeout"
  | "task_timeout"
  | "limit"
  | "congestion"
  | "quota"
  | "middlebox"
  | "key_rejected"
  | "key_scope"
  | "other_protocol"
  | "server_down"
  | "no_task_ran"
  | "most_tasks_failed"
  /** The suite skipped or aborted the request, for a cause that is reported elsewhere. */
  | "stopped";

/** An error that prevented a usable HTTP response. It is not a verdict on any requirement. */
export class InfrastructureError extends Error {
  readonly kind: InfrastructureErrorKind;

  constructor(kind: InfrastructureErrorKind, message: string, options?: ErrorOptions) {
    super(message, options);
    this.kind = kind;
  }
}
