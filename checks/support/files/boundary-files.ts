/** Many files, and files with awkward names, that one shell command creates without passing through the model. */

import { posix } from "node:path";
import { findCallsContaining, getCallArguments, getCallResults } from "../../../src/traffic/tool-calls.ts";
import { BOUNDARY_COUNTS, BOUNDARY_FILE_NAMES, buildNestedPath } from "../boundary-values.ts";
import type { Step, Task } from "../index.ts";
import { runsInWorkingDirectory } from "./write-evidence.ts";

export interface BoundaryFile {
  path: string;
  /** Identifies the file under any name. */
  text: string;
}

const { spaces, multibyte, urlSyntax, punctuation, consecutiveDots, noExtension, long } = BOUNDARY_FILE_NAMES;
const DEEPEST_PATH = buildNestedPath("same.txt");

/** The last two share a base name. Hidden files are left out, because a server need not treat them as artifacts. */
const NAMED_FILES: BoundaryFile[] = [
  ...[spaces, multibyte, urlSyntax, punctuation, consecutiveDots, noExtension, long, 'a"b.txt'],
  ...[buildNestedPath("same.txt", 1), DEEPEST_PATH],
].map((path, index) => ({ path, text: `f${index}x` }));

const EMPTY_FILE_NAMES = Array.from({ length: BOUNDARY_COUNTS.past100 }, (_, index) => `${index}.md`);

function quoteShellWord(word: string): string {
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** The quotes keep the final token out of the command's own text. */
export const CREATE_BOUNDARY_FILES_STEP: Step = {
  do: "runCommand",
  command: [
    `mkdir -p ${posix.dirname(DEEPEST_PATH)}`,
    ...NAMED_FILES.map(({ path, text }) => `echo ${text} > ${quoteShellWord(path)}`),
    `touch ${EMPTY_FILE_NAMES.join(" ")}`,
    'echo files-"created"',
  ].join(" && "),
};

/** The files of that step that a command of `task` created. An agent may have left some out. */
export function getCreatedFiles(task: Task): { namedFiles: BoundaryFile[]; emptyFileNames: string[] } {
  const command = findCallsContaining(task, "mkdir")
    .filter(runsInWorkingDirectory)
    .filter((call) =>
      getCallResults(task, call).some((result) => result.getField("output").string?.includes("files-created")),
    )
    .map(getCallArguments)
    .join();
  return {
    namedFiles: NAMED_FILES.filter(({ text }) => command.includes(`echo ${text} > `)),
    emptyFileNames: EMPTY_FILE_NAMES.filter((name) => command.includes(` ${name}`)),
  };
}
