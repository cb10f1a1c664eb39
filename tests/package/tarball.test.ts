import { execFile } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { getPackageFilePath, SUITE_VERSION } from "../../src/protocol/package.ts";
import { startStub } from "../../src/stub.ts";

const project = mkdtempSync(join(tmpdir(), "uhp-package-"));
const installed = join(project, "node_modules", "uhp-conformance");
const runCommand = (command, ...args) => promisify(execFile)(command, args, { cwd: project });
const readTextFile = (...path) => readFileSync(join(...path), "utf8");
let files = [];

/** Without its scripts: some versions of npm build on every pack, and other tests are reading dist/. */
function copyPackage() {
  const copy = join(project, "source");
  const { scripts: _, ...manifest } = JSON.parse(readTextFile(getPackageFilePath("package.json")));
  for (const path of [...manifest.files, "LICENSE"])
    cpSync(getPackageFilePath(path), join(copy, path), { recursive: true });
  writeFileSync(join(copy, "package.json"), JSON.stringify(manifest));
  return copy;
}

beforeAll(async () => {
  writeFileSync(join(project, "package.json"), JSON.stringify({ type: "module", private: true }));
  const packed = await runCommand("npm", "pack", "--json", copyPackage());
  const [tarball] = JSON.parse(packed.stdout);
  files = tarball.files.map(({ path }) => path);
  await runCommand("npm", "install", "--offline", "--no-audit", `./${tarball.filename}`);
});
afterAll(() => rmSync(project, { recursive: true }));

test("the package holds compiled JavaScript, types, data and the GitHub action only", () => {
  const others = files.filter((file) => !/\.(m?js|d\.ts|json|tsv|css|md|txt)$/.test(file));
  expect(others.toSorted()).toEqual(["LICENSE", "action.yml", "bin/action.sh"]);
  expect(files.filter((file) => /^(tests|bench|scripts|reports|node_modules)\//.test(file))).toEqual([]);
});

test("it installs nothing else, so it cannot load tsx", () => {
  expect(readdirSync(join(project, "node_modules")).filter((name) => !name.startsWith("."))).toEqual([
    "uhp-conformance",
  ]);
});

test("it has the licence of each library in its bundles", () => {
  const bundles = files.filter((file) => /^dist\/.*\.js$/.test(file)).map((file) => readTextFile(installed, file));
  const bundled = new Set(
    bundles.join("\n").match(/(?<=^\/\/ .*node_modules\/)(@[\w.-]+\/)?[\w.-]+(?!.*node_modules)/gm),
  );
  const noticedPackages = readTextFile(installed, "dist", "THIRD-PARTY-NOTICES.txt").match(
    /(?<=^# )\S+(?= \d\S* \(.+\)$)/gm,
  );
  expect(bundled).toContain("undici");
  expect(noticedPackages).toEqual(expect.arrayContaining([...bundled]));
});

test("npx tests a server and writes every report format", async () => {
  const { url, apiKey, close } = await startStub({ taskMs: 20 });
  const outputs = ["json", "html", "junit", "markdown", "badge"].flatMap((format) => [`--${format}`, `out.${format}`]);
  const flags = ["--url", url, "--api-key", apiKey, "--only", "D-01,T-01", ...outputs];
  await runCommand("npx", "--offline", "uhp-conformance", ...flags).finally(close);
  expect(JSON.parse(readTextFile(project, "out.json"))).toMatchObject({
    suite_version: SUITE_VERSION,
    summary: { pass: 2 },
  });
  expect(readTextFile(project, "out.html")).toContain("T-01");
  expect(readTextFile(project, "out.badge")).toMatch(/^<svg/);
});

test("the library prints nothing, and lets the process end by itself", async () => {
  // P-11 starts the MCP fixture here, and P-190 sends it inside a plugin.
  const script = `
    import { writeFileSync } from "node:fs";
    import { runSuite, startReferenceServer } from "uhp-conformance";
    const { url, apiKey, close } = await startReferenceServer({ taskMs: 20 });
    const report = await runSuite({ url, apiKey, only: "S-01,P-11,P-190" });
    await close();
    writeFileSync("summary.json", JSON.stringify(report.summary));
    setTimeout(() => { throw new Error("still open: " + process.getActiveResourcesInfo()); }, 1000).unref();`;
  expect(await runCommand("node", "--input-type=module", "--eval", script)).toEqual({ stdout: "", stderr: "" });
  expect(JSON.parse(readTextFile(project, "summary.json"))).toMatchObject({ pass: 3, total: 3 });
});

test("the library's types hold under tsc", async () => {
  const source = `
    import { exitStatusOf, type Report, runSuite } from "uhp-conformance";
    import * as library from "uhp-conformance";
    const report: Report = await runSuite({ url: "http://localhost", onEvent: (event) => event.type === "checked" });
    export const status: number = exitStatusOf(report);
    // @ts-expect-error: there is no such class
    await runSuite({ url: "http://localhost", class: "gold" });
    // @ts-expect-error: a verdict is no number
    export const verdict: number = report.verdict;
    const { har } = await library.recordSuite({ url: "http://localhost" });
    const audit: Report = await library.auditTraffic({ name: "run.har", text: JSON.stringify(har.log.entries) });
    const proxy = await library.startProxy({ url: "http://localhost", onEvent: (event) => event.finding });
    const baselined: Report = await library.applyBaseline(await proxy.close(), "baseline.json");
    export const page: string = await library.renderReport(await library.readReport("report.json"), "html");
    export const taskCount: number = (await library.planSuite({ url: "http://localhost" })).agentTasks;
    // @ts-expect-error: there is no such format
    await library.renderReport(report, "pdf");
    // @ts-expect-error: a check id is no number
    export const checkId: number = library.diffReports(audit, baselined).regressed[0].after.id;
    // @ts-expect-error: an HTTP status is no string
    export const httpStatus: string = har.log.entries[0].response.status;`;
  writeFileSync(join(project, "use.ts"), source);
  const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
  const { stdout } = await runCommand(getPackageFilePath("node_modules", ".bin", "tsc"), ...flags, "use.ts").catch(
    (error) => error,
  );
  expect(stdout).toBe("");
});
