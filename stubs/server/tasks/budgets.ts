import { Service } from "../service.ts";
import type { Task } from "./types.ts";

/** The upper bound on `timeout_seconds`. */
const HARD_CAP_SECONDS = 60 * 60;

export class BudgetService extends Service {
  /** In rounds of tool calls. */
  getStepLimit({ request, harness }: Task): number {
    return request.max_step ?? harness.config.maxStep ?? Number.POSITIVE_INFINITY;
  }

  /** In seconds. */
  getTimeLimitSeconds({ request, harness }: Task): number {
    return Math.min(request.timeout_seconds ?? harness.config.timeoutSeconds ?? HARD_CAP_SECONDS, HARD_CAP_SECONDS);
  }

  allowsStep(task: Task): boolean {
    return task.stepCount < this.getStepLimit(task);
  }

  startTimeoutTimer(task: Task): void {
    const cancelTimeout = this.services.options.clock.schedule(this.getTimeLimitSeconds(task) * 1000, () =>
      this.handleTimeout(task),
    );
    task.ended.signal.addEventListener("abort", cancelTimeout);
  }

  handleTimeout(task: Task): void {
    this.services.runner.finishTask(task, { status: "incomplete", reason: "timeout" });
  }
}
