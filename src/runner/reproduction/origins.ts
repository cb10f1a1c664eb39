/** Finds the server-generated values in a request, and the HTTP response that each came from. */
import { decodeSegment, parseHttpUrl } from "../../common/address.ts";
import type { Exchange, SentRequest } from "../../traffic/exchange.ts";
import { iterateReferences, type ObjectReference, parseObjectPath } from "../../traffic/object-references.ts";

/** Where a value was first returned. A new run of the same requests returns another value there. */
export interface ValueOrigin {
  value: string;
  exchange: Exchange;
  /** The path in the body or in an event. Undefined for the ETag header. */
  path: (string | number)[] | undefined;
}

/** A shorter value could occur in a request by coincidence. */
const MIN_VALUE_LENGTH = 8;
/** A shorter cursor, such as an offset, is indexed with this prefix. */
export const CURSOR_PARAMETER = "cursor=";
const MAX_DEPTH = 12;
const GENERATED_FIELD = /(^|_)(id|cursor|url|blob)$|Id$/;

export class OriginIndex {
  private readonly originByValue = new Map<string, ValueOrigin>();
  private readonly originsByRequest = new Map<SentRequest, ValueOrigin[]>();

  constructor(exchanges: readonly Exchange[], isCreatedByRun: (id: string) => boolean) {
    const constants = new Set<string>();
    // A listing may show an object before the response to its create arrives, so writes are indexed first.
    const createExchanges = exchanges.filter(isCreate);
    for (const exchange of createExchanges) {
      for (const origin of iterateOrigins(exchange))
        if (isCreatedByRun(origin.value) && !hasSentValue(exchange.request, origin.value)) this.addOrigin(origin);
    }
    for (const exchange of exchanges.filter(({ ok }) => ok)) {
      for (const origin of iterateOrigins(exchange)) {
        if (constants.has(origin.value) || this.originByValue.has(origin.value)) continue;
        if (this.isGenerated(origin)) this.addOrigin(origin);
        else constants.add(origin.value);
      }
    }
  }

  findOrigin(value: string): ValueOrigin | undefined {
    return this.originByValue.get(value);
  }

  /** The origins of the values in the URL, the headers and the body of `request`. */
  listSentOrigins(request: SentRequest): ValueOrigin[] {
    return this.originsByRequest.getOrInsertComputed(request, () => {
      const link = request.isLink ? this.findOrigin(request.url) : undefined;
      const texts = [link ? "" : request.path, request.headers["if-match"] ?? "", getBodyText(request)];
      const queryValues = URL.parse(request.url)?.searchParams.values() ?? [];
      const values = [...texts.flatMap(listTokens), ...(link ? [request.url] : queryValues), texts[1] ?? ""];
      return [...new Set(values.flatMap((value) => this.findOrigin(value) ?? []))];
    });
  }

  private addOrigin(origin: ValueOrigin): void {
    this.originByValue.getOrInsert(origin.value, origin);
  }

  /** Whether the value belongs to an object of the run or to a page of a listing, unlike the id of a user's harness. */
  private isGenerated(origin: ValueOrigin): boolean {
    const { value, exchange } = origin;
    const { request } = exchange;
    if (hasSentValue(request, value) || (exchange.route === undefined && !request.isLink)) return false;
    if (isCursorOrigin(origin)) return true;
    return isCreate(exchange) || listTokens(request.path).some((token) => this.findOrigin(token) !== undefined);
  }
}

export function isLinkOrigin({ path }: ValueOrigin): boolean {
  return `${path?.at(-1)}`.endsWith("url");
}

export function isCursorOrigin({ path }: ValueOrigin): boolean {
  return `${path?.at(-1)}`.endsWith("cursor");
}

/** The objects that `request` names in its path or its body. */
export function listNamedObjects({ path, json }: SentRequest): ObjectReference[] {
  const { kind, id } = parseObjectPath(path);
  return [...(kind && id ? [{ kind, id }] : []), ...iterateReferences(json)];
}

/** Whether the request is a POST to a collection such as /v1/harnesses. */
export function isCreateRequest({ method, path, isLink }: SentRequest): boolean {
  const { kind, id } = parseObjectPath(path);
  return method === "POST" && !isLink && kind !== undefined && id === undefined;
}

function isCreate({ request, ok }: Exchange): boolean {
  return ok && isCreateRequest(request);
}

export function getBodyText({ body }: SentRequest): string {
  return typeof body === "string" ? body : "";
}

/** The parts of `text` that may be an id. */
export function listTokens(text: string): string[] {
  return (text.match(/[\w.~%=-]{8,400}/g) ?? []).flatMap((token) => [decodeSegment(token), ...token.split(/[=.]/)]);
}

function hasSentValue(request: SentRequest, value: string): boolean {
  return request.path.includes(value) || getBodyText(request).includes(value);
}

function* iterateOrigins(exchange: Exchange): Generator<ValueOrigin> {
  function* visitJson(json: unknown, path: (string | number)[]): Generator<ValueOrigin> {
    if (typeof json === "string") {
      const field = `${path.at(-1)}`;
      const prefix = field.endsWith("cursor") && json.length < MIN_VALUE_LENGTH ? CURSOR_PARAMETER : "";
      const value = field.endsWith("url") ? parseHttpUrl(json, exchange.request.url)?.href : prefix + json;
      if (value && value.length >= MIN_VALUE_LENGTH && GENERATED_FIELD.test(field)) yield { value, exchange, path };
    } else if (typeof json === "object" && json !== null && path.length < MAX_DEPTH) {
      for (const [key, member] of Array.isArray(json) ? json.entries() : Object.entries(json))
        yield* visitJson(member, [...path, key]);
    }
  }
  for (const document of [exchange, ...exchange.responseEvents]) yield* visitJson(document.value, []);
  if (exchange.headers.etag) yield { value: exchange.headers.etag, exchange, path: undefined };
}
