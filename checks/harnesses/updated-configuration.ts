/** Use, change, use: a harness that has run a task is updated, so that a cached configuration is detectable. */

import { CONTROL_QUESTION } from "../support/agent-reply.ts";
import {
  BOUNDARY_COUNTS,
  buildBinaryContent,
  buildNestedPath,
  MULTIBYTE_TEXT,
  SHORT_BOUNDARY_TEXT,
} from "../support/boundary-values.ts";
import { isRejectedByPolicy } from "../support/errors/rejections.ts";
import type { SkillReference } from "../support/harnesses/agent-evidence.ts";
import { buildBinaryFile } from "../support/harnesses/skill-bundles.ts";
import { buildSkillWithToken, HARNESS_TOKENS, SKILL_NAME } from "../support/harnesses/task-probes.ts";
import type { TestHarness } from "../support/harnesses/test-harness.ts";
import { createNonce, requireSuccess, type Step, type TargetClient, throwNotApplicable } from "../support/index.ts";
import type { FixtureUrls } from "../support/plugins/fixture-traffic.ts";
import { configureHarness, DISABLED_SKILL, type McpEntry, RETIRED_SKILL } from "./configured-task-probes.ts";

export const ADDED_SERVER_NAME = "added";
export const UPDATED_PASSPHRASE = createNonce();
export const MISSING_SKILL_TOKEN = createNonce();
export const UPDATED_MCP_HEADERS = { "X-Uhp-First": createNonce() };
export const UPDATED_MCP_AUTH_TOKEN = createNonce();

/** The last and deepest file of the updated skill. It is sent as `content_b64`. */
export const UPDATED_REFERENCE: SkillReference = {
  path: buildNestedPath(`${MULTIBYTE_TEXT}.md`),
  token: createNonce(),
  manifestToken: createNonce(),
};

/** Files of the updated skill that decoding, trimming or newline conversion would change. */
export const TEXT_ASSET = { path: "sample.txt", content: `\uFEFF${SHORT_BOUNDARY_TEXT}` };
export const BINARY_ASSET = { path: "sample.bin", content: buildBinaryContent(256) };

export const READ_MANIFEST_STEPS: Step[] = [
  ...[SKILL_NAME, RETIRED_SKILL.name, DISABLED_SKILL].map(
    (skill): Step => ({ do: "readSkillFile", skill, path: "SKILL.md" }),
  ),
  { do: "reportNoSkill", skill: DISABLED_SKILL, otherwise: MISSING_SKILL_TOKEN },
  ...CONTROL_QUESTION,
];

function buildUpdatedSkills(): object[] {
  const { path, token, manifestToken } = UPDATED_REFERENCE;
  const { files } = buildSkillWithToken(SKILL_NAME, manifestToken);
  const noteFiles = Array.from({ length: BOUNDARY_COUNTS.past25 }, (_, index) => ({
    path: `assets/${index}.md`,
    content: `${index}\n`,
  }));
  const assets = [TEXT_ASSET, buildBinaryFile(BINARY_ASSET.path, BINARY_ASSET.content)];
  return [
    { name: SKILL_NAME, files: [...files, ...assets, ...noteFiles, buildBinaryFile(path, Buffer.from(`${token}\n`))] },
    buildSkillWithToken(DISABLED_SKILL, HARNESS_TOKENS.disabled),
    { ...buildSkillWithToken(RETIRED_SKILL.name, RETIRED_SKILL.token), enabled: false },
  ];
}

/** The MCP servers that the update enables or adds. */
export const NEWLY_ENABLED_SERVERS = ["dormant", ADDED_SERVER_NAME];

function updateMcpEntry(entry: McpEntry): McpEntry {
  const isEnabled = { dormant: true, plain: false }[entry.name] ?? entry.enabled;
  return {
    ...entry,
    enabled: isEnabled,
    headers: entry.headers && UPDATED_MCP_HEADERS,
    auth: entry.auth && UPDATED_MCP_AUTH_TOKEN,
  };
}

/**
 * Changes the system prompt, the files of a skill and the credentials of each MCP server. Enables the disabled skill and
 * MCP server, disables an enabled one of each, and adds an MCP server.
 */
export async function reconfigureHarness(
  server: TargetClient,
  harness: TestHarness,
  { entries = [], fixtureUrls }: { entries?: McpEntry[]; fixtureUrls?: FixtureUrls } = {},
): Promise<void> {
  const addedEntries =
    fixtureUrls && entries.length > 0
      ? [{ name: ADDED_SERVER_NAME, url: fixtureUrls.buildUrl(ADDED_SERVER_NAME) }]
      : [];
  const exchange = await configureHarness(server, harness, [...entries.map(updateMcpEntry), ...addedEntries], {
    system_prompt: `Answer briefly.\n\n${server.buildPrompt({ do: "givePassphrase", word: UPDATED_PASSPHRASE })}`,
    skills: buildUpdatedSkills(),
  });
  if (isRejectedByPolicy(exchange))
    throwNotApplicable("the server's policy rejected PUT /v1/harnesses/{id} with the updated configuration");
  requireSuccess(exchange, "harnesses.update");
}
