/** Writes a request body as a bash command, in a fraction of its size if it is periodic. */
import { quoteForShell } from "../../common/shell.ts";
import { PLACEHOLDER_PATTERN } from "./placeholders.ts";

/** Base64 multiplies the period of `buildBinaryContent` by four. */
const MAX_PERIOD_LENGTH = 4_096;
const MIN_REPEATED_UNIT_LENGTH = 256;
const MIN_REPEAT_COUNT = 3;
const SAMPLE_LENGTH = 64;

/** A command that prints `body` byte for byte, with its placeholders expanded. */
export function renderBodyCommand(body: Buffer): string {
  const commands = body
    .toString("latin1")
    .split(PLACEHOLDER_PATTERN)
    .flatMap((part, index) => (index % 2 === 1 ? `printf %s "$${part}"` : [...iterateLiteralCommands(part)]));
  return commands.length > 1 ? `{ ${commands.join("; ")}; }` : (commands[0] ?? ":");
}

export function escapeBytes(text: string, encoding: BufferEncoding): string {
  return Buffer.from(text, encoding).toString("hex").replace(/../g, "\\x$&");
}

/** `bytes` has one Latin-1 character for each byte. */
function* iterateLiteralCommands(bytes: string): Generator<string> {
  let printedLength = 0;
  for (let offset = 0; offset < bytes.length; offset += MIN_REPEATED_UNIT_LENGTH) {
    const unit = findRepeatedUnit(bytes, offset);
    let count = 0;
    while (unit && bytes.startsWith(unit, offset + count * unit.length)) count++;
    if (!unit || count < MIN_REPEAT_COUNT) continue;
    if (offset > printedLength) yield `printf %b ${quoteBytes(bytes.slice(printedLength, offset))}`;
    yield `print_repeated ${count} ${quoteBytes(unit)}`;
    printedLength = offset += count * unit.length;
  }
  if (printedLength < bytes.length) yield `printf %b ${quoteBytes(bytes.slice(printedLength))}`;
}

/** The text from `offset` to the next occurrence of its first characters. */
function findRepeatedUnit(bytes: string, offset: number): string | undefined {
  const window = bytes.slice(offset, offset + MAX_PERIOD_LENGTH + SAMPLE_LENGTH);
  const length = window.indexOf(window.slice(0, SAMPLE_LENGTH), MIN_REPEATED_UNIT_LENGTH);
  return length < 0 ? undefined : window.slice(0, length);
}

/** Quotes `bytes` as an argument of `printf %b`. */
function quoteBytes(bytes: string): string {
  return quoteForShell(bytes.replace(/[^ -~]+|['\\]/g, (match) => escapeBytes(match, "latin1")));
}
