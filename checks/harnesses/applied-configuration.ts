import {
  countToolRounds,
  findCallsContaining,
  findResultsContaining,
  hasOutputText,
} from "../../src/traffic/tool-calls.ts";
import { throwPromptNotFollowed } from "../support/agent-reply.ts";
import { expectPassphrase, expectReferenceRead } from "../support/harnesses/agent-evidence.ts";
import {
  CHAIN_LENGTH,
  HARNESS_TOKENS,
  harnessStepLimitProbe,
  harnessTimeoutProbe,
  SLEEP_SECONDS,
} from "../support/harnesses/task-probes.ts";
import {
  defineCheck,
  expect,
  requireCompletedTask,
  type Task,
  TIMEOUTS_MS,
  throwInconclusive,
} from "../support/index.ts";
import {
  getIncompleteReason,
  getMaxRunTimeMs,
  hasModelFallback,
  isFieldIgnored,
} from "../support/tasks/task-helpers.ts";
import { configuredTaskProbe } from "./configured-task-probes.ts";

function requireBudgetApplied(task: Task, budgetField: string): void {
  if (!isFieldIgnored(task, budgetField)) return;
  throwInconclusive(`metadata.ignored_fields contains ${budgetField}. Use a harness whose base supports it`, task);
}

/** A stop with another reason is no evidence for this budget. Before 2026-10-19 the reason text is unspecified. */
function wasStoppedByBudget(task: Task, reasonPattern: RegExp): boolean {
  const reason = getIncompleteReason(task);
  return task.status === "incomplete" && (!reason || reasonPattern.test(reason) || /budget|limit/i.test(reason));
}

/** Run time alone may include queue time. Lines with `echo` are skipped: a rejected command may be quoted back. */
function hasCompletedSleep(task: Task): boolean {
  const lines = findResultsContaining(task, HARNESS_TOKENS.sleepFinished).flatMap(
    (result) => result.getField("output").string?.split(/\n|\\n/) ?? [],
  );
  const sleepFinished = lines.some((line) => line.includes(HARNESS_TOKENS.sleepFinished) && !line.includes("echo"));
  return sleepFinished && getMaxRunTimeMs(task) >= TIMEOUTS_MS.overBudgetSleep;
}

export default [
  defineCheck({
    id: "F-160",
    title: "A harness's system_prompt is passed to its agent",
    uses: { configured: configuredTaskProbe },
    verifies: {
      "harnesses.system-prompt-applied": ({ configured: { task } }) =>
        expectPassphrase(task, HARNESS_TOKENS.passphrase),
    },
  }),
  defineCheck({
    id: "F-161",
    title: "The agent can read every file of an enabled skill, and no file of a disabled skill",
    uses: { configured: configuredTaskProbe },
    verifies: {
      "harnesses.skill-whole-folder-materialised": ({ configured: { task } }) => expectReferenceRead(task),
      "harnesses.skill-disabled-suppressed": ({ configured: { task } }) => {
        const isTokenLeaked = hasOutputText(task, HARNESS_TOKENS.disabled);
        if (!isTokenLeaked && !hasOutputText(requireCompletedTask(task), HARNESS_TOKENS.manifest))
          throwPromptNotFollowed(task, "read its enabled skill");
        expect(task)
          .atField("output")
          .toMeetCondition(!isTokenLeaked, "no token from the disabled skill", "the token from its SKILL.md");
      },
    },
  }),
  defineCheck({
    id: "F-162",
    title: "An unreachable MCP server does not fail the task",
    uses: { configured: configuredTaskProbe },
    verifies: {
      "harnesses.mcp-unreachable-task-proceeds": ({ configured }) => {
        const task =
          configured.unreachableMcpTask ??
          throwInconclusive(
            "the server rejects an unreachable MCP URL, or the task also fails without it. " +
              "Use a server that allows it, and a model that completes a short task",
            configured.task,
          );
        expect(task.createExchange).toHaveSuccessStatus();
        expect(task).atField("status").notToEqual("failed");
      },
    },
  }),
  defineCheck({
    id: "F-163",
    title: "A harness's maxStep applies to a task without max_step",
    uses: { limited: harnessStepLimitProbe },
    verifies: {
      "harnesses.max-step-applied": ({ limited: { createExchange, task } }) => {
        if (!createExchange.ok)
          throwInconclusive("the server rejected max_step: 1. Use a server whose policy allows it", createExchange);
        requireBudgetApplied(task, "max_step");
        const roundCount = countToolRounds(task, findCallsContaining(task, HARNESS_TOKENS.chainEnd));
        const wasStopped = wasStoppedByBudget(task, /step|turn|round|iteration/i);
        if (!wasStopped && roundCount < CHAIN_LENGTH)
          throwPromptNotFollowed(requireCompletedTask(task), "run its commands one by one");
        const actual = `${task.status} after ${roundCount} steps`;
        expect(task).atField("status").toMeetCondition(wasStopped, "incomplete, since maxStep is 1", actual);
      },
    },
  }),
  defineCheck({
    id: "F-164",
    title: "A harness's timeoutSeconds applies to a task without timeout_seconds",
    uses: { limited: harnessTimeoutProbe },
    verifies: {
      "harnesses.timeout-applied": ({ limited: { task } }) => {
        requireBudgetApplied(task, "timeout_seconds");
        const wasStopped =
          wasStoppedByBudget(task, /time|deadline|clock/i) || task.getField("error.code").value === "timeout";
        if (!wasStopped && !hasCompletedSleep(requireCompletedTask(task)))
          throwPromptNotFollowed(task, "keep working past the budget");
        const actual = `a task that completed after a command of ${SLEEP_SECONDS} s`;
        expect(task).atField("status").toMeetCondition(wasStopped, "a stop, since timeoutSeconds is 1", actual);
      },
    },
  }),
  defineCheck({
    id: "F-165",
    title: "A task without model runs the default_model configured on its harness",
    uses: { limited: harnessTimeoutProbe },
    verifies: {
      "harnesses.default-model-applied": ({ limited: { harness, task } }) => {
        const model = harness.created.getField("defaultModel");
        if (!model.string) throwInconclusive("the harness has no defaultModel. Set --model", model);
        if (hasModelFallback(task))
          throwInconclusive("the server reported metadata.model_fallback. Select another model with --model", task);
        expect(task).atField("model").toEqual(model);
      },
    },
  }),
];
