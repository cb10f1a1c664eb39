import { encodePath } from "../common/address.ts";
import { sleep } from "../common/clock.ts";
import { Deadline } from "../common/deadline.ts";
import { InfrastructureError } from "../common/infrastructure-error.ts";
import { TIMEOUTS_MS } from "../common/limits.ts";
import type { Client } from "../http/client.ts";
import type { ApiRequest } from "../http/request.ts";
import type { Exchange, StreamEvent } from "../traffic/exchange.ts";
import type { ObservedValue } from "../traffic/observed-value.ts";
import { hasTerminalStatus } from "../traffic/response-snapshots.ts";
import type { LagTracker } from "./lag-tracker.ts";
import { getResponseId, Task } from "./task.ts";
import { mayHaveStartedTask, type TaskRequestKind } from "./task-budget.ts";
import type { TaskTracker } from "./task-tracker.ts";

const CLIENT_DISCONNECT_ERROR = new Error("The suite closed the stream");

/** Tracks a task from its create request to its terminal status. */
export class TaskHandle {
  private readonly client: Client;
  private readonly taskTracker: TaskTracker;
  private readonly request: ApiRequest;
  /** Resolves with the error response, or once the response id is known. A stream is then still open. */
  readonly initialExchange: Promise<Exchange>;
  /** Called once, with the first terminal state. Not called for a replay of a task that another handle tracks. */
  onEnded: ((task: Task) => void) | undefined;
  /** The most recently observed response object. */
  private latestResponse: ObservedValue | undefined;
  private createExchange: Exchange | undefined;
  private readonly completedExchange: Promise<Exchange>;
  private readonly deadline: Deadline;
  private readonly lagTracker: LagTracker;
  private readonly connection = new AbortController();
  /** Whether the server named a task that the run had not observed before. */
  private isNewTask = false;
  private startedAt: number | undefined;
  /** Postpones the deadline while a cancellation or the close of the stream is awaited. */
  private minDeadlineAt = Number.NEGATIVE_INFINITY;
  private delivery: "unsent" | "sent" | "throttled" | "rejected" = "unsent";
  private isStreamLeftOpen = false;
  private readonly listeners = new Set<(event: StreamEvent) => void>();
  private cancelCloseTimer: (() => void) | undefined;

  constructor(
    client: Client,
    taskTracker: TaskTracker,
    lagTracker: LagTracker,
    request: ApiRequest,
    kind: TaskRequestKind,
  ) {
    this.client = client;
    this.taskTracker = taskTracker;
    this.request = request;
    this.lagTracker = lagTracker;
    const { clock, abortSignal } = client.settings;
    const sentAt = clock.now();
    // A server may queue a task without notice, so until it starts, its deadline extends while other tasks progress.
    const getDeadline = (): number =>
      Math.max(
        this.minDeadlineAt,
        (this.startedAt ?? Math.max(sentAt, taskTracker.lastProgressAt)) + taskTracker.timeoutMs,
      );
    this.deadline = new Deadline(clock, abortSignal, getDeadline, () => this.createTimeoutError());
    const { signal } = this.deadline;
    if (signal.aborted) this.connection.abort(signal.reason);
    signal.addEventListener("abort", () => this.connection.abort(signal.reason));

    const responseIdReceived = new Promise<Exchange>((resolve) =>
      this.listeners.add((event) => getResponseId(event.getField("response")) && resolve(event.location.exchange)),
    );
    this.completedExchange = client
      .send(request, {
        signal: this.connection.signal,
        onEvent: (event) => this.onEvent(event),
        onSent: () => {
          this.delivery = "sent";
        },
        onRejection: () => {
          this.delivery = "rejected";
        },
        // A task that is meant to run is never sent twice.
        reserveRepeat: () => kind === "unplanned" && taskTracker.budget.trySpend(kind),
        onThrottled: () => {
          this.delivery = "throttled";
          taskTracker.onThrottled();
        },
      })
      .then(
        (exchange) => this.onReceived(exchange),
        (error) => this.onFailed(error),
      )
      .finally(() => {
        if (!this.cancelCloseTimer) return;
        this.cancelCloseTimer();
        this.deadline.clear();
      });
    this.initialExchange = Promise.race([responseIdReceived, this.completedExchange]);
  }

  /** The most recently observed state of the task. */
  get task(): Task {
    if (!this.createExchange) throw new Error("The task has no HTTP response yet. Await initialExchange first");
    return new Task(this.createExchange, this.latestResponse ?? this.createExchange);
  }

  get id(): string {
    return this.task.id;
  }

  get sessionId(): string {
    return this.task.sessionId;
  }

  /** Whether the task was accepted and no terminal status has been observed. */
  get isRunning(): boolean {
    return (
      this.latestResponse !== undefined &&
      getResponseId(this.latestResponse) !== undefined &&
      !hasTerminalStatus(this.latestResponse)
    );
  }

  /** Whether the request counts against the task limit. Valid once `initialExchange` has settled. */
  get mayHaveStartedTask(): boolean {
    if (!this.createExchange) return this.delivery === "sent";
    const isKnownTask =
      !this.isNewTask && this.latestResponse !== undefined && getResponseId(this.latestResponse) !== undefined;
    const isReplay = isKnownTask && "idempotency-key" in this.createExchange.request.headers;
    return mayHaveStartedTask(this.createExchange) && !isReplay;
  }

  /** The first past or future event that matches `predicate`; undefined if the stream ends or `timeoutMs` expires. */
  async waitForEvent(predicate: (event: StreamEvent) => boolean, timeoutMs?: number): Promise<StreamEvent | undefined> {
    const receivedEvent = this.createExchange?.events.find(predicate);
    if (receivedEvent) return receivedEvent;
    const nextEvent = new Promise<StreamEvent>((resolve) =>
      this.listeners.add((event) => predicate(event) && resolve(event)),
    );
    return this.raceWithTimeout(timeoutMs, Promise.race([nextEvent, this.completedExchange.then(() => undefined)]));
  }

  /** Closes the stream, as a client that loses its connection does. */
  async disconnect(): Promise<void> {
    this.connection.abort(CLIENT_DISCONNECT_ERROR);
    await this.completedExchange;
  }

  cancel(): Promise<Exchange> {
    return this.client.send({
      method: "POST",
      path: encodePath`/v1/responses/${this.id}/cancel`,
      key: this.request.key,
    });
  }

  /**
   * Waits for a terminal status, on the stream and then by polling. With `timeoutMs`, returns the state at expiry.
   * Without it, a task that exceeds --task-timeout aborts the probe.
   */
  async waitForTerminalStatus(timeoutMs?: number): Promise<Task> {
    const { clock } = this.client.settings;
    const expiresAt = clock.now() + (timeoutMs ?? Number.POSITIVE_INFINITY);
    const createExchange = await this.raceWithTimeout(timeoutMs, this.completedExchange);
    if (this.isRunning && !createExchange?.events.some((event) => event.isTerminal))
      await this.pollResponse(expiresAt - clock.now());
    if (!this.isRunning) this.stopTracking();
    return this.task;
  }

  /**
   * Calls `wait` with the timeout for an acknowledged cancel to end the task, and records an expiry on its result.
   * If --task-timeout is shorter than that timeout, it aborts the probe instead, which fails no check.
   */
  async waitForCancellation<Result extends ObservedValue | undefined>(
    wait: (timeoutMs: number) => Promise<Result>,
  ): Promise<Result> {
    const { clock } = this.client.settings;
    const [startedAt, timeoutMs] = [clock.now(), this.lagTracker.getTimeoutMs("cancellation")];
    if (timeoutMs <= this.taskTracker.timeoutMs) this.postponeDeadline(timeoutMs);
    const result = await wait(timeoutMs);
    const waitedMs = clock.now() - startedAt;
    if (waitedMs >= timeoutMs) {
      this.lagTracker.recordExpiry("cancellation");
      if (result) result.location.exchange.waitedMs = waitedMs;
    }
    return result;
  }

  /** Cancels the task if it is still running, so that it incurs no cost after its probe ends. */
  async release(): Promise<void> {
    try {
      if (this.isRunning && !this.client.settings.abortSignal.aborted)
        await this.raceWithTimeout(TIMEOUTS_MS.cleanupStep, this.cancel());
    } finally {
      this.connection.abort(CLIENT_DISCONNECT_ERROR);
      this.stopTracking();
    }
  }

  private async pollResponse(timeoutMs: number): Promise<void> {
    const { clock } = this.client.settings;
    const readRequest = { method: "GET", path: encodePath`/v1/responses/${this.id}`, key: this.request.key };
    // A replica may not have the response yet.
    const firstRead = await this.lagTracker.pollUntil(this.client, readRequest, () => true);
    if (firstRead.waitedMs !== undefined) return;
    let readableAt = clock.now();
    const shouldStopPolling = (exchange: Exchange): boolean => {
      this.deadline.signal.throwIfAborted();
      if (!exchange.ok || !getResponseId(exchange) || !exchange.getField("status").isPresent) {
        return clock.now() - readableAt > TIMEOUTS_MS.minConsistency;
      }
      readableAt = clock.now();
      this.recordResponse(exchange, this.task.createExchange);
      return hasTerminalStatus(exchange);
    };
    if (!shouldStopPolling(firstRead) && timeoutMs > 0)
      await this.client.pollUntil(readRequest, shouldStopPolling, timeoutMs);
  }

  private onEvent(event: StreamEvent): void {
    const { clock } = this.client.settings;
    const { exchange } = event.location;
    if (this.startedAt === undefined) {
      this.startedAt = clock.now();
      this.taskTracker.onProgress();
    }
    const response = event.getField("response");
    if (getResponseId(response) && !(this.latestResponse && hasTerminalStatus(this.latestResponse)))
      this.recordResponse(response, exchange);
    if (event.isTerminal && !this.cancelCloseTimer) {
      const closeTimeoutMs = this.taskTracker.clampTimeoutMs(this.lagTracker.getTimeoutMs("stream close"));
      // The deadline is postponed and not cleared, because it also aborts the stream when the run is interrupted.
      this.postponeDeadline(closeTimeoutMs);
      this.cancelCloseTimer = clock.schedule(closeTimeoutMs, () => this.onStreamCloseTimeout());
    }
    for (const listener of this.listeners) listener(event);
  }

  /** Keeps the deadline from expiring during a wait of `timeoutMs` and the last request of that wait. */
  private postponeDeadline(timeoutMs: number): void {
    const waitEndsAt = this.client.settings.clock.now() + timeoutMs + TIMEOUTS_MS.request;
    this.minDeadlineAt = Math.max(this.minDeadlineAt, waitEndsAt);
  }

  private onStreamCloseTimeout(): void {
    this.isStreamLeftOpen = true;
    this.lagTracker.recordExpiry("stream close");
    this.connection.abort(CLIENT_DISCONNECT_ERROR);
  }

  private onReceived(exchange: Exchange): Exchange {
    this.createExchange = exchange;
    if (exchange.stream && this.isStreamLeftOpen) {
      const hasWaitedMinTimeout = this.taskTracker.timeoutMs >= TIMEOUTS_MS.streamClose;
      exchange.stream.closeReason = hasWaitedMinTimeout ? "left_open" : "not_awaited";
    }
    if (exchange.ok && exchange.isPresent) this.recordResponse(exchange, exchange);
    if (!this.isRunning) this.stopTracking();
    return exchange;
  }

  private onFailed(error: unknown): never {
    // Only a quota error on a task halts other tasks: a harness or upload quota does not apply to them.
    if (error instanceof InfrastructureError && error.kind === "quota") this.taskTracker.haltTasks(error);
    // A probe that disconnects deliberately looks up its task afterwards.
    if (this.delivery === "sent" && !this.latestResponse && this.connection.signal.reason !== CLIENT_DISCONNECT_ERROR)
      this.taskTracker.onTaskLost();
    throw error;
  }

  private recordResponse(response: ObservedValue, createExchange: Exchange): void {
    this.createExchange = createExchange;
    this.latestResponse = response;
    this.isNewTask ||= !this.taskTracker.responses.has(getResponseId(response) ?? "");
    this.taskTracker.onResponseObserved(this, response);
    if (!this.isNewTask || !hasTerminalStatus(response)) return;
    this.onEnded?.(this.task);
    this.onEnded = undefined;
  }

  private stopTracking(): void {
    this.deadline.clear();
    this.taskTracker.onTaskFinished(this);
  }

  private async raceWithTimeout<T>(timeoutMs: number | undefined, promise: Promise<T>): Promise<T | undefined> {
    if (timeoutMs === undefined) return promise;
    const timerController = new AbortController();
    try {
      return await Promise.race([
        promise,
        sleep(this.client.settings.clock, timeoutMs, timerController.signal).then(() => undefined),
      ]);
    } finally {
      timerController.abort();
    }
  }

  private createTimeoutError(): InfrastructureError {
    const timeoutText = `within ${this.taskTracker.timeoutMs / 1000} s`;
    const symptom = this.startedAt === undefined ? "was not observed to start or finish" : "did not finish";
    return new InfrastructureError(
      "task_timeout",
      this.delivery === "throttled"
        ? `The server was too busy to accept a task ${timeoutText}. Run again later, or raise --task-timeout`
        : `A task ${symptom} ${timeoutText}. If the agent is slow, raise --task-timeout`,
    );
  }
}
