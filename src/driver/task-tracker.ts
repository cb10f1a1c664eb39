import type { Clock } from "../common/clock.ts";
import { InfrastructureError } from "../common/infrastructure-error.ts";
import { TIMEOUTS_MS } from "../common/limits.ts";
import { containsModelFault } from "../common/scripted-model.ts";
import type { ObservedValue } from "../traffic/observed-value.ts";
import { hasTerminalStatus } from "../traffic/response-snapshots.ts";
import { getResponseId } from "./task.ts";
import { type SettleReservation, TaskBudget, type TaskRequestKind } from "./task-budget.ts";
import type { TaskHandle } from "./task-handle.ts";

interface TaskTrackerSettings {
  clock: Clock;
  timeoutMs: number;
  maxTasks: number;
  plannedTaskCount: number;
  onThrottled(): void;
  onChange(counts: { started: number; running: number }): void;
}

/** Tracks a run's agent tasks: the number started, the state of each, and the time of the last progress. */
export class TaskTracker {
  private readonly settings: TaskTrackerSettings;
  lastProgressAt = Number.NEGATIVE_INFINITY;
  /** A probe with a planned task may turn out not to apply, and so never request it. */
  wasTaskRequested = false;
  /** The latest response object of each task, by id. A replay does not add an entry. */
  readonly responses = new Map<string, ObservedValue>();
  /** The ids of the tasks that failed because their prompt injected a model fault. */
  readonly injectedFailureIds = new Set<string>();
  private readonly pendingTasks = new Set<TaskHandle>();
  private readonly runningTasks = new Set<TaskHandle>();
  /** Requests that may have started a task but received no HTTP response. */
  private lostTaskCount = 0;
  private haltCause: InfrastructureError | undefined;

  readonly budget: TaskBudget;

  constructor(settings: TaskTrackerSettings) {
    this.settings = settings;
    this.budget = new TaskBudget(settings.plannedTaskCount, settings.maxTasks);
  }

  get timeoutMs(): number {
    return this.settings.timeoutMs;
  }

  get allowsTasks(): boolean {
    return this.settings.maxTasks > 0;
  }

  get startedTaskCount(): number {
    return this.responses.size + this.lostTaskCount;
  }

  /** Limits `requestedMs` to what --task-timeout allows. */
  clampTimeoutMs(requestedMs: number): number {
    return Math.min(requestedMs, Math.max(this.timeoutMs, TIMEOUTS_MS.minConsistency));
  }

  /** For `left_behind`: a task without an id cannot be cancelled. */
  describeLostTasks(runTag: string): string[] {
    return this.lostTaskCount > 0
      ? [`up to ${this.lostTaskCount} tasks whose id was not received; their prompts start with (${runTag})`]
      : [];
  }

  /** Prevents any further task request. */
  haltTasks(cause: InfrastructureError): void {
    this.haltCause ??= cause;
  }

  /** Must precede each request that a server could run as a task. Throws if the request is not to be sent. */
  async reserveTask(kind: TaskRequestKind): Promise<SettleReservation> {
    this.wasTaskRequested ||= kind === "planned";
    const settleReservation = this.haltCause ? undefined : await this.budget.reserveTask(kind);
    if (settleReservation && !this.haltCause) return settleReservation;
    settleReservation?.(false);
    throw new InfrastructureError("stopped", `Not run after an earlier error: ${this.haltCause?.message}`);
  }

  onPlannedTaskSent(task: TaskHandle): void {
    this.pendingTasks.add(task);
  }

  onResponseObserved(task: TaskHandle, response: ObservedValue): void {
    const id = getResponseId(response);
    if (!id) return;
    this.responses.set(id, response);
    const isFailed = response.getField("status").value === "failed";
    if (isFailed && containsModelFault(task.task.createExchange.requestJson.getField("input").string))
      this.injectedFailureIds.add(id);
    this.pendingTasks.delete(task);
    if (hasTerminalStatus(response)) {
      this.onTaskFinished(task);
      this.onProgress();
    } else this.runningTasks.add(task);
    this.settings.onChange({
      started: this.startedTaskCount,
      running: this.runningTasks.size + this.pendingTasks.size,
    });
  }

  onTaskLost(): void {
    this.lostTaskCount++;
  }

  onTaskFinished(task: TaskHandle): void {
    this.pendingTasks.delete(task);
    this.runningTasks.delete(task);
  }

  onProgress(): void {
    this.lastProgressAt = this.settings.clock.now();
  }

  onThrottled(): void {
    this.settings.onThrottled();
  }
}
