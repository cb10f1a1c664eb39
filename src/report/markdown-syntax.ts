import type { Field } from "./messages.ts";
import { escapeControlCharacters, escapeMultilineText, formatCount } from "./text.ts";

// GitHub drops a step summary over 1 MiB, so each section that contains server text has a size limit.
const MAX_SECTION_BYTES = 200_000;

export function renderSection(
  heading: string,
  entries: string[],
  separator: string,
  maxBytes = MAX_SECTION_BYTES,
): string {
  if (entries.length === 0) return "";
  let bytes = 0;
  const shownEntries = entries.filter((entry) => {
    bytes += Buffer.byteLength(entry);
    return bytes <= maxBytes;
  });
  const hiddenCount = entries.length - shownEntries.length;
  const overflowNote =
    hiddenCount > 0
      ? `\n\nThe HTML and JSON reports have ${formatCount(hiddenCount, "more entry", "more entries")}.`
      : "";
  return `### ${heading}\n\n${shownEntries.join(separator)}${overflowNote}`;
}

export function renderListItem([label, value]: Field): string {
  return `- ${escapeMarkdown(label)}: ${renderInlineCode(value)}`;
}

/** For the suite's text. Server text goes through `renderInlineCode`, where GitHub creates no links or mentions. */
export function escapeMarkdown(value: string): string {
  return escapeControlCharacters(value).replace(/[\\`*_[\]<>|~&#!$]/g, "\\$&");
}

export function renderInlineCode(value: string): string {
  const fence = buildCodeFence(value, 1);
  return `${fence} ${escapeControlCharacters(value)} ${fence}`;
}

export function renderCodeBlock(value: string, language: string): string {
  const fence = buildCodeFence(value, 3);
  return `${fence}${language}\n${escapeMultilineText(value)}\n${fence}`;
}

function buildCodeFence(value: string, minLength: number): string {
  const backtickRuns: string[] = value.match(/`+/g) ?? [];
  return "`".repeat(backtickRuns.reduce((length, run) => Math.max(length, run.length + 1), minLength));
}
