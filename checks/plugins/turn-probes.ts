// Two turns of one session, with plugins that change in between: skills, the stdio fixture and, if reachable, the remote one.

import { ASSET_DIRECTORY, KEY_VARIABLE, TOOL_NAMES } from "../../fixture/mcp/contract.ts";
import { readStdioFixtureSource } from "../../fixture/mcp/source.ts";
import { CONTROL_QUESTION } from "../support/agent-reply.ts";
import type { SkillFile } from "../support/harnesses/skill-bundles.ts";
import {
  addHarnessId,
  buildSkillWithToken,
  HARNESS_TOKENS,
  REFERENCE_PATH,
  SKILL_NAME,
} from "../support/harnesses/task-probes.ts";
import { updateHarness } from "../support/harnesses/writes.ts";
import {
  createNonce,
  defineProbe,
  markOptional,
  requireCompletedTask,
  requireSuccess,
  type Step,
  type Task,
} from "../support/index.ts";
import { buildCallToolStep, buildMcpToolName } from "../support/plugins/fixture-probe.ts";
import { type FixtureTraffic, FixtureUrls, wasFixtureReached } from "../support/plugins/fixture-traffic.ts";
import { simplePluginProbe } from "../support/plugins/install-probes.ts";
import {
  buildHttpEntry,
  buildMcpFile,
  buildPlugin,
  buildStdioEntry,
  buildTextFile,
  HOME_PLACEHOLDER,
  markDisabled,
  PLUGIN_DATA_PLACEHOLDER,
  PLUGIN_ROOT_PLACEHOLDER,
  type PluginEntry,
} from "../support/plugins/packages.ts";
import { buildBoundaryFiles } from "./boundary-files.ts";
import { installOnUpdateProbe } from "./edit-probes.ts";
import { findProcessReport, type LaunchLabel } from "./process-report.ts";
import { pluginFixtureProbe } from "./remote-probes.ts";
import { createHarnessWithFallback, runWithFailingServer } from "./run-setup.ts";

/** A skill's name, a token that only its SKILL.md contains, and the token that the agent replies if it is missing. */
export interface TestSkill {
  skill: string;
  token: string;
  missingToken: string;
}

function createTestSkill(skill: string, token = createNonce()): TestSkill {
  return { skill, token, missingToken: createNonce() };
}

export const TEST_SKILLS = {
  harnessSkill: createTestSkill("ownguide"),
  plugin: createTestSkill(SKILL_NAME, HARNESS_TOKENS.manifest),
  /** Disabled in the first turn, and enabled for the second. */
  later: createTestSkill("laterguide"),
  /** Enabled but not requested in the first turn, and removed before the second. */
  removed: createTestSkill("removedguide"),
  /** Enabled but not requested in the first turn, and disabled before the second. */
  disabled: createTestSkill("pausedguide"),
  /** Not requested in the first turn, and replaced by `revised` before the second. */
  outdated: createTestSkill("revisedguide"),
  revised: createTestSkill("revisedguide"),
};

/** The files beside the stdio fixture, by the launch label of its process. */
export const STDIO_ASSETS = { first: buildBoundaryFiles("", "1"), second: buildBoundaryFiles("", "2") };

export const FIXTURE_KEY = createNonce();
export const TURN_NONCES = { first: createNonce(), second: createNonce() };
export const STDIO_ARGS = {
  expanded: [
    `${PLUGIN_ROOT_PLACEHOLDER}/a`,
    `--data=${PLUGIN_DATA_PLACEHOLDER}`,
    `${PLUGIN_ROOT_PLACEHOLDER}:${PLUGIN_ROOT_PLACEHOLDER}`,
  ],
  literal: [HOME_PLACEHOLDER, "$PLUGIN_ROOT"],
  unsplit: ["two  words", '"quoted"', "*", ""],
};
export const STDIO_ENV = {
  UHP_FIXTURE_EXPANDED: `${PLUGIN_DATA_PLACEHOLDER}/b`,
  UHP_FIXTURE_LITERAL: `${HOME_PLACEHOLDER} $PLUGIN_DATA`,
};
export const WORK_DIRECTORY = "work";

const SCRIPT_FILE = "server.mjs";

function buildSkillPlugin({ skill, token }: TestSkill, ...extraFiles: SkillFile[]): PluginEntry {
  const files = [...buildSkillWithToken(skill, token).files, ...extraFiles];
  return buildPlugin(`${skill}-kit`, ...files.map((file) => ({ ...file, path: `skills/${skill}/${file.path}` })));
}

function buildStdioPlugin(
  name: string,
  args: [script: string, launch: LaunchLabel, ...rest: string[]],
  cwd?: string,
): PluginEntry {
  const entry = buildStdioEntry({ args, env: { ...STDIO_ENV, [KEY_VARIABLE]: FIXTURE_KEY }, cwd });
  const files = [buildTextFile(SCRIPT_FILE, readStdioFixtureSource()), buildTextFile(`${WORK_DIRECTORY}/notes.md`)];
  const [, launch] = args;
  const assets = launch === "first" || launch === "second" ? STDIO_ASSETS[launch] : [];
  files.push(...assets.map((file) => ({ ...file, path: `${ASSET_DIRECTORY}/${file.path}` })));
  return buildPlugin(name, buildMcpFile({ [name]: entry }), ...files);
}

/** Empty without the fixture. `tag` identifies the URL in the fixture's request log. */
function buildRemotePlugins(fixtureUrls: FixtureUrls | undefined, name: string, tag = name): PluginEntry[] {
  return fixtureUrls ? [buildPlugin(name, buildMcpFile({ [name]: buildHttpEntry(fixtureUrls.buildUrl(tag)) }))] : [];
}

async function runAndCaptureTraffic(
  fixtureUrls: FixtureUrls | undefined,
  expectedServers: string[],
  runTask: (firstTask?: Task) => Promise<Task>,
): Promise<{ task: Task; traffic?: FixtureTraffic }> {
  const traffic = await fixtureUrls?.captureConnections("", expectedServers, runTask);
  return { task: traffic?.task ?? (await runTask()), traffic };
}

function buildSkillQuerySteps(...testSkills: TestSkill[]): Step[] {
  const questions = testSkills.flatMap(({ skill, missingToken }): Step[] => [
    { do: "readSkillFile", skill, path: "SKILL.md" },
    { do: "reportNoSkill", skill, otherwise: missingToken },
  ]);
  return [...CONTROL_QUESTION, ...questions];
}

export const firstPluginTurnProbe = defineProbe({
  taskCount: 1,
  reads: { control: simplePluginProbe, fixture: markOptional(pluginFixtureProbe) },
  run: (server, { fixture }) =>
    runWithFailingServer(async (includeFailingServer) => {
      const { harnessSkill, plugin, later, removed, disabled, outdated } = TEST_SKILLS;
      const fixtureUrls = fixture && new FixtureUrls(fixture);
      const reference = buildTextFile(REFERENCE_PATH, `${HARNESS_TOKENS.reference}\n`);
      const fields = {
        skills: [buildSkillWithToken(harnessSkill.skill, harnessSkill.token)],
        plugins: [
          buildSkillPlugin(plugin, reference),
          markDisabled(buildSkillPlugin(later)),
          ...[removed, disabled, outdated].map((testSkill) => buildSkillPlugin(testSkill)),
          ...buildRemotePlugins(fixtureUrls, "moving", "original"),
          ...buildRemotePlugins(fixtureUrls, "paused"),
        ],
      };
      const failingPlugin = buildPlugin(
        "failing",
        buildMcpFile({ failing: buildStdioEntry({ args: ["no-such-script.mjs"] }) }),
      );
      // The script path has no placeholder, so the process starts even if the server expands none.
      const stdioPlugins = [
        markDisabled(buildStdioPlugin("dormant", [SCRIPT_FILE, "dormant"])),
        ...(includeFailingServer ? [failingPlugin] : []),
        buildStdioPlugin("local", [SCRIPT_FILE, "first", ...Object.values(STDIO_ARGS).flat()]),
      ];
      const fieldsWithStdio = { ...fields, plugins: [...stdioPlugins, ...fields.plugins] };
      const { harness, rejection } = await createHarnessWithFallback(
        server,
        fieldsWithStdio,
        fields,
        "plugins.install-on-create",
      );
      const steps: Step[] = [
        ...buildSkillQuerySteps(harnessSkill, plugin, later),
        { do: "readSkillFile", skill: SKILL_NAME, path: REFERENCE_PATH },
        ...(rejection ? [] : [buildCallToolStep(TOOL_NAMES.process, { nonce: TURN_NONCES.first })]),
      ];
      const turn = await runAndCaptureTraffic(fixtureUrls, [], () => server.runTask(addHarnessId(harness, { steps })));
      return { ...turn, harness, fixtureUrls, stdioRejection: rejection };
    }),
});

export const secondPluginTurnProbe = defineProbe({
  taskCount: 1,
  reads: { control: installOnUpdateProbe },
  changes: { first: firstPluginTurnProbe },
  async run(server, { first: { harness, stdioRejection, task, fixtureUrls, traffic } }) {
    const { later, removed, disabled, revised } = TEST_SKILLS;
    // If the first process did not start, omit cwd, so that this turn shows whether the default cwd was the cause.
    const cwd = findProcessReport(requireCompletedTask(task)) && `${PLUGIN_ROOT_PLACEHOLDER}/${WORK_DIRECTORY}`;
    const localPlugin = buildStdioPlugin("local", [`${PLUGIN_ROOT_PLACEHOLDER}/${SCRIPT_FILE}`, "second"], cwd);
    const stdioPlugins = stdioRejection ? [] : [localPlugin, buildStdioPlugin("neighbour", [SCRIPT_FILE, "neighbour"])];
    const body = {
      ...harness.body,
      name: server.createResourceName("run"),
      plugins: [
        ...stdioPlugins,
        buildSkillPlugin(later),
        buildSkillPlugin(revised),
        ...buildRemotePlugins(fixtureUrls, "moving", "moved"),
        ...[buildSkillPlugin(disabled), ...buildRemotePlugins(fixtureUrls, "paused")].map(markDisabled),
      ],
    };
    requireSuccess((await updateHarness(server, harness, body)).exchange, "plugins.install-on-update");
    // The unprefixed name may resolve to either plugin. It is needed on a base that uses a different prefix.
    const tools = stdioRejection
      ? []
      : [TOOL_NAMES.process, ...["local", "neighbour"].map((name) => buildMcpToolName(name, TOOL_NAMES.process))];
    const steps = [
      ...buildSkillQuerySteps(later, removed),
      ...[disabled, revised].map(({ skill }): Step => ({ do: "readSkillFile", skill, path: "SKILL.md" })),
      ...tools.map((tool) => buildCallToolStep(tool, { nonce: TURN_NONCES.second })),
    ];
    const expectedServers = traffic && wasFixtureReached(traffic) ? ["moved"] : [];
    const turn = await runAndCaptureTraffic(fixtureUrls, expectedServers, (previous = task) =>
      server.runTask(addHarnessId(harness, { steps, previous_response_id: previous.id }), {
        requirementId: "sessions.continue",
      }),
    );
    // Every later listing of harnesses would include these plugins, of about 1 MB.
    await server.put(harness.path, { ...body, plugins: [] });
    return { ...turn, hasCwd: cwd !== undefined };
  },
});
