import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { prepareOutputs } from "../../src/cli/outputs.ts";
import { createTempFilePath } from "../temp-files.ts";
import { buildFailingReport, sampleReport } from "./samples.ts";

const TARGET = "https://user:secret@uhp.example:8443/api/../v2/?key=secret";
const writeOutputs = async (flags, target = null) => (await prepareOutputs(flags, target)).write(sampleReport);

function enterEmptyDirectory() {
  const previous = process.cwd();
  process.chdir(dirname(createTempFilePath("unused")));
  onTestFinished(() => process.chdir(previous));
}

test.each([
  [{}, TARGET, ["reports/uhp.example-8443-v2/report.json", "reports/uhp.example-8443-v2/report.html"]],
  [{ out: "out" }, null, ["out/report.json", "out/report.html"]],
  [{ out: "out", junit: "a.xml" }, TARGET, ["out/report.json", "out/report.html", "a.xml"]],
  [{ markdown: "new/a.md" }, TARGET, ["new/a.md"]],
  [{ report: false }, TARGET, []],
  [{}, null, []],
])("%o for %s writes %j and nothing else", async (flags, target, paths) => {
  enterEmptyDirectory();
  const outputs = await prepareOutputs(flags, target);
  expect(readdirSync(".")).toEqual([]);
  expect(await outputs.write(sampleReport)).toEqual(paths);
  const files = readdirSync(".", { recursive: true }).filter((path) => statSync(path).isFile());
  expect(files.sort()).toEqual(paths.toSorted());
});

test.each([
  [{ json: "-", html: "-" }, /--json and --html both write to standard output/],
  [{ json: "a", junit: "./a" }, /--json and --junit both write to/],
  [{ json: "." }, /is a directory/],
  [{ json: "new/" }, /is a directory/],
  [{ json: "" }, /--json needs a file name/],
  [{ json: "a".repeat(300) }, /name too long/],
  [{ out: import.meta.filename }, /not a directory/],
])("%o is rejected before the run", async (flags, message) => {
  enterEmptyDirectory();
  const expectedError = { name: "UserError", message: expect.stringMatching(message) };
  await expect(prepareOutputs(flags, TARGET)).rejects.toMatchObject(expectedError);
});

test("a symbolic link and a named pipe are written through, not replaced", async () => {
  const [file, link, pipe] = [
    createTempFilePath("file", "old"),
    createTempFilePath("link"),
    createTempFilePath("pipe"),
  ];
  symlinkSync(file, link);
  execFileSync("mkfifo", [pipe]);
  const [piped] = await Promise.all([readFile(pipe, "utf8"), writeOutputs({ json: link, junit: pipe })]);
  expect(JSON.parse(readFileSync(file, "utf8"))).toEqual(sampleReport);
  expect(piped).toMatch(/^<\?xml/);
});

test("a write error in one format does not prevent the others", async () => {
  const json = createTempFilePath("report.json");
  const html = join(dirname(json), "report.html");
  const outputs = await prepareOutputs({ json, html }, null);
  mkdirSync(json);
  await expect(outputs.write(sampleReport)).rejects.toThrow(/Cannot write .*report\.json/);
  expect(readFileSync(html, "utf8")).toContain("</html>");
});

describe("standard output", () => {
  const large = buildFailingReport(600);

  function printLargeReport(buildArguments) {
    const child = spawn(process.execPath, buildArguments(createTempFilePath("large.json", JSON.stringify(large))));
    return { stdout: child.stdout, exit: once(child, "exit") };
  }

  test("is written completely through a slow pipe, even if the process exits at once", async () => {
    const script = `import { runReportCommand } from "./src/cli/report.ts"; process.exit(await runReportCommand(process.argv[1], { json: "-" }));`;
    const { stdout } = printLargeReport((file) => ["--input-type=module", "--eval", script, file]);
    let text = "";
    for await (const chunk of stdout.setEncoding("utf8")) text += await setTimeout(10, chunk);
    expect(JSON.parse(text)).toEqual(large);
  });

  test("may be closed early by its reader", async () => {
    const { stdout, exit } = printLargeReport((file) => ["src/cli/main.ts", "report", file, "--json", "-"]);
    stdout.once("data", () => stdout.destroy());
    expect(await exit).toEqual([0, null]);
  });
});
