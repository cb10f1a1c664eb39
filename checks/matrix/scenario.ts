import { computeModelSignature } from "../../src/common/scripted-model.ts";
import { skipWithoutCapability } from "../../src/definition/gates.ts";
import { buildSleepStep } from "../../src/driver/sleep-step.ts";
import { labelScenarioTask, type TaskCell, type TaskEnding } from "../../src/traffic/task-cells.ts";
import { CONTROL_QUESTION } from "../support/agent-reply.ts";
import { BOUNDARY_BYTES } from "../support/boundary-values.ts";
import { isProxyOrNetworkError } from "../support/errors/rejections.ts";
import type { TestHarness } from "../support/harnesses/test-harness.ts";
import {
  createNonce,
  defineProbe,
  type Exchange,
  encodePath,
  hasTerminalStatus,
  isFailedWithoutError,
  MissingInput,
  type Probe,
  requireCompletedTask,
  type Step,
  type Target,
  type TargetClient,
  Task,
  type TaskFields,
  TIMEOUTS_MS,
  throwInconclusive,
  throwNotApplicable,
} from "../support/index.ts";
import { buildEchoChainStep, LONG_TASK_STEPS } from "../support/long-task.ts";
import { buildTextSample, buildWriteFileStep } from "../support/sample-files.ts";
import { ECHO_CHAIN_LENGTH } from "../support/tasks/budget-probes.ts";
import { CHOICE_QUESTION } from "../support/tasks/question-probes.ts";
import { type Cancellation, runAndCancelTask } from "./cancellation.ts";

/** Replaces the work that leads to a scenario's ending. */
export interface Payload {
  /** Completes "a task with". */
  label: string;
  steps: Step[];
  /** Builds unescaped text that follows the steps in the prompt. */
  buildTrailingText?(): string;
  /** Whether only the scripted model can follow the steps, or do so at no cost. True by default. */
  needsScriptedModel?: false;
  /** How long the steps take. The scenario does not apply under a --task-timeout that leaves no margin. */
  durationMs?: number;
}

export interface TaskScenario extends Pick<TaskCell, "mode" | "turn"> {
  ending: TaskEnding;
  payload?: Payload;
  /** Creates the harness for the scenario's tasks, in place of the run's. */
  harness?: Probe<TestHarness>;
}

export interface ScenarioResult extends Omit<TaskScenario, "harness"> {
  task: Task;
  cancellation?: Cancellation;
}

export interface FollowUpResult extends ScenarioResult {
  followUp: Task;
}

/** Each token reaches the agent in one way, within one session. */
export const SCENARIO_TOKENS = {
  /** The last line of the reply to a scenario's prompt. */
  replyEnd: createNonce(),
  chainEnd: createNonce(),
  fact: createNonce(),
  noFact: createNonce(),
  challenge: createNonce(),
};
/** Every scenario writes it first, so that each ending has earlier work to keep. */
export const WORK_FILE = buildTextSample("work.txt");
export const MAX_STEP = 3;
export const TIME_BUDGET_MS = TIMEOUTS_MS.scenarioBudget;
export const OVER_BUDGET_MS = TIME_BUDGET_MS + TIMEOUTS_MS.stopIgnored + TIMEOUTS_MS.agentSleep;
/** More requests than any agent retries a 400. */
const PERSISTENT_FAULT_COUNT = 100;
const TIMEOUT_MARGIN_FACTOR = 1.5;

const MODE_FIELDS: Record<TaskCell["mode"], TaskFields> = {
  blocking: {},
  streamed: { stream: true },
  background: { background: true },
};

const ENDING_FIELDS: Record<TaskEnding, TaskFields & { steps: Step[] }> = {
  completed: { steps: [{ do: "identifyModel", challenge: SCENARIO_TOKENS.challenge }] },
  cancelled: { steps: LONG_TASK_STEPS },
  timeout: { steps: [buildSleepStep(OVER_BUDGET_MS)], timeout_seconds: TIME_BUDGET_MS / 1000 },
  max_steps: {
    steps: [buildEchoChainStep(ECHO_CHAIN_LENGTH, SCENARIO_TOKENS.chainEnd)],
    max_step: MAX_STEP,
  },
  input_required: { steps: [{ do: "askUser", arguments: JSON.stringify(CHOICE_QUESTION) }] },
  failed: {
    steps: [{ do: "injectFault", fault: "status400", count: String(PERSISTENT_FAULT_COUNT) }],
    timeout_seconds: TIMEOUTS_MS.modelFaultBudget / 1000,
  },
};

function findUnreachableReason({ mode, turn, ending }: TaskScenario, target: Target): string | false {
  const isBlockingCancel = ending === "cancelled" && mode === "blocking";
  const capabilities = [
    mode === "streamed" && "streaming",
    turn === "continued" && "sessions",
    ending === "cancelled" && "cancellation",
    ending === "input_required" && "input_requests",
    // Only a listing shows the session of a first task that has not returned.
    isBlockingCancel && turn === "first" && "session_listing",
  ] as const;
  return (
    capabilities.map((capability) => capability && skipWithoutCapability(capability)(target)).find(Boolean) ?? false
  );
}

/** Not applicable unless --task-timeout leaves a margin over `durationMs`. */
export function requireTaskTimeoutFor(server: TargetClient, durationMs: number): void {
  if (durationMs * TIMEOUT_MARGIN_FACTOR > server.taskTimeoutMs)
    throwNotApplicable("--task-timeout is too short for this task");
}

/** Defines the probe for one cell of the task matrix. Its earlier turn, if any, has the same mode. */
export function defineTaskScenario(scenario: TaskScenario): Probe<ScenarioResult> {
  const { harness: harnessProbe, ...cell } = scenario;
  const { mode, turn, ending, payload } = cell;
  const needsScriptedModel = payload ? payload.needsScriptedModel !== false : ending === "failed";
  return defineProbe({
    taskCount: turn === "continued" ? 2 : 1,
    notApplicableIf: (target) => findUnreachableReason(scenario, target),
    reads: { ...(needsScriptedModel && { scriptedModelProbe }), ...(harnessProbe && { harnessProbe }) } as {
      harnessProbe: Probe<TestHarness | undefined>;
    },
    async run(server, { harnessProbe: harness }) {
      requireTaskTimeoutFor(server, payload?.durationMs ?? 0);
      const sharedFields = { ...MODE_FIELDS[mode], metadata: harness && { harness_id: harness.id } };
      const factStep: Step = { do: "tell", label: "earlier", value: SCENARIO_TOKENS.fact };
      const previousTask =
        turn === "continued"
          ? requireCompletedTask(
              await pollPastFailureWithoutError(
                server,
                await server.runTask({ ...sharedFields, steps: [factStep, { do: "say", text: "ok" }] }),
              ),
            )
          : undefined;

      const { steps, ...endingFields } = ENDING_FIELDS[ending];
      // The nonce is in the first line, which a session's title shows, and gives each task its own fault count.
      const nonce = createNonce();
      const prompt = server
        .buildPrompt(buildWriteFileStep(WORK_FILE), ...(payload?.steps ?? steps), {
          do: "say",
          text: SCENARIO_TOKENS.replyEnd,
        })
        .replace("\n", ` ${nonce}\n`);
      const input = prompt + (payload?.buildTrailingText?.() ?? "");
      const fields = { ...sharedFields, ...endingFields, input, previous_response_id: previousTask?.id };
      const result =
        ending === "cancelled"
          ? await runAndCancelTask(server, fields, { nonce, previous: previousTask })
          : { task: await runScenarioTask(server, fields, input.length > BOUNDARY_BYTES.pastBuffer) };
      labelScenarioTask(result.task.createExchange, { ending, payload: payload?.label });
      return { ...cell, ...result };
    },
  });
}

/** A proxy may reject a large prompt, or close the connection during its upload, which says nothing about the server. */
async function runScenarioTask(server: TargetClient, fields: TaskFields, isLarge: boolean): Promise<Task> {
  const handle = await server.tryStartTask(fields, { allowsProxyRejection: isLarge }).catch((error) => {
    if (isLarge && isProxyOrNetworkError(error))
      throwNotApplicable(
        "a proxy or a network error stopped POST /v1/responses with a large prompt before it reached the server",
      );
    throw error;
  });
  return pollPastFailureWithoutError(server, await handle.waitForTerminalStatus());
}

/** A background task that reads `failed` with no `error` may still be running, and would leave its cell unobserved. */
async function pollPastFailureWithoutError(server: TargetClient, task: Task): Promise<Task> {
  if (task.location.exchange === task.createExchange || !isFailedWithoutError(task)) return task;
  const hasFinalStatus = (read: Exchange): boolean => hasTerminalStatus(read) && !isFailedWithoutError(read);
  const timeoutMs = Math.min(TIMEOUTS_MS.failedStatusChange, server.taskTimeoutMs);
  const read = await server.pollWithTimeout(timeoutMs, encodePath`/v1/responses/${task.id}`, hasFinalStatus);
  return hasFinalStatus(read) ? new Task(task.createExchange, read) : task;
}

/** Defines the probe that continues a scenario's session in the same mode, and asks for its file and its context. */
export function defineFollowUp(scenarioProbe: Probe<ScenarioResult>): Probe<FollowUpResult> {
  return defineProbe({
    taskCount: 1,
    notApplicableIf: skipWithoutCapability("sessions"),
    changes: { result: scenarioProbe },
    async run(server, { result }) {
      const { task, mode } = result;
      if (!hasEnded(task))
        throwInconclusive(
          "the session's first task did not reach a terminal status, so it cannot be continued. Fix that task's failure first",
        );
      const steps: Step[] = [
        { do: "dropEarlierSteps" },
        { do: "readFile", path: WORK_FILE.name },
        ...CONTROL_QUESTION,
        { do: "lookUp", label: "earlier", otherwise: SCENARIO_TOKENS.noFact },
      ];
      const handle = await server.tryStartTask({ ...MODE_FIELDS[mode], steps, previous_response_id: task.id });
      return { ...result, followUp: await handle.waitForTerminalStatus() };
    },
  });
}

export function hasEnded(task: Task): boolean {
  return task.createExchange.ok && hasTerminalStatus(task) && !isFailedWithoutError(task);
}

/** The cell whose reply also shows which model is behind the harness. */
export const plainScenarioProbe: Probe<ScenarioResult> = defineTaskScenario({
  mode: "blocking",
  turn: "first",
  ending: "completed",
});

/** Stops its dependents before their tasks, unless the harness relays the scripted model's reply unchanged. */
export const scriptedModelProbe: Probe<void> = defineProbe({
  reads: { result: plainScenarioProbe },
  async run(_, { result }) {
    if (
      result.task.outputText.includes(
        `${computeModelSignature(SCENARIO_TOKENS.challenge)}\n${SCENARIO_TOKENS.replyEnd}`,
      )
    )
      return;
    throw new MissingInput(
      "the scripted model",
      "This check requires the scripted model behind the harness. Start `uhp-conformance model` and set it as the harness's provider",
    );
  },
});
