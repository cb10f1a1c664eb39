import { hash } from "node:crypto";
import { posix } from "node:path";
import { ToolError } from "../errors.ts";
import { WORKING_DIRECTORY } from "../files/workspace.ts";
import { Service } from "../service.ts";
import type { Task } from "../tasks/types.ts";
import { parseCommands, type ShellCommand } from "./shell-syntax.ts";

/** A simulated shell over the task's workspace. It starts no process and touches no real file. */
export class ShellService extends Service {
  /** Returns the combined stdout and stderr of the commands. */
  async runCommandLine(task: Task, line: string): Promise<string> {
    let output = "";
    let lastCommandSucceeded = true;
    for (const command of parseCommands(line, task.variables)) {
      if (command.precedingOperator === (lastCommandSucceeded ? "||" : "&&")) continue;
      try {
        output += await this.executeCommand(task, command);
        lastCommandSucceeded = true;
      } catch (error) {
        if (!(error instanceof ToolError)) throw error;
        if (error.message && !command.discardsStderr) output += `${error.message}\n`;
        lastCommandSucceeded = false;
      }
    }
    return output.trimEnd();
  }

  async executeCommand(task: Task, { argv: [name = "true", ...words], redirect }: ShellCommand): Promise<string> {
    const { workspace } = this.services;
    const output = Buffer.from(await this.runProgram(task, name, words));
    if (!redirect) return output.toString();
    if (redirect.path === "/dev/null") return "";
    const existingBytes = redirect.append ? workspace.findFile(task, redirect.path) : undefined;
    workspace.writeFile(task, redirect.path, existingBytes ? Buffer.concat([existingBytes, output]) : output);
    return "";
  }

  /** Returns what the program prints. It fails by throwing `ToolError`. */
  async runProgram(task: Task, name: string, args: string[]): Promise<string | Uint8Array> {
    const { workspace, pace } = this.services;
    const operands = args.filter((word) => !word.startsWith("-"));
    switch (name) {
      case "echo":
        return args[0] === "-n" ? args.slice(1).join(" ") : `${args.join(" ")}\n`;
      case "cat":
        return Buffer.concat(operands.map((path) => workspace.readFile(task, path)));
      case "sha256sum":
        if (args.includes("-c")) return this.verifyChecksums(task, operands[0] ?? "");
        return operands.map((path) => `${hash("sha256", workspace.readFile(task, path))}  ${path}\n`).join("");
      case "wc":
        return operands.map((path) => `${workspace.readFile(task, path).length} ${path}\n`).join("");
      case "ls":
        return workspace
          .listPath(task, operands[0] ?? ".")
          .map((entry) => `${entry}\n`)
          .join("");
      case "touch":
        for (const path of operands)
          workspace.writeFile(task, path, workspace.findFile(task, path) ?? new Uint8Array());
        return "";
      case "rm":
      case "unlink":
        for (const path of operands) workspace.removeFile(task, path);
        return "";
      case "sleep":
        await pace.delayTask(task, Number.parseFloat(operands[0] ?? "0") * 1000);
        return "";
      case "sh":
        return this.runCommandLine(task, operands[0] ?? "");
      case "pwd":
        return `${WORKING_DIRECTORY}\n`;
      // A directory exists as soon as a file is written in it.
      case "mkdir":
      case "true":
      case ":":
        return "";
      case "false":
        throw new ToolError();
      default:
        if (this.isInstalled(task, name)) return "";
        throw new ToolError(`${name}: command not found`);
    }
  }

  /** `sha256sum -c --quiet`: prints only the files that are missing or differ. */
  verifyChecksums(task: Task, listPath: string): string {
    const { workspace } = this.services;
    const files = workspace.getVisibleFiles(task);
    const lines = Buffer.from(workspace.readFile(task, listPath))
      .toString()
      .matchAll(/^(\w{64}) {2}(.+)$/gm);
    const failures = [...lines].flatMap(([, digest, path = ""]) => {
      const bytes = files.get(posix.resolve(WORKING_DIRECTORY, path));
      return bytes && hash("sha256", bytes) === digest ? [] : [`${path}: FAILED`];
    });
    if (failures.length > 0) throw new ToolError(failures.join("\n"));
    return "";
  }

  /** A program that an environment installed or imported succeeds and prints nothing. */
  isInstalled(task: Task, name: string): boolean {
    const file = name.includes("/") ? this.services.workspace.findFile(task, name) : undefined;
    if (file && this.services.sources.executableFiles.has(file)) return true;
    const directories = task.variables.get("PATH")?.split(":") ?? [];
    return directories.some((directory) => {
      const path = posix.resolve(directory, name);
      return posix.dirname(path) === directory && this.services.workspace.findFile(task, path);
    });
  }
}
