import { percentEncode } from "../common/address.ts";
import { isProtocolTerm } from "../protocol/terms.ts";

/** No credential is longer than a header may be. */
const MAX_KEY_LENGTH = 16 * 1024;
/** A shorter key is also a part of many words, as `pass` is of `bypass`. */
const MIN_EMBEDDED_LENGTH = 6;
/** A word also starts after an escape of JSON or of a URL, and does not start or end within a dotted number. */
const WORD_START = String.raw`(?:(?<![A-Za-z\d]|\d\.(?=\d))|(?<=\\[nrt]|\\u[\da-fA-F]{4}|%[\dA-F]{2}))`;
const WORD_END = String.raw`(?![A-Za-z\d]|(?<=\d)\.\d)`;

/** What Go, Gson and .NET write as `\u00XX` in JSON, each with the letter case of its digits. */
const ESCAPED_BY_ENCODERS = [
  [/[<>&]/g, "toLowerCase"],
  [/[<>&'=]/g, "toLowerCase"],
  [/[<>&'+`]/g, "toUpperCase"],
] as const;

/** `suite`: only keys that the suite's own sentences cannot hold. `server`: every key. `credential`: even within a word. */
export type TextSource = "suite" | "server" | "credential";

/** Keys, header values and share tokens, each with the mask that is printed instead. */
export class KeyMasks {
  private readonly masks = new Map<string, string>();
  private readonly patterns = new Map<TextSource, RegExp>();
  /** Whether some key is not masked in text of the suite. */
  hasAmbiguousKey = false;

  /** The first mask added for a key takes precedence. */
  add(key: string | undefined, mask: string): void {
    if (!key || key.length > MAX_KEY_LENGTH || this.masks.has(key)) return;
    for (const encodedForm of listEncodings(key)) this.masks.set(encodedForm, mask);
    this.hasAmbiguousKey ||= isAmbiguous(key);
    this.patterns.clear();
  }

  has(key: string): boolean {
    return this.masks.has(key);
  }

  maskText(text: string, source: TextSource): string {
    const pattern = this.patterns.getOrInsertComputed(source, () => this.compilePattern(source));
    return text.replace(pattern, (match) => this.masks.get(match) ?? match);
  }

  private compilePattern(source: TextSource): RegExp {
    const keys = [...this.masks.keys()].filter((key) => source !== "suite" || !isAmbiguous(key));
    // A mask matches as itself, so that a key such as `API` is not found within it.
    const alternatives = [...new Set([...keys, ...this.masks.values()])]
      .sort((a, b) => b.length - a.length)
      .map((text) => {
        const isWord = text.length < MIN_EMBEDDED_LENGTH || isProtocolTerm(text);
        const needsBoundaries = source === "server" && isWord && isAmbiguous(text) && /[a-z\d]/i.test(text);
        return needsBoundaries ? WORD_START + RegExp.escape(text) + WORD_END : RegExp.escape(text);
      });
    return new RegExp(alternatives.join("|") || "(?!)", "g");
  }
}

/** A shorter secret is too like ordinary text to be recognised on its own. */
export function isRecognisable(secret: string): boolean {
  return secret.length >= 8;
}

/** Whether the suite's own text may hold `key` by coincidence. */
function isAmbiguous(key: string): boolean {
  const isAlphanumericMix = key.length >= 5 && /^(?=.*\d)(?=.*[g-z])[a-z\d]+$/i.test(key);
  return isProtocolTerm(key) || !(isRecognisable(key) || isAlphanumericMix);
}

/** The text, and how it reads within JSON and within a URL. */
function listEncodings(text: string): string[] {
  const json = JSON.stringify(text).slice(1, -1);
  const escapedForms = ESCAPED_BY_ENCODERS.map(([characters, toCase]) =>
    json.replace(characters, (character) => `\\u00${character.charCodeAt(0).toString(16)[toCase]()}`),
  );
  return [text, json, json.replaceAll("/", "\\/"), ...escapedForms, percentEncode(text)];
}
