import { MULTIBYTE_TEXT, SHORT_BOUNDARY_TEXT } from "../boundary-values.ts";
import type { Step } from "../index.ts";

const LINE_FILENAME = "l.tmp";
const MULTIBYTE_LINE = `${"日本語".repeat(10)}${MULTIBYTE_TEXT}`;
const LINE_COUNT = 24;

/**
 * Make an agent output over 2 KiB of multi-byte text, as a tool result and in its reply, and end the reply with line
 * separators and whitespace. The terminal event then exceeds 4 KiB.
 */
export const BOUNDARY_OUTPUT_STEPS: Step[] = [
  {
    do: "runCommand",
    command: `echo '${MULTIBYTE_LINE}' > ${LINE_FILENAME}; cat${` ${LINE_FILENAME}`.repeat(LINE_COUNT)}; rm ${LINE_FILENAME}`,
  },
  { do: "say", text: SHORT_BOUNDARY_TEXT },
];

/** U+FFFD between two characters of that text. A truncated text has it only at an end. */
export const SPLIT_CHARACTER_PATTERN = new RegExp(`[${MULTIBYTE_LINE}]\uFFFD+[${MULTIBYTE_LINE}]`, "u");
