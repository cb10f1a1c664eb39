/** Applies the allow-list of `traffic/visibility.ts` to values and exchanges. Nothing is truncated here. */

import { isUtf8 } from "node:buffer";
import { isObject, parseJson } from "../common/json.ts";
import { WITHHELD_PLACEHOLDER } from "../http/provenance.ts";
import { MASKED_PLACEHOLDER, type SecretRedactor } from "../http/secrets.ts";
import { isProtocolTerm } from "../protocol/terms.ts";
import type { Exchange, SentRequest } from "../traffic/exchange.ts";
import type { ValueLocation } from "../traffic/observed-value.ts";
import { SegmentedBody } from "../traffic/segmented-body.ts";
import {
  isBodyVisible,
  isErrorFieldVisible,
  isHeaderVisible,
  isPublicHeader,
  isValueVisible,
} from "../traffic/visibility.ts";
import { getHeaderVariable, KEY_VARIABLES } from "./curl.ts";

type ValuePath = ValueLocation["path"];

/** Below these fields, at any depth, a foreign value is a credential, which is withheld even if it is at fault. */
const CREDENTIAL_FIELDS: ValuePath = ["auth", "headers", "env"];
const CONVERSATION_FIELD =
  /^(text|delta|arguments|output|output_text|content|summary|refusal|prompt|title|instructions|user|assistant)$/;

export interface RedactionContext {
  /** Holds the keys and the ownership predicate. */
  secrets: SecretRedactor;
  /** The names of the user's own headers, whose values are secret whatever their length. */
  secretHeaders: string[];
}

export interface RedactedExchange {
  request: { url: string; headers: Record<string, string>; body: string | Buffer | SegmentedBody | undefined };
  headers: Record<string, string>;
  body: string;
  /** The data of `exchange.events[index]`, as JSON text. */
  getEventData(index: number): string;
}

interface ValueOptions {
  isVisible: boolean;
  /** Scalars at these paths are printed even if they are foreign. */
  offendingPaths?: ValuePath[];
  /** Set if the value is the body of this exchange or one of its events, and so may hold an error envelope. */
  exchange?: Exchange;
}

/**
 * A copy of `json` with only the shape of what is not visible: strings become `…`, numbers 0, and keys that UHP does
 * not define `…1`, `…2`.
 */
export function redactValue(json: unknown, secrets: SecretRedactor, options: ValueOptions): unknown {
  const { provenance, isCreatedByRun } = secrets;
  const { exchange } = options;

  function redactNode(value: unknown, isParentVisible: boolean, paths: ValuePath[], depth: number): unknown {
    const isVisible = isValueVisible(value, isParentVisible, isCreatedByRun);
    const isOffending = paths.some((path) => path.length === depth);
    if (typeof value === "number" && !isVisible && !isOffending) return 0;
    // A smaller number equals a key by coincidence.
    if (typeof value === "number")
      return value >= 10_000 && secrets.keys.has(`${value}`) ? secrets.maskServerKeys(`${value}`) : value;
    if (typeof value === "string")
      return isOffending && !isVisible && !isSerializedContainer(value)
        ? secrets.maskServerKeys(value)
        : redactString(value, isVisible);
    const getPathsBelow = (key: string | number): ValuePath[] => paths.filter((path) => `${path[depth]}` === `${key}`);
    if (Array.isArray(value))
      return value.map((item, index) => redactNode(item, isVisible, getPathsBelow(index), depth + 1));
    if (!isObject(value)) return value;
    const members = Object.entries(value).map(([key, member], index) => {
      const pathsBelow = getPathsBelow(key);
      const name = pathsBelow.length > 0 ? secrets.maskServerKeys(key) : redactString(key, isVisible);
      const isEnvelope = exchange !== undefined && isErrorFieldVisible(key, depth, exchange, isCreatedByRun);
      const revealedPaths = !isVisible && CREDENTIAL_FIELDS.includes(key) ? [] : pathsBelow;
      return [
        name === WITHHELD_PLACEHOLDER ? name + (index + 1) : name,
        redactNode(member, isVisible || isEnvelope, revealedPaths, depth + 1),
      ];
    });
    return Object.fromEntries(members);
  }

  function redactString(text: string, isVisible: boolean): string {
    const isAllowed = isVisible ? !provenance.isForeignContent(text) : provenance.isPublic(text);
    return isAllowed ? secrets.maskServerText(text) : WITHHELD_PLACEHOLDER;
  }

  return redactNode(json, options.isVisible, options.offendingPaths ?? [], 0);
}

/** Whether the scalar at `location` may be printed as the offending field of a foreign object. */
export function isDisclosable({ within, path }: ValueLocation): boolean {
  if (within?.startsWith("header ")) return within.toLowerCase() !== "header set-cookie";
  return path.length > 0 && !path.some((key) => CREDENTIAL_FIELDS.includes(key));
}

/** In a capture, a string at `location` is someone's conversation, which is withheld even if it is at fault. */
export function isCapturedConversation({ exchange, path }: ValueLocation): boolean {
  const field = path.findLast((key) => !/^\d+$/.test(`${key}`));
  return exchange.missingEvidence !== undefined && CONVERSATION_FIELD.test(`${field}`);
}

/** Whether `text` is an object or array that the server serialized twice, and so is more than one field. */
export function isSerializedContainer(text: string): boolean {
  return /^\s*[[{]/.test(text);
}

/** What may be printed of `exchange`. `locations` are the offending fields of findings, in any exchange. */
export function redactExchange(
  exchange: Exchange,
  context: RedactionContext,
  locations: ValueLocation[] = [],
): RedactedExchange {
  const { secrets } = context;
  // A stream that the suite abandoned has not been recorded yet.
  secrets.recordExchange(exchange);
  const offendingLocations = locations.filter(
    (location) => location.exchange === exchange && isDisclosable(location) && !isCapturedConversation(location),
  );
  const isVisible = isBodyVisible(exchange, secrets.isCreatedByRun);
  const redactJson = (json: unknown, within?: string): string => {
    const offendingPaths = offendingLocations.filter((location) => location.within === within).map(({ path }) => path);
    return JSON.stringify(redactValue(json, secrets, { isVisible, offendingPaths, exchange }));
  };
  const headers = Object.entries(exchange.headers).map(([name, value]) => {
    const isOffending = offendingLocations.some(({ within }) => within?.toLowerCase() === `header ${name}`);
    const isAllowed = isOffending || isHeaderVisible(name, exchange, secrets.isCreatedByRun);
    return [
      isPublicHeader(name) ? name : secrets.maskServerKeys(name),
      isAllowed ? secrets.maskServerText(value) : WITHHELD_PLACEHOLDER,
    ];
  });

  function redactBody(): string {
    const { value, bytes, text } = exchange;
    if (value !== undefined) {
      const redactedValue = redactJson(value);
      // The original keeps the server's formatting, which may be what is wrong.
      return redactedValue === JSON.stringify(value) ? secrets.keys.maskText(text, "suite") : redactedValue;
    }
    if (exchange.stream) return text.replace(/^(data: ?|event: ?|id: ?|retry: ?|:)?(.+)$/gm, redactStreamLine);
    if (!isUtf8(bytes)) return `(${bytes.length} bytes that are not text)`;
    return isVisible || text === "" ? secrets.maskServerText(text) : `(${bytes.length} bytes withheld)`;
  }

  function redactStreamLine(_line: string, field = "", data: string): string {
    const json = data.startsWith("{") ? parseJson(data) : undefined;
    if (json !== undefined) return field + redactJson(json, "event");
    // The last line may be cut within an object, whose owner is then unknown.
    const isAllowed = (isVisible && !data.startsWith("{")) || isProtocolTerm(data) || data === "[DONE]";
    return field + (isAllowed ? secrets.maskServerText(data) : WITHHELD_PLACEHOLDER);
  }

  return {
    request: redactRequest(exchange.request, context),
    headers: Object.fromEntries(headers),
    body: redactBody(),
    getEventData: (index) => redactJson(exchange.events[index]?.value, exchange.events[index]?.location.within),
  };
}

export function redactRequest(request: SentRequest, context: RedactionContext): RedactedExchange["request"] {
  const { secrets } = context;
  const headers = Object.keys(request.headers).map((name) => [name, redactRequestHeader(name, request, context)]);
  return {
    url: request.isLink ? secrets.maskServerKeys(request.url) : secrets.maskSuiteText(request.url),
    headers: Object.fromEntries(headers),
    body: redactRequestBody(request, secrets),
  };
}

function redactRequestHeader(name: string, request: SentRequest, { secrets, secretHeaders }: RedactionContext): string {
  const value = request.headers[name] ?? "";
  if (name === "authorization" && request.credential === "other" && !secrets.isThirdParty)
    return value.replace(/(?<= ).*/, (token) => secrets.keys.maskText(token, "server"));
  if (name === "authorization" && request.credential === "second") return `Bearer ${KEY_VARIABLES.second}`;
  if (secretHeaders.includes(name)) return getHeaderVariable(name);
  if (name === "authorization") return `Bearer ${KEY_VARIABLES.first}`;
  return secrets.isThirdParty && !isPublicHeader(name) ? MASKED_PLACEHOLDER : secrets.maskSuiteText(value);
}

function redactRequestBody({ body, json }: SentRequest, secrets: SecretRedactor): RedactedExchange["request"]["body"] {
  if (body === undefined || body instanceof SegmentedBody) return body;
  if (secrets.isThirdParty)
    return json === undefined
      ? `(${body.length} bytes withheld)`
      : JSON.stringify(redactValue(json, secrets, { isVisible: false }));
  // The suite wrote the body, so it is masked as its sentences are. Latin-1 maps each byte to itself.
  if (typeof body === "string") return secrets.maskSuiteText(body);
  return Buffer.from(secrets.keys.maskText(Buffer.from(body).toString("latin1"), "suite"), "latin1");
}
