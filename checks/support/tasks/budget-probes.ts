import { outlastsRoundTrips } from "../../../src/driver/round-trips.ts";
import { buildSleepStep } from "../../../src/driver/sleep-step.ts";
import { CREATE_BOUNDARY_FILES_STEP } from "../files/boundary-files.ts";
import { createNonce, defineProbe, encodePath, runCombinedTask, TIMEOUTS_MS } from "../index.ts";
import { buildEchoChainStep, runWithLongTask } from "../long-task.ts";
import { buildTextSample, buildWriteFileStep } from "../sample-files.ts";
import { runNextTurn } from "../sessions/next-turn.ts";
import { isFieldIgnored, wasStopped } from "./task-helpers.ts";

/** The step budget ends at the second command of the chain. */
export const ECHO_CHAIN_LENGTH = 8;
export const FACT_LABEL = "first";
export const TIME_BUDGET_SECONDS = TIMEOUTS_MS.taskBudget / 1000;
export const OVER_BUDGET_SLEEP_MS = TIMEOUTS_MS.taskBudget + TIMEOUTS_MS.stopIgnored + TIMEOUTS_MS.agentSleep;

/**
 * Two turns that are stopped by their budgets, with no tool but the shell: a streamed task that writes files and then
 * runs out of steps, and at once a background task that runs out of time during a tool call.
 */
export const exhaustedBudgetsProbe = defineProbe({
  taskCount: 2,
  async run(server) {
    const [chainEnd, fact] = [createNonce(), createNonce()];
    const fileSteps = server.target.capabilities.has("files_output")
      ? [buildWriteFileStep(buildTextSample("unfinished.txt")), CREATE_BOUNDARY_FILES_STEP]
      : [];
    const chainStep = buildEchoChainStep(ECHO_CHAIN_LENGTH, chainEnd);
    const maxStep = fileSteps.length + 2;
    const stepLimited = await runNextTurn(server, undefined, {
      stream: true,
      max_step: maxStep,
      steps: [{ do: "tell", label: FACT_LABEL, value: fact }, ...fileSteps, chainStep],
    });
    const timeLimited = await runNextTurn(server, stepLimited, {
      background: true,
      timeout_seconds: TIME_BUDGET_SECONDS,
      steps: [buildSleepStep(OVER_BUDGET_SLEEP_MS)],
    });
    return { stepLimited, maxStep, chainEnd, fact, timeLimited };
  },
});

/** A long task with a short `timeout_seconds` and `store: false`. It is streamed to measure its run time. */
export const timeLimitedTaskProbe = defineProbe({
  taskCount: 1,
  run: (server) =>
    runWithLongTask(
      async (steps) => {
        const taskPromise = runCombinedTask(server, {
          streamed: { stream: server.target.capabilities.has("streaming") },
          timeLimited: { timeout_seconds: TIME_BUDGET_SECONDS, steps },
          unstored: { store: false },
        });
        const outlastedBudget = await outlastsRoundTrips(
          server,
          taskPromise,
          TIMEOUTS_MS.taskBudget + TIMEOUTS_MS.stopIgnored,
        );
        const { timeLimited, unstored } = await taskPromise;
        const id = unstored.getField("id").string;
        return {
          timeLimited,
          outlastedBudget,
          unstored,
          read: id ? await server.get(encodePath`/v1/responses/${id}`) : undefined,
        };
      },
      ({ timeLimited, outlastedBudget }) =>
        timeLimited.status === "completed" &&
        !wasStopped(timeLimited) &&
        !outlastedBudget &&
        !isFieldIgnored(timeLimited, "timeout_seconds"),
    ),
});
