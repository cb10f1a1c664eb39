import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** Creates a directory that is deleted after the test. A concurrent test passes its own onTestFinished. */
export function createTempDirectory(registerCleanup = onTestFinished) {
  const directory = mkdtempSync(join(tmpdir(), "uhp-test-"));
  registerCleanup(() => rmSync(directory, { recursive: true }));
  return directory;
}

/** Returns the path of `name` in a new temporary directory, and writes `content` to it if given. */
export function createTempFilePath(name, content) {
  const path = join(createTempDirectory(), name);
  if (content !== undefined) writeFileSync(path, content);
  return path;
}
