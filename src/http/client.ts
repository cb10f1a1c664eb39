import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import { parseHttpUrl } from "../common/address.ts";
import { type Clock, sleep } from "../common/clock.ts";
import { Deadline } from "../common/deadline.ts";
import { InfrastructureError } from "../common/infrastructure-error.ts";
import { isObject } from "../common/json.ts";
import { getReducedTimeoutMs, LIMITS, TIMEOUTS_MS } from "../common/limits.ts";
import { findEndpoint } from "../protocol/endpoints.ts";
import { isStreamExpected } from "../traffic/body-parser.ts";
import { Exchange, type SentRequest, type StreamEvent } from "../traffic/exchange.ts";
import type { Attribution, ControlRequests } from "./attribution.ts";
import type { CircuitBreaker } from "./circuit-breaker.ts";
import { detectGatewayError, detectGatewayResponse } from "./gateway-detection.ts";
import { attributeKeyRejection } from "./key-detector.ts";
import { MemoryBudget, type MemoryUsage } from "./memory-budget.ts";
import { explainNetworkError, isConnectionReset, isConnectTimeout } from "./network-error.ts";
import type { ProxyDetector } from "./proxy-detector.ts";
import { readBody, readStream } from "./read-body.ts";
import { type ApiRequest, prepareRequest, type RequestDefaults } from "./request.ts";
import { computeRetryDelayMs, isSafeToRepeat, isThrottled } from "./throttling.ts";
import type { Transport } from "./transport.ts";

interface ClientSettings extends RequestDefaults {
  transport: Transport;
  clock: Clock;
  /** The timeout of one request, and the total retry time while the server is throttling. */
  requestTimeoutMs: number;
  retryTimeoutMs: number;
  /** Aborts every request. Its reason is an `InfrastructureError`. */
  abortSignal: AbortSignal;
  /** Every exchange is added as soon as its headers arrive. */
  exchanges: Exchange[];
  memoryUsage: MemoryUsage;
  /** Called with each completed exchange, before it is returned. */
  onExchange(exchange: Exchange): void;
  /** Called before each request is sent, and with each event of a stream before its watcher is. */
  onRequest?(request: SentRequest): void;
  onStreamEvent?(event: StreamEvent): void;
  /** Absent before and after the probes, when every request is tried. */
  circuitBreaker?: CircuitBreaker;
  /** Absent until discovery, whose response it compares others with. */
  proxyDetector?: ProxyDetector;
  probeId?: string;
}

/** For a request that starts a task, which has its own deadline and may stream events. */
interface TaskWatcher {
  signal: AbortSignal;
  onEvent(event: StreamEvent): void;
  /** The request is being sent, and may start a task unless `onThrottled` follows. */
  onSent(): void;
  onThrottled(): void;
  /** A proxy or the key caused a response below 500, so the request started no task. */
  onRejection(): void;
  /** Whether the request may be sent again after a 5xx, which may have started a task. */
  reserveRepeat(): boolean;
}

const REDIRECT_STATUSES = [301, 302, 303, 307, 308];
const IDEMPOTENT_METHOD = /^(GET|HEAD|OPTIONS|PUT|DELETE)$/;
/** A repeated write may get these because its first attempt took effect, so they are no evidence. */
const REPEATED_WRITE_STATUSES = [404, 409, 410, 412];
/** How many times in a row a probe continues with the response to a repeated request. */
const MAX_REPLACEMENT_COUNT = 2;

/** Sends requests and records exchanges. Returns any HTTP response; throws `InfrastructureError` if none arrives. */
export class Client {
  readonly settings: ClientSettings;
  private requestQueue = pLimit(LIMITS.concurrentRequests);

  constructor(settings: ClientSettings) {
    this.settings = settings;
    setMaxListeners(0, settings.abortSignal);
  }

  withSettings(changes: Partial<ClientSettings>): Client {
    return new Client({ ...this.settings, ...changes });
  }

  /** A client that records `probeId` on its exchanges, and shares this one's request queue. */
  withProbeId(probeId: string | undefined): Client {
    const client = this.withSettings({ probeId });
    client.requestQueue = this.requestQueue;
    return client;
  }

  async send(request: ApiRequest, watcher?: TaskWatcher): Promise<Exchange> {
    let exchange = await this.sendWithCircuitBreaker(request, watcher);
    for (
      let redirectCount = 0;
      request.followRedirects && REDIRECT_STATUSES.includes(exchange.status);
      redirectCount++
    ) {
      const redirectUrl = exchange.headers.location && parseHttpUrl(exchange.headers.location, exchange.request.url);
      if (!redirectUrl) break;
      if (redirectCount === LIMITS.redirects)
        throw createRequestError(exchange.request, "limit", `more than ${redirectCount} redirects`);
      exchange = await this.sendWithCircuitBreaker({ method: "GET", path: redirectUrl, key: request.key });
    }
    return exchange;
  }

  /** Repeats `request` with backoff until `predicate` is true or `timeoutMs` expires. Returns the last exchange. */
  async pollUntil(
    request: ApiRequest,
    predicate: (exchange: Exchange) => boolean | Promise<boolean>,
    timeoutMs: number,
  ): Promise<Exchange> {
    const { clock, abortSignal } = this.settings;
    const startedAt = clock.now();
    for (;;) {
      const exchange = await this.send(request);
      const waitedMs = clock.now() - startedAt;
      if ((await predicate(exchange)) || waitedMs >= timeoutMs) return exchange;
      await sleep(clock, computePollIntervalMs(exchange, waitedMs), abortSignal);
    }
  }

  private async sendWithCircuitBreaker(request: ApiRequest, watcher?: TaskWatcher): Promise<Exchange> {
    const { circuitBreaker, clock } = this.settings;
    const sentAt = clock.now();
    try {
      const exchange = await this.sendAttributed(request, watcher);
      circuitBreaker?.onResponse(getEndpointKey(request));
      return exchange;
    } catch (error) {
      throw circuitBreaker && error instanceof InfrastructureError
        ? await circuitBreaker.onError(getEndpointKey(request), sentAt, error)
        : error;
    }
  }

  /** Returns the server's own response. Throws if a proxy or the user's key caused the only one available. */
  private async sendAttributed(request: ApiRequest, watcher?: TaskWatcher): Promise<Exchange> {
    const { circuitBreaker } = this.settings;
    let exchange = await this.sendWithRetry(request, watcher);
    for (let replacementCount = 0; ; replacementCount++) {
      const attribution = await this.attributeExchange(exchange, request, watcher);
      if (!attribution) return exchange;
      const { kind, message, replacement } = attribution;
      const error = createRequestError(exchange.request, kind, message);
      if (kind !== "middlebox" || !request.allowsProxyRejection) circuitBreaker?.attributedErrors.push(error);
      // A 403 for a missing scope is the server's own response, so the audits still evaluate its envelope.
      exchange.isTruncated = kind !== "key_scope";
      // After a 5xx the first write may have taken effect, and the repeat's 404 or 409 would be misleading.
      const isUsable = exchange.status < 500 || request.method === "GET" || watcher !== undefined;
      if (replacement && isUsable && replacementCount < MAX_REPLACEMENT_COUNT) {
        exchange = replacement;
        continue;
      }
      if (replacement && !replacement.ok) replacement.isTruncated = true;
      if (!replacement && !exchange.ok && exchange.status < 500) watcher?.onRejection();
      if (kind === "key_rejected" && !replacement && exchange.request.credential === "first")
        circuitBreaker?.abortRun(error);
      throw error;
    }
  }

  private async attributeExchange(
    exchange: Exchange,
    request: ApiRequest,
    watcher?: TaskWatcher,
  ): Promise<Attribution | undefined> {
    const { proxyDetector, circuitBreaker, exchanges } = this.settings;
    const gatewayMessage = detectGatewayResponse(exchange);
    if (gatewayMessage) return { kind: "middlebox", message: gatewayMessage };
    // A repeat would use a new connection, so its result would not show who responded on this one.
    if (request.connectionName !== undefined) {
      exchange.isTruncated = !exchange.ok;
      return undefined;
    }
    const controlRequests: ControlRequests = {
      sendControl: (control) => this.withSettings({ circuitBreaker: undefined, exchanges: [] }).sendWithRetry(control),
      resendRequest: async ({ status }) => {
        const isWrite = request.method !== "GET" && request.method !== "HEAD";
        const isUnsafe = isWrite && (status < 400 || (status >= 500 && watcher?.reserveRepeat() === false));
        return isUnsafe ? undefined : this.sendWithRetry(request, watcher);
      },
    };
    // An error is no evidence until its sender is known: a control request may fail, or end after the audits start.
    const { isTruncated } = exchange;
    exchange.isTruncated ||= !exchange.ok;
    const attribution =
      (await proxyDetector?.attributeExchange(exchange, controlRequests)) ??
      (circuitBreaker && (await attributeKeyRejection(exchange, controlRequests, exchanges)));
    if (!attribution) exchange.isTruncated = isTruncated;
    return attribution;
  }

  private async sendWithRetry(request: ApiRequest, watcher?: TaskWatcher): Promise<Exchange> {
    const { clock, retryTimeoutMs, abortSignal } = this.settings;
    const startedAt = clock.now();
    for (let attempt = 0; ; attempt++) {
      const sendAttempt = (): Promise<Exchange> =>
        watcher ? this.sendOnce(request, watcher) : this.sendWithTimeout(request);
      const exchange = await (watcher || request.waitForRelease ? sendAttempt() : this.requestQueue(sendAttempt));
      if (!isThrottled(exchange) || request.retry === false) return exchange;
      if (isSafeToRepeat(exchange)) watcher?.onThrottled();
      if (exchange.errorCode === "quota_exhausted") {
        throw createRequestError(
          exchange.request,
          "quota",
          "the key's quota is exhausted. Raise it, or use another key",
        );
      }
      const delayMs = computeRetryDelayMs(exchange, attempt, clock.now());
      // A task's own deadline bounds its total retry delay.
      const waitedMs = watcher ? 0 : clock.now() - startedAt;
      if (!isSafeToRepeat(exchange) || waitedMs + delayMs > retryTimeoutMs) {
        const reason =
          detectGatewayError(exchange) ?? `the server is too busy (status ${exchange.status}). Run again later`;
        throw createRequestError(exchange.request, "congestion", reason);
      }
      await sleep(clock, delayMs, watcher?.signal ?? abortSignal);
    }
  }

  private async sendWithTimeout(request: ApiRequest): Promise<Exchange> {
    const { clock, abortSignal, requestTimeoutMs, retryTimeoutMs, circuitBreaker } = this.settings;
    const timeoutMs = circuitBreaker?.hasTimedOut
      ? Math.min(requestTimeoutMs, getReducedTimeoutMs(retryTimeoutMs))
      : requestTimeoutMs;
    const expiresAt = clock.now() + timeoutMs;
    const createTimeoutError = (): InfrastructureError =>
      new InfrastructureError("timeout", `no complete HTTP response within ${timeoutMs / 1000} s`);
    const deadline = new Deadline(clock, abortSignal, () => expiresAt, createTimeoutError);
    const sendAttempt = (): Promise<Exchange> => this.sendOnce(request, { signal: deadline.signal });
    try {
      return await sendAttempt();
    } catch (error) {
      if (!IDEMPOTENT_METHOD.test(request.method) || !isConnectionReset((error as Error).cause)) throw error;
      const repeat = await sendAttempt();
      if (request.method === "GET" || !REPEATED_WRITE_STATUSES.includes(repeat.status)) return repeat;
      repeat.isTruncated = true;
      throw error;
    } finally {
      deadline.clear();
    }
  }

  private async sendOnce(
    request: ApiRequest,
    watcher: Partial<TaskWatcher> & Pick<TaskWatcher, "signal">,
  ): Promise<Exchange> {
    const { transport, clock, exchanges, memoryUsage, circuitBreaker, onExchange } = this.settings;
    const { signal, onEvent } = watcher;
    circuitBreaker?.requireUsableEndpoint(getEndpointKey(request));
    const sentRequest = prepareRequest(request, this.settings, clock.now());
    const { origin } = new URL(sentRequest.url);
    const path = sentRequest.url.replace(/^\w+:\/\/[^/]*|#.*$/g, "") || "/";
    const memoryBudget = new MemoryBudget(memoryUsage);
    let exchange: Exchange | undefined;
    try {
      signal.throwIfAborted();
      const { method, headers, body } = sentRequest;
      watcher.onSent?.();
      this.settings.onRequest?.(sentRequest);
      const { waitForRelease, capitalizesHeaderNames, connectionName } = request;
      const wireOptions = { waitForRelease, capitalizesHeaderNames, connectionName };
      const wireRequest = { method, origin, path, headers, body, signal, ...wireOptions };
      const wireResponse = await transport.send(wireRequest).catch((error) => {
        if (isConnectTimeout(error)) return transport.send(wireRequest);
        throw error;
      });
      exchange = new Exchange(exchanges.length, sentRequest, wireResponse.status, wireResponse.headers, clock.now());
      exchange.probeId = this.settings.probeId;
      exchanges.push(exchange);
      const emitEvent = (event: StreamEvent): void => {
        this.settings.onStreamEvent?.(event);
        onEvent?.(event);
      };
      if (isStreamExpected(exchange) && onEvent)
        await readStream(exchange, wireResponse.body, memoryBudget, clock, emitEvent);
      else await readBody(exchange, wireResponse.body, memoryBudget);
      onExchange(exchange);
      return exchange;
    } catch (error) {
      const cause = signal.aborted ? signal.reason : error;
      if (exchange?.stream)
        exchange.stream.closeReason = signal.aborted || cause instanceof InfrastructureError ? "abandoned" : "reset";
      // A stream that either side closed early is still evidence; a truncated body is not.
      if (exchange?.stream && !(cause instanceof InfrastructureError) && (signal.aborted || exchange.events.length > 0))
        return exchange;
      if (exchange && (!exchange.stream || cause === error)) discardBody(exchange, memoryBudget);
      if (cause instanceof InfrastructureError) throw createRequestError(sentRequest, cause.kind, cause.message);
      throw createRequestError(sentRequest, signal.aborted ? "stopped" : "network", explainNetworkError(cause), cause);
    } finally {
      if (exchange) exchange.endedAt = clock.now();
    }
  }
}

/** The run retains every read, so frequent reads of a large body would reach its memory limit before the timeout. */
function computePollIntervalMs({ bytes }: Exchange, waitedMs: number): number {
  return bytes.length > LIMITS.frequentPollBytes
    ? Math.min(TIMEOUTS_MS.minPollInterval + waitedMs / 2, TIMEOUTS_MS.maxLargeBodyPollInterval)
    : Math.min(TIMEOUTS_MS.minPollInterval + waitedMs / 8, TIMEOUTS_MS.maxPollInterval);
}

/** Frees the memory of a truncated exchange. A stream keeps its first event, which has the response id. */
function discardBody(exchange: Exchange, memoryBudget: MemoryBudget): void {
  exchange.isTruncated = true;
  exchange.bytes = Buffer.alloc(0);
  exchange.stream?.events.splice(1);
  exchange.stream?.nonJsonMessages.splice(0);
  memoryBudget.releaseAll();
}

/** Streaming counts as a separate endpoint: it may fail while blocking tasks work. */
function getEndpointKey({ method, path, json }: ApiRequest): string {
  const route = path instanceof URL ? `${method} ${path.origin}` : findEndpoint(method, path)?.route;
  return `${route ?? `${method} ${path}`}${isObject(json) && json.stream === true ? " (stream)" : ""}`;
}

function createRequestError(
  request: SentRequest,
  kind: InfrastructureError["kind"],
  message: string,
  cause?: unknown,
): InfrastructureError {
  if (kind === "stopped") return new InfrastructureError(kind, message);
  return new InfrastructureError(
    kind,
    `${request.endpoint?.route ?? `${request.method} ${request.path}`}: ${message}`,
    { cause },
  );
}
