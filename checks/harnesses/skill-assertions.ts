import { hash } from "node:crypto";
import { decodeFileBytes, getFileList } from "../support/harnesses/skill-bundles.ts";
import type { SkillDirectory } from "../support/harnesses/skill-probes.ts";
import { expect, type ObservedValue, requireSuccess, skipAssertion, throwBlocked } from "../support/index.ts";

const MAX_DISPLAYED_BYTES = 200;

export function getListedFiles({ exchange }: SkillDirectory): ObservedValue {
  return getFileList(requireSuccess(exchange, "harnesses.skill-files-endpoint"));
}

export function expectSamePaths(directory: SkillDirectory): void {
  expect(getListedFiles(directory).pluckField("path")).toHaveSameMembers(
    directory.sent.getField("files").pluckField("path"),
  );
}

export function requireAllFilesListed(directory: SkillDirectory): void {
  const isListed = (file: ObservedValue): boolean =>
    getListedFiles(directory).findItem("path", file.getField("path").value).isPresent;
  if (!directory.sent.getField("files").getItems().every(isListed))
    throwBlocked("harnesses.skill-files-endpoint", directory.exchange, "every file of the skill");
}

export function expectNestedPaths(directory: SkillDirectory): void {
  const paths = directory.sent.getField("files").pluckField("path").getItems();
  for (const path of paths)
    if (path.string?.includes("/")) expect(getListedFiles(directory).pluckField("path")).toContain(path);
}

/** Compares the files that were sent in `member` and are listed. */
export function expectSameBytes(directory: SkillDirectory, member: "content" | "content_b64"): void {
  const formatBytes = (bytes: Buffer): string => {
    if (bytes.length > MAX_DISPLAYED_BYTES) return `${bytes.length} bytes with SHA-256 ${hash("sha256", bytes)}`;
    return member === "content" ? JSON.stringify(bytes.toString()) : `the bytes ${bytes.toString("hex")}`;
  };
  for (const sentFile of directory.sent.getField("files").getItems()) {
    const storedFile = getListedFiles(directory).findItem("path", sentFile.getField("path").value);
    if (!sentFile.getField(member).isPresent || !storedFile.isPresent) continue;
    expect(storedFile).toMeetCondition(
      decodeFileBytes(storedFile).equals(decodeFileBytes(sentFile)),
      formatBytes(decodeFileBytes(sentFile)),
      formatBytes(decodeFileBytes(storedFile)),
    );
  }
}

/** Asserts that each file readable `before` an update has the same content `after` it. */
export function expectFilesUnchanged(before: SkillDirectory[], after: SkillDirectory[]): void {
  const hashFiles = (directory: SkillDirectory): ObservedValue => {
    const files = getListedFiles(directory).getItems();
    const digests = files.map(
      (file) => `${file.getField("path").string} ${hash("sha1", decodeFileBytes(file)).slice(0, 8)}`,
    );
    return directory.exchange.deriveValue("files and their hashes", digests);
  };
  for (const [index, directory] of after.entries()) {
    const earlierDirectory = before[index];
    const expected = earlierDirectory && hashFiles(earlierDirectory);
    if (!expected?.getItems().length)
      throwBlocked("harnesses.skill-files-endpoint", expected ?? directory.exchange, "the skill's files");
    expect(directory.exchange).toHaveSuccessStatus();
    if (directory.exchange.ok) expect(hashFiles(directory)).toHaveSameMembers(expected);
    else skipAssertion("GET of the skill files did not return 2xx");
  }
}
