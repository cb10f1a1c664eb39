import { findResultsContaining, hasOutputText } from "../../src/traffic/tool-calls.ts";
import { reportsMissingValue, throwPromptNotFollowed } from "../support/agent-reply.ts";
import { expectReferenceRead } from "../support/harnesses/agent-evidence.ts";
import { defineCheck, expect, requireCompletedTask, skipAssertion, type Task } from "../support/index.ts";
import { expectServerContacted, type FixtureTraffic } from "../support/plugins/fixture-traffic.ts";
import { findProcessReport, hasLaunchLabel } from "./process-report.ts";
import { firstPluginTurnProbe, secondPluginTurnProbe, TEST_SKILLS, type TestSkill } from "./turn-probes.ts";

/** The agent's report that a skill is missing counts only if it found another skill in the same task. */
function expectSkillAvailable(task: Task, testSkill: TestSkill, foundOtherSkill: boolean): void {
  const wasRead = hasOutputText(task, testSkill.token);
  if (!wasRead && !(foundOtherSkill && reportsMissingValue(requireCompletedTask(task), testSkill.missingToken)))
    throwPromptNotFollowed(task, `read the skill ${testSkill.skill}`);
  expect(task)
    .atField("output")
    .toMeetCondition(wasRead, `the agent to have the skill ${testSkill.skill}`, "a reply that the skill is missing");
}

function expectSkillUnavailable(task: Task, testSkill: TestSkill): void {
  const wasRead = hasOutputText(task, testSkill.token);
  if (!wasRead && !reportsMissingValue(requireCompletedTask(task), testSkill.missingToken))
    throwPromptNotFollowed(task, `report whether it has the skill ${testSkill.skill}`);
  expect(task)
    .atField("output")
    .toMeetCondition(!wasRead, `no content of the skill ${testSkill.skill}`, "the token in its SKILL.md");
}

/** A base may load a skill without any output item, so only a tool result proves that turn 2 read it again. */
function mayKnowFromFirstTurn(first: Task, second: Task, { token }: TestSkill): boolean {
  return (
    hasOutputText(first, token) ||
    (second.outputText.includes(token) && findResultsContaining(second, token).length === 0)
  );
}

/** Asserts that the second turn did not read the SKILL.md that only the first turn's plugins had. */
function expectNotReadAgain(first: Task, second: Task, testSkill: TestSkill): void {
  const wasRead = hasOutputText(second, testSkill.token);
  if (mayKnowFromFirstTurn(first, second, testSkill))
    skipAssertion("the agent may know the skill content from the first turn");
  else if (!wasRead && !hasOutputText(second, TEST_SKILLS.revised.token))
    skipAssertion("the agent read none of the skills that changed");
  else
    expect(second)
      .atField("output")
      .toMeetCondition(
        !wasRead,
        `no earlier content of the skill ${testSkill.skill}`,
        "the token that its SKILL.md had in the first turn",
      );
}

/** Counts the requests that set up a turn's tools. A ping or the close of an earlier connection is not one. */
function countConnections(traffic: FixtureTraffic | undefined, serverName: string): number {
  const requests = traffic?.requests?.filter(({ server, inTurn }) => inTurn && server === serverName) ?? [];
  return requests.filter(({ method }) => method === "initialize" || method === "tools/list").length;
}

function expectNotConnected(traffic: FixtureTraffic, serverName: string): void {
  expect(traffic.task).toMeetCondition(
    countConnections(traffic, serverName) === 0,
    `no connection to the MCP server ${serverName}, which the update replaced or disabled`,
    "an initialize or tools/list request",
  );
}

export default [
  defineCheck({
    id: "P-185",
    title:
      "The agent has the harness's skills and an enabled plugin's whole skill directory, but no skill of a disabled plugin",
    uses: { first: firstPluginTurnProbe },
    verifies: {
      "plugins.effective-skills"({ first: { task } }) {
        expectSkillAvailable(task, TEST_SKILLS.harnessSkill, hasOutputText(task, TEST_SKILLS.plugin.token));
        expectSkillAvailable(task, TEST_SKILLS.plugin, hasOutputText(task, TEST_SKILLS.harnessSkill.token));
      },
      "plugins.run-skills plugins.whole-package-materialised": ({ first }) => expectReferenceRead(first.task),
      "plugins.run-disabled-not-materialised": ({ first }) => expectSkillUnavailable(first.task, TEST_SKILLS.later),
    },
  }),
  defineCheck({
    id: "P-186",
    title: "An update of a harness's plugins takes effect in the next turn of an existing session",
    uses: { first: firstPluginTurnProbe, second: secondPluginTurnProbe },
    verifies: {
      "plugins.effective-per-turn"({ first, second }) {
        if (!mayKnowFromFirstTurn(first.task, second.task, TEST_SKILLS.removed))
          expectSkillUnavailable(second.task, TEST_SKILLS.removed);
        else skipAssertion("the agent may know the skill content from the first turn");
        expectSkillAvailable(second.task, TEST_SKILLS.later, hasOutputText(first.task, TEST_SKILLS.plugin.token));
      },
      "plugins.run-skills": ({ first, second }) => expectNotReadAgain(first.task, second.task, TEST_SKILLS.outdated),
      "plugins.run-disabled-not-materialised": ({ first, second }) =>
        expectNotReadAgain(first.task, second.task, TEST_SKILLS.disabled),
      "plugins.effective-mcp-servers"({ first, second }) {
        // A base that connects only on demand contacts neither URL.
        if (second.traffic?.requests && countConnections(first.traffic, "original") > 0) {
          expectServerContacted(second.traffic, "moved");
          expectNotConnected(second.traffic, "original");
        } else skipAssertion("the first turn did not connect to the plugin's remote MCP server");
      },
      "plugins.run-disabled-not-contacted"({ first, second }) {
        if (second.traffic?.requests && countConnections(first.traffic, "paused") > 0)
          expectNotConnected(second.traffic, "paused");
        else skipAssertion("the first turn did not connect to the plugin's remote MCP server");
      },
      "plugins.run-stdio-launched"({ second }) {
        const report = findProcessReport(second.task);
        if (!report) return skipAssertion("no tool result from the stdio server was observed in the second turn");
        expect(report).toMeetCondition(
          !hasLaunchLabel("first", report),
          "a process with the updated args",
          "a process with the args of the first turn",
        );
      },
    },
  }),
];
