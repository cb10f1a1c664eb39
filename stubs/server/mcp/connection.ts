// Imported only when a task has an MCP server, since the SDK is slow to load.
import { once } from "node:events";
import {
  Client,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { callForText } from "../../../fixture/mcp/identify.ts";
import { SUITE_VERSION } from "../../../src/protocol/package.ts";
import type { JsonObject } from "../json.ts";

export interface LaunchOptions {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

export type Endpoint =
  | { transport: "http" | "sse"; url: string; headers: Record<string, string> }
  | ({ transport: "stdio" } & LaunchOptions);

/** Measured in real time, because the injected clock is paused during external I/O. */
const CONNECT_TIMEOUT_MS = 10_000;

export class McpConnection {
  private readonly client = new Client({ name: "uhp-reference-server", version: SUITE_VERSION });
  private readonly closed = new AbortController();

  /** Connects, and returns the names of the server's tools. */
  openConnection(endpoint: Endpoint): Promise<string[]> {
    // The SSE transport never settles if it is closed while it starts.
    const abortPromises = [this.closed.signal, AbortSignal.timeout(CONNECT_TIMEOUT_MS)].map(rejectOnAbort);
    return Promise.race([this.connectAndListTools(endpoint), ...abortPromises]);
  }

  callTool(tool: string, toolArguments: JsonObject): Promise<string> {
    return callForText(this.client, tool, toolArguments);
  }

  close(): Promise<void> {
    this.closed.abort();
    return this.client.close();
  }

  private async connectAndListTools(endpoint: Endpoint): Promise<string[]> {
    await this.client.connect(createTransport(endpoint));
    // Without a cursor, the SDK reads every page.
    return (await this.client.listTools()).tools.map((tool) => tool.name);
  }
}

async function rejectOnAbort(signal: AbortSignal): Promise<never> {
  await once(signal, "abort");
  throw signal.reason;
}

/** The SDK follows a redirect or an SSE endpoint only within the origin, so headers go nowhere else. */
function createTransport(endpoint: Endpoint): Transport {
  if (endpoint.transport === "stdio") return new StdioClientTransport({ ...endpoint, stderr: "ignore" });
  const RemoteTransport = endpoint.transport === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  return new RemoteTransport(new URL(endpoint.url), { requestInit: { headers: endpoint.headers } });
}
