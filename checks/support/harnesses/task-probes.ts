import { skipWithoutHarnessCreation } from "../../../src/definition/gates.ts";
import { isRejectedByPolicy } from "../errors/rejections.ts";
import {
  createNonce,
  defineProbe,
  hasTerminalStatus,
  isFailedWithoutError,
  type Step,
  type TaskFields,
  TIMEOUTS_MS,
} from "../index.ts";
import { buildEchoChainStep, LONG_TASK_STEPS } from "../long-task.ts";
import { buildSkillManifest, type Skill } from "./skill-bundles.ts";
import { createHarness, parseCreatedHarness, type TestHarness, tryCreateHarness } from "./test-harness.ts";
import { createHarnessIfAllowed, findNonDefaultModel } from "./writes.ts";

/** Canary tokens, each of which reaches the agent through only one channel. */
export const HARNESS_TOKENS = {
  passphrase: createNonce(),
  stalePassphrase: createNonce(),
  noPassphrase: createNonce(),
  manifest: createNonce(),
  reference: createNonce(),
  disabled: createNonce(),
  chainEnd: createNonce(),
  sleepFinished: createNonce(),
};
/** Letters only, because a server may rewrite other characters in a directory name. */
export const SKILL_NAME = "fieldguide";
export const REFERENCE_PATH = "references/codes.md";

export const CHAIN_LENGTH = 6;
export const SLEEP_SECONDS = TIMEOUTS_MS.overBudgetSleep / 1000;

export function addHarnessId(harness: TestHarness, fields: TaskFields): TaskFields {
  return { ...fields, metadata: { harness_id: harness.id } };
}

export function buildSkillWithToken(name: string, token: string): Skill {
  return {
    name,
    files: [{ path: "SKILL.md", content: buildSkillManifest(name, `Its word is ${token}.\n`) }],
  };
}

/** A task that exceeds its harness's `max_step`. It runs even if `max_step: 1` is rejected, to create history. */
export const harnessStepLimitProbe = defineProbe({
  taskCount: 1,
  async run(server) {
    const createExchange = await tryCreateHarness(server, "steps", { max_step: 1 });
    const harness = isRejectedByPolicy(createExchange)
      ? await createHarness(server, "steps")
      : parseCreatedHarness(server, createExchange, "harnesses.create-field-mapping");
    const steps = [buildEchoChainStep(CHAIN_LENGTH, HARNESS_TOKENS.chainEnd)];
    return { createExchange, harness, task: await server.runTask(addHarnessId(harness, { steps })) };
  },
});

/**
 * A task without `model` that exceeds its harness's `timeout_seconds`. It runs in the background, so that no request
 * timeout applies. If it cannot be polled to a terminal status, a blocking task is run instead.
 */
export const harnessTimeoutProbe = defineProbe({
  taskCount: 1,
  // The default model requirement applies to every class, but only class full can create the harness to test it.
  notApplicableIf: (target) => skipWithoutHarnessCreation(target) && "class full is required to create a harness",
  async run(server) {
    const model = server.target.model ?? (await findNonDefaultModel(server));
    const settings = { timeout_seconds: 1, ...(model && { default_model: model }) };
    const harness = await createHarnessIfAllowed(server, "time", settings, "harnesses.create-field-mapping");
    // Counting keeps an agent without a shell busy, but a model that the user did not select may be expensive.
    const remainingSteps: Step[] = model === server.target.model ? LONG_TASK_STEPS : [{ do: "say", text: "ok" }];
    const steps: Step[] = [
      { do: "runCommand", command: `sleep ${SLEEP_SECONDS} && echo ${HARNESS_TOKENS.sleepFinished}` },
      ...remainingSteps,
    ];
    const fields = addHarnessId(harness, { steps, model: undefined });
    const task = await (await server.tryStartTask({ ...fields, background: true })).waitForTerminalStatus();
    const wasPolledToEnd = task.createExchange.ok && hasTerminalStatus(task) && !isFailedWithoutError(task);
    return { harness, task: wasPolledToEnd ? task : await server.runTask(fields) };
  },
});
