/** Tasks on a harness that was updated after its first task, in a new session and in the continued one. */

import { findCompletedToolCalls, hasOutputText } from "../../src/traffic/tool-calls.ts";
import { reportsMissingValue } from "../support/agent-reply.ts";
import { computeDigest } from "../support/boundary-values.ts";
import { expectPassphrase, expectReferenceRead } from "../support/harnesses/agent-evidence.ts";
import { addHarnessId, HARNESS_TOKENS, REFERENCE_PATH, SKILL_NAME } from "../support/harnesses/task-probes.ts";
import {
  defineCheck,
  defineProbe,
  expect,
  markOptional,
  requireCompletedTask,
  type Step,
  skipAssertion,
  type Task,
  throwNotApplicable,
} from "../support/index.ts";
import { mcpFixtureProbe } from "../support/plugins/fixture-probe.ts";
import {
  expectHeader,
  expectServerContacted,
  expectServerNotContacted,
  type FixtureTraffic,
  filterTurnRequests,
  wasFixtureReached,
} from "../support/plugins/fixture-traffic.ts";
import { configuredTaskProbe, RETIRED_SKILL } from "./configured-task-probes.ts";
import { harnessMcpLaterTaskProbe, harnessMcpTaskProbe } from "./mcp-probes.ts";
import {
  BINARY_ASSET,
  MISSING_SKILL_TOKEN,
  NEWLY_ENABLED_SERVERS,
  READ_MANIFEST_STEPS,
  reconfigureHarness,
  TEXT_ASSET,
  UPDATED_MCP_AUTH_TOKEN,
  UPDATED_MCP_HEADERS,
  UPDATED_PASSPHRASE,
  UPDATED_REFERENCE,
} from "./updated-configuration.ts";

const newSessionTaskProbe = defineProbe({
  taskCount: 1,
  // The two tasks share the fixture's URLs, so they must not overlap.
  reads: { fixture: markOptional(mcpFixtureProbe), continued: markOptional(harnessMcpLaterTaskProbe) },
  changes: { configured: configuredTaskProbe },
  async run(server, { fixture, configured }): Promise<{ task: Task; traffic?: FixtureTraffic }> {
    const { harness, mcpConfiguration, fixtureTraffic } = configured;
    requireCompletedTask(configured.task);
    await reconfigureHarness(server, harness, mcpConfiguration);
    const steps: Step[] = [
      ...READ_MANIFEST_STEPS,
      { do: "readSkillFile", skill: SKILL_NAME, path: UPDATED_REFERENCE.path },
      { do: "readSkillFile", skill: SKILL_NAME, path: REFERENCE_PATH },
      { do: "hashSkillFiles", skill: SKILL_NAME, paths: `${TEXT_ASSET.path} ${BINARY_ASSET.path}` },
      { do: "tellPassphrase", otherwise: HARNESS_TOKENS.noPassphrase },
    ];
    if (!fixture || !mcpConfiguration || !fixtureTraffic)
      return { task: await server.runTask(addHarnessId(harness, { steps })) };
    const { step, expectedResult } = await fixture.createChallenge();
    const traffic = await mcpConfiguration.fixtureUrls.captureConnections(expectedResult, NEWLY_ENABLED_SERVERS, () =>
      server.runTask(addHarnessId(harness, { steps: [...steps, step] })),
    );
    return { task: traffic.task, traffic };
  },
});

/** The agent may remember a token from an earlier task, so only a read of the skill's directory is evidence. */
function wasReadFromSkill(task: Task, skill: string, token: string): boolean {
  return findCompletedToolCalls(task, "", skill).some(({ resultText }) => resultText.includes(token));
}

function expectNotReadable(task: Task, skill: string, token: string, description: string): void {
  const wasRead = wasReadFromSkill(task, skill, token);
  if (wasRead || hasOutputText(task, UPDATED_REFERENCE.manifestToken))
    expect(task).atField("output").toMeetCondition(!wasRead, `no ${description}`, "a tool result with its content");
  else skipAssertion("the agent did not read its updated skill");
}

function expectUpdatedManifests(task: Task): void {
  expectNotReadable(task, SKILL_NAME, HARNESS_TOKENS.manifest, "SKILL.md from before the update");
  const wasEnabledSkillRead = hasOutputText(task, HARNESS_TOKENS.disabled);
  const foundOtherSkill = [UPDATED_REFERENCE.manifestToken, HARNESS_TOKENS.manifest].some((token) =>
    wasReadFromSkill(task, SKILL_NAME, token),
  );
  if (wasEnabledSkillRead || (foundOtherSkill && reportsMissingValue(task, MISSING_SKILL_TOKEN)))
    expect(task)
      .atField("output")
      .toMeetCondition(wasEnabledSkillRead, "the skill that the update enabled", "a reply that the skill is missing");
  else skipAssertion("the agent did not report whether it has the skill that the update enabled");
}

function expectRetiredSkillUnreadable(task: Task): void {
  expectNotReadable(task, RETIRED_SKILL.name, RETIRED_SKILL.token, "file of the skill that the update disabled");
}

/** Only a tool result is evidence, because a model may miscopy a digest. */
function expectAssetDigest(task: Task, { path, content }: { path: string; content: string | Uint8Array }): void {
  const linePattern = new RegExp(`([0-9a-f]{64}) [ *][\\w./-]*${RegExp.escape(path)}`);
  const call = findCompletedToolCalls(task, "", "sha256sum").find(({ resultText }) => linePattern.test(resultText));
  if (!call) throwNotApplicable("no tool result has the sha256sum of the skill's file");
  const [expected, actual] = [computeDigest(content).sha256, linePattern.exec(call.resultText)?.[1]];
  expect(call.result).toMeetCondition(actual === expected, `${path} with SHA-256 ${expected}`, actual);
}

/** Returns the clauses on the MCP servers of the updated harness. */
function buildMcpClauses<Data>(getTraffic: (data: Data) => FixtureTraffic): Record<string, (data: Data) => void> {
  const expectHeaders = (data: Data, server: string, headers: Record<string, string>): void => {
    const traffic = filterTurnRequests(getTraffic(data));
    for (const name of [server, "events"])
      if (traffic.requests?.some((request) => request.server === name))
        for (const [header, value] of Object.entries(headers)) expectHeader(traffic, name, header, value);
      else skipAssertion("the MCP server received no message in this turn");
  };
  return {
    "harnesses.mcp-enabled-connected"(data) {
      if (wasFixtureReached(getTraffic(data))) expectServerContacted(getTraffic(data), "dormant");
      else skipAssertion("the fixture reported no request in this turn");
    },
    "harnesses.mcp-disabled-not-contacted"(data) {
      const traffic = filterTurnRequests(getTraffic(data));
      if (wasFixtureReached(traffic)) expectServerNotContacted(traffic, "plain");
      else skipAssertion("the fixture reported no request in this turn");
    },
    "harnesses.mcp-headers-sent": (data) => expectHeaders(data, "explicit", UPDATED_MCP_HEADERS),
    "harnesses.mcp-auth-sent": (data) =>
      expectHeaders(data, "keyed", { Authorization: `Bearer ${UPDATED_MCP_AUTH_TOKEN}` }),
  };
}

export default [
  defineCheck({
    id: "F-525",
    title: "After an update of a harness that has run a task, a new session has the new system_prompt and skills",
    uses: { updated: newSessionTaskProbe },
    verifies: {
      "harnesses.system-prompt-applied": ({ updated: { task } }) => expectPassphrase(task, UPDATED_PASSPHRASE),
      "harnesses.skill-whole-folder-materialised"({ updated: { task } }) {
        expectUpdatedManifests(task);
        if (wasReadFromSkill(task, SKILL_NAME, UPDATED_REFERENCE.manifestToken))
          expectReferenceRead(task, UPDATED_REFERENCE);
        else skipAssertion("no tool result has the updated SKILL.md");
      },
      "harnesses.skill-disabled-suppressed": ({ updated: { task } }) => expectRetiredSkillUnreadable(task),
      "harnesses.update-replaces": ({ updated: { task } }) =>
        expectNotReadable(task, SKILL_NAME, HARNESS_TOKENS.reference, "skill file that the update removed"),
    },
  }),
  defineCheck({
    id: "F-526",
    title:
      "After PUT /v1/harnesses/{id} changes mcp_servers, a new session uses each server's new `enabled` value, headers and auth token",
    uses: { first: harnessMcpTaskProbe, updated: newSessionTaskProbe },
    verifies: buildMcpClauses(
      ({ updated }: { updated: { traffic?: FixtureTraffic } }) =>
        updated.traffic ?? throwNotApplicable("the harness has no MCP server"),
    ),
  }),
  defineCheck({
    id: "F-527",
    title: "After an update of a harness, the next turn of an existing session has the new skills and MCP servers",
    uses: { traffic: harnessMcpLaterTaskProbe },
    verifies: {
      "harnesses.skill-whole-folder-materialised": ({ traffic }) => expectUpdatedManifests(traffic.task),
      "harnesses.skill-disabled-suppressed": ({ traffic }) => expectRetiredSkillUnreadable(traffic.task),
      ...buildMcpClauses(({ traffic }: { traffic: FixtureTraffic }) => traffic),
    },
  }),
  defineCheck({
    id: "F-800",
    title: "The text and binary files of a skill reach the agent's sandbox byte for byte",
    uses: { updated: newSessionTaskProbe },
    verifies: {
      "harnesses.skill-text-preserved": ({ updated: { task } }) => expectAssetDigest(task, TEXT_ASSET),
      "harnesses.skill-binary-preserved": ({ updated: { task } }) => expectAssetDigest(task, BINARY_ASSET),
    },
  }),
];
