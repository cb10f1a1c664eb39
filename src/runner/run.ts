import { InfrastructureError } from "../common/infrastructure-error.ts";
import { getReducedTimeoutMs, TIMEOUTS_MS } from "../common/limits.ts";
import type { Check } from "../definition/check.ts";
import { LagTracker } from "../driver/lag-tracker.ts";
import { GuardedClient } from "../driver/ownership-guard.ts";
import { OwnershipProver } from "../driver/ownership-prover.ts";
import type { RunContext } from "../driver/target-client.ts";
import { TaskTracker } from "../driver/task-tracker.ts";
import { CircuitBreaker } from "../http/circuit-breaker.ts";
import { listFailureGroups } from "../report/groups/build.ts";
import type { Report } from "../report/model.ts";
import type { PlanSummary } from "../report/plan-summary.ts";
import { cleanUpAfterRun } from "./cleanup/after-run.ts";
import { type Connection, type RuntimeOverrides, runWithConnection } from "./connection.ts";
import { buildReport } from "./evaluation/build-report.ts";
import { assignUnreportedViolations, type CheckEvaluation, evaluateCheck } from "./evaluation/evaluate.ts";
import { buildCheckResult, type EvaluatedCheck } from "./evaluation/result.ts";
import { findMissingFeatures, indexChecksByRoute } from "./evaluation/routes.ts";
import { requireRepeatedTraffic } from "./evaluation/traffic.ts";
import { diagnoseCapabilities } from "./evaluation/unusable-capabilities.ts";
import type { RunOptions } from "./options.ts";
import { type PreparedRun, prepareRun } from "./planning/prepare.ts";
import { addReproductions } from "./reproduction/add-reproductions.ts";
import { InfrastructureErrorLog } from "./scheduling/error-log.ts";
import { PrioritySemaphore } from "./scheduling/priority-semaphore.ts";
import { ProbeScheduler } from "./scheduling/probe-scheduler.ts";
import { withUnrecordedClient } from "./unrecorded-client.ts";

/** Returns the plan of a run. Sends only the GET requests of discovery. */
export function planChecks(checks: readonly Check[], options: RunOptions): Promise<PlanSummary> {
  return runWithConnection(options, {}, async (connection) => {
    const { summary, setupError } = await prepareRun(checks, connection);
    if (setupError) throw setupError;
    return summary;
  });
}

export function runChecks(
  checks: readonly Check[],
  options: RunOptions,
  overrides: RuntimeOverrides = {},
): Promise<Report> {
  return runWithConnection(options, overrides, async (connection) =>
    executeRun(await prepareRun(checks, connection), connection),
  );
}

/** An unexpected error, from the suite or from `onEvent`, stops the probes and is thrown after the cleanup. */
async function executeRun(prepared: PreparedRun, baseConnection: Connection): Promise<Report> {
  const unexpectedErrors: unknown[] = [];
  const stopController = new AbortController();
  const stopProbes = (error: unknown): never[] => {
    unexpectedErrors.push(error);
    stopController.abort(new InfrastructureError("stopped", "The run stopped after an unexpected error"));
    return [];
  };
  const connection: Connection = {
    ...baseConnection,
    emitEvent(event) {
      try {
        baseConnection.emitEvent(event);
      } catch (error) {
        stopProbes(error);
      }
    },
  };
  const { target, client, plan, order, summary } = prepared;
  const { settings, clock, emitEvent, secrets, ownership } = connection;
  emitEvent({ type: "planned", plan: summary });

  const taskSemaphore = new PrioritySemaphore(settings.concurrency);
  const taskTracker = new TaskTracker({
    clock,
    timeoutMs: settings.taskTimeoutMs,
    maxTasks: settings.maxTasks,
    plannedTaskCount: plan.agentTasks,
    onThrottled: () => taskSemaphore.reduceConcurrency(),
    onChange: (counts) => emitEvent({ type: "tasks", ...counts }),
  });
  const livenessClient = client.withSettings({
    requestTimeoutMs: Math.min(TIMEOUTS_MS.maxLivenessRequest, getReducedTimeoutMs(settings.taskTimeoutMs)),
    exchanges: [],
  });
  const circuitBreaker = new CircuitBreaker(clock, () =>
    livenessClient.send({ method: "GET", path: "/v1/uhp", retry: false }),
  );
  if (prepared.setupError) circuitBreaker.abortRun(prepared.setupError);
  const abortSignal = AbortSignal.any([client.settings.abortSignal, circuitBreaker.signal, stopController.signal]);
  const prover = new OwnershipProver(client.withSettings({ abortSignal, exchanges: [] }), ownership);
  // Before any task is sent, so that a slow listing counts against no task's timeout.
  if (plan.agentTasks > 0 && target.capabilities.has("session_listing") && !prepared.setupError)
    await prover.withClient(livenessClient).takeBaseline("session", "first");
  const guardedClient = new GuardedClient({ ...client.settings, circuitBreaker, abortSignal }, target, prover);
  const lagTracker = new LagTracker(settings.taskTimeoutMs);
  const taskHooks = [...order.keys()].flatMap((probe) => probe.afterEachTask ?? []);
  const context: RunContext = {
    taskHooks,
    target,
    ownership,
    lagTracker,
    client: guardedClient,
    taskTracker,
    closeCallbacks: [],
    withUnrecordedClient: (probeClient, callback) => withUnrecordedClient(probeClient, prover, secrets, callback),
  };
  const errorLog = new InfrastructureErrorLog(taskTracker, circuitBreaker, client.settings.exchanges);
  const scheduler = new ProbeScheduler(order, context, taskSemaphore, errorLog, prepared.probeIds);

  const [evaluatedChecks] = await Promise.all([
    evaluateAllChecks(prepared, scheduler, connection, lagTracker).catch(stopProbes),
    scheduler.runAll().catch(stopProbes),
  ]);
  // Before the clean-up, whose deletes would make every task look as if it had been stopped.
  const problems = await Promise.try(() => {
    for (const error of circuitBreaker.attributedErrors) errorLog.recordError(error);
    const evaluations = evaluatedChecks.map(({ evaluation }) => evaluation);
    return [
      ...errorLog.collectProblems(plan.agentTasks > 0 && taskTracker.wasTaskRequested),
      ...diagnoseCapabilities(evaluations, client.settings.exchanges),
    ];
  }).catch(stopProbes);
  const maySearch = !circuitBreaker.fatalError;
  const { leftBehind, kept } = await cleanUpAfterRun(prepared, connection, prover, maySearch);
  if (!maySearch || !target.capabilities.has("session_listing"))
    leftBehind.push(...taskTracker.describeLostTasks(target.runTag));
  await Promise.allSettled(context.closeCallbacks.map((close) => clock.awaitRealIo(close())));
  if (unexpectedErrors.length > 0) throw unexpectedErrors[0];

  const isInterrupted = settings.signal?.aborted === true;
  addReproductions(evaluatedChecks, prepared, connection);
  const report = buildReport({
    settings,
    target,
    secrets,
    evaluatedChecks,
    interrupted: isInterrupted,
    leftBehind,
    omissions: prepared.omissions,
    excludedIds: prepared.excludedIds,
    isCapped: plan.isCapped,
    problems: isInterrupted ? [] : problems,
    responses: [...taskTracker.responses.values()],
    agentTasks: taskTracker.startedTaskCount,
    exchanges: client.settings.exchanges,
    startedAt: connection.startedAt,
    endedAt: clock.now(),
  });
  const missingFeatures = findMissingFeatures(target, report);
  return {
    ...report,
    checks_by_route: indexChecksByRoute(prepared),
    failure_groups: listFailureGroups(report),
    ...(missingFeatures && { missing: missingFeatures }),
    ...(kept && { kept: kept.map((object) => secrets.maskKeys(object)) }),
  };
}

/** Evaluates each check once its probes finish. A check with an external violation is emitted after all others. */
async function evaluateAllChecks(
  prepared: PreparedRun,
  scheduler: ProbeScheduler,
  connection: Connection,
  lagTracker: LagTracker,
): Promise<EvaluatedCheck[]> {
  const { selectedChecks, plan, target } = prepared;
  const { exchanges } = prepared.client.settings;
  const emittedResults = new Map<CheckEvaluation, EvaluatedCheck>();
  const emitResult = (evaluation: CheckEvaluation): EvaluatedCheck => {
    const evaluatedCheck = buildCheckResult(evaluation, target.version, connection.secrets, exchanges);
    emittedResults.set(evaluation, evaluatedCheck);
    if (evaluatedCheck.result.outcome === "fail") lagTracker.recordFailedCheck();
    connection.emitEvent({ type: "checked", result: evaluatedCheck.result, advisories: evaluatedCheck.advisories });
    return evaluatedCheck;
  };
  const evaluations = await Promise.all(
    selectedChecks.map(async (check) => {
      const skipSignal = plan.skippedChecks.get(check);
      const evaluation = evaluateCheck(
        check,
        skipSignal ? { stop: skipSignal, optionalViolations: [] } : await scheduler.resolveDependencies(check.uses),
        target,
      );
      requireRepeatedTraffic(evaluation, connection.settings.repeatTraffic?.[check.id] ?? [], exchanges);
      if (evaluation.externalViolations.length === 0) emitResult(evaluation);
      return evaluation;
    }),
  );
  assignUnreportedViolations(evaluations, target);
  return evaluations.map((evaluation) => emittedResults.get(evaluation) ?? emitResult(evaluation));
}
