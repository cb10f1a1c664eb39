/** Simulates a server that reads UTF-8 bytes as Latin-1. */
export function decodeAsLatin1(text: string): string {
  return Buffer.from(text).toString("latin1");
}

/** Simulates a server that ignores the UTC offset of a timestamp. */
export function dropUtcOffset(timestamp: string): string {
  return timestamp.replace(/[+-]\d\d:\d\d$/, "Z");
}
