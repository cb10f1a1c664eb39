import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { createCertificate } from "../certificates.ts";
import { KEY, runCli, withServer } from "../resilience/helpers.ts";
import { createTempDirectory, createTempFilePath } from "../temp-files.ts";
import { getStoredFilePath } from "./samples.ts";

describe("--config", () => {
  test("ranks below the environment, which ranks below flags", () =>
    withServer({}, async ({ url, requests }) => {
      const yaml = `url: http://127.0.0.1:1\napi-key: ${KEY}\nonly: [D-01]\nnoTasks: true\njson: out.json\nlabel: file
headers:\n  X-One: from-the-file\n  X-Two: from-the-file\n  X-Three: from-the-file\n`;
      const config = createTempFilePath("uhp.yml", yaml);
      const env = { UHP_URL: url, UHP_HEADER_X_TWO: "from-the-variable", UHP_HEADER_X_THREE: "from-the-variable" };
      const { stdout } = await runCli(["--config", config, "--label", "flag", "--header", "X-Three: from-the-flag"], {
        env,
      });
      expect(stdout).toMatch(/\nExit status 0: no check failed\.\n$/);
      expect(requests[0].headers).toMatchObject({
        "x-one": "from-the-file",
        "x-two": "from-the-variable",
        "x-three": "from-the-flag",
      });
      const report = JSON.parse(readFileSync(join(dirname(config), "out.json"), "utf8"));
      expect([report.target_label, report.summary.total]).toEqual(["flag", 1]);
    }));

  test("accepts CRLF, a byte order mark, keys in any case, a list of headers and a path in the home directory", () =>
    withServer({}, async ({ url, requests }) => {
      const lines = ["\uFEFF---", `URL: ${url}`, `--api-key: ${KEY}`, "only: D-01", "json: ~/out.json", "header:"];
      const config = createTempFilePath("uhp.yml", [...lines, "  - X-One: 1", '  - "X-Two: 2"'].join("\r\n"));
      const home = createTempDirectory();
      await runCli(["--config", config], { env: { HOME: home } });
      expect(requests[0].headers).toMatchObject({ "x-one": "1", "x-two": "2" });
      expect(JSON.parse(readFileSync(join(home, "out.json"), "utf8")).summary.pass).toBe(1);
    }));

  test.each([
    ["uhp.yml", "strict: true\nmaxTask: 1\n", 'line 2: unknown key "maxTask"'],
    ["uhp.yml", "\nstrict: secret-value\n", "line 2: strict must be true or false"],
    ["uhp.yml", "class: secret-value\n", "line 1: class must be one of core, extended, full"],
    ["uhp.json", '{\n"concurrency": "4"\n}', "line 2: concurrency must be a number"],
    ["uhp.json", '{\n\t"strict": true,\n\t"url": 8080\n}', "line 3: url must be a string"],
    ["uhp.json", '{\n  // staging\n  "strict": true\n}', "line 2: JSON has no comments"],
    ["uhp.yml", "\napi-key: $STAGING_KEY\n", "line 2: api-key has a variable, which is not expanded"],
    ["uhp.json", "[]", "line 1: expected a mapping"],
  ])("rejects %s with %j", async (name, text, cause) => {
    const config = createTempFilePath(name, text);
    const { status, stderr } = await runCli(["--config", config]);
    expect(status).toBe(2);
    expect(stderr).toContain(`${config} as a config file: ${cause}`);
    expect(stderr).not.toContain("secret-value");
  });
});

test("--cert and --key authenticate to a server that requires a client certificate", async () => {
  const { certPath: cert, keyPath: key, tls } = createCertificate(createTempDirectory());
  await withServer({ tls: { ...tls, ca: tls.cert, requestCert: true } }, async ({ url }) => {
    const args = ["--url", url, "--api-key", KEY, "--only", "D-01", "--no-report", "--ca", cert];
    expect(await runCli(args)).toMatchObject({ status: 2, stderr: expect.stringContaining("client certificate") });
    expect((await runCli([...args, "--cert", cert])).stderr).toContain("contains no PEM private key");
    expect((await runCli([...args, "--cert", cert, "--key", key])).status).toBe(0);
  });
});

test("a version that the server does not offer gets what it adds", () =>
  withServer({ versions: ["2026-08-11"], defaultVersion: "2026-08-11" }, async ({ url }) => {
    const { stderr } = await runCli([
      "--url",
      url,
      "--api-key",
      KEY,
      "--protocol-version",
      "2026-09-12",
      "--no-report",
    ]);
    expect(stderr).toMatch(/Capabilities +plugins .*\n +Routes +GET \/v1\/harnesses\/\{harness_id\}\/plugins/);
  }));

test("list shows the requirements that a version adds, for one capability", async () => {
  const filters = ["--since", "2026-10-04", "--protocol-version", "2026-10-19", "--capability", "resume"];
  const rows = JSON.parse((await runCli(["list", "--requirements", ...filters, "--json", "-"])).stdout);
  expect(rows.map(({ id }) => id)).toContain("tasks.resume-continues");
  for (const row of rows)
    expect(row).toMatchObject({ since: "2026-10-19", capabilities: expect.arrayContaining(["resume"]) });
});

test.each([
  [["e-03", "--protocol-version", "2026-08-11"], /versions\/2026-08-11\/.*GET \/v1\/responses\/resp_\w+ → 404/s],
  [["unknown-response-generic-code"], /A defect.*\ntasks\.get-unknown\n/s],
])("explain %j", async (args, expected) => {
  expect((await runCli(["explain", ...args])).stdout).toMatch(expected);
});

test("diff writes Markdown", async () => {
  const { status, stdout } = await runCli([
    "diff",
    getStoredFilePath("official.json"),
    getStoredFilePath("v1.json"),
    "--markdown",
    "-",
  ]);
  expect(status).toBe(1);
  expect(stdout).toMatch(
    /^## ❌ .*2 regressed.*### Regressed\n\n- \*\*FAIL S-09\*\* [^\n]*\(was PASS\)\n {2}- gained cause/s,
  );
});
