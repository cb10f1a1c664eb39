/** What a task's tool calls prove about the files in its working directory. */

import { parseSteps } from "../../../src/common/prompt.ts";
import { findCallsContaining, getCallArguments, getCallResults } from "../../../src/traffic/tool-calls.ts";
import type { ObservedValue, Task } from "../index.ts";
import type { SampleFile } from "../sample-files.ts";
import { getPromptTexts } from "../tasks/task-helpers.ts";
import { reportsMissingFile } from "../tool-errors.ts";

/** Errs towards a match, which only withholds evidence. */
const TOOL_ERROR_PATTERN =
  /error|fail|denied|reject|block|disabled|abort|cancel|interrupt|timed|invalid|unknown|unsupported|unable|read-only|approv|permission|must|\bno (?!output)|not\b|n't|(code|status)\W*[1-9]/i;
/** A call that may run in another directory. */
const DIRECTORY_CHANGE_PATTERN = /\bcd\s|"(workdir|cwd)":"\/tmp/;

/** Whether `text` contains `name` other than as part of a longer name or path. */
function containsBareFilename(name: string, text: string): boolean {
  const [before = "", after = ""] = text.split(name);
  return /[\s"'<]$/.test(before) && !/^[\w.-]/.test(after);
}

function findCallsOnFile(task: Task, name: string): ObservedValue[] {
  return findCallsContaining(task, name).filter((call) => containsBareFilename(name, getCallArguments(call)));
}

export function runsInWorkingDirectory(call: ObservedValue): boolean {
  return !DIRECTORY_CHANGE_PATTERN.test(getCallArguments(call));
}

/** Whether `call` has a result that reports no error. */
function hasCallSucceeded(task: Task, call: ObservedValue): boolean {
  return getCallResults(task, call).some((result) => {
    const [output, status = "completed"] = [result.getField("output").string, result.getField("status").string];
    return output !== undefined && status === "completed" && !TOOL_ERROR_PATTERN.test(output);
  });
}

/** Whether `call` ran, so that its result describes the file: it succeeded, or found no such file. */
export function hasCallReachedFile(task: Task, call: ObservedValue): boolean {
  const outputs = getCallResults(task, call).map((result) => result.getField("output").string ?? "");
  return hasCallSucceeded(task, call) || outputs.some(reportsMissingFile);
}

/** Whether a tool call with the bare filename returned its content, which shows it is in the working directory. */
export function wasFileReadBack(task: Task, { name, token }: Pick<SampleFile, "name" | "token">): boolean {
  return findCallsOnFile(task, name)
    .filter((call) => !getCallArguments(call).includes(token))
    .some((call) => getCallResults(task, call).some((result) => result.getField("output").string?.includes(token)));
}

/** Whether the file was read back, or a tool call with its bare filename and its content succeeded. */
export function wasFileWritten(task: Task, sample: Pick<SampleFile, "name" | "token">): boolean {
  const isWrite = (call: ObservedValue): boolean =>
    getCallArguments(call).includes(sample.token) && runsInWorkingDirectory(call);
  return (
    wasFileReadBack(task, sample) ||
    findCallsOnFile(task, sample.name).some((call) => isWrite(call) && hasCallSucceeded(task, call))
  );
}

/** Whether a tool call with the bare filename reported that the working directory has no such file. */
export function wasFileMissing(task: Task, { name }: Pick<SampleFile, "name">): boolean {
  return findCallsOnFile(task, name)
    .filter(runsInWorkingDirectory)
    .flatMap((call) => getCallResults(task, call))
    .some((result) => reportsMissingFile(result.getField("output").string ?? ""));
}

/** The relative paths of the visible files that the task's prompt asked for, and that its tool calls wrote. */
export function getWrittenPaths(task: Task): string[] {
  return parseSteps(getPromptTexts(task).join("\n")).flatMap((step) =>
    step.do === "writeFile" &&
    !/^[/$~]|(^|\/)\./.test(step.path) &&
    wasFileWritten(task, { name: step.path, token: step.text })
      ? [step.path]
      : [],
  );
}
