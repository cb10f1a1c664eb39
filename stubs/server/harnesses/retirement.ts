import type { Caller } from "../access/auth.ts";
import { ApiError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import type { Harness } from "./types.ts";

const RESTORE_WINDOW_SECONDS = 30 * 24 * 60 * 60;

/** What deleting a harness does to its sessions. */
export class RetirementService extends Service {
  private readonly retired = new Map<string, { harness: Harness; until: number }>();

  /** Returns the body of the DELETE response. */
  deleteHarness(caller: Caller, harness: Harness): JsonObject {
    this.purgeExpiredHarnesses();
    const outcome = this.shouldRetireSessions(caller) ? this.retireSessions(harness) : this.keepSessions(harness);
    this.services.harnesses.removeHarness(harness);
    return { id: harness.id, deleted: true, ...outcome };
  }

  /** Policy: sessions are retired with their harness if `harness_retirement` is enabled. */
  shouldRetireSessions(caller: Caller): boolean {
    return caller.hasCapability("harness_retirement");
  }

  keepSessions(harness: Harness): JsonObject {
    this.notifyHarnessDeleted(harness);
    return { sessions: "kept" };
  }

  retireSessions(harness: Harness): JsonObject {
    this.cancelRunningTasks(harness);
    const restoreDeadline = this.computeRestoreDeadline();
    this.retired.set(harness.id, { harness, until: restoreDeadline });
    return { sessions: "retired", restorableUntil: restoreDeadline };
  }

  computeRestoreDeadline(): number {
    return this.getNowSeconds() + RESTORE_WINDOW_SECONDS;
  }

  /** A harness is never retired in the middle of a turn. */
  cancelRunningTasks(harness: Harness): void {
    const { runner, tasks } = this.services;
    const runningTasks = [...runner.running].filter((task) => task.harness === harness);
    if (runningTasks.length > 0 && this.shouldRejectWhileBusy()) {
      throw new ApiError(409, "harness_busy", "The harness has a task in progress.");
    }
    for (const task of runningTasks) tasks.cancelTask(task);
  }

  /** Policy: running tasks are cancelled. The protocol also allows rejecting the DELETE. */
  shouldRejectWhileBusy(): boolean {
    return false;
  }

  /** The sessions of a retired harness are hidden from lists and reads. */
  isRetired(harness: Harness): boolean {
    return this.retired.has(harness.id);
  }

  restoreHarness(caller: Caller, id: string): Harness {
    this.purgeExpiredHarnesses();
    const harness = this.services.scope.requireVisible(caller, this.retired.get(id)?.harness, "harness");
    this.retired.delete(id);
    this.services.harnesses.byId.set(id, harness);
    return harness;
  }

  purgeExpiredHarnesses(): void {
    const { sessions } = this.services;
    for (const { harness, until } of this.retired.values()) {
      if (until >= this.getNowSeconds()) return;
      for (const session of sessions.byId.values()) if (session.harness === harness) sessions.deleteSession(session);
      this.retired.delete(harness.id);
      this.notifyHarnessDeleted(harness);
    }
  }

  private notifyHarnessDeleted(harness: Harness): void {
    for (const extension of this.services.extensions) extension.onHarnessDeleted?.(harness);
  }
}
