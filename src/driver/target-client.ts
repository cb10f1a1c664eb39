import { MissingInput, throwInconclusive } from "../assert/skip-signals.ts";
import { encodePath } from "../common/address.ts";
import { type Clock, sleep } from "../common/clock.ts";
import { InfrastructureError } from "../common/infrastructure-error.ts";
import { TIMEOUTS_MS } from "../common/limits.ts";
import type { Step } from "../common/prompt.ts";
import type { Client } from "../http/client.ts";
import { type ApiRequest, encodeMultipart, type RequestOptions } from "../http/request.ts";
import { computeRetryDelayMs, isSafeToRepeat, isThrottled } from "../http/throttling.ts";
import { findEndpoint } from "../protocol/endpoints.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { parseObjectPath } from "../traffic/object-references.ts";
import type { LagCause, LagTracker, ReadPredicate } from "./lag-tracker.ts";
import { requireUsableBase, requireUsableDefault, requireUsableModel } from "./model-availability.ts";
import type { OwnershipLedger } from "./ownership.ts";
import { generateName } from "./run-tag.ts";
import { isStaleRead } from "./stale-read.ts";
import type { Target } from "./target.ts";
import { requireAccepted, requireIndependentSession, type Task } from "./task.ts";
import { mayHaveStartedTask, type TaskRequestKind } from "./task-budget.ts";
import { TaskHandle } from "./task-handle.ts";
import { buildTaggedPrompt, buildTaskRequest, type TaskFields } from "./task-request.ts";
import type { TaskTracker } from "./task-tracker.ts";

export type TaskHook = (server: TargetClient, task: Task) => Promise<unknown>;

/** The state that the probes of one run share. */
export interface RunContext {
  target: Target;
  client: Client;
  taskTracker: TaskTracker;
  ownership: OwnershipLedger;
  lagTracker: LagTracker;
  /** The `afterEachTask` hooks of the planned probes. */
  taskHooks: TaskHook[];
  /** Called after all probes have finished. */
  closeCallbacks: (() => Promise<void>)[];
  /** Calls `callback` with a copy of `client` whose exchanges are not kept, then deletes what it created. */
  withUnrecordedClient<T>(client: Client, callback: (client: Client) => Promise<T>): Promise<T>;
}

interface TaskOptions extends RequestOptions {
  /** The requirement that the server violates if it rejects this task. */
  requirementId?: string;
}

/** These start a job that is not an agent task but may cost as much: a build, or a derivation by a model. */
const JOB_ROUTE = /^POST .*\/(build|observe|consolidations)$/;

/** Request options: as the second principal. */
export const WITH_SECOND_API_KEY = { key: "second" } as const;

export const MISSING_SECOND_KEY_MESSAGE = "This check requires a second principal. Set --second-api-key";

/** One probe's client for the server under test. Objects created through it are deleted at the end of the run. */
export class TargetClient {
  private readonly context: RunContext;
  private readonly tasks: TaskHandle[] = [];
  private readonly hookResults: Promise<PromiseSettledResult<unknown>[]>[] = [];

  constructor(context: RunContext) {
    this.context = context;
  }

  get target(): Target {
    return this.context.target;
  }

  get ownership(): OwnershipLedger {
    return this.context.ownership;
  }

  get clock(): Clock {
    return this.context.client.settings.clock;
  }

  /** The timeout for a task or any other long-running job. */
  get taskTimeoutMs(): number {
    return this.context.taskTracker.timeoutMs;
  }

  /** False for a job's route under `--no-tasks`, since a lax server may start the job for an invalid request too. */
  isRouteAllowed(route: string): boolean {
    return this.context.taskTracker.allowsTasks || !JOB_ROUTE.test(route);
  }

  /** A unique object name that starts with the run tag: lower-case letters, digits and hyphens. */
  createResourceName(label: string): string {
    return generateName(this.target.runTag, label);
  }

  /** A prompt that starts with the run tag, which identifies its session as this run's. */
  buildPrompt(...steps: Step[]): string {
    return buildTaggedPrompt(this.target, steps);
  }

  async send(request: ApiRequest): Promise<Exchange> {
    this.requireKey(request);
    this.requireAllowedRoute(request);
    const exchange = await this.context.client.send(request);
    await requireUsableDefault(exchange, this.target, this.context.client);
    await requireUsableBase(exchange, this.target, this.context.client);
    return exchange;
  }

  /** Repeats a read that misses the run's own create or update of the object, as a lagging replica does. */
  async get(path: string | URL, options?: RequestOptions): Promise<Exchange> {
    const request = { method: "GET", path, ...options };
    const readExchange = await this.send(request);
    return isStaleRead(readExchange, this.context.client.settings.exchanges)
      ? this.pollUntil(request, () => true)
      : readExchange;
  }

  post(path: string, json?: unknown, options?: RequestOptions): Promise<Exchange> {
    return this.send({ method: "POST", path, json, ...options });
  }

  put(path: string, json?: unknown, options?: RequestOptions): Promise<Exchange> {
    return this.send({ method: "PUT", path, json, ...options });
  }

  delete(path: string, options?: RequestOptions): Promise<Exchange> {
    return this.send({ method: "DELETE", path, ...options });
  }

  /** Sends the fields as a multipart form, in the order given. */
  async postForm(
    path: string | URL,
    fields: Record<string, string | File>,
    options?: RequestOptions,
  ): Promise<Exchange> {
    const form = new FormData();
    for (const [name, value] of Object.entries(fields)) form.set(name, value);
    const { body, headers } = await this.clock.awaitRealIo(encodeMultipart(form));
    return this.send({ method: "POST", path, ...options, body, headers: { ...headers, ...options?.headers } });
  }

  /**
   * Repeats an eventually consistent read until `predicate` holds, for up to --task-timeout, and returns the last
   * exchange. `cause` defaults to the one that the route implies.
   */
  async pollUntil(request: string | ApiRequest, predicate: ReadPredicate, cause?: LagCause): Promise<Exchange> {
    return this.context.lagTracker.pollUntil(this.context.client, this.resolveRequest(request), predicate, cause);
  }

  /** As `pollUntil`, with an explicit `timeoutMs`: for a job, or a change that a conformant server need not make. */
  async pollWithTimeout(timeoutMs: number, request: string | ApiRequest, predicate: ReadPredicate): Promise<Exchange> {
    const allowedMs = this.context.taskTracker.clampTimeoutMs(timeoutMs);
    const exchange = await this.context.client.pollUntil(this.resolveRequest(request), predicate, allowedMs);
    if (allowedMs === timeoutMs || (await predicate(exchange))) return exchange;
    // --task-timeout is shorter than `timeoutMs`, so the expiry is not a failure of the server.
    throw new InfrastructureError(
      "task_timeout",
      `${exchange.route} did not change in ${allowedMs / 1000} s. Raise --task-timeout`,
    );
  }

  /** Polls until the status is 2xx, and returns the last exchange. */
  pollUntilFound(request: string | ApiRequest): Promise<Exchange> {
    return this.pollUntil(request, (exchange) => exchange.ok);
  }

  /** Polls until the status is not 2xx, and returns the last exchange. */
  pollUntilNotFound(request: string | ApiRequest): Promise<Exchange> {
    return this.pollUntil(request, (exchange) => !exchange.ok);
  }

  /** Only for timing requirements. To wait for a state change, use `pollUntil`. */
  sleepFor(ms: number): Promise<void> {
    return sleep(this.clock, ms, this.context.client.settings.abortSignal);
  }

  /** Runs a blocking, streamed or background task to its terminal status. */
  async runTask(fields: TaskFields = {}, options?: TaskOptions): Promise<Task> {
    return (await this.startTask(fields, options)).waitForTerminalStatus();
  }

  /** Returns once a streamed or background task is accepted. If it outlives the probe, it is cancelled. */
  async startTask(fields: TaskFields, options: TaskOptions = {}): Promise<TaskHandle> {
    const handle = await this.tryStartTask(fields, options);
    const { task } = handle;
    if (!task.createExchange.ok && !this.target.harness) {
      throwInconclusive("The server lists no harness to run a task on. Create one, or set --harness-id", task);
    }
    requireAccepted(task, options.requirementId);
    return handle;
  }

  /** As `startTask`, for a task that the server may accept or reject: see `task.createExchange`. */
  async tryStartTask(fields: TaskFields, options?: RequestOptions): Promise<TaskHandle> {
    const sendTask = async (): Promise<TaskHandle> => {
      const handle = await this.sendTaskRequest("planned", fields, options);
      await handle.initialExchange;
      return handle;
    };
    const handle = await this.retryWhileSessionBusy(sendTask, ({ task }) => task.createExchange);
    await this.validateCreateExchange(handle.task.createExchange);
    return handle;
  }

  /**
   * Sends a request that should start no task: an invalid one, or a replay. `options` may contain a raw `body`.
   * If it starts a task, that task is counted and cancelled.
   */
  async sendTaskExpectingRejection(fields: TaskFields, options?: Partial<ApiRequest>): Promise<Exchange> {
    const handle = await this.sendTaskRequest("unplanned", fields, options);
    const knownResponseIds = new Set(this.context.taskTracker.responses.keys());
    const exchange = await handle.initialExchange;
    if (handle.isRunning && !knownResponseIds.has(handle.id)) await handle.release();
    await this.validateCreateExchange(exchange);
    return exchange;
  }

  /** Sends a task's body to another route than POST /v1/responses, within the task limit. */
  async sendWithTaskReservation(send: () => Promise<Exchange>): Promise<Exchange> {
    const settle = await this.context.taskTracker.reserveTask("unplanned");
    const pendingExchange = send();
    settle(await pendingExchange.then(mayHaveStartedTask, () => true));
    return pendingExchange;
  }

  /** As `sendTaskExpectingRejection`, with `previous_response_id` set to a finished response. */
  sendFollowUpExpectingRejection(previousId: string, fields: TaskFields): Promise<Exchange> {
    const sendFollowUp = (): Promise<Exchange> =>
      this.sendTaskExpectingRejection({ previous_response_id: previousId, ...fields });
    return this.retryWhileSessionBusy(sendFollowUp, (exchange) => exchange);
  }

  /** Sends a task and disconnects after `ms`. Returns the exchange if the HTTP response arrived first. */
  async sendTaskAndDisconnect(fields: TaskFields, ms: number, options?: RequestOptions): Promise<Exchange | undefined> {
    const expiresAt = this.clock.now() + this.taskTimeoutMs;
    for (let attempt = 0; ; attempt++) {
      // Client retries are off: a disconnect between two attempts would interrupt no request.
      const handle = await this.sendTaskRequest("planned", fields, { ...options, retry: false });
      const exchange = await Promise.race([handle.initialExchange, this.sleepFor(ms).then(() => undefined)]);
      await handle.release();
      if (!exchange || !isThrottled(exchange) || !isSafeToRepeat(exchange)) return exchange;
      const pauseMs = computeRetryDelayMs(exchange, attempt, this.clock.now());
      if (exchange.errorCode === "quota_exhausted" || this.clock.now() + pauseMs > expiresAt) return exchange;
      await this.sleepFor(pauseMs);
    }
  }

  /** The run's own array, truncated exchanges included. It only grows, so an exchange index over it stays valid. */
  get exchangeLog(): readonly Exchange[] {
    return this.context.client.settings.exchanges;
  }

  /** All untruncated exchanges of the run so far. */
  getExchanges(): Exchange[] {
    return this.exchangeLog.filter((exchange) => !exchange.isTruncated);
  }

  /** Calls `callback` with a client whose exchanges reach no audit or report, then deletes what it created. */
  runUnrecorded<T>(callback: (server: TargetClient) => Promise<T>): Promise<T> {
    return this.context.withUnrecordedClient(this.context.client, (client) => {
      const server = new TargetClient({ ...this.context, client, taskHooks: [] });
      return callback(server).finally(() => server.releaseTasks());
    });
  }

  /** Closes a local resource that later probes need, such as a fixture, at the end of the run. */
  registerCloseCallback(close: () => Promise<void>): void {
    this.context.closeCallbacks.push(close);
  }

  /** Called by the runner when the probe is done. */
  async releaseTasks(): Promise<void> {
    await Promise.allSettled(this.tasks.map((task) => task.release()));
    for (const result of (await Promise.all(this.hookResults)).flat()) {
      // A hook whose request failed leaves its audit without evidence, and does not affect this probe.
      const error = result.status === "rejected" && result.reason;
      if (error instanceof Error && !(error instanceof InfrastructureError)) throw error;
    }
  }

  /** A session may return `session_busy` briefly after its last task reached a terminal status. */
  private async retryWhileSessionBusy<SendResult>(
    send: () => Promise<SendResult>,
    getExchange: (result: SendResult) => Exchange,
  ): Promise<SendResult> {
    const startedAt = this.clock.now();
    const isFinalWait = this.context.lagTracker.startWait(startedAt);
    for (;;) {
      let result = await send();
      if (await this.wasPreviousResponseLagging(getExchange(result))) result = await send();
      const createExchange = getExchange(result);
      const isIdle = createExchange.errorCode !== "session_busy";
      const waitedMs = this.clock.now() - startedAt;
      // A task without `previous_response_id` has no session to wait for.
      const isContinuation = Boolean(createExchange.requestJson.getField("previous_response_id").value);
      if (
        isContinuation
          ? isFinalWait(createExchange, isIdle, "session release")
          : isIdle || waitedMs > TIMEOUTS_MS.minConsistency
      )
        return result;
      await this.sleepFor(TIMEOUTS_MS.minRetryDelay + waitedMs / 8);
    }
  }

  /** Whether a continuation got 404 for a response of this run that can be read, now or after a wait. */
  private async wasPreviousResponseLagging({ errorCode, requestJson, request }: Exchange): Promise<boolean> {
    const previousId = requestJson.getField("previous_response_id").string ?? "";
    if (errorCode !== "response_not_found" || !this.context.taskTracker.responses.has(previousId)) return false;
    const key = request.credential === "second" ? "second" : "first";
    return (await this.get(encodePath`/v1/responses/${previousId}`, { key })).ok;
  }

  private validateCreateExchange(createExchange: Exchange): Promise<void> {
    requireIndependentSession(createExchange);
    return requireUsableModel(createExchange, this.target, this.context.client);
  }

  private async sendTaskRequest(
    kind: TaskRequestKind,
    fields: TaskFields,
    options?: Partial<ApiRequest>,
  ): Promise<TaskHandle> {
    const { client, taskTracker } = this.context;
    const request = buildTaskRequest(this.target, fields, options);
    this.requireKey(request);
    const settle = await taskTracker.reserveTask(kind);
    const handle = new TaskHandle(client, taskTracker, this.context.lagTracker, request, kind);
    handle.onEnded = (task) =>
      this.hookResults.push(Promise.allSettled(this.context.taskHooks.map((hook) => hook(this, task))));
    if (kind === "planned") taskTracker.onPlannedTaskSent(handle);
    const settleReservation = (): void => settle(handle.mayHaveStartedTask);
    handle.initialExchange.then(settleReservation, settleReservation);
    this.tasks.push(handle);
    return handle;
  }

  private resolveRequest(request: string | ApiRequest): ApiRequest {
    const resolvedRequest = typeof request === "string" ? { method: "GET", path: request } : request;
    this.requireKey(resolvedRequest);
    return resolvedRequest;
  }

  /** A request with an unknown id has no object to start a job on. */
  private requireAllowedRoute({ method, path }: ApiRequest): void {
    if (path instanceof URL || this.isRouteAllowed(findEndpoint(method, path)?.route ?? "")) return;
    if (this.ownership.isCreatedByRun(parseObjectPath(path).id ?? ""))
      throwInconclusive("This check requires a build or a job that may use a model. Run without --no-tasks");
  }

  private requireKey({ key }: ApiRequest): void {
    if (key === "second" && !this.target.keys.second)
      throw new MissingInput("--second-api-key", MISSING_SECOND_KEY_MESSAGE);
  }
}
