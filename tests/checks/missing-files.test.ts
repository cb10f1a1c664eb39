import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { reportsMissingFile } from "../../checks/support/tool-errors.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { getPatches } from "../reference-runs.ts";

test.each([
  ["cat: work.txt: No such file or directory", true],
  ["<tool_use_error>File does not exist.</tool_use_error>", true],
  ["ENOENT: open 'work.txt'", true],
  ["Error: work.txt: not found", true],
  ["Tool read_file does not exist", false],
  ["bash: bat: command not found", false],
  ["sh: 1: bat: not found", false],
])("whether the tool result %j reports a missing file", (resultText, expected) => {
  expect(reportsMissingFile(resultText)).toBe(expected);
});

test("a continuation whose agent reads another directory is no evidence of lost files", async () => {
  const patches = getPatches("agent-reads-from-a-guessed-directory");
  const { checks } = await runAgainstReferenceServer(CHECKS, patches, { thorough: true, only: ["C-700"] });
  expect(checks[0].outcome).toBe("pass");
  expect(checks[0].findings).toEqual([]);
});
