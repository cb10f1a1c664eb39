import { Chalk, type ChalkInstance, type ForegroundColorName } from "chalk";
import { type Field, STATUS_TAGS } from "./messages.ts";
import { escapeControlCharacters } from "./text.ts";
import type { CheckView, Status } from "./view.ts";

export interface TerminalOptions {
  color: boolean;
  /** In columns. If undefined, lines are not wrapped. */
  width?: number | undefined;
  /** Prints every finding in full. */
  verbose?: boolean | undefined;
}

const STATUS_COLORS: Record<Status, ForegroundColorName> = {
  fail: "red",
  error: "magenta",
  warn: "yellow",
  inconclusive: "cyan",
  pass: "green",
  not_applicable: "gray",
};
const MIN_COLUMN_WIDTH = 30;

/** Formats terminal output. Every method escapes the control characters in its arguments. */
export class TerminalFormatter {
  readonly chalk: ChalkInstance;
  readonly #width: number;

  constructor({ color, width }: TerminalOptions) {
    this.chalk = new Chalk({ level: color ? 1 : 0 });
    this.#width = width || Number.POSITIVE_INFINITY;
  }

  colorizeByStatus(status: Status, text: string): string {
    return this.chalk[STATUS_COLORS[status]](escapeControlCharacters(text));
  }

  /** `FAIL  T-04  Title` */
  formatCheckLine({ status, id, title }: CheckView): string {
    const tag = this.colorizeByStatus(status, STATUS_TAGS[status].padEnd(5));
    return `${tag} ${this.chalk.bold(escapeControlCharacters(id).padEnd(6))} ${escapeControlCharacters(title)}`;
  }

  /** Wraps `text` with a hanging indent. */
  formatParagraph(text: string, indent: number, label = ""): string {
    const margin = indent + label.length;
    const lines = wrapText(escapeControlCharacters(text), Math.max(this.#width - margin, MIN_COLUMN_WIDTH));
    return " ".repeat(indent) + this.chalk.dim(label) + lines.join(`\n${" ".repeat(margin)}`);
  }

  /** Labels in one column and values in the next. */
  formatFields(entries: Field[], indent = 0): string[] {
    const labelWidth = Math.max(...entries.map(([label]) => label.length)) + 2;
    return entries.map(([label, value]) => this.formatParagraph(value, indent, label.padEnd(labelWidth)));
  }

  /** Returns an empty array if `lines` is empty. */
  formatSection(heading: string, lines: string[]): string[] {
    return lines.length === 0 ? [] : [this.chalk.bold.underline(escapeControlCharacters(heading)), ...lines];
  }
}

/** Blocks of lines with an empty line between them. */
export function joinBlocks(blocks: string[][]): string {
  const nonEmptyBlocks = blocks.filter((block) => block.length > 0);
  return `${nonEmptyBlocks.map((block) => block.join("\n")).join("\n\n")}\n`;
}

function wrapText(text: string, width: number): string[] {
  const lines: string[] = [];
  // No break before `::`, because GitHub Actions obeys a log line that starts with it.
  for (const word of text.split(/ (?!\s|::)/)) {
    const lastLine = lines.at(-1);
    if (lastLine !== undefined && lastLine.length + 1 + word.length <= width)
      lines[lines.length - 1] = `${lastLine} ${word}`;
    else lines.push(word);
  }
  return lines;
}
