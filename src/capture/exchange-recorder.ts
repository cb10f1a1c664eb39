import type { IncomingMessage } from "node:http";
import type { Transform } from "node:stream";
import { finished } from "node:stream/promises";
import type { Clock } from "../common/clock.ts";
import { LIMITS } from "../common/limits.ts";
import { createContentDecoder } from "../http/content-coding.ts";
import { isFileBody, isStreamExpected } from "../traffic/body-parser.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { CapturedBody } from "./captured-body.ts";
import { createCapturedExchange, normalizeHeaders } from "./captured-exchange.ts";
import { type ExchangeObserver, listHeaderPairs } from "./forward.ts";

/** No audit reads a file to its end. */
const MAX_FILE_BYTES = 256 * 1024;

/** Builds the `Exchange` of one request from the bytes that the proxy forwards. */
export class ExchangeRecorder implements ExchangeObserver {
  private readonly completion = Promise.withResolvers<Exchange>();
  /** Resolves when the exchange has ended. */
  readonly recorded = this.completion.promise;
  private readonly id: number;
  private readonly request: IncomingMessage;
  private readonly url: string;
  private readonly clock: Clock;
  private readonly sentAt: number;
  /** Undefined once the body is known to be unusable. */
  private requestChunks: Buffer[] | undefined;
  private requestByteCount = 0;
  private responseByteCount = 0;
  private exchange: Exchange | undefined;
  private body: CapturedBody | undefined;
  private decoder: Transform | undefined;

  constructor(id: number, request: IncomingMessage, url: string, clock: Clock) {
    this.clock = clock;
    this.sentAt = clock.now();
    this.id = id;
    this.request = request;
    this.url = url;
    const { "content-encoding": coding, "content-type": type = "" } = request.headers;
    this.requestChunks = coding || /^multipart\/|zip|tar|octet-stream/.test(type) ? undefined : [];
  }

  onRequestData(chunk: Buffer): void {
    this.requestByteCount += chunk.length;
    if (this.requestByteCount > LIMITS.jsonBytes) this.requestChunks = undefined;
    this.requestChunks?.push(chunk);
  }

  onResponse(response: IncomingMessage): void {
    const exchange = this.createExchange(response.statusCode ?? 0, normalizeHeaders(listHeaderPairs(response)));
    const body = new CapturedBody(exchange, isStreamExpected(exchange));
    const contentEncoding = exchange.headers["content-encoding"] ?? "identity";
    this.body = body;
    this.decoder = createContentDecoder(contentEncoding);
    this.decoder?.on("data", (chunk) => this.writeDecoded(chunk)).on("error", () => body.discard());
    if (!this.decoder && contentEncoding !== "identity") body.discard();
  }

  onResponseData(chunk: Buffer): void {
    if (this.decoder) this.decoder.write(chunk);
    else this.writeDecoded(chunk);
  }

  onEnd(closeReason: Parameters<ExchangeObserver["onEnd"]>[0]): void {
    const endedAt = this.clock.now();
    const exchange = this.exchange ?? this.createExchange(0, {});
    exchange.isTruncated = exchange.status === 0;
    const completeExchange = (): void => {
      this.body?.end(closeReason, Math.max(endedAt, exchange.endedAt));
      this.completion.resolve(exchange);
    };
    if (this.decoder) finished(this.decoder.end()).then(completeExchange, completeExchange);
    else completeExchange();
  }

  private writeDecoded(chunk: Buffer): void {
    const { exchange } = this;
    const isFile = exchange && !exchange.stream && isFileBody(exchange);
    if (!isFile || this.responseByteCount < MAX_FILE_BYTES) this.body?.write(chunk, this.clock.now());
    this.responseByteCount += chunk.length;
    // A small compressed body may expand without bound.
    if (this.responseByteCount > LIMITS.streamBytes) this.decoder?.destroy();
  }

  private createExchange(status: number, headers: Record<string, string>): Exchange {
    const { request, requestChunks } = this;
    const requestBody = request.complete && requestChunks ? Buffer.concat(requestChunks) : undefined;
    this.requestChunks = undefined;
    this.exchange = createCapturedExchange(this.id, {
      method: request.method ?? "",
      url: this.url,
      requestHeaders: normalizeHeaders(listHeaderPairs(request)),
      requestBody,
      sentAt: this.sentAt,
      status,
      headers,
      headersReceivedAt: this.clock.now(),
      missingEvidence: requestBody ? [] : ["requestBody"],
    });
    return this.exchange;
  }
}
