import { defineVariant, overrideMethod } from "../../patches/index.ts";

const ERROR_LINE = /No such file|not found|Read-only|denied/i;

/** Standard error is read from a pipe of its own, so its lines land before the last line of standard output. */
function delayErrorLines(output: string): string {
  const lines = output.split("\n");
  const errorLines = lines.filter((line) => ERROR_LINE.test(line));
  return lines
    .filter((line) => !ERROR_LINE.test(line))
    .toSpliced(-1, 0, ...errorLines)
    .join("\n");
}

export default [
  defineVariant(
    "stderr-interleaves-late",
    overrideMethod("shell", "runCommandLine", async (run, task, line) =>
      delayErrorLines(await run(task, line.replaceAll(" 2>/dev/null", ""))),
    ),
  ),
  defineVariant(
    "sandbox-without-sha256sum-check",
    overrideMethod("shell", "runProgram", (original, task, name, args) =>
      original(task, name === "sha256sum" && args.includes("-c") ? "absent" : name, args),
    ),
  ),
];
