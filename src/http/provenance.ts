import { decodeSegment } from "../common/address.ts";
import { isObject } from "../common/json.ts";
import { parseSteps } from "../common/prompt.ts";
import { StringIndex } from "../common/string-index.ts";
import { isProtocolTerm } from "../protocol/terms.ts";
import { collectAgentOutput, collectDeltas } from "../traffic/agent-output.ts";
import { WITHHELD_PLACEHOLDER } from "../traffic/evidence.ts";
import type { Exchange, SentRequest } from "../traffic/exchange.ts";
import { parseObjectPath } from "../traffic/object-references.ts";
import {
  type IsCreatedByRun,
  isBodyVisible,
  isErrorEnvelope,
  isErrorFieldVisible,
  isValueVisible,
} from "../traffic/visibility.ts";

export { WITHHELD_PLACEHOLDER };

/** A shorter string occurs in other text by coincidence, so it is recognised only as a whole value. */
const MIN_SUBSTRING_LENGTH = 12;
/** A word that is not prose, such as a token within a prompt or a URL. */
const TOKEN_PATTERN = /(?<![\w-])(?=[a-z-]*[\d_A-Z])[\w-]{12,}/g;
const MAX_TOKENIZED_LENGTH = 64 * 1024;
/** These name an entry of the server's catalogue, even in a user's object. */
const CATALOGUE_FIELDS = ["base", "defaultModel", "model", "provider"];
/** The cursor of a listing such as `GET /v1/sessions` may hold the id or name of a foreign object. */
const TOP_LEVEL_CURSOR = /(?<=^\/v1\/\w+\?.*cursor=)[^&]*/;
const QUERY_VALUE = /(?<=[?&][\w.-]{1,50}=)[^\s&"]+/g;
const ID_FIELD = /(^|_)id$/;
/** A line without its surrounding whitespace. */
const LINE_PATTERN = /\S(?:.*\S)?/g;
/** From the first letter or digit to the last. */
const UNDECORATED_TEXT = /[\p{L}\p{N}](?:.*[\p{L}\p{N}])?/u;
/** The result of `createNonce`, which an agent may have read from a file or a tool of the run. */
const NONCE_PATTERN = /\bn[0-9a-f]{12}\b/g;
/** The reply to a `countSlowly` step. */
const COUNTER_PATTERN = /^\d{1,3}$/;
/** A word that may be a credential, such as a provider's key in the provider's error message. */
const OPAQUE_TOKEN = /(?<![\w-])(?=[a-zA-Z_-]*\d)[\w-]{20,}/g;
const MAX_PROMPT_LENGTH = 4096;

interface Observation {
  observedAt: number;
  /** The id of the object that held the string, which may yet turn out to be the run's. */
  ownerId: string | undefined;
  /** Whether it was first observed in an error response. */
  isErrorText: boolean;
}

/**
 * Tracks the strings of objects that the run did not create, so that they are withheld wherever they reappear:
 * in a check's message, in a request that copies them, or in an agent's reply.
 */
export class Provenance {
  private readonly isCreatedByRun: IsCreatedByRun;
  private readonly foreignStrings = new Map<string, Observation>();
  private readonly foreignSubstrings = new StringIndex();
  private readonly ids = new Set<string>();
  private readonly publicStrings = new Set<string>();
  private readonly firstSentAt = new Map<string, number>();
  private readonly visibleErrorTexts = new Set<string>();
  /** In lower case. */
  private readonly promptLines = new Set<string>();
  private readonly firstSentAtByPrompt = new Map<string, number>();
  private readonly agentLines = new Set<string>();
  private readonly harnessIdByObjectId = new Map<string, string>();

  constructor(isCreatedByRun: IsCreatedByRun) {
    this.isCreatedByRun = isCreatedByRun;
  }

  recordRequest({ isLink, path, headers, json, sentAt }: SentRequest): void {
    const pathParts = isLink ? [] : path.replace(TOP_LEVEL_CURSOR, "").split(/[/?&=]/);
    const taskStrings = path === "/v1/responses" ? [...iterateStrings(json)] : [];
    for (const text of taskStrings) this.firstSentAtByPrompt.getOrInsert(text.slice(0, MAX_TOKENIZED_LENGTH), sentAt);
    const prompts = taskStrings.filter(({ length }) => length < MAX_PROMPT_LENGTH);
    for (const prompt of prompts) for (const line of prompt.split("\n")) this.promptLines.add(line.toLowerCase());
    const steps = prompts.flatMap(parseSteps).flatMap(Object.values);
    for (const text of iterateStrings([pathParts.map(decodeSegment), Object.values(headers), json, steps])) {
      if ((this.firstSentAt.get(text) ?? Number.POSITIVE_INFINITY) <= sentAt) continue;
      for (const part of splitString(text))
        this.firstSentAt.set(part, Math.min(sentAt, this.firstSentAt.get(part) ?? sentAt));
    }
  }

  recordResponse(exchange: Exchange): void {
    const visitValue = (
      value: unknown,
      field: string,
      isParentVisible: boolean,
      parentId?: string,
      depth = 0,
    ): void => {
      const isVisible = isValueVisible(value, isParentVisible, this.isCreatedByRun);
      const ownerId =
        parentId ?? (!isVisible && isObject(value) && typeof value.id === "string" ? value.id : undefined);
      if (typeof value === "string" && !isVisible) this.recordForeign(value, field, exchange, ownerId);
      if (typeof value !== "object" || value === null) return;
      for (const [key, member] of Object.entries(value)) {
        if (!isVisible && !Array.isArray(value)) this.recordForeign(key, "", exchange, ownerId);
        const isMemberVisible = isVisible || isErrorFieldVisible(key, depth, exchange, this.isCreatedByRun);
        visitValue(member, key, isMemberVisible, ownerId, depth + 1);
      }
    };
    const isVisible = isBodyVisible(exchange, this.isCreatedByRun);
    visitValue(exchange.value, "", isVisible);
    // A listing may hold the path of one of the run's objects as a URL.
    if (isVisible && exchange.route && !exchange.request.isLink) this.publicStrings.add(exchange.request.path);
    // A body that is not JSON, such as a malformed listing.
    if (!isVisible && !exchange.isPresent && !exchange.stream && exchange.bytes.length < MAX_TOKENIZED_LENGTH)
      this.recordForeign(exchange.text, "", exchange, undefined);
    if (!isVisible) for (const event of exchange.events) visitValue(event.value, "", false);
    this.recordVisibleErrors(exchange, isVisible);
    if (exchange.ok && !this.isCreatedByRun(this.resolveHarnessId(exchange) ?? "")) this.recordAgentOutput(exchange);
  }

  /** Whether `text` came from an object that the run did not create. */
  isForeign(text: string): boolean {
    const observation = this.foreignStrings.get(text);
    if (!observation || this.publicStrings.has(text)) return false;
    // A generic message that the server also returned for a request of the run's own.
    if (observation.isErrorText && this.visibleErrorTexts.has(text)) return false;
    if (this.isCreatedByRun(text) || (observation.ownerId && this.isCreatedByRun(observation.ownerId))) return false;
    const sentAt = this.firstSentAt.get(text);
    if (sentAt === undefined) return !this.isPromptExcerpt(text, observation.observedAt);
    // A long string that the run sent only after it was observed is a copy. An id is needed to repeat the request.
    return sentAt > observation.observedAt && text.length >= MIN_SUBSTRING_LENGTH && !this.ids.has(text);
  }

  /** Whether `text` may be printed even within the shape of a foreign object. */
  isPublic(text: string): boolean {
    if (text === "" || isProtocolTerm(text) || this.publicStrings.has(text)) return true;
    // The cleanup sends the id of a foreign object to check its ownership, which does not make that id the run's.
    const observedAt = this.foreignStrings.get(text)?.observedAt ?? Number.POSITIVE_INFINITY;
    const isCopiedId =
      this.ids.has(text) && !this.isCreatedByRun(text) && observedAt <= (this.firstSentAt.get(text) ?? 0);
    return this.isAuthoredByRun(text) && !isCopiedId;
  }

  isAuthoredByRun(text: string): boolean {
    return this.firstSentAt.has(text) && !this.isForeign(text);
  }

  /** `text` is the offending field of a finding, and so may be printed in the sentences that repeat it. */
  markPublic(text: string): void {
    for (const part of splitString(text)) this.publicStrings.add(part);
  }

  /** As `isForeign`, but not for an id: outside its object, that is only a reference. */
  isForeignContent(text: string): boolean {
    return this.isForeign(text) && !this.ids.has(text);
  }

  withholdSubstrings(text: string): string {
    const withholdLine = (line: string): string =>
      this.agentLines.has(line) && this.isForeignContent(line) ? WITHHELD_PLACEHOLDER : line;
    return this.foreignSubstrings.replaceAll(text.replace(LINE_PATTERN, withholdLine), (match) =>
      this.isForeignContent(match) ? WITHHELD_PLACEHOLDER : undefined,
    );
  }

  /** A listing may hold a truncated prompt of the run, as a session's title. */
  private isPromptExcerpt(text: string, observedAt: number): boolean {
    return (
      text.length >= MIN_SUBSTRING_LENGTH &&
      this.firstSentAtByPrompt.entries().some(([prompt, sentAt]) => sentAt < observedAt && prompt.includes(text))
    );
  }

  private recordVisibleErrors(exchange: Exchange, isBodyVisible: boolean): void {
    const isVisibleEnvelope = (key: string): boolean =>
      isErrorEnvelope(key, exchange) && isErrorFieldVisible(key, 0, exchange, this.isCreatedByRun);
    const errors = exchange.ok
      ? [...exchange.responses, ...exchange.events].map((object) => object.getField("error").value)
      : isBodyVisible
        ? (exchange.value ?? exchange.text)
        : exchange.getEntries().map(([key, { value }]) => isVisibleEnvelope(key) && value);
    for (const text of iterateStrings(errors)) {
      const tokens = text.slice(0, MAX_TOKENIZED_LENGTH).match(OPAQUE_TOKEN) ?? [];
      for (const token of tokens) if (token !== exchange.errorCode) this.recordForeign(token, "", exchange, undefined);
      if (!exchange.ok && tokens[0] !== text) this.visibleErrorTexts.add(text);
    }
  }

  /** The harness of the task or session in `exchange`. A read of a session's turns does not name it. */
  private resolveHarnessId({ responses, requestJson, request }: Exchange): string | undefined {
    const getString = (path: string): string | undefined =>
      [...responses, requestJson].map((object) => object.getField(path).string).find(Boolean);
    const ids = [parseObjectPath(request.path).id, getString("id"), getString("metadata.session_id")].filter(
      (id) => id !== undefined,
    );
    const harnessId =
      getString("metadata.harness_id") ?? ids.map((id) => this.harnessIdByObjectId.get(id)).find(Boolean);
    if (harnessId) for (const id of ids) this.harnessIdByObjectId.set(id, harnessId);
    return harnessId;
  }

  /** An agent on a user's harness may quote its instructions, files or memories, which the API never showed. */
  private recordAgentOutput(exchange: Exchange): void {
    const getLines = (text: string): string[] => text.match(LINE_PATTERN) ?? [];
    const isForeignLine = (line: string): boolean => this.agentLines.has(line) || !this.isExpectedLine(line);
    const lines = [...collectAgentOutput(exchange)].flatMap(getLines).filter(isForeignLine);
    // Each delta of a foreign text may be short enough to occur in a prompt.
    const deltaLines = collectDeltas(exchange).flatMap((deltas) => {
      const joinedLines = getLines(deltas.join("")).filter(isForeignLine);
      return joinedLines.length > 0 ? joinedLines.concat(deltas.flatMap(getLines)) : [];
    });
    for (const line of new Set(lines.concat(deltaLines))) {
      for (const nonce of line.match(NONCE_PATTERN) ?? []) this.publicStrings.add(nonce);
      this.agentLines.add(line);
      this.recordForeign(line, "", exchange, undefined);
    }
  }

  /** Whether `line`, apart from case and surrounding punctuation, only repeats what the run sent. */
  private isExpectedLine(line: string): boolean {
    const text = UNDECORATED_TEXT.exec(line.replace(NONCE_PATTERN, ""))?.[0] ?? "";
    if (text === "" || COUNTER_PATTERN.test(text) || this.isAuthoredByRun(text)) return true;
    const lowerCaseText = text.toLowerCase();
    return this.promptLines.values().some((promptLine) => promptLine.includes(lowerCaseText));
  }

  private recordForeign(text: string, field: string, exchange: Exchange, ownerId: string | undefined): void {
    if (CATALOGUE_FIELDS.includes(field)) this.publicStrings.add(text);
    if (ID_FIELD.test(field)) this.ids.add(text);
    if (this.foreignStrings.has(text)) return;
    for (const part of splitString(text)) {
      if (part === "" || this.foreignStrings.has(part) || isProtocolTerm(part)) continue;
      this.foreignStrings.set(part, { observedAt: exchange.headersReceivedAt, ownerId, isErrorText: !exchange.ok });
      if (part.length >= MIN_SUBSTRING_LENGTH) this.foreignSubstrings.add(part);
    }
  }
}

/** Every string in `json`, object keys included. */
export function* iterateStrings(json: unknown): Generator<string> {
  const stack = [json];
  while (stack.length > 0) {
    const value = stack.pop();
    if (typeof value === "string") yield value;
    if (typeof value !== "object" || value === null) continue;
    if (!Array.isArray(value)) yield* Object.keys(value);
    for (const member of Object.values(value)) stack.push(member);
  }
}

/** `text`, and the parts of it that may be quoted alone: its lines, tokens and query values. */
function splitString(text: string): string[] {
  if (text.length <= MIN_SUBSTRING_LENGTH) return [text];
  const start = text.slice(0, MAX_TOKENIZED_LENGTH);
  const lines = start.split("\n").map((line) => line.trim());
  return [
    text,
    ...lines.filter((line) => line.length >= MIN_SUBSTRING_LENGTH),
    ...(start.match(TOKEN_PATTERN) ?? []),
    ...(start.match(QUERY_VALUE) ?? []),
  ];
}
