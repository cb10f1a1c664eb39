import type { ErrorBody } from "../errors.ts";
import { buildHarnessError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import { estimateTokenCount } from "../tokens.ts";
import type { Task, TaskOutcome } from "./types.ts";

/** Runs an accepted task from `response.created` to its single terminal event, independently of any HTTP request. */
export class TaskRunnerService extends Service {
  readonly running = new Set<Task>();

  startTask(task: Task): void {
    const { events, budgets } = this.services;
    this.running.add(task);
    task.session.running = task;
    events.emitResponseEvent(task, "response.created");
    budgets.startTimeoutTimer(task);
    void this.runTask(task);
  }

  async runTask(task: Task): Promise<void> {
    try {
      await this.prepareTask(task);
      this.finishTask(task, await this.services.agent.runTurn(task));
    } catch (cause) {
      // An aborted task unwinds by throwing, and already has an outcome.
      if (!task.ended.signal.aborted) this.finishTask(task, { status: "failed", error: this.buildTaskError(cause) });
    }
  }

  async prepareTask(task: Task): Promise<void> {
    const { skills, tools, extensions, events } = this.services;
    events.emitResponseEvent(task, "response.in_progress");
    for (const skill of task.skills) skills.mountSkill(task, skill);
    tools.registerBuiltInTools(task);
    for (const extension of extensions) {
      task.ended.signal.throwIfAborted();
      await extension.startTurn?.(task);
    }
    task.ended.signal.throwIfAborted();
  }

  /** The cause may hold a path or a stack, so the client gets only the id under which it was recorded. */
  buildTaskError(cause: unknown): ErrorBody {
    const detail = { correlation_id: this.services.faults.recordError(cause) };
    return buildHarnessError("harness_error", "The harness could not finish the task.", detail);
  }

  /** Only the first call for a task has an effect. */
  finishTask(task: Task, outcome: TaskOutcome): void {
    if (!this.running.delete(task)) return;
    const { output, events, extensions } = this.services;
    output.closeOpenItems(task);
    this.recordOutcome(task, outcome);
    task.session.running = undefined;
    for (const extension of extensions) extension.endTurn?.(task);
    events.emitResponseEvent(task, events.getTerminalEventType(task.turn.status));
    task.ended.abort();
  }

  recordOutcome(task: Task, outcome: TaskOutcome): void {
    const { turn, session } = task;
    turn.status = outcome.status;
    turn.error = outcome.status === "failed" ? outcome.error : null;
    turn.incompleteReason = outcome.status === "incomplete" ? outcome.reason : null;
    turn.usage = this.computeUsage(task);
    turn.completedAt = this.getNowSeconds();
    turn.checkpoint = new Map(session.files);
    session.updatedAt = turn.completedAt;
  }

  /** With no output there is nothing to account for. */
  computeUsage({ turn, guidance }: Task): JsonObject | null {
    if (turn.output.length === 0) return null;

    const [input, output] = [
      estimateTokenCount(JSON.stringify([guidance, turn.user])),
      estimateTokenCount(JSON.stringify(turn.output)),
    ];
    return { input_tokens: input, output_tokens: output, total_tokens: input + output };
  }
}
