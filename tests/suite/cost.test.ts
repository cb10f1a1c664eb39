import { expect, test } from "vitest";
import { OLDER_IDS } from "../../bench/older-suite.ts";
import { CHECKS } from "../../checks/index.ts";
import { planSuite } from "../../src/index.ts";
import { CAPABILITIES, CAPABILITY_NAMES } from "../../src/protocol/capabilities.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { isFailureOrError, isInconclusive } from "../../src/report/verdict.ts";
import { OFFICIAL_CLASS_BY_ID, OFFICIAL_IDS } from "../../src/runner/planning/official.ts";
import { getCheckClass } from "../../src/runner/planning/select.ts";
import { overrideMethod, overrideOptions } from "../../stubs/patches/index.ts";
import { DEFAULT_SECOND_API_KEY } from "../../stubs/server/options.ts";
import { KEY, withServer } from "../resilience/helpers.ts";

const MAX_OFFICIAL_TOKEN_COUNT = 7_122;
/** The count varies by a few dozen with the length of the run tag. */
const MAX_TOKEN_COUNT = 35_600;

function enableCapabilities(...optional) {
  const isEnabled = (name) => CAPABILITIES[name].requiredAt !== undefined || optional.includes(name);
  return [
    overrideOptions({ capabilities: Object.fromEntries(CAPABILITY_NAMES.map((name) => [name, isEnabled(name)])) }),
  ];
}

function planWithoutRunning(patches) {
  return withServer({ patches }, ({ url }) => planSuite({ url, apiKey: KEY, secondApiKey: DEFAULT_SECOND_API_KEY }));
}

/** Runs the suite, and returns its plan, which must cover the accepted tasks, and the tokens that they used. */
async function runAndGetPlan(patches, options = {}) {
  const events = [];
  const report = await runAgainstReferenceServer(CHECKS, patches, {
    installPackages: false,
    onEvent: (e) => events.push(e),
    ...options,
  });
  const { plan } = events.find(({ type }) => type === "planned");
  const isUnresolved = (check) => isInconclusive(check) && !check.detail.includes("--install-packages");
  expect(report.checks.filter((check) => isFailureOrError(check) || isUnresolved(check)).map(({ id }) => id)).toEqual(
    [],
  );
  expect(report.agent_tasks).toBeGreaterThan(0);
  expect(plan.agentTasks).toBeGreaterThanOrEqual(report.agent_tasks);
  expect(plan.longestChain).toBeLessThanOrEqual(4);
  return { ...plan, tokenCount: report.tokens.input + report.tokens.output };
}

test("all 111 official ids are present, each with its official class", () => {
  const official = CHECKS.filter(({ id }) => OFFICIAL_CLASS_BY_ID.has(id));
  expect(OFFICIAL_IDS).toHaveLength(111);
  expect(new Map(official.map((check) => [check.id, getCheckClass(check)]))).toEqual(OFFICIAL_CLASS_BY_ID);
});

test.each([
  ["the official Core ids", 41, 6, 2, { profile: "official", class: "core" }],
  ["the older official suite", 52, 6, 2, { only: OLDER_IDS }],
  ["all official ids", 111, 18, 4, { profile: "official", class: "full" }],
])("%s (%i checks) take at most %i tasks, %i in a row", async (_, checks, tasks, chain, options) => {
  const plan = await runAndGetPlan([], options);
  expect(plan.checks).toHaveLength(checks);
  expect(plan.agentTasks).toBeLessThanOrEqual(tasks);
  expect(plan.longestChain).toBeLessThanOrEqual(chain);
  expect(plan.tokenCount).toBeLessThanOrEqual(MAX_OFFICIAL_TOKEN_COUNT);
});

test("class Core takes at most 21 tasks, and 7 more for earlier turns and questions", async () => {
  const rest = CAPABILITY_NAMES.filter((name) => name !== "input_history" && name !== "input_requests");
  expect((await runAndGetPlan(enableCapabilities(...rest), { class: "core" })).agentTasks).toBeLessThanOrEqual(21);
  expect((await runAndGetPlan([], { class: "core" })).agentTasks).toBeLessThanOrEqual(21 + 7);
});

test("class Full takes at most 30 tasks, and plugins add at most 5", async () => {
  const { agentTasks } = await runAndGetPlan(enableCapabilities());
  expect(agentTasks).toBeLessThanOrEqual(30);
  const countTasks = async (...names) => (await planWithoutRunning(enableCapabilities(...names))).agentTasks;
  expect(await countTasks("idempotency", "session_sharing")).toBeLessThanOrEqual(agentTasks);
  expect(await countTasks("plugins")).toBeLessThanOrEqual(agentTasks + 5);
});

test("a whole run takes at most 58 tasks, and two one-word tasks on other models", async () => {
  const tasks = [];
  const taskSpyPatch = overrideMethod("runner", "startTask", (start, task) => {
    tasks.push(task);
    return start(task);
  });
  const plan = await runAndGetPlan([taskSpyPatch]);
  expect(plan.agentTasks).toBeLessThanOrEqual(58);
  expect(plan.tokenCount).toBeLessThanOrEqual(MAX_TOKEN_COUNT);
  const tasksOnOtherModels = tasks.filter(({ turn }) => turn.model !== plan.harness.model);
  expect(tasksOnOtherModels.map(({ input }) => input.text.split("\n").at(-1))).toEqual(
    Array(2).fill('Reply with just "ok".'),
  );
});
