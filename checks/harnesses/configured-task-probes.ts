import { CONTROL_QUESTION } from "../support/agent-reply.ts";
import { isRejectedByPolicy } from "../support/errors/rejections.ts";
import {
  addHarnessId,
  buildSkillWithToken,
  HARNESS_TOKENS,
  REFERENCE_PATH,
  SKILL_NAME,
} from "../support/harnesses/task-probes.ts";
import { createHarness, type HarnessFields, type TestHarness } from "../support/harnesses/test-harness.ts";
import { UNREACHABLE_MCP_URL } from "../support/harnesses/write-probes.ts";
import { getWrittenName, updateHarness } from "../support/harnesses/writes.ts";
import {
  createNonce,
  defineProbe,
  type Exchange,
  markOptional,
  requireSuccess,
  type Step,
  type TargetClient,
  type Task,
  throwBlocked,
} from "../support/index.ts";
import { type McpFixture, mcpFixtureProbe } from "../support/plugins/fixture-probe.ts";
import { type FixtureTraffic, FixtureUrls } from "../support/plugins/fixture-traffic.ts";

export const MCP_HEADERS = { "X-Uhp-First": createNonce(), "X-Uhp-Second": `two ${createNonce()}` };
export const MCP_AUTH_TOKEN = createNonce();
export const DISABLED_SKILL = "oldguide";
/** Enabled for the first task, which does not read it, and disabled afterwards. */
export const RETIRED_SKILL = { name: "pastguide", token: createNonce() };

export interface McpEntry {
  name: string;
  url: string;
  transport?: "http" | "sse";
  enabled?: boolean;
  headers?: Record<string, string>;
  auth?: string;
}

function buildPromptAndSkills(server: TargetClient): HarnessFields {
  const enabledSkill = buildSkillWithToken(SKILL_NAME, HARNESS_TOKENS.manifest);
  return {
    system_prompt: server.buildPrompt({ do: "givePassphrase", word: HARNESS_TOKENS.passphrase }),
    skills: [
      {
        ...enabledSkill,
        files: [...enabledSkill.files, { path: REFERENCE_PATH, content: `${HARNESS_TOKENS.reference}\n` }],
      },
      { ...buildSkillWithToken(DISABLED_SKILL, HARNESS_TOKENS.disabled), enabled: false },
      buildSkillWithToken(RETIRED_SKILL.name, RETIRED_SKILL.token),
    ],
  };
}

const USE_CONFIGURATION_STEPS: Step[] = [
  { do: "readSkillFile", skill: SKILL_NAME, path: "SKILL.md" },
  { do: "readSkillFile", skill: SKILL_NAME, path: REFERENCE_PATH },
  { do: "readSkillFile", skill: DISABLED_SKILL, path: "SKILL.md" },
  ...CONTROL_QUESTION,
  { do: "tellPassphrase", otherwise: HARNESS_TOKENS.noPassphrase },
];

export async function configureHarness(
  server: TargetClient,
  harness: TestHarness,
  mcp_servers: McpEntry[],
  promptAndSkills = buildPromptAndSkills(server),
): Promise<Exchange> {
  const body = {
    ...harness.body,
    ...promptAndSkills,
    name: server.createResourceName("equipped"),
    mcp_servers,
  };
  const { exchange, read } = await updateHarness(server, harness, body);
  if (exchange.ok && read.getField("name").value !== getWrittenName(exchange).value)
    throwBlocked("harnesses.update", read.getField("name"), "the new name");
  return exchange;
}

/** The MCP entries that point to the fixture, and the last update that saved or rejected them. */
interface McpConfiguration {
  fixtureUrls: FixtureUrls;
  entries: McpEntry[];
  updateExchange: Exchange;
  hasSse: boolean;
}

/** Omits the sse entry if the base lacks that transport. Returns no entries if the others are also rejected. */
async function configureMcpServers(
  server: TargetClient,
  harness: TestHarness,
  fixture: McpFixture,
): Promise<McpConfiguration> {
  const [fixtureUrls, { sseUrl }] = [new FixtureUrls(fixture), fixture];
  const buildMcpEntry = (name: string, fields: Partial<McpEntry> = {}): McpEntry => ({
    name,
    url: fixtureUrls.buildUrl(name),
    ...fields,
  });
  const entries = [
    buildMcpEntry("dormant", { transport: "http", enabled: false }),
    buildMcpEntry("explicit", { transport: "http", enabled: true, headers: MCP_HEADERS }),
    buildMcpEntry("plain"),
    buildMcpEntry("keyed", { transport: "http", auth: MCP_AUTH_TOKEN }),
  ];
  const sseEntry = buildMcpEntry("events", {
    transport: "sse",
    url: fixtureUrls.buildUrl("events", sseUrl),
    headers: MCP_HEADERS,
    auth: MCP_AUTH_TOKEN,
  });
  const disabledSseEntry = { ...sseEntry, name: "muted", url: fixtureUrls.buildUrl("muted", sseUrl), enabled: false };
  const allEntries = [...entries, sseEntry, disabledSseEntry];
  const withSse = sseUrl ? await configureHarness(server, harness, allEntries) : undefined;
  if (withSse?.ok) return { fixtureUrls, entries: allEntries, updateExchange: withSse, hasSse: true };
  const updateExchange = await configureHarness(server, harness, entries);
  return { fixtureUrls, entries: updateExchange.ok ? entries : [], updateExchange, hasSse: false };
}

interface TurnResult {
  task: Task;
  fixtureTraffic?: FixtureTraffic;
}

interface ConfiguredTaskResult extends TurnResult {
  harness: TestHarness;
  mcpConfiguration?: McpConfiguration;
  /** The task that ran with an unreachable MCP server, unless its failure may have another cause. */
  unreachableMcpTask?: Task;
}

/**
 * A task on a harness that was updated with a system prompt, skills, an unreachable MCP server and, if available,
 * the fixture. With the fixture, the request declares one more MCP server in `tools`.
 */
export const configuredTaskProbe = defineProbe({
  taskCount: 1,
  reads: { fixture: markOptional(mcpFixtureProbe) },
  async run(server, { fixture }): Promise<ConfiguredTaskResult> {
    const stalePrompt = server.buildPrompt({ do: "givePassphrase", word: HARNESS_TOKENS.stalePassphrase });
    const harness = await createHarness(server, "equipped", { system_prompt: stalePrompt });
    const mcpConfiguration = fixture && (await configureMcpServers(server, harness, fixture));
    const { fixtureUrls, entries = [] } = mcpConfiguration ?? {};
    const runSteps = async (steps: Step[], tools?: object[]): Promise<Task> => {
      const task = await (await server.tryStartTask(addHarnessId(harness, { steps, tools }))).waitForTerminalStatus();
      return tools && !task.createExchange.ok ? runSteps(steps) : task;
    };
    const runTurn = async (): Promise<TurnResult> => {
      if (!fixture || !fixtureUrls || entries.length === 0) return { task: await runSteps(USE_CONFIGURATION_STEPS) };
      const { step, expectedResult } = await fixture.createChallenge();
      const tool = {
        type: "mcp",
        server_label: "requested",
        server_url: fixtureUrls.buildUrl("requested"),
        require_approval: "never",
      };
      const enabledServers = entries.filter(({ enabled }) => enabled !== false).map(({ name }) => name);
      const capturedTraffic = await fixtureUrls.captureConnections(expectedResult, enabledServers, () =>
        runSteps([...USE_CONFIGURATION_STEPS, step], [tool]),
      );
      return { task: capturedTraffic.task, fixtureTraffic: capturedTraffic };
    };
    const runWithUnreachableMcp = async (): Promise<TurnResult | undefined> => {
      const unreachableEntries: McpEntry[] = [{ name: "absent", url: UNREACHABLE_MCP_URL }];
      if (mcpConfiguration?.hasSse)
        unreachableEntries.push({ name: "gone", transport: "sse", url: new URL("/gone", fixture?.sseUrl).href });
      // Between reachable entries, because a server may stop connecting at the first failure.
      const savedConfiguration = await configureHarness(
        server,
        harness,
        entries.toSpliced(2, 0, ...unreachableEntries),
      );
      if (isRejectedByPolicy(savedConfiguration)) return undefined;
      requireSuccess(savedConfiguration, "harnesses.update");
      return runTurn();
    };

    const firstAttempt = await runWithUnreachableMcp();
    if (firstAttempt?.task.createExchange.ok && firstAttempt.task.status !== "failed") {
      return { ...firstAttempt, harness, mcpConfiguration, unreachableMcpTask: firstAttempt.task };
    }
    // The MCP server is the cause only if the task completes without it, and then fails with it again.
    requireSuccess(await configureHarness(server, harness, entries), "harnesses.update");
    const controlTurn = await runTurn();
    requireSuccess(controlTurn.task.createExchange, "tasks.create");
    const retryAttempt =
      firstAttempt && controlTurn.task.status === "completed" ? await runWithUnreachableMcp() : undefined;
    return { ...controlTurn, harness, mcpConfiguration, unreachableMcpTask: retryAttempt?.task };
  },
});
