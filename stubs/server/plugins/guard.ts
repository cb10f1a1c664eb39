// Host protection. These are functions and not service methods, so that no patch can override them.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { REPORTED_VARIABLE } from "../../../fixture/mcp/contract.ts";
import { readStdioFixtureSource } from "../../../fixture/mcp/source.ts";
import { isContainedPath } from "../contained-path.ts";

import type { LaunchOptions } from "../mcp/connection.ts";
import type { ServerOptions } from "../options.ts";
import type { PackageContents } from "./types.ts";

/** Writes the package below `root`. A package has no file modes, so every file may be run. */
export function unpackPackage(contents: PackageContents, root: string): void {
  for (const [path, bytes] of contents) {
    if (!isContainedPath(path)) continue;
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), bytes, { mode: 0o700 });
  }
}

/** Returns `launch`, restricted according to `allowCommands`. Throws if the command is not allowed. */
export function requirePermittedLaunch(
  launch: LaunchOptions,
  root: string,
  allowCommands: ServerOptions["allowCommands"],
): LaunchOptions {
  if (allowCommands === true) return launch;
  const [file = "", ...args] = launch.args;
  // Node parses no options after the script, and an absolute path cannot be parsed as an option.
  const script = resolve(launch.cwd, file);
  if (!allowCommands || launch.command !== "node" || !isFixture(script, root))
    throw new Error("The command is not allowed.");
  const env = Object.entries(launch.env).filter(([name]) => REPORTED_VARIABLE.test(name));
  return { command: process.execPath, args: [script, ...args], env: Object.fromEntries(env), cwd: launch.cwd };
}

/** Compares the file on disk, because two paths of a package may resolve to the same file. */
function isFixture(script: string, root: string): boolean {
  if (!script.endsWith(".mjs") || !isContainedPath(relative(root, script))) return false;
  return readFileSync(script).equals(Buffer.from(readStdioFixtureSource()));
}
