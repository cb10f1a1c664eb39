import type { Endpoint } from "../protocol/endpoints.ts";
import { type Evidence, hasPlaceholder, type StreamCloseReason } from "./evidence.ts";
import { DerivedValue, ObservedValue, type ValueLocation } from "./observed-value.ts";
import type { RequestBody } from "./segmented-body.ts";

/** The API key that a request carries. `other` is a token that the probe chose. */
export type Credential = "first" | "second" | "none" | "other";

export interface SentRequest {
  method: string;
  url: string;
  /** The path and query below the base URL; for a link that leaves the API, the whole URL. */
  path: string;
  endpoint: Endpoint | undefined;
  /** Whether the request follows a link from the server (a share, a download) instead of calling the API. */
  isLink: boolean;
  credential: Credential;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body: RequestBody | undefined;
  /** The body before it was written as JSON. */
  json: unknown;
  sentAt: number;
}

/** A request and its HTTP response. `value` is the parsed body, or undefined if the body is not JSON. */
export class Exchange extends ObservedValue {
  readonly id: number;
  readonly request: SentRequest;
  readonly status: number;
  /** Names are in lower case. */
  readonly headers: Record<string, string>;
  readonly headersReceivedAt: number;
  value: unknown;
  readonly location: ValueLocation = { exchange: this, path: [] };
  /** The body; of a stream, only its beginning. */
  bytes: Buffer = Buffer.alloc(0);
  stream: EventStream | undefined;
  /** Whether the HTTP response is incomplete, and so cannot be evaluated. */
  isTruncated = false;
  /** How long its request had been repeated, if it is the last read of a poll that expired. */
  waitedMs: number | undefined;
  /** Whether that poll got the short wait instead of the task timeout. */
  isWaitShortened = false;
  /** The probe that sent the request; undefined for discovery and cleanup. */
  probeId: string | undefined;
  endedAt: number;
  /** What its capture lacks. Undefined in a live run. */
  missingEvidence: Set<Evidence> | undefined;

  constructor(
    id: number,
    request: SentRequest,
    status: number,
    headers: Record<string, string>,
    headersReceivedAt: number,
  ) {
    super();
    this.id = id;
    this.request = request;
    this.status = status;
    this.headers = headers;
    this.headersReceivedAt = headersReceivedAt;
    this.endedAt = headersReceivedAt;
  }

  get ok(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  /** The endpoint's template, such as `GET /v1/responses/{response_id}`. */
  get route(): string | undefined {
    return this.request.endpoint?.route;
  }

  get text(): string {
    return this.bytes.toString();
  }

  get mediaType(): string | undefined {
    return this.headers["content-type"]?.split(";")[0]?.trim().toLowerCase();
  }

  get errorCode(): string | undefined {
    return this.getField("error.code").string;
  }

  /** The request's JSON body, as an `ObservedValue`. */
  get requestJson(): ObservedValue {
    return new DerivedValue(this.request.json, { exchange: this, within: "request", path: [] });
  }

  get events(): StreamEvent[] {
    return this.stream?.events ?? [];
  }

  /** The events that carry a response object: a few, however long the stream is. */
  get responseEvents(): StreamEvent[] {
    return this.events.filter((event) => event.value.response !== undefined);
  }

  /** Each response object that it may hold: the body, and those of its events. */
  get responses(): ObservedValue[] {
    return [this, ...this.responseEvents.map((event) => event.getField("response"))];
  }

  /** Whether redaction may have written `value`, which is then no evidence of what the server sent. */
  isMaskedValue(value: unknown): boolean {
    if (value === 0) return this.missingEvidence?.has("values") === true;
    // A masked key in an error message is still evidence that the server echoed it.
    return (
      typeof value === "string" &&
      this.missingEvidence?.has("unmaskedContent") === true &&
      hasPlaceholder(value, this.ok)
    );
  }

  getHeader(name: string): ObservedValue {
    return new DerivedValue(this.headers[name.toLowerCase()], { exchange: this, within: `header ${name}`, path: [] });
  }
}

export interface EventStream {
  /** Messages whose data is a JSON object. */
  events: StreamEvent[];
  /** The data of all other messages, `[DONE]` among them. */
  nonJsonMessages: string[];
  /** Whether the last message lacked the blank line that closes it. It is in `events` all the same. */
  isUnterminated: boolean;
  isLastMessageJson: boolean;
  longestSilenceMs: number;
  /** The arrival time of the last chunk. */
  lastChunkAt: number;
  closeReason: StreamCloseReason;
}

const TERMINAL_EVENTS = ["response.completed", "response.incomplete", "response.failed"];

export class StreamEvent extends ObservedValue {
  readonly value: Record<string, unknown>;
  private readonly exchange: Exchange;
  /** Its position in the stream, from 0. */
  readonly index: number;
  readonly arrivedAt: number;
  readonly type: string;

  constructor(value: Record<string, unknown>, exchange: Exchange, index: number, arrivedAt: number) {
    super();
    this.value = value;
    this.exchange = exchange;
    this.index = index;
    this.arrivedAt = arrivedAt;
    this.type = typeof value.type === "string" ? value.type : "";
  }

  get isTerminal(): boolean {
    return TERMINAL_EVENTS.includes(this.type);
  }

  get location(): ValueLocation {
    return { exchange: this.exchange, within: `event ${this.index} (${this.type})`, path: [] };
  }
}
