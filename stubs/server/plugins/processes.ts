import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Extension } from "../extension.ts";
import type { LaunchOptions } from "../mcp/connection.ts";
import { Service } from "../service.ts";
import type { Session } from "../sessions/types.ts";
import type { Task } from "../tasks/types.ts";
import { decodePackageFiles } from "./contents.ts";
import { requirePermittedLaunch, unpackPackage } from "./guard.ts";
import type { Plugin, StdioServer } from "./types.ts";

interface PluginDirectories {
  PLUGIN_ROOT: string;
  PLUGIN_DATA: string;
}

const PLACEHOLDER_PATTERN = /\$\{(PLUGIN_ROOT|PLUGIN_DATA)\}/g;

/** Starts the stdio servers of a task's plugins, as far as `allowCommands` permits. */
export class PluginProcessService extends Service implements Extension {
  /** Real temporary directories, each made when a session first needs one. */
  private readonly sandboxes = new Map<Session, string>();

  async startTurn(task: Task): Promise<void> {
    const { plugins, mcp, options } = this.services;
    for (const plugin of plugins.listEnabledPlugins(task.harness)) {
      let directories: PluginDirectories | undefined;
      for (const server of plugin.mcpServers.filter((candidate) => candidate.transport === "stdio")) {
        await mcp.attachServer(task, server.name, () => {
          directories ??= this.prepareDirectories(task.session, plugin);
          const launchOptions = requirePermittedLaunch(
            this.buildLaunchOptions(server, directories),
            directories.PLUGIN_ROOT,
            options.allowCommands,
          );
          return { transport: "stdio", ...launchOptions };
        });
      }
    }
  }

  prepareDirectories(session: Session, plugin: Plugin): PluginDirectories {
    const rootDirectory = mkdtempSync(join(this.ensureSandbox(session), "root-"));
    unpackPackage(decodePackageFiles(plugin.files), rootDirectory);
    return { PLUGIN_ROOT: rootDirectory, PLUGIN_DATA: this.ensureDataDirectory(session, plugin) };
  }

  /** The same directory for every turn of the session. */
  ensureDataDirectory(session: Session, plugin: Plugin): string {
    const directory = join(this.ensureSandbox(session), `data-${encodeURIComponent(plugin.name)}`);
    mkdirSync(directory, { recursive: true });
    return directory;
  }

  ensureSandbox(session: Session): string {
    const sandbox = this.sandboxes.get(session) ?? realpathSync(mkdtempSync(join(tmpdir(), "uhp-plugins-")));
    this.sandboxes.set(session, sandbox);
    return sandbox;
  }

  buildLaunchOptions(server: StdioServer, directories: PluginDirectories): LaunchOptions {
    return {
      command: this.resolveCommand(server, directories),
      args: this.resolveArgs(server, directories),
      env: this.resolveEnv(server, directories),
      cwd: this.resolveCwd(server, directories),
    };
  }

  resolveCommand({ command }: StdioServer, directories: PluginDirectories): string {
    return command.startsWith("./") ? join(directories.PLUGIN_ROOT, command) : command;
  }

  resolveArgs({ args = [] }: StdioServer, directories: PluginDirectories): string[] {
    return args.map((arg) => this.expandPlaceholders(arg, directories));
  }

  resolveEnv({ env = {} }: StdioServer, directories: PluginDirectories): Record<string, string> {
    const expandedVariables = Object.entries(env).map(([name, value]) => [
      name,
      this.expandPlaceholders(value, directories),
    ]);
    return { ...Object.fromEntries(expandedVariables), ...directories };
  }

  resolveCwd({ cwd = "." }: StdioServer, directories: PluginDirectories): string {
    return resolve(directories.PLUGIN_ROOT, this.expandPlaceholders(cwd, directories));
  }

  expandPlaceholders(text: string, directories: PluginDirectories): string {
    return text.replace(PLACEHOLDER_PATTERN, (_, name: keyof PluginDirectories) => directories[name]);
  }

  onSessionDeleted(session: Session): void {
    const sandbox = this.sandboxes.get(session);
    if (sandbox) rmSync(sandbox, { recursive: true, force: true, maxRetries: 5 });
    this.sandboxes.delete(session);
  }

  close(): void {
    for (const session of this.sandboxes.keys()) this.onSessionDeleted(session);
  }
}
