import type { LookupFunction } from "node:net";
import { createSecureContext, getCACertificates, type SecureContext } from "node:tls";
import { Agent, type Dispatcher, EnvHttpProxyAgent } from "undici";
import { isLoopback } from "../common/address.ts";
import { InfrastructureError } from "../common/infrastructure-error.ts";
import { TIMEOUTS_MS } from "../common/limits.ts";
import type { ClientCertificate } from "./certificates.ts";
import { acceptContinueResponses } from "./interim-responses.ts";

acceptContinueResponses();

/** Dispatchers that use the proxy from the environment, and trust `ca` in addition to the default roots. */
interface Dispatchers {
  getDispatcher(origin: string): Dispatcher;
  close(): Promise<void>;
}

/** `localhost` is both loopback addresses, whatever the hosts file says. */
const lookupLoopbackAddresses: LookupFunction = (_host, _options, callback) =>
  callback(null, [
    { address: "127.0.0.1", family: 4 },
    { address: "::1", family: 6 },
  ]);

/** With a `pipelining` of 0, undici uses each connection once. With 1, it keeps one connection per origin. */
export function createDispatchers(
  ca: string | undefined,
  pipelining: 0 | 1,
  clientCertificate?: ClientCertificate,
): Dispatchers {
  const proxyTls = {
    allowH2: false,
    timeout: TIMEOUTS_MS.connect,
    autoSelectFamilyAttemptTimeout: TIMEOUTS_MS.connectAttempt,
    ...(ca !== undefined && { secureContext: getSecureContext(ca) }),
  };
  const connectOptions = {
    ...proxyTls,
    ...(clientCertificate && { secureContext: getSecureContext(ca, clientCertificate) }),
  };
  // undici's timeouts are disabled because they would abort a task at 300 seconds. `Deadline` applies instead.
  const settings = {
    headersTimeout: 0,
    bodyTimeout: 0,
    connect: connectOptions,
    pipelining,
    connections: pipelining === 1 ? 1 : undefined,
    // Over HTTP/2, undici reports a stream that was cut in mid-body as a clean end.
    allowH2: false,
    keepAliveTimeout: TIMEOUTS_MS.idleConnection,
  };
  const directAgent = new Agent({
    ...settings,
    connect: { ...connectOptions, autoSelectFamily: true, lookup: lookupLoopbackAddresses },
  });
  let proxyAgent: EnvHttpProxyAgent | undefined;
  function getProxyAgent(): EnvHttpProxyAgent {
    try {
      proxyAgent ??= new EnvHttpProxyAgent({ ...settings, proxyTls, requestTls: connectOptions, proxyTunnel: true });
      return proxyAgent;
    } catch {
      throw new InfrastructureError("network", "HTTPS_PROXY or HTTP_PROXY is not a URL. Write it as http://host:port");
    }
  }
  return {
    getDispatcher: (origin) => (isLoopback(origin) ? directAgent : getProxyAgent()),
    async close() {
      await Promise.all([directAgent.destroy(), proxyAgent?.destroy()]);
    },
  };
}

const contextByCertificates = new Map<string, SecureContext>();

/** Naming any CA makes Node drop its default ones. Cached, because it parses them all and each connection needs it. */
function getSecureContext(ca: string | undefined, { cert, key }: Partial<ClientCertificate> = {}): SecureContext {
  return contextByCertificates.getOrInsertComputed(JSON.stringify([ca, cert, key]), () =>
    createSecureContext({ cert, key, ca: ca && [...getCACertificates("default"), ca] }),
  );
}
