import { decodeSegment } from "../common/address.ts";
import { StringIndex } from "../common/string-index.ts";
import { truncateText } from "../common/truncate.ts";
import { isProtocolTerm } from "../protocol/terms.ts";
import { MASKED_PLACEHOLDER } from "../traffic/evidence.ts";
import type { Exchange } from "../traffic/exchange.ts";
import type { ValueLocation } from "../traffic/observed-value.ts";
import type { IsCreatedByRun } from "../traffic/visibility.ts";
import { KeyMasks } from "./key-masks.ts";
import { iterateStrings, Provenance, WITHHELD_PLACEHOLDER } from "./provenance.ts";

export { isRecognisable } from "./key-masks.ts";

export { MASKED_PLACEHOLDER };

const URL_USERINFO = /(?<=:\/\/)[^\s/"'@]{1,500}(?=@)/g;
const URL_QUERY = /(?<=[\w/…)]\?)[\w%](?:[^\s"'<>\\]|\\u0026)*(?<![,;.:)])/g;
const QUERY_PARAMETER = /(^|&|\\u0026)([\w.%-]*=)?((?:(?!\\u0026)[^&])+)/g;
const JSON_STRING = /(?<!\\)"(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-fA-F]{4}){1,50000}"/gu;

/** Removes from text what no output may hold: keys, URL queries, and the content of objects that the run did not create. */
export class SecretRedactor {
  readonly keys = new KeyMasks();
  readonly isCreatedByRun: IsCreatedByRun;
  /** Without an ownership predicate the traffic is a third party's, and its requests are foreign too. */
  readonly isThirdParty: boolean;
  /** The location of each finding so far. */
  readonly offendingLocations: ValueLocation[] = [];
  private readonly recorded: Provenance;
  /** Server strings that hold an ambiguous key. They identify that key within a sentence of the suite. */
  private readonly echoes = new Set<string>();
  private readonly echoSubstrings = new StringIndex();
  private readonly pendingExchanges = new Set<Exchange>();

  constructor(isCreatedByRun?: IsCreatedByRun) {
    this.isCreatedByRun = isCreatedByRun ?? (() => false);
    this.isThirdParty = !isCreatedByRun;
    this.recorded = new Provenance(this.isCreatedByRun);
  }

  /** Exchanges are indexed on demand, when more is known of who created what. */
  get provenance(): Provenance {
    for (const exchange of this.pendingExchanges) {
      if (!this.isThirdParty) this.recorded.recordRequest(exchange.request);
      this.recorded.recordResponse(exchange);
      if (this.keys.hasAmbiguousKey) this.recordEchoes(exchange);
    }
    this.pendingExchanges.clear();
    return this.recorded;
  }

  add(secret: string | undefined, mask: string): void {
    this.keys.add(secret, mask);
  }

  recordExchange(exchange: Exchange): void {
    this.pendingExchanges.add(exchange);
  }

  /** For a sentence of the suite, which may quote the server. With a key such as `test`, only the quotes change. */
  maskSuiteText(text: string): string {
    if (text === "") return text;
    const { provenance } = this;
    const maskLiteral = (literal: string): string => {
      const value: string = JSON.parse(literal);
      if (provenance.isForeign(value)) return `"${WITHHELD_PLACEHOLDER}"`;
      const maskedText = this.echoes.has(value) ? this.maskServerText(value) : provenance.withholdSubstrings(value);
      return maskedText === value ? literal : JSON.stringify(maskedText);
    };
    return this.maskKeys(provenance.withholdSubstrings(text.replace(JSON_STRING, maskLiteral)));
  }

  /** As `mask`, but foreign content stays. */
  maskKeys(text: string): string {
    void this.provenance;
    const maskedText = this.keys.maskText(text, "suite");
    const splitsWord = (offset: number): boolean => /^[a-z\d]{2}$/i.test(maskedText.slice(offset - 1, offset + 1));
    const maskEcho = (echo: string, offset: number): string | undefined =>
      splitsWord(offset) || splitsWord(offset + echo.length) ? undefined : this.keys.maskText(echo, "server");
    return this.maskUrls(this.echoSubstrings.replaceAll(maskedText, maskEcho));
  }

  /** For text that is all the server's. Keys of any length are masked. */
  maskServerText(text: string): string {
    const { provenance } = this;
    const isOriginal = provenance.isAuthoredByRun(text);
    return this.maskServerKeys(isOriginal ? text : provenance.withholdSubstrings(text));
  }

  /** As `maskServerText`, but foreign content stays. */
  maskServerKeys(text: string): string {
    return isProtocolTerm(text) ? this.keys.maskText(text, "suite") : this.maskUrls(this.keys.maskText(text, "server"));
  }

  /** Masks before it truncates, so that no prefix of a secret remains. */
  maskAndTruncate(text: string, maxLength: number): string {
    return truncateText(this.maskSuiteText(text), maxLength);
  }

  /** `maskServerText`, then `truncateText`. */
  maskAndTruncateServerText(text: string, maxLength: number): string {
    return truncateText(this.maskServerText(text), maxLength);
  }

  /** Masks the credentials of each URL in `text`, and each query value that the run did not choose. */
  maskUrls(text: string): string {
    const maskParameter = (parameter: string, separator: string, name = "", value: string): string =>
      value.startsWith("$UHP_") || value.startsWith("(masked") || this.provenance.isAuthoredByRun(decodeSegment(value))
        ? parameter
        : separator + name + MASKED_PLACEHOLDER;
    return text
      .replace(URL_USERINFO, MASKED_PLACEHOLDER)
      .replace(URL_QUERY, (query) => query.replace(QUERY_PARAMETER, maskParameter));
  }

  private recordEchoes(exchange: Exchange): void {
    // A delta is any fragment of a sentence, and would match the suite's own.
    const events = exchange.events.filter(({ type }) => !type.endsWith(".delta")).map(({ value }) => value);
    const errorPage = exchange.ok || exchange.isPresent ? [] : exchange.text;
    for (const original of iterateStrings([exchange.value, exchange.headers, events, errorPage])) {
      const text = this.keys.maskText(original, "suite");
      if (this.keys.maskText(text, "server") === text || isProtocolTerm(text)) continue;
      this.echoes.add(original);
      if (this.recorded.isAuthoredByRun(original)) continue;
      // A bare key is identified by how the suite quotes a message or an error code.
      const isBareKey = this.keys.has(text.replace(/^\W{1,3}|\W{1,3}$/g, "")) || this.keys.has(text);
      const quotes = isBareKey ? [`(${text})`, `: ${text})`, `${exchange.status} ${text}`] : [text];
      for (const quote of quotes) this.echoSubstrings.add(quote);
    }
  }
}
