import { buildProofResult, computeTreeDigest, TOOL_NAMES } from "../../fixture/mcp/contract.ts";
import { findCompletedToolCalls } from "../../src/traffic/tool-calls.ts";
import { throwPromptNotFollowed } from "../support/agent-reply.ts";
import {
  defineCheck,
  type Exchange,
  expect,
  markOptional,
  type ObservedValue,
  requireCompletedTask,
  skipAssertion,
  type Task,
  throwInconclusive,
} from "../support/index.ts";
import { PLUGIN_DATA_PLACEHOLDER, PLUGIN_ROOT_PLACEHOLDER } from "../support/plugins/packages.ts";
import { requireSupportedTransport } from "../support/plugins/plugin-helpers.ts";
import { collectProcessReports, findProcessReport, hasLaunchLabel, isReportUnaltered } from "./process-report.ts";
import { expectServerFailureTolerated } from "./run-setup.ts";
import {
  FIXTURE_KEY,
  firstPluginTurnProbe,
  STDIO_ARGS,
  STDIO_ASSETS,
  STDIO_ENV,
  secondPluginTurnProbe,
  TURN_NONCES,
  WORK_DIRECTORY,
} from "./turn-probes.ts";

const ABSOLUTE_PATH_PATTERN = /^([a-z]:)?[\\/]/i;
const ALL_ARGS = ["first", ...Object.values(STDIO_ARGS).flat()];

interface Turn {
  task: Task;
  stdioRejection?: Exchange;
}

function requireStdioAccepted({ stdioRejection }: Turn): void {
  if (!stdioRejection) return;
  requireSupportedTransport(stdioRejection);
  throwInconclusive(
    "the server rejects the plugins that contain the stdio fixture. Use a server whose limits allow them",
    stdioRejection,
  );
}

function requireProcessReport(turn: Turn): ObservedValue {
  requireStdioAccepted(turn);
  const reason =
    "no tool result from the stdio server was observed. Use a sandbox that has node, and a model that follows the prompt";
  const report = findProcessReport(turn.task) ?? throwInconclusive(reason, requireCompletedTask(turn.task));
  if (isReportUnaltered(report)) return report;
  return throwInconclusive(
    "the server modifies the stdio server's tool results. Use a server that returns tool results unchanged",
    turn.task,
  );
}

/** The report of the enabled plugin's process in the first turn. */
function requireFirstTurnReport(turn: Turn): ObservedValue {
  const report = requireProcessReport(turn);
  return hasLaunchLabel("dormant", report)
    ? throwInconclusive("the tool result came from the disabled plugin's process, not the enabled one's", turn.task)
    : report;
}

/** The first turn's report. Inconclusive unless every tool call passed the nonce from the prompt. */
function requireReportWithPromptNonce(turn: Turn): ObservedValue {
  const report = requireFirstTurnReport(turn);
  if (findCompletedToolCalls(turn.task, TOOL_NAMES.process).every((call) => call.arguments.includes(TURN_NONCES.first)))
    return report;
  return throwPromptNotFollowed(turn.task, "call its tool with the requested arguments");
}

/** The directory that contains the script. */
function getScriptDirectory(report: ObservedValue): string {
  return report.getField("script").string?.replace(/[\\/][^\\/]*$/, "") ?? "";
}

/** Compares by suffix, because either path may have a leading symlink resolved, such as /var on macOS. */
function expectDirectory(observed: ObservedValue, directory: string): void {
  const path = observed.string?.replace(/[\\/]$/, "") ?? "";
  expect(observed).toMeetCondition(
    ABSOLUTE_PATH_PATTERN.test(path) && (path.endsWith(directory) || directory.endsWith(path)),
    directory,
  );
}

/** Undefined if the process did not receive PLUGIN_ROOT and PLUGIN_DATA. */
function expandPlaceholders(text: string, report: ObservedValue): string | undefined {
  const [root, data] = [report.getField("env.PLUGIN_ROOT").string, report.getField("env.PLUGIN_DATA").string];
  return root && data
    ? text.replaceAll(PLUGIN_ROOT_PLACEHOLDER, () => root).replaceAll(PLUGIN_DATA_PLACEHOLDER, () => data)
    : undefined;
}

/** Pairs each configured value of `args` and `variable` with the value that the process received, if any. */
function pairConfiguredAndReceived(
  report: ObservedValue,
  args: string[],
  variable: keyof typeof STDIO_ENV,
): [configured: string, received: ObservedValue][] {
  const pairs = args.map((arg): [string, ObservedValue] => [arg, report.getField(["args", ALL_ARGS.indexOf(arg)])]);
  pairs.push([STDIO_ENV[variable], report.getField(["env", variable])]);
  return pairs.filter(([, received]) => received.isPresent);
}

function expectAssetsMaterialised(report: ObservedValue, launch: keyof typeof STDIO_ASSETS): void {
  const files = STDIO_ASSETS[launch].map((file): [string, Buffer] => [
    file.path,
    "content" in file ? Buffer.from(file.content) : Buffer.from(file.content_b64, "base64"),
  ]);
  expect(report).atField("assets").toEqual(computeTreeDigest(files));
}

export default [
  defineCheck({
    id: "P-190",
    title: "A stdio server starts without a shell, with its args, its env, PLUGIN_ROOT and a writable PLUGIN_DATA",
    uses: { first: firstPluginTurnProbe },
    verifies: {
      "plugins.run-stdio-launched": ({ first }) =>
        expect(requireFirstTurnReport(first)).atField("args.0").toEqual("first"),
      "security.plugin-stdio-no-shell"({ first }) {
        const report = requireFirstTurnReport(first);
        if (hasLaunchLabel("first", report)) {
          for (const arg of STDIO_ARGS.unsplit) expect(report).atField("args").toContain(arg);
        } else skipAssertion("the stdio process was started with another configuration's args");
      },
      "plugins.run-stdio-env-overlay": ({ first }) =>
        expect(requireReportWithPromptNonce(first))
          .atField("proof")
          .toEqual(buildProofResult(FIXTURE_KEY, TURN_NONCES.first)),
      "plugins.run-stdio-variables"({ first }) {
        const report = requireFirstTurnReport(first);
        expectDirectory(report.getField("env.PLUGIN_ROOT"), getScriptDirectory(report));
        expect(report).atField("env.PLUGIN_DATA").toMatch(ABSOLUTE_PATH_PATTERN, "an absolute path");
      },
      "plugins.run-data-writable"({ first }) {
        const report = requireFirstTurnReport(first);
        if (!report.getField("env.PLUGIN_DATA").isPresent)
          return skipAssertion("the process report has no env.PLUGIN_DATA");
        expect(report).toMeetCondition(
          report.getField("kept").value !== null,
          "a writable PLUGIN_DATA directory",
          "a failed write",
        );
      },
    },
  }),
  defineCheck({
    id: "P-191",
    title: "Only the PLUGIN_ROOT and PLUGIN_DATA placeholders are expanded in a stdio server's args and env",
    uses: { first: firstPluginTurnProbe },
    verifies: {
      "plugins.run-stdio-expansion"({ first }) {
        const report = requireFirstTurnReport(first);
        for (const [configured, received] of pairConfiguredAndReceived(
          report,
          STDIO_ARGS.expanded,
          "UHP_FIXTURE_EXPANDED",
        )) {
          const expected = expandPlaceholders(configured, report);
          if (expected) expect(received).toEqual(expected);
        }
      },
      "plugins.run-stdio-no-other-expansion": ({ first }) =>
        pairConfiguredAndReceived(requireFirstTurnReport(first), STDIO_ARGS.literal, "UHP_FIXTURE_LITERAL").map(
          ([configured, received]) => expect(received).toEqual(configured),
        ),
    },
  }),
  defineCheck({
    id: "P-192",
    title: "A stdio server's working directory is its cwd, or the plugin root if cwd is omitted",
    uses: { first: firstPluginTurnProbe, second: markOptional(secondPluginTurnProbe) },
    verifies: {
      "plugins.run-stdio-default-cwd"({ first, second }) {
        requireStdioAccepted(first);
        const report = requireProcessReport(second && !second.hasCwd ? second : first);
        expectDirectory(report.getField("cwd"), getScriptDirectory(report));
      },
      "plugins.run-stdio-expansion"({ second }) {
        if (!second?.hasCwd) return skipAssertion("the second process was not configured with cwd");
        const report = requireProcessReport(second);
        const cwd = report.getField("cwd");
        if (hasLaunchLabel("second", report))
          expect(cwd).toMeetCondition(
            cwd.string?.endsWith(WORK_DIRECTORY) === true,
            `${PLUGIN_ROOT_PLACEHOLDER}/${WORK_DIRECTORY}`,
          );
        else skipAssertion("the stdio process was started with another configuration's args");
      },
    },
  }),
  defineCheck({
    id: "P-193",
    title: "Files under PLUGIN_DATA persist to the session's next turn, and are not shared with another plugin",
    uses: { first: firstPluginTurnProbe, second: secondPluginTurnProbe },
    verifies: {
      "plugins.run-data-persists"({ first, second }) {
        if (!requireReportWithPromptNonce(first).getField("kept.0").isPresent)
          throwInconclusive("the first turn wrote nothing to PLUGIN_DATA", first.task);
        expect(requireProcessReport(second)).atField("kept").toContain(TURN_NONCES.first);
      },
      "plugins.run-stdio-variables"({ second: { task } }) {
        const storedNonces = collectProcessReports(task)
          .find((report) => hasLaunchLabel("neighbour", report))
          ?.getField("kept");
        // The last entry is from this call, whatever nonce the agent passed.
        const isShared = storedNonces
          ?.getItems()
          .slice(0, -1)
          .some(({ value }) => value === TURN_NONCES.first);
        if (storedNonces)
          expect(storedNonces).toMeetCondition(
            !isShared,
            "a separate PLUGIN_DATA directory for each plugin",
            "another plugin's data in it",
          );
        else skipAssertion("no PLUGIN_DATA contents were reported");
      },
    },
  }),
  defineCheck({
    id: "P-194",
    title: "A stdio server that exits does not fail the task, and a disabled plugin's server is not started",
    uses: { first: firstPluginTurnProbe },
    verifies: {
      "plugins.run-stdio-failure-tolerated"({ first }) {
        requireStdioAccepted(first);
        expectServerFailureTolerated(first);
      },
      "plugins.run-disabled-not-launched"({ first }) {
        const report = requireProcessReport(first);
        expect(report).toMeetCondition(
          !hasLaunchLabel("dormant", report),
          "a tool result from the enabled plugin",
          "a tool result from the disabled plugin",
        );
      },
    },
  }),
  defineCheck({
    id: "P-586",
    title:
      "A plugin's stdio MCP server can read every file of the plugin byte for byte, and reads the new content after the plugin is updated",
    uses: { first: firstPluginTurnProbe, second: markOptional(secondPluginTurnProbe) },
    verifies: {
      "plugins.whole-package-materialised"({ first, second }) {
        expectAssetsMaterialised(requireFirstTurnReport(first), "first");
        const report = second && findProcessReport(second.task);
        if (report && hasLaunchLabel("second", report) && isReportUnaltered(report))
          expectAssetsMaterialised(report, "second");
        else skipAssertion("no report from the updated process was observed");
      },
    },
  }),
];
