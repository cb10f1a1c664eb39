import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

// Dependencies are bundled, because Node takes longer to find their hundreds of files than to run them.
const commonBuildOptions = {
  bundle: true,
  platform: "node",
  format: "esm",
  target: "node26",
  outdir: "dist",
  metafile: true,
} as const;

/** Bundled CommonJS calls `require` for Node's own modules. */
const REQUIRE = 'import nodeModule from "node:module"; const require = nodeModule.createRequire(import.meta.url);';

function buildLicenseNotice(packageDirectory: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(packageDirectory, "package.json"), "utf8"));
  const files = readdirSync(packageDirectory).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  const texts = files.map((file) => readFileSync(join(packageDirectory, file), "utf8").trim());
  return [`# ${name} ${version} (${license})`, ...texts].join("\n\n");
}

rmSync("dist", { recursive: true, force: true });
const bundles = await Promise.all([
  // Split, so that a command loads only its own code and dependencies.
  build({
    ...commonBuildOptions,
    entryPoints: { main: "src/cli/main.ts", index: "src/index.ts" },
    splitting: true,
    banner: { js: REQUIRE },
  }),
  // Whole in one file, because it travels inside a plugin.
  build({
    ...commonBuildOptions,
    entryPoints: { "stdio-fixture": "fixture/mcp/stdio.ts" },
    outExtension: { ".js": ".mjs" },
    minify: true,
  }),
]);

const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", `${[...packages].sort().map(buildLicenseNotice).join("\n\n")}\n`);

execFileSync("npx", ["tsc", "--project", "tsconfig.types.json"], {
  stdio: "inherit",
  shell: process.platform === "win32",
});
