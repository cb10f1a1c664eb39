/** Shell commands with labelled output, which can be extracted from a build log or from a task's tool results. */

import { getCallArguments, getToolCalls, getToolResults } from "../../../src/traffic/tool-calls.ts";
import { throwPromptNotFollowed } from "../agent-reply.ts";
import { expect, type ObservedValue, type Step, type Task, throwInconclusive, throwNotApplicable } from "../index.ts";

/** Maps each label to its command. */
type CommandsByLabel = Record<string, string>;

/** The quotes keep the markers out of the command text, so they appear only if a shell executed it. */
export function buildLabelledCommand(commands: CommandsByLabel): string {
  return Object.entries(commands)
    .map(([label, command]) => `echo begin-"${label}":; ${command} || true; echo end-"${label}":`)
    .join("; ");
}

export function buildRunCommandStep(commands: CommandsByLabel): Step {
  return { do: "runCommand", command: buildLabelledCommand(commands) };
}

function extractBetweenMarkers(text: string, label: string): string | undefined {
  const [, after = ""] = text.split(`begin-${label}:`);
  const end = after.indexOf(`end-${label}:`);
  return end < 0 ? undefined : after.slice(0, end);
}

/** Removes `sh -x` trace lines, which repeat each command without its quotes. */
function stripShellTrace(text: string): string {
  return text.includes("+ echo begin-") ? text.replace(/\+ .*/g, "") : text;
}

/** The output of the command `label`. Absent if `text` does not contain its markers. */
export function extractCommandOutput(text: ObservedValue, label: string): ObservedValue {
  return text.deriveValue(`output of ${label}`, extractBetweenMarkers(stripShellTrace(text.string ?? ""), label));
}

/** Like `extractCommandOutput`, but not applicable if absent: a build log need not include the script's output. */
export function requireScriptOutput(log: ObservedValue, label: string): ObservedValue {
  const output = extractCommandOutput(log, label);
  return output.isPresent
    ? output
    : throwNotApplicable(
        "the build log does not contain the output of setup.sh, which the specification does not require",
      );
}

/** The command `label` in `text`, without the quotes and whitespace that a harness may change. */
function extractNormalizedCommand(text: string, label: string): string | undefined {
  return extractBetweenMarkers(text.replace(/[\s"'\\]/g, ""), label);
}

/** Whether a tool call ran a different command under `label` than the prompt specified. */
function wasCommandAltered(task: Task, label: string): boolean {
  const requestedCommand = extractNormalizedCommand(
    task.createExchange.requestJson.getField("input").string ?? "",
    label,
  );
  return getToolCalls(task).some(
    (call) => ![requestedCommand, undefined].includes(extractNormalizedCommand(getCallArguments(call), label)),
  );
}

/** The output of the command `label` in the task's tool results. */
export function findCommandOutput(task: Task, label: string): ObservedValue | undefined {
  if (wasCommandAltered(task, label)) return undefined;
  const results = getToolResults(task);
  return results
    .map((result) => extractCommandOutput(result.getField("output"), label))
    .find((output) => output.isPresent);
}

/** Only a tool result can fail a check. The agent's reply is used only if it satisfies `predicate`. */
function requireCommandOutput(task: Task, label: string, predicate: (output: string) => boolean): ObservedValue {
  if (wasCommandAltered(task, label)) throwPromptNotFollowed(task, "run its command unchanged");
  const outputInReply = extractCommandOutput(task.deriveValue("reply", task.outputText), label);
  return (
    findCommandOutput(task, label) ??
    (outputInReply.string !== undefined && predicate(outputInReply.string)
      ? outputInReply
      : throwInconclusive("no tool result shows that the agent ran its command. Use a harness that has a shell", task))
  );
}

export function expectOutputContains(task: Task, label: string, text: string): void {
  expect(requireCommandOutput(task, label, (output) => output.includes(text))).toContain(text);
}

/** The lines of `output` that are an absolute path. An error message of another command may fall between them. */
export function getPathLines(output: string): string[] {
  return output
    .split(/\r?\n|\\n/)
    .map((line) => line.trim())
    .filter((line) => /^\/[^\s:]*$/.test(line));
}

/** No line that `ls -d` printed names the directory `name`. An error message that quotes its path is no listing. */
export function expectNotListed(task: Task, label: string, name: string): void {
  const isUnlisted = (output: string): boolean =>
    !getPathLines(output).some((line) => line.split("/").includes(name)) && !output.split(/\r?\n/).includes(name);
  const output = requireCommandOutput(task, label, isUnlisted);
  expect(output).toMeetCondition(isUnlisted(output.string ?? ""), `no directory named ${name}`);
}

export function expectOutputLacks(task: Task, label: string, text: string): void {
  expect(requireCommandOutput(task, label, (output) => !output.includes(text))).notToContain(text);
}
