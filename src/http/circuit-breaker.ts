import type { Clock } from "../common/clock.ts";
import { InfrastructureError, type InfrastructureErrorKind } from "../common/infrastructure-error.ts";
import { LIMITS } from "../common/limits.ts";

/** Errors that take long to occur, so the endpoint is not called again. */
const SLOW_ERROR_KINDS: InfrastructureErrorKind[] = ["timeout", "limit", "congestion"];
/** Errors that may mean the server is down. */
const SERVER_DOWN_ERROR_KINDS: InfrastructureErrorKind[] = ["timeout", "task_timeout", "network", "middlebox"];

/** Distinguishes a broken endpoint, which is not called again, from a server that is down, which aborts the run. */
export class CircuitBreaker {
  private readonly clock: Clock;
  private readonly sendLivenessRequest: () => Promise<unknown>;
  /** Why the run was ended, if it was. */
  fatalError: InfrastructureError | undefined;
  hasTimedOut = false;
  /** Errors that a proxy or a key caused. They are reported even if the probe continued. */
  readonly attributedErrors: InfrastructureError[] = [];
  private readonly controller = new AbortController();
  private readonly lastResponseAtByEndpoint = new Map<string, number>();
  private readonly errorByBrokenEndpoint = new Map<string, InfrastructureError>();
  private responseCount = 0;
  private pendingLivenessCheck: Promise<void> | undefined;

  /** `sendLivenessRequest` rejects if the server does not respond. */
  constructor(clock: Clock, sendLivenessRequest: () => Promise<unknown>) {
    this.clock = clock;
    this.sendLivenessRequest = sendLivenessRequest;
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** Throws if `endpoint` is marked as broken. */
  requireUsableEndpoint(endpoint: string): void {
    const earlierError = this.errorByBrokenEndpoint.get(endpoint);
    if (earlierError) throw new InfrastructureError("stopped", earlierError.message);
  }

  onResponse(endpoint: string): void {
    this.responseCount++;
    this.lastResponseAtByEndpoint.set(endpoint, this.clock.now());
  }

  /** No request can succeed any more, for a cause that is not the server. */
  abortRun(cause: InfrastructureError): void {
    this.fatalError ??= cause;
    this.controller.abort(new InfrastructureError("stopped", cause.message));
  }

  /** Returns the error to report: `error`, or the cause that aborted the run. */
  async onError(endpoint: string, sentAt: number, error: InfrastructureError): Promise<InfrastructureError> {
    this.hasTimedOut ||= error.kind === "timeout";
    const hasRespondedSince = (this.lastResponseAtByEndpoint.get(endpoint) ?? 0) > sentAt;
    if (SLOW_ERROR_KINDS.includes(error.kind) && !hasRespondedSince) this.errorByBrokenEndpoint.set(endpoint, error);
    if (this.errorByBrokenEndpoint.size >= LIMITS.brokenEndpoints) {
      this.reportServerDown(
        `${this.errorByBrokenEndpoint.size} endpoints returned no usable HTTP response, so the run was aborted. ${error.message}`,
      );
    } else if (SERVER_DOWN_ERROR_KINDS.includes(error.kind)) {
      this.pendingLivenessCheck ??= this.checkLiveness().finally(() => {
        this.pendingLivenessCheck = undefined;
      });
      await this.pendingLivenessCheck;
    }
    return this.signal.reason ?? error;
  }

  private async checkLiveness(): Promise<void> {
    const previousResponseCount = this.responseCount;
    await this.sendLivenessRequest().catch((error: InfrastructureError) => {
      if (error.kind === "stopped" || this.responseCount > previousResponseCount) return;
      this.reportServerDown(
        `The server stopped responding, so the run was aborted (${error.message}). Check its log for a crash`,
      );
    });
  }

  private reportServerDown(reason: string): void {
    this.abortRun(new InfrastructureError("server_down", reason));
  }
}
