import type { Caller } from "../access/auth.ts";
import { parseCommands } from "../agent/shell-syntax.ts";
import { ToolError } from "../errors.ts";
import { Service } from "../service.ts";
import type { Task } from "../tasks/types.ts";
import { BuildError } from "./errors.ts";
import { readText } from "./local-packages.ts";
import type { Build } from "./types.ts";

export const SETUP_SCRIPT = "setup.sh";

/** Runs `setup.sh` in the agent's simulated shell, with `exit` and `set -e` added. No process is started. */
export class SetupScriptService extends Service {
  async runSetupScript(caller: Caller, build: Build): Promise<void> {
    const sandbox = this.createSandbox(caller, build);
    const script = readText(build.files, SETUP_SCRIPT);
    const status = await this.interpretScript(sandbox, build, script.replace(/^[ \t]*#.*$/gm, ""));
    this.requireSuccess(status);
    build.files = new Map([...sandbox.session.files].map(([path, { bytes }]) => [path, bytes]));
  }

  /** An unregistered task of the owner, whose working directory holds only the build's files. */
  createSandbox(caller: Caller, build: Build): Task {
    const { tasks, requests, inputs, workspace } = this.services;
    const request = requests.parseRequest(caller, { input: SETUP_SCRIPT });
    const sandbox = { ...tasks.buildTask(caller, request, inputs.parseTaskInput(caller, request)), ended: build.ended };
    for (const [path, bytes] of build.files) workspace.putFile(sandbox.session, path, bytes, false);
    return sandbox;
  }

  /** Returns the script's exit status. */
  async interpretScript(sandbox: Task, build: Build, script: string): Promise<number> {
    const { shell, builds } = this.services;
    const commands = parseCommands(script, sandbox.variables);
    let status = 0;
    let stopsOnFailure = false;
    for (const [index, command] of commands.entries()) {
      if (command.precedingOperator === (status === 0 ? "||" : "&&")) continue;
      const [name, operand] = command.argv;
      if (name === "exit") return Number(operand ?? status);
      try {
        if (name === "set") stopsOnFailure ||= /^-\w*e/.test(operand ?? "");
        else builds.appendLog(build, await shell.executeCommand(sandbox, command));
        status = 0;
      } catch (error) {
        if (!(error instanceof ToolError)) throw error;
        if (error.message && !command.discardsStderr) builds.appendLog(build, `${error.message}\n`);
        status = 1;
        const isCondition = ["&&", "||"].includes(commands[index + 1]?.precedingOperator ?? "");
        if (stopsOnFailure && !isCondition) break;
      }
    }
    return status;
  }

  requireSuccess(status: number): void {
    if (status !== 0) throw new BuildError(`${SETUP_SCRIPT} exited with status ${status}`);
  }
}
