import { type Clock, systemClock } from "../common/clock.ts";
import { InfrastructureError } from "../common/infrastructure-error.ts";
import { TIMEOUTS_MS } from "../common/limits.ts";
import { UserError } from "../common/user-error.ts";
import { OwnershipLedger } from "../driver/ownership.ts";
import { Client } from "../http/client.ts";
import { MASKED_PLACEHOLDER, SecretRedactor } from "../http/secrets.ts";
import { recordExchangeSecrets } from "../http/served-secrets.ts";
import type { Transport } from "../http/transport.ts";
import { getHeaderVariable, KEY_VARIABLES } from "../report/curl.ts";
import type { RedactionContext } from "../report/redact.ts";
import type { Exchange } from "../traffic/exchange.ts";
import type { RunEvent } from "./events.ts";
import { type RunOptions, resolveSettings, type Settings } from "./options.ts";

const MAX_ERROR_LENGTH = 1_000;

/** `prove` replaces the transport and the clock, to run in process and in simulated time. */
export interface RuntimeOverrides {
  transport?: Transport;
  clock?: Clock;
  /** Called with the run's traffic once it has ended. */
  onTraffic?(traffic: RunTraffic): void;
}

export interface RunTraffic {
  exchanges: readonly Exchange[];
  /** These tell the server from a proxy, or prove ownership. No check evaluates them. */
  controlExchanges: readonly Exchange[];
  redaction: RedactionContext;
}

export interface Connection {
  settings: Settings;
  client: Client;
  clock: Clock;
  secrets: SecretRedactor;
  ownership: OwnershipLedger;
  startedAt: number;
  emitEvent(event: RunEvent): void;
}

/** Calls `callback` with a connection to the target, then closes it. Secrets in expected errors are masked. */
export async function runWithConnection<T>(
  options: RunOptions,
  overrides: RuntimeOverrides,
  callback: (connection: Connection) => Promise<T>,
): Promise<T> {
  const settings = await resolveSettings(options);
  const { clock = systemClock } = overrides;
  const startedAt = clock.now();
  const transport =
    overrides.transport ??
    (await import("../http/network.ts")).createNetworkTransport(settings.ca, settings.clientCertificate);

  const abortController = new AbortController();
  const onInterrupt = (): void => abortController.abort(new InfrastructureError("stopped", "The run was interrupted"));
  if (settings.signal?.aborted) onInterrupt();
  settings.signal?.addEventListener("abort", onInterrupt);

  const ownership = new OwnershipLedger();
  const secrets = createSecretRedactor(settings, ownership);
  const { baseUrl, apiKey, secondApiKey, headers, taskTimeoutMs } = settings;
  const controlExchanges: Exchange[] = [];
  const client: Client = new Client({
    baseUrl,
    apiKey,
    secondApiKey,
    headers,
    transport,
    clock,
    requestTimeoutMs: Math.max(TIMEOUTS_MS.minRequest, Math.min(TIMEOUTS_MS.request, taskTimeoutMs)),
    retryTimeoutMs: taskTimeoutMs,
    abortSignal: abortController.signal,
    exchanges: [],
    memoryUsage: { raw: 0, parsed: 0 },
    onRequest: (request) => ownership.recordRequest(request),
    onStreamEvent: (event) => ownership.recordEvent(event),
    onExchange(exchange) {
      if (client.settings.exchanges[exchange.id] !== exchange) controlExchanges.push(exchange);
      ownership.recordExchange(exchange);
      recordExchangeSecrets(exchange, secrets);
    },
  });
  try {
    const result = await callback({
      settings,
      client,
      clock,
      secrets,
      ownership,
      startedAt,
      emitEvent: (event) => settings.onEvent?.(event),
    });
    const redaction = { secrets, secretHeaders: Object.keys(headers) };
    overrides.onTraffic?.({ exchanges: client.settings.exchanges, controlExchanges, redaction });
    return result;
  } catch (error) {
    const isExpected = error instanceof UserError || error instanceof InfrastructureError;
    throw isExpected ? new UserError(secrets.maskAndTruncate(error.message, MAX_ERROR_LENGTH)) : error;
  } finally {
    settings.signal?.removeEventListener("abort", onInterrupt);
    abortController.abort(new InfrastructureError("stopped", "The run has ended"));
    await transport.close();
  }
}

function createSecretRedactor(
  { url, apiKey, secondApiKey, headers, pluginMcpUrl }: Settings,
  ownership: OwnershipLedger,
): SecretRedactor {
  const secrets = new SecretRedactor((id) => ownership.isCreatedByRun(id));
  secrets.add(apiKey, KEY_VARIABLES.first);
  secrets.add(secondApiKey, KEY_VARIABLES.second);
  for (const [name, value] of Object.entries(headers)) {
    secrets.add(value, getHeaderVariable(name));
    // A server may echo just the token of `Bearer token`, or of one cookie.
    for (const part of value.split(";")) secrets.add(/^[\w.-]+[ =](\S+)$/.exec(part.trim())?.[1], MASKED_PLACEHOLDER);
  }
  secrets.add(URL.parse(url)?.password, MASKED_PLACEHOLDER);
  // The run sends this query, but did not choose it.
  for (const value of URL.parse(pluginMcpUrl ?? "")?.searchParams.values() ?? [])
    secrets.add(value, MASKED_PLACEHOLDER);
  return secrets;
}
