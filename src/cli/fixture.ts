import type { Address } from "../../fixture/listen.ts";
import { startFixture } from "../../fixture/mcp/http.ts";
import { createListenErrorHandler } from "./listen-error.ts";

const DEFAULT_PORT = 8080;

/** Serves the MCP fixture until the process is ended. */
export async function runFixtureCommand(address: Address): Promise<void> {
  const { url, sseUrl } = await startFixture({ port: DEFAULT_PORT, ...address }).catch(
    createListenErrorHandler("fixture"),
  );
  console.log(url);
  console.log(`Pass this URL, as the server under test reaches it, to --plugin-mcp-url. SSE is at ${sseUrl}`);
}
