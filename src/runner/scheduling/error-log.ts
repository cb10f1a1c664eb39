import { InfrastructureError, type InfrastructureErrorKind } from "../../common/infrastructure-error.ts";
import type { Probe } from "../../definition/probe.ts";
import { getResponseId, getResponseSessionId } from "../../driver/task.ts";
import type { TaskTracker } from "../../driver/task-tracker.ts";
import type { CircuitBreaker } from "../../http/circuit-breaker.ts";
import type { Problem } from "../../report/model.ts";
import type { Exchange } from "../../traffic/exchange.ts";
import type { ObservedValue } from "../../traffic/observed-value.ts";
import { diagnoseStream } from "./stream-diagnostics.ts";

/** This many failed tasks, with none that did not fail, mean that the harness cannot run any. */
const TASK_FAILURE_THRESHOLD = 3;

/** Collects the run's infrastructure errors, and decides which probes may still start. */
export class InfrastructureErrorLog {
  private readonly taskTracker: TaskTracker;
  private readonly circuitBreaker: CircuitBreaker;
  private readonly exchanges: readonly Exchange[];
  private readonly firstErrorByKind = new Map<InfrastructureErrorKind, InfrastructureError>();

  constructor(taskTracker: TaskTracker, circuitBreaker: CircuitBreaker, exchanges: readonly Exchange[]) {
    this.taskTracker = taskTracker;
    this.circuitBreaker = circuitBreaker;
    this.exchanges = exchanges;
  }

  recordError(error: InfrastructureError): void {
    if (error.kind !== "stopped" && !this.firstErrorByKind.has(error.kind))
      this.firstErrorByKind.set(error.kind, error);
    // Further tasks would also time out, and still be billed.
    if (error.kind === "task_timeout") this.taskTracker.haltTasks(error);
  }

  /** Throws if `probe` starts tasks and all earlier tasks have failed. */
  requireRunnableProbe(probe: Probe): void {
    const cause = probe.taskCount > 0 && this.detectAllTasksFailing(TASK_FAILURE_THRESHOLD);
    if (cause) throw new InfrastructureError("stopped", `Not run after an earlier error: ${cause.message}`);
  }

  /** `wereTasksRequested`: whether any probe requested a planned task. */
  collectProblems(wereTasksRequested: boolean): Problem[] {
    if (this.circuitBreaker.fatalError) this.recordError(this.circuitBreaker.fatalError);
    else for (const error of this.exchanges.map(diagnoseStream)) if (error) this.recordError(error);
    const noneStarted = wereTasksRequested && this.taskTracker.responses.size === 0 && this.firstErrorByKind.size === 0;
    const noTaskRan = noneStarted
      ? new InfrastructureError(
          "no_task_ran",
          "The server accepted no agent task. Check that it has a working harness, and select it with --harness-id",
        )
      : (this.detectAllTasksFailing(1) ?? this.detectMostTasksFailing());
    return [...this.firstErrorByKind.values(), ...(noTaskRan ? [noTaskRan] : [])].map(({ kind, message }) => ({
      kind,
      message,
    }));
  }

  private detectAllTasksFailing(minFailureCount: number): InfrastructureError | undefined {
    const { failed, successCount } = this.collectTaskResults();
    if (failed.length < minFailureCount || successCount > 0) return undefined;
    const serverMessage = failed[0]?.getField("error.message").string ?? "no error message";
    return new InfrastructureError(
      "no_task_ran",
      `Every agent task failed (${serverMessage}). Configure a working model and provider key for the harness, or select another with --harness-id or --model`,
    );
  }

  private detectMostTasksFailing(): InfrastructureError | undefined {
    const { failed, successCount } = this.collectTaskResults();
    if (failed.length < TASK_FAILURE_THRESHOLD || failed.length <= successCount) return undefined;
    const serverMessage = failed.at(-1)?.getField("error.message").string ?? "no error message";
    return new InfrastructureError(
      "most_tasks_failed",
      `${failed.length} of ${failed.length + successCount} finished agent tasks failed (${serverMessage}). Check the harness's model, its key and its credit, or choose another with --harness-id or --model`,
    );
  }

  private collectTaskResults(): { failed: ObservedValue[]; successCount: number } {
    const responses = [...this.taskTracker.responses].flatMap(([id, response]) =>
      this.taskTracker.injectedFailureIds.has(id) ? [] : [response],
    );
    const filterByStatus = (...statuses: string[]): ObservedValue[] =>
      responses.filter((response) => statuses.includes(response.getField("status").string ?? ""));
    return {
      // A turn that was cancelled or interrupted says nothing of the harness, whatever its status.
      failed: filterByStatus("failed").filter((response) => !this.wasStopped(response)),
      successCount: filterByStatus("completed", "incomplete").length,
    };
  }

  private wasStopped(response: ObservedValue): boolean {
    if (response.getField("error.detail.reason").value === "interrupted") return true;
    const ids = [getResponseId(response), getResponseSessionId(response)];
    return this.exchanges.some(
      ({ request: { method, path } }) =>
        (method === "DELETE" || path.endsWith("/cancel")) && ids.some((id) => id && path.includes(id)),
    );
  }
}
