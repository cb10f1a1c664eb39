const PREFIX_LENGTH = 3;

/** Finds any of many strings in a text, in time that does not grow with their number. */
export class StringIndex {
  private readonly strings = new Set<string>();
  private readonly lengthsByPrefix = new Map<string, number[]>();

  /** A string of fewer than `PREFIX_LENGTH` characters is never found. */
  add(text: string): void {
    this.strings.add(text);
    const lengths = this.lengthsByPrefix.getOrInsert(text.slice(0, PREFIX_LENGTH), []);
    if (lengths.includes(text.length)) return;
    lengths.push(text.length);
    lengths.sort((a, b) => b - a);
  }

  /** Replaces the longest match at each offset for which `getReplacement` returns a string. */
  replaceAll(text: string, getReplacement: (match: string, offset: number) => string | undefined): string {
    let [result, copiedUntil] = ["", 0];
    for (let offset = 0; offset < text.length && this.strings.size > 0; offset++) {
      for (const length of this.lengthsByPrefix.get(text.slice(offset, offset + PREFIX_LENGTH)) ?? []) {
        if (offset + length > text.length) continue;
        const match = text.slice(offset, offset + length);
        const replacement = this.strings.has(match) ? getReplacement(match, offset) : undefined;
        if (replacement === undefined) continue;
        result += text.slice(copiedUntil, offset) + replacement;
        copiedUntil = offset + length;
        offset = copiedUntil - 1;
        break;
      }
    }
    return result + text.slice(copiedUntil);
  }
}
