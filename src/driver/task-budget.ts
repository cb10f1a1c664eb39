import { throwInconclusive } from "../assert/skip-signals.ts";
import type { Exchange } from "../traffic/exchange.ts";

/** How many tasks a run may start beyond its plan: retries, and requests that the server should have rejected. */
const MAX_UNPLANNED_TASK_COUNT = 25;

/** The most tasks that any server can start in a run. The run enforces it as its limit. */
export function computeWorstCaseTaskCount(plannedTaskCount: number, maxTasks: number): number {
  return Math.min(maxTasks, plannedTaskCount + MAX_UNPLANNED_TASK_COUNT);
}

/** A 5xx may follow the start of a task, unless its error code states that the server did not take the request. */
export function mayHaveStartedTask({ ok, status, errorCode = "" }: Exchange): boolean {
  return ok || (status >= 500 && status !== 501 && !errorCode.endsWith("_unavailable"));
}

/** `planned` is meant to start a task. `unplanned` starts one only on a server that accepts what it should reject. */
export type TaskRequestKind = "planned" | "unplanned";

/** Ends a reservation. `isSpent` is false only if the request is known to have started no task. */
export type SettleReservation = (isSpent: boolean) => void;

/** Enforces the task limit: each request that a server could run as a task holds a reservation until its outcome is known. */
export class TaskBudget {
  private readonly spentCounts = { planned: 0, unplanned: 0 };
  private readonly pendingCounts = { planned: 0, unplanned: 0 };
  private nextSettlement = Promise.withResolvers<void>();
  private readonly maxTasks: number;
  private readonly taskLimit: number;

  constructor(plannedTaskCount: number, maxTasks: number) {
    this.maxTasks = maxTasks;
    this.taskLimit = computeWorstCaseTaskCount(plannedTaskCount, maxTasks);
  }

  /** Waits while pending reservations may still be refunded. Stops the probe once the limit is spent. */
  async reserveTask(kind: TaskRequestKind): Promise<SettleReservation> {
    for (;;) {
      const settleReservation = this.tryReserve(kind);
      if (settleReservation) return settleReservation;
      if (!this.hasCapacity(kind, this.spentCounts)) throwInconclusive(this.describeExhaustion());
      await this.nextSettlement.promise;
    }
  }

  /** Spends one task at once. Returns false if none is available. */
  trySpend(kind: TaskRequestKind): boolean {
    const settleReservation = this.tryReserve(kind);
    settleReservation?.(true);
    return settleReservation !== undefined;
  }

  private tryReserve(kind: TaskRequestKind): SettleReservation | undefined {
    const { spentCounts, pendingCounts } = this;
    const plannedCount = spentCounts.planned + pendingCounts.planned;
    const unplannedCount = spentCounts.unplanned + pendingCounts.unplanned;
    if (!this.hasCapacity(kind, { planned: plannedCount, unplanned: unplannedCount })) return undefined;
    pendingCounts[kind]++;
    return (isSpent) => {
      pendingCounts[kind]--;
      if (isSpent) spentCounts[kind]++;
      this.nextSettlement.resolve();
      this.nextSettlement = Promise.withResolvers();
    };
  }

  private hasCapacity(kind: TaskRequestKind, { planned, unplanned }: Record<TaskRequestKind, number>): boolean {
    return planned + unplanned < this.taskLimit && (kind === "planned" || unplanned < MAX_UNPLANNED_TASK_COUNT);
  }

  private describeExhaustion(): string {
    if (this.maxTasks === 0) return "This check sends a request that could start a task. Run without --no-tasks";
    return this.taskLimit === this.maxTasks
      ? `This check sends a request that could exceed --max-tasks ${this.maxTasks}. Raise --max-tasks`
      : `The server started ${MAX_UNPLANNED_TASK_COUNT} tasks beyond the plan. Fix the failures that accept an invalid task, or run this check with --only`;
  }
}
