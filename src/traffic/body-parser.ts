/** Parses the body of an HTTP response into its `Exchange`, for the live client and for every kind of capture. */
import { createParser, type EventSourceParser } from "eventsource-parser";
import { isObject } from "../common/json.ts";
import { createLimitError, LIMITS } from "../common/limits.ts";
import { type EventStream, type Exchange, StreamEvent } from "./exchange.ts";

const UTF8 = new TextDecoder();
const MAX_RETAINED_STREAM_BYTES = 256 * 1024;
/** An endpoint without a schema may send a small JSON body under any media type. */
const MAX_PARSED_DOWNLOAD_BYTES = 128 * 1024;

/** Returns undefined if `text` is not JSON, and throws if it exceeds a limit. */
export type JsonParser = (text: string) => unknown;

/** Each method throws `InfrastructureError` if the body exceeds a limit. */
export interface BodyParser {
  write(chunk: Uint8Array, arrivedAt: number): void;
  /** The sender finished the body. */
  end(): void;
  /** The body was cut. Its last, incomplete message is discarded. */
  abort(): void;
}

export function isStreamExpected(exchange: Exchange): boolean {
  return (
    exchange.ok &&
    (exchange.mediaType === "text/event-stream" || exchange.requestJson.getField("stream").value === true)
  );
}

export function isFileBody(exchange: Exchange): boolean {
  return exchange.ok && !exchange.request.endpoint?.schema && !exchange.mediaType?.endsWith("json");
}

/** Reads a JSON body or a file into `exchange.bytes` and `exchange.value`. */
export function createDocumentParser(exchange: Exchange, parseJson: JsonParser): BodyParser {
  const isFile = isFileBody(exchange);
  const limit = isFile ? LIMITS.downloadBytes : LIMITS.jsonBytes;
  const chunks: Uint8Array[] = [];
  let byteCount = 0;
  return {
    write(chunk) {
      byteCount += chunk.length;
      if (byteCount > limit) throw createLimitError("the body", limit, "bytes");
      chunks.push(chunk);
    },
    end() {
      exchange.bytes = Buffer.concat(chunks);
      if (!isFile || byteCount <= MAX_PARSED_DOWNLOAD_BYTES) exchange.value = parseJson(UTF8.decode(exchange.bytes));
    },
    abort() {},
  };
}

/** Reads Server-Sent Events into `exchange.stream`. A plain JSON body is stored in `exchange.value` instead. */
export class StreamParser implements BodyParser {
  private readonly exchange: Exchange;
  private readonly stream: EventStream;
  private readonly parseJson: JsonParser;
  private readonly parser: EventSourceParser;
  private readonly decoder = new TextDecoder();
  private readonly initialChunks: Uint8Array[] = [];
  private byteCount = 0;

  constructor(exchange: Exchange, parseJson: JsonParser, onEvent?: (event: StreamEvent) => void) {
    const stream: EventStream = {
      events: [],
      nonJsonMessages: [],
      isUnterminated: false,
      isLastMessageJson: false,
      longestSilenceMs: 0,
      lastChunkAt: exchange.headersReceivedAt,
      closeReason: "open",
    };
    exchange.stream = stream;
    this.exchange = exchange;
    this.stream = stream;
    this.parseJson = parseJson;
    this.parser = createParser({
      maxBufferSize: LIMITS.eventCharacters,
      onEvent: ({ data }) => {
        if (this.countMessages() >= LIMITS.streamEvents)
          throw createLimitError("the stream", LIMITS.streamEvents, "events");
        const value = parseJson(data);
        stream.isLastMessageJson = isObject(value);
        if (!isObject(value)) return void stream.nonJsonMessages.push(data);
        const event = new StreamEvent(value, exchange, stream.events.length, stream.lastChunkAt);
        stream.events.push(event);
        onEvent?.(event);
      },
      onError(error) {
        if (error.type === "max-buffer-size-exceeded")
          throw createLimitError("an event", LIMITS.eventCharacters, "characters");
      },
    });
  }

  write(chunk: Uint8Array, arrivedAt: number): void {
    const { stream } = this;
    stream.longestSilenceMs = Math.max(stream.longestSilenceMs, arrivedAt - stream.lastChunkAt);
    stream.lastChunkAt = arrivedAt;
    this.exchange.endedAt = arrivedAt;
    if (this.byteCount < MAX_RETAINED_STREAM_BYTES) this.initialChunks.push(chunk);
    this.byteCount += chunk.length;
    if (this.byteCount > LIMITS.streamBytes) throw createLimitError("the stream", LIMITS.streamBytes, "bytes");
    this.parser.feed(this.decoder.decode(chunk, { stream: true }));
  }

  end(): void {
    const { exchange, stream } = this;
    this.abort();
    const terminatedMessageCount = this.countMessages();
    // Three line feeds, because the first may complete a final CR.
    this.parser.feed("\n\n\n");
    stream.isUnterminated = this.countMessages() > terminatedMessageCount;
    stream.closeReason = "closed";
    if (this.countMessages() === 0) exchange.value = this.parseJson(exchange.text);
    if (exchange.isPresent) exchange.stream = undefined;
  }

  abort(): void {
    this.exchange.bytes = Buffer.concat(this.initialChunks);
  }

  private countMessages(): number {
    return this.stream.events.length + this.stream.nonJsonMessages.length;
  }
}
