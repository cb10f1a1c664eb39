import { isUtf8 } from "node:buffer";
import { expect, test } from "vitest";
import {
  buildBinaryContent,
  buildBoundaryText,
  buildMultibyteText,
  computeDigest,
  MULTIBYTE_TEXT,
} from "../../checks/support/boundary-values.ts";

test.each([3, 200, 9217])("text of %i bytes has that size and no split character", (byteCount) => {
  for (const text of [buildBoundaryText(byteCount), buildMultibyteText(byteCount)]) {
    expect(Buffer.byteLength(text)).toBe(byteCount);
    expect(text.isWellFormed()).toBe(true);
  }
});

test("boundary text changes under trimming, normalization and line ending conversion", () => {
  const text = buildBoundaryText();
  for (const changed of [text.trimStart(), text.trimEnd(), text.normalize(), text.replaceAll("\r\n", "\n")])
    expect(changed).not.toBe(text);
  expect(MULTIBYTE_TEXT.normalize("NFKC")).toBe(MULTIBYTE_TEXT);
});

test("binary content is not UTF-8 and depends only on its arguments", () => {
  const bytes = buildBinaryContent(1000, "a");
  expect(isUtf8(bytes)).toBe(false);
  expect(computeDigest(bytes)).toEqual({ ...computeDigest(buildBinaryContent(1000, "a")), byteCount: 1000 });
  expect(bytes.equals(buildBinaryContent(1000, "b"))).toBe(false);
});
