import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { buildLabelledCommand, extractCommandOutput } from "../../checks/support/environments/shell-output.ts";

const buildObservedValue = (string) => ({ string, deriveValue: (_, value) => value }) as never;

test("a real shell that stops on errors shows each labelled command's output", () => {
  const output = execFileSync("sh", ["-ec", buildLabelledCommand({ one: "false", two: "echo 2" })]).toString();
  expect([
    extractCommandOutput(buildObservedValue(output), "one"),
    extractCommandOutput(buildObservedValue(output), "two"),
  ]).toEqual(["\n", "\n2\n"]);
});

test.each(["sh", "bash"])("the trace of %s -x is no part of what a command printed", (shell) => {
  const line = buildLabelledCommand({ one: "echo hidden > /dev/null; printf shown" });
  const output = execFileSync(shell, ["-c", `exec 2>&1; set -x; ${line}`]).toString();
  expect(extractCommandOutput(buildObservedValue(output), "one").trim()).toBe("shown");
});

test("a command that is only quoted has printed nothing", () => {
  expect(extractCommandOutput(buildObservedValue(buildLabelledCommand({ one: "echo 1" })), "one")).toBeUndefined();
});
