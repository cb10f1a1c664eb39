import { parseToolArguments } from "../agent/tools.ts";
import { ToolError } from "../errors.ts";
import type { Extension } from "../extension.ts";
import type { McpServer } from "../harnesses/types.ts";
import { JsonObjectSchema } from "../json.ts";
import { Service } from "../service.ts";
import type { Task, Tool } from "../tasks/types.ts";
import type { Endpoint, McpConnection } from "./connection.ts";
import { isStrictLoopback } from "./loopback.ts";

const RESERVED_HEADER = /^(accept|connection|content-(length|type)|host|last-event-id|mcp-.*|transfer-encoding)$/;

/** Gives a task's agent the tools of its MCP servers, for the length of the turn. */
export class McpService extends Service implements Extension {
  private readonly connections = new Map<Task, McpConnection[]>();
  private readonly closing = new Set<Promise<unknown>>();

  /** Connects sequentially, so that the first listed server wins a tool name collision. */
  async startTurn(task: Task): Promise<void> {
    for (const server of task.mcpServers)
      await this.attachServer(task, server.name, () => this.resolveEndpoint(server));
  }

  resolveEndpoint(server: McpServer): Endpoint {
    if (!this.isUrlAllowed(server.url)) throw new Error("This server contacts MCP servers on loopback only.");
    return { transport: server.transport, url: server.url, headers: this.buildHeaders(server) };
  }

  isUrlAllowed(url: string): boolean {
    return this.services.options.allowRemoteMcp || isStrictLoopback(url);
  }

  buildHeaders({ headers = {}, auth }: McpServer): Record<string, string> {
    const configuredHeaders = [...new Headers(headers)].filter(([name]) => !RESERVED_HEADER.test(name));
    return { ...Object.fromEntries(configuredHeaders), ...(auth && { authorization: `Bearer ${auth}` }) };
  }

  /** Any error, including one from `getEndpoint`, only removes that server's tools from the turn. */
  async attachServer(task: Task, server: string, getEndpoint: () => Endpoint): Promise<void> {
    try {
      const { connection, tools } = await this.services.options.clock.awaitRealIo(
        this.connectServer(task, getEndpoint()),
      );
      for (const tool of tools)
        this.registerTool(task, this.getToolAliases(server, tool), (json) => this.callTool(connection, tool, json));
    } catch {
      task.ended.signal.throwIfAborted();
      this.reportUnavailableServer(task, server);
    }
  }

  async connectServer(task: Task, endpoint: Endpoint): Promise<{ connection: McpConnection; tools: string[] }> {
    const connection = new (await import("./connection.ts")).McpConnection();
    task.ended.signal.throwIfAborted();
    this.connections.set(task, [...(this.connections.get(task) ?? []), connection]);
    return { connection, tools: await connection.openConnection(endpoint) };
  }

  /** Shows only the server's name, since an error's text may quote a credential or a path. */
  reportUnavailableServer(task: Task, server: string): void {
    this.services.output.addReasoning(
      task,
      `The MCP server ${server} is not available, so this turn goes without its tools.`,
    );
  }

  getToolAliases(server: string, tool: string): string[] {
    return [tool, `mcp__${server}__${tool}`];
  }

  /** A tool that is disabled under any alias is not registered. */
  registerTool(task: Task, names: string[], tool: Tool): void {
    if (names.some((name) => this.services.tools.isDisabled(task, name))) return;
    for (const name of names) if (!task.tools.has(name)) task.tools.set(name, tool);
  }

  callTool(connection: McpConnection, tool: string, json: string): Promise<string> {
    const result = connection.callTool(tool, parseToolArguments(JsonObjectSchema, json));
    return this.services.options.clock.awaitRealIo(result).catch(() => {
      throw new ToolError(`The MCP server gave no result for ${tool}.`);
    });
  }

  endTurn(task: Task): void {
    const connections = this.connections.get(task);
    if (!connections) return;
    this.connections.delete(task);
    const closePromise = this.services.options.clock.awaitRealIo(
      Promise.allSettled(connections.map((connection) => connection.close())),
    );
    this.closing.add(closePromise);
    void closePromise.then(() => this.closing.delete(closePromise));
  }

  async close(): Promise<void> {
    await Promise.all(this.closing);
  }
}
