import type { ClientCertificate } from "./certificates.ts";
import { createConnectionPool } from "./connection-pool.ts";
import { decodeBody } from "./content-coding.ts";
import { createDispatchers } from "./dispatchers.ts";
import { encodeRequest } from "./request-encoding.ts";
import { raceWithAbort, type Transport, type WireRequest } from "./transport.ts";

/** HTTP over sockets. */
export function createNetworkTransport(ca?: string, clientCertificate?: ClientCertificate): Transport {
  const pooledTransport = createConnectionPool(() => createDispatcherTransport(ca, 1, clientCertificate));
  const singleUse = createDispatcherTransport(ca, 0, clientCertificate);
  let hasReturned500 = false;
  // A server may close a keep-alive connection just as it is reused, and only a GET is safe to resend.
  // Some servers close it after each 500. An upload stays pooled, so that an early error response is still read.
  const needsDedicatedConnection = ({ method, path, body, connectionName }: WireRequest): boolean =>
    connectionName === undefined &&
    (path.endsWith("/v1/responses") || (hasReturned500 && method !== "GET" && typeof body !== "object"));
  return {
    async send(request) {
      const response = await (needsDedicatedConnection(request) ? singleUse : pooledTransport).send(request);
      hasReturned500 ||= response.status === 500;
      return response;
    },
    async close() {
      await Promise.all([pooledTransport.close(), singleUse.close()]);
    },
  };
}

function createDispatcherTransport(
  ca: string | undefined,
  pipelining: 0 | 1,
  clientCertificate?: ClientCertificate,
): Transport {
  const anonymousDispatchers = createDispatchers(ca, pipelining);
  const authenticatedDispatchers = clientCertificate && createDispatchers(ca, pipelining, clientCertificate);
  return {
    async send(request) {
      const { getDispatcher } =
        authenticatedDispatchers && request.origin === clientCertificate.origin
          ? authenticatedDispatchers
          : anonymousDispatchers;
      const pendingResponse = getDispatcher(request.origin).request(encodeRequest(request));
      // undici honors the signal only once it has a connection, which an unresponsive proxy never provides.
      const response = await raceWithAbort(pendingResponse, request.signal);
      // Whitespace around a value is not part of it (RFC 9110, section 5.5), and undici keeps what trails.
      const headers = Object.fromEntries(
        Object.entries(response.headers).map(([name, value]) => [
          name,
          [value ?? ""]
            .flat()
            .map((headerValue) => headerValue.trim())
            .join(", "),
        ]),
      );
      return { status: response.statusCode, headers, body: decodeBody(response.body, headers["content-encoding"]) };
    },
    async close() {
      await Promise.all([anonymousDispatchers.close(), authenticatedDispatchers?.close()]);
    },
  };
}
