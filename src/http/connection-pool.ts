import { TIMEOUTS_MS } from "../common/limits.ts";
import { isChunked } from "./chunked-body.ts";
import type { Transport } from "./transport.ts";

/**
 * Reuses connections, except one whose request body was rejected or chunked: a server that left it unread would parse it
 * as the next request, and fail an unrelated check. `createConnection` returns one connection.
 */
export function createConnectionPool(createConnection: () => Transport): Transport {
  const openConnections = new Set<Transport>();
  /** Oldest first. */
  const idleConnections: { connection: Transport; releasedAt: number }[] = [];
  const connectionsByName = new Map<string, Transport>();

  function openConnection(): Transport {
    const connection = createConnection();
    openConnections.add(connection);
    return connection;
  }

  async function closeConnection(connection: Transport): Promise<void> {
    if (openConnections.delete(connection)) await connection.close();
  }

  // undici expires a connection by a timer, which fires too late when the process was busy or starved of CPU.
  function acquireConnection(): Transport {
    const expiryTime = performance.now() - TIMEOUTS_MS.idleConnection;
    const expiredCount = idleConnections.findLastIndex(({ releasedAt }) => releasedAt < expiryTime) + 1;
    for (const { connection } of idleConnections.splice(0, expiredCount)) void closeConnection(connection);
    return idleConnections.pop()?.connection ?? openConnection();
  }

  async function* releaseAfterBody(
    connection: Transport,
    body: AsyncIterable<Uint8Array>,
    isReusable: boolean,
  ): AsyncIterable<Uint8Array> {
    try {
      yield* body;
    } finally {
      if (isReusable) idleConnections.push({ connection, releasedAt: performance.now() });
      else await closeConnection(connection);
    }
  }

  return {
    async send(request) {
      if (request.connectionName !== undefined)
        return connectionsByName.getOrInsertComputed(request.connectionName, openConnection).send(request);
      const connection = acquireConnection();
      try {
        const response = await connection.send(request);
        const isReusable = request.body === undefined || (response.status < 300 && !isChunked(request.headers));
        return { ...response, body: releaseAfterBody(connection, response.body, isReusable) };
      } catch (error) {
        await closeConnection(connection);
        throw error;
      }
    },
    async close() {
      await Promise.all([...openConnections].map(closeConnection));
    },
  };
}
