import { defineDefect, overrideMethod, patchServices } from "../../patches/index.ts";
import { transformMountedSkill } from "../../patches/skills.ts";

export default [
  defineDefect(
    "system-prompt-not-given",
    "harnesses.system-prompt-applied",
    overrideMethod("agent", "buildInstructions", (original, harness, ...rest) =>
      original({ ...harness, config: { ...harness.config, systemPrompt: "" } }, ...rest),
    ),
  ),
  defineDefect(
    "only-skill-manifest-materialised",
    "harnesses.skill-whole-folder-materialised",
    transformMountedSkill((files) => files.filter(({ path }) => path === "SKILL.md")),
  ),
  defineDefect(
    "disabled-skill-given",
    "harnesses.skill-disabled-suppressed",
    overrideMethod("skills", "listEnabledSkills", (_, harness) => harness.config.skills),
  ),
  defineDefect(
    "absent-mcp-server-fails-task",
    "harnesses.mcp-unreachable-task-proceeds",
    overrideMethod("mcp", "reportUnavailableServer", (_, _task, server) => {
      throw new Error(`Cannot connect to ${server}.`);
    }),
  ),
  defineDefect(
    "harness-step-budget-ignored",
    "harnesses.max-step-applied",
    overrideMethod("budgets", "getStepLimit", (_, { request }) => request.max_step ?? Number.POSITIVE_INFINITY),
  ),
  defineDefect(
    "harness-time-budget-ignored",
    "harnesses.timeout-applied",
    overrideMethod("budgets", "getTimeLimitSeconds", (_, { request }) => request.timeout_seconds ?? 3600),
  ),
  defineDefect(
    "background-has-no-time-budget",
    "harnesses.timeout-applied",
    overrideMethod("budgets", "startTimeoutTimer", (original, task) =>
      task.request.background ? undefined : original(task),
    ),
  ),
  defineDefect(
    "base-model-over-harness-default",
    "harnesses.default-model-applied",
    patchServices(({ models }) => {
      models.getDefaultModel = (harness) => models.getBaseDefaultModel(harness.base);
    }),
  ),
];
