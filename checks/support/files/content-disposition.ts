import { unescape as decodePercent } from "node:querystring";

/** Each reading of the file name in a `Content-Disposition` header: `filename*`, and `filename` in its usual encodings. */
export function parseDispositionNames(header: string): string[] {
  const parameters = header.matchAll(/;\s*filename(\*?)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^;]*))/gi);
  return [...parameters].flatMap(([, isExtended, quoted, token = ""]) => {
    const value = quoted?.replace(/\\(.)/g, "$1") ?? token.trim();
    // Header values are read as Latin-1, and some servers send a name as raw UTF-8.
    const names = isExtended
      ? [decodePercent(value.replace(/^[^']*'[^']*'/, ""))]
      : [value, decodePercent(value), Buffer.from(value, "latin1").toString()];
    return names.map((name) => name.normalize());
  });
}
