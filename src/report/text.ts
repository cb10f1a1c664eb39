// Controls, lone surrogates, line separators, the two characters that XML forbids, and marks that reorder text.
const UNPRINTABLE_PATTERN = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\ufffe\uffff]/gu;
const SHORT_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function escapeCharacter(character: string): string {
  return SHORT_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Escapes every character that a terminal would interpret or that is invalid in a document, line breaks included. */
export function escapeControlCharacters(text: string): string {
  return text.replace(UNPRINTABLE_PATTERN, escapeCharacter);
}

/** As `escapeControlCharacters`, but preserves line breaks. */
export function escapeMultilineText(text: string): string {
  return text.split(/\r?\n/).map(escapeControlCharacters).join("\n");
}

/** Text that is safe in HTML and XML, between tags and in a quoted attribute. */
export function escapeMarkup(text: string): string {
  return escapeMultilineText(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Whether `address` is safe as an href. A report is untrusted input and may contain a `javascript:` URL. */
export function isHttpUrl(address: string): boolean {
  return /^https?:\/\/[\w\-./#%?=&:~]+$/.test(address);
}

export function formatCount(count: number, noun: string, nouns = `${noun}s`): string {
  // The first `toLocaleString` loads locale data for about 20 ms.
  return `${count < 1000 ? count : count.toLocaleString("en-US")} ${count === 1 ? noun : nouns}`;
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** `a, b, c and 4 more` */
export function formatTruncatedList(items: string[], limit: number): string {
  const shownText = items.slice(0, limit).join(", ");
  return items.length > limit ? `${shownText} and ${items.length - limit} more` : shownText;
}
