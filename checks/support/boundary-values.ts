/** Legal values that expose hard-coded limits and encoding bugs. Verify each wherever the server returns it. */

import { createHash } from "node:crypto";
import { expect } from "../../src/assert/expect.ts";
import type { ObservedValue } from "../../src/traffic/observed-value.ts";

const KIB = 1024;
export const MIB = 1024 * KIB;

/** Byte counts, each just past a common limit. A server may reject a large one with an error response. */
export const BOUNDARY_BYTES = {
  /** 4 KiB and 8 KiB: a read buffer or a truncated column. */
  pastBuffer: 9 * KIB + 1,
  /** 64 KiB: a pipe buffer, a TEXT column, or Go's `bufio.Scanner`. */
  pastLineLimit: 70 * KIB + 1,
  /** 100 kB: the default body limit of Express. */
  past100Kb: 130 * KIB + 1,
  /** 1 MiB: the default body limit of Fastify and nginx. */
  past1Mib: MIB + 64 * KIB + 1,
  /** 2 MiB and 4 MiB: the default message limits of axum and gRPC. */
  severalMib: 5 * MIB + 1,
} as const;

/** Element counts, each just past a common page size or cap. */
export const BOUNDARY_COUNTS = {
  /** At 11 or more, a lexicographic sort of indexes also differs from a numeric one. */
  past10: 12,
  past25: 27,
  past50: 53,
  past100: 103,
} as const;

/** Nesting depths of a directory, tree or JSON value, each just past a common recursion limit. */
export const BOUNDARY_DEPTHS = { past5: 7, past10: 12 } as const;

/**
 * Characters of 2, 3 and 4 UTF-8 bytes on one line. Neither NFC normalization nor trimming changes it, and it is cheap in
 * tokens, so it suits a name, a title or a prompt.
 */
export const MULTIBYTE_TEXT = "é日本😀";

/** Characters that JSON, HTML, SQL, a URL, a format string or a replacement pattern must escape, on one line. */
export const METACHARACTER_TEXT = String.raw`"q" 'a' <b>&amp; \n 100%s %2F a+b $& {{x}}`;

/**
 * Multi-byte text with a combining mark, each Unicode line separator, an SSE field and outer whitespace.
 * A model may not repeat it exactly: compare it only where the server stores or relays it.
 */
export const SHORT_BOUNDARY_TEXT = ` ${MULTIBYTE_TEXT}e\u0301\u2028a\u2029b\u0085c\rd\r\n\ndata: x\n\n\t `;

const BOUNDARY_TEXT_PARAGRAPH = `${SHORT_BOUNDARY_TEXT}${METACHARACTER_TEXT}\n: comment\nevent: error\ndata: [DONE]\n\n---\n`;

/** Text of exactly `byteCount` UTF-8 bytes, in numbered paragraphs that hold all of the above, with outer whitespace. */
export function buildBoundaryText(byteCount: number = BOUNDARY_BYTES.pastBuffer): string {
  return ` ${repeatToByteCount((index) => `${index}${BOUNDARY_TEXT_PARAGRAPH}`, byteCount - 3)} \n`;
}

/** One line of exactly `byteCount` UTF-8 bytes. Most byte offsets are inside a character, as a chunk boundary then is. */
export function buildMultibyteText(byteCount: number): string {
  return repeatToByteCount((index) => `${index}${MULTIBYTE_TEXT.repeat(8)}`, byteCount);
}

function repeatToByteCount(buildSegment: (index: number) => string, byteCount: number): string {
  let text = "";
  let remainingBytes = byteCount;
  for (let index = 0; ; index++) {
    const segment = buildSegment(index);
    const segmentBytes = Buffer.byteLength(segment);
    if (segmentBytes > remainingBytes) return text + ".".repeat(remainingBytes);
    text += segment;
    remainingBytes -= segmentBytes;
  }
}

/** A byte order mark, line endings, a multipart delimiter, invalid UTF-8, and bytes whose base64 holds `+` and `/`. */
const BINARY_PREFIX = Buffer.from(
  "\xef\xbb\xbf\0\r\n--\r\n\n\x1a\xc3\x28\xff\xff\xff\xfb\xef\xbe\xfb\xef\xbe",
  "latin1",
);

/** Prime, so that a chunk that is lost, repeated or moved changes the content. A reproduction holds one period. */
const BINARY_PERIOD_BYTES = 1021;

/** Periodic bytes that are not UTF-8 and end in CRLF. Equal arguments give equal bytes. */
export function buildBinaryContent(byteCount: number, seed = ""): Buffer<ArrayBuffer> {
  const period = createHash("shake256", { outputLength: BINARY_PERIOD_BYTES }).update(seed).digest();
  const bytes = Buffer.alloc(byteCount, period);
  BINARY_PREFIX.copy(bytes);
  bytes.write("\r\n", Math.max(0, byteCount - 2));
  return bytes;
}

/** Single path segments that are valid on Linux, macOS and Windows. None is a path traversal. */
export const BOUNDARY_FILE_NAMES = {
  spaces: "quarterly report (final).txt",
  /** Outside Latin-1, so a `Content-Disposition` header must encode it. */
  multibyte: `${MULTIBYTE_TEXT}.txt`,
  /** Changes if it is percent-decoded once too often, or used in a URL unencoded. */
  urlSyntax: "a+b %41 100% #1&c=d.txt",
  /** Special in a header parameter, a shell or a glob. */
  punctuation: "it's;a,b [1] $x.txt",
  /** Rejected by a traversal guard that searches for the substring `..`. */
  consecutiveDots: "v1..2.tar.txt",
  leadingDot: ".hidden.txt",
  leadingDash: "-n.txt",
  noExtension: "Makefile",
  upperCase: "ReadMe.TXT",
  /** Past the 100 bytes of a tar header's name field, and within the 255 of a file system. */
  long: `${"long-name-".repeat(12)}.txt`,
} as const;

/** The relative path of `fileName` under `depth` directories: `d1/d2/fileName`. */
export function buildNestedPath(fileName: string, depth: number = BOUNDARY_DEPTHS.past5): string {
  return [...Array.from({ length: depth }, (_, index) => `d${index + 1}`), fileName].join("/");
}

/** `leaf` under `depth` objects: `{ child: { child: leaf } }`. */
export function buildNestedObject(leaf: unknown, depth: number = BOUNDARY_DEPTHS.past5): unknown {
  return depth === 0 ? leaf : { child: buildNestedObject(leaf, depth - 1) };
}

/** Identifies content, so that a probe need not keep it. `wc -c` and `sha256sum` print the same values. */
export interface ContentDigest {
  byteCount: number;
  sha256: string;
}

export function computeDigest(content: Uint8Array | string): ContentDigest {
  return { byteCount: Buffer.byteLength(content), sha256: createHash("sha256").update(content).digest("hex") };
}

function formatDigest({ byteCount, sha256 }: ContentDigest): string {
  return `${byteCount} bytes with SHA-256 ${sha256.slice(0, 16)}`;
}

/** Asserts that `content`, by default the string in `observed`, has the `expected` digest. The message quotes no content. */
export function expectDigest(
  observed: ObservedValue,
  expected: ContentDigest,
  content: Uint8Array | string | undefined = observed.string,
): void {
  const actual = content === undefined ? undefined : computeDigest(content);
  expect(observed).toMeetCondition(
    actual?.sha256 === expected.sha256,
    formatDigest(expected),
    actual && formatDigest(actual),
  );
}
