import { isUtf8 } from "node:buffer";
import { type ZodType, z } from "zod";
import type { ToolAction } from "../../../fixture/script/interpreter.ts";
import { ToolError } from "../errors.ts";
import { BundleFileSchema, decodeBundleFile } from "../harnesses/skills.ts";
import { Service } from "../service.ts";
import type { Task, Tool } from "../tasks/types.ts";

export const ASK_USER = "ask_user";

const ReadArguments = z.object({ path: z.string() });
const ShellArguments = z.object({ command: z.string() });

export interface ToolCall {
  name: string;
  json: string;
}

/** Parses a tool's JSON arguments. Throws `ToolError` if they do not match `schema`. */
export function parseToolArguments<T>(schema: ZodType<T>, json: string): T {
  try {
    return schema.parse(JSON.parse(json));
  } catch (error) {
    const reason = error instanceof z.ZodError ? z.prettifyError(error) : "They are not JSON.";
    throw new ToolError(`The arguments are not valid. ${reason}`);
  }
}

export class ToolService extends Service {
  registerBuiltInTools(task: Task): void {
    const { workspace, shell, questions } = this.services;
    task.tools.set("read_file", (json) => {
      return Buffer.from(workspace.readFile(task, parseToolArguments(ReadArguments, json).path)).toString();
    });
    task.tools.set("write_file", (json) => {
      const file = parseToolArguments(BundleFileSchema, json);
      workspace.writeFile(task, file.path, decodeBundleFile(file));
      return `Wrote ${file.path}.`;
    });
    task.tools.set("shell", (json) => shell.runCommandLine(task, parseToolArguments(ShellArguments, json).command));
    if (task.caller.hasCapability("input_requests"))
      task.tools.set(ASK_USER, (json) => questions.parseInputRequest(json).prompt);
  }

  buildToolCall(action: ToolAction): ToolCall {
    switch (action.do) {
      case "call":
        return { name: action.tool, json: action.arguments };
      case "read":
        return { name: "read_file", json: JSON.stringify({ path: action.path }) };
      case "run":
        return { name: "shell", json: JSON.stringify({ command: action.command }) };
      case "write": {
        const bytes = Buffer.from(action.bytes);
        const content = isUtf8(bytes) ? { content: bytes.toString() } : { content_b64: bytes.toString("base64") };
        return { name: "write_file", json: JSON.stringify({ path: action.path, ...content }) };
      }
    }
  }

  /** A disabled tool is blocked outright. */
  isDisabled(task: Task, name: string): boolean {
    return task.harness.config.disabledTools.includes(name);
  }

  findTool(task: Task, name: string): Tool | undefined {
    return this.isDisabled(task, name) ? undefined : task.tools.get(name);
  }

  /** Returns the tool's result, or its error message. */
  async callTool(task: Task, { name, json }: ToolCall): Promise<string> {
    const tool = this.findTool(task, name);
    if (!tool) return `Error: there is no tool named ${name}.`;
    try {
      return await tool(json);
    } catch (error) {
      if (error instanceof ToolError) return `Error: ${error.message}`;
      throw error;
    }
  }
}
