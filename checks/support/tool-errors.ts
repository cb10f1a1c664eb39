/** Classifies the text of a tool result. UHP defines no error format for it. */

export const FILE_NOT_FOUND_PATTERN = /no such file|no file|not found|not exist|ENOENT/i;

/** Matches the messages that harnesses return for an unknown tool. */
export const TOOL_UNAVAILABLE_PATTERN =
  /\b(no (such )?tool|unknown tool|unsupported (call|tool)|tool\b.{0,60}\b(not (found|available)|does not exist))/i;

/** As bash and dash word it. */
const COMMAND_NOT_FOUND_PATTERN = /command not found|: \w+: not found/;

/** Whether `resultText` says that a file is missing, and not the tool or the command that was to read it. */
export function reportsMissingFile(resultText: string): boolean {
  return (
    FILE_NOT_FOUND_PATTERN.test(resultText) &&
    !TOOL_UNAVAILABLE_PATTERN.test(resultText) &&
    !COMMAND_NOT_FOUND_PATTERN.test(resultText)
  );
}
