/** Package files that expose hard-coded limits and encoding bugs. */

import {
  BOUNDARY_BYTES,
  BOUNDARY_COUNTS,
  BOUNDARY_DEPTHS,
  BOUNDARY_FILE_NAMES,
  buildBinaryContent,
  buildBoundaryText,
  buildNestedPath,
} from "../support/boundary-values.ts";
import { buildBinaryFile, type SkillFile } from "../support/harnesses/skill-bundles.ts";
import { expect, type ObservedValue } from "../support/index.ts";
import { buildTextFile } from "../support/plugins/packages.ts";
import { computeFileDigests } from "../support/plugins/plugin-helpers.ts";

const { spaces, multibyte, consecutiveDots, leadingDot, upperCase, long } = BOUNDARY_FILE_NAMES;

/** About 40 kB as JSON. A different `seed` gives the same paths and sizes, with other content. */
export function buildBoundaryFiles(directory: string, seed = ""): SkillFile[] {
  const textPaths = [
    ...[spaces, multibyte, consecutiveDots, leadingDot, upperCase, long, "a%20b+c.txt", "node_modules/a/index.js"],
    ...Array.from({ length: BOUNDARY_COUNTS.past100 }, (_, index) => `many/${index}.txt`),
    buildNestedPath("deepest.txt", BOUNDARY_DEPTHS.past10),
  ];
  return [
    ...textPaths.map((path) => buildTextFile(path, `${seed}${path}`)),
    buildTextFile("empty.txt", ""),
    buildTextFile("text.txt", `\ufeff${buildBoundaryText()}`),
    // The extension suggests text, and the bytes are not UTF-8.
    buildBinaryFile("binary.txt", buildBinaryContent(BOUNDARY_BYTES.pastBuffer, seed)),
  ].map((file) => ({ ...file, path: `${directory}${file.path}` }));
}

/** Asserts that `files` has each of `sentFiles` under `directory`. The message names the first that differs. */
export function expectFilesIncluded(files: ObservedValue, sentFiles: ObservedValue, directory = ""): void {
  const digests = computeFileDigests(files);
  const storedDigests = new Set(digests.getItems().map(({ string }) => string));
  const missingDigests = computeFileDigests(sentFiles)
    .getItems()
    .map(({ string }) => `${directory}${string}`)
    .filter((digest) => !storedDigests.has(digest));
  expect(digests).toMeetCondition(
    missingDigests.length === 0,
    `the ${sentFiles.getItems().length} files that were sent`,
    `${missingDigests.length} missing or changed, such as ${missingDigests[0]}`,
  );
}
