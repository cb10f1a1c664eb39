import { type Exchange, expect } from "../index.ts";

const HEADER_NAME = "x-content-type-options";
const NOSNIFF_PATTERN = /^nosniff\s*(,|$)/i;

export function hasNosniffHeader(download: Exchange): boolean {
  return NOSNIFF_PATTERN.test(download.headers[HEADER_NAME] ?? "");
}

export function expectNosniffHeader(download: Exchange): void {
  expect(download).atHeader(HEADER_NAME).toMatch(NOSNIFF_PATTERN, "nosniff");
}
