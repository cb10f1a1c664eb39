import { isDeepStrictEqual } from "node:util";
import type { RecordVersion } from "./model.ts";
import type { Comparison, Filter } from "./requests.ts";
import { MemoryService } from "./service.ts";
import { tokenizeText } from "./units.ts";

const STOP_WORDS = new Set(
  tokenizeText("a about an and are at did do does for how in is it of on say the to was what when where which who why"),
);

const extractStems = (text: string): string[] =>
  tokenizeText(text)
    .filter((word) => !STOP_WORDS.has(word))
    .map((word) => word.replace(/(?<=^\p{L}{3,})(ing|ed|al|s)$/u, ""));

/** Negative, zero or positive; NaN where the two have no order. */
function compareValues(a: unknown, b: unknown): number {
  if (typeof a === "number" && typeof b === "number") return a - b;
  if (typeof a === "string" && typeof b === "string") return Number(a > b) - Number(a < b);
  return Number.NaN;
}

const COMPARISON_OPERATORS: Record<Comparison["op"], (actual: unknown, expected: unknown) => boolean> = {
  eq: isDeepStrictEqual,
  ne: (actual, expected) => !isDeepStrictEqual(actual, expected),
  gt: (actual, expected) => compareValues(actual, expected) > 0,
  gte: (actual, expected) => compareValues(actual, expected) >= 0,
  lt: (actual, expected) => compareValues(actual, expected) < 0,
  lte: (actual, expected) => compareValues(actual, expected) <= 0,
  in: (actual, expected) =>
    Array.isArray(expected) && expected.some((candidate) => isDeepStrictEqual(actual, candidate)),
};

function toTimestampMs(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toTimestampMs);
  return typeof value === "string" ? Date.parse(value) : value;
}

/** Evaluates the recall signals `query`, `text` and `filters` against one record. */
export class SignalService extends MemoryService {
  getSearchableText(record: RecordVersion): string {
    return `${this.memoryServices.content.getText(record)}\n${this.memoryServices.types.getSearchProjection(record)}`;
  }

  /** From 0 to 1. The fraction of shared word stems approximates semantic similarity. */
  computeSimilarity(record: RecordVersion, query: string): number {
    const recordTerms = new Set(extractStems(this.getSearchableText(record)));
    const queryStems = extractStems(query);
    return queryStems.filter((stem) => recordTerms.has(stem)).length / Math.max(queryStems.length, 1);
  }

  containsAllTerms(record: RecordVersion, text: string): boolean {
    const recordTerms = new Set(tokenizeText(this.getSearchableText(record)));
    return tokenizeText(text).every((word) => recordTerms.has(word));
  }

  matchesFilter(record: RecordVersion, filter: Filter): boolean {
    if ("and" in filter) return filter.and.every((operand) => this.matchesFilter(record, operand));
    if ("or" in filter) return filter.or.some((operand) => this.matchesFilter(record, operand));
    const actual = this.getFilterField(record, filter.field);
    const compare = COMPARISON_OPERATORS[filter.op];
    return filter.field.startsWith("time.")
      ? compare(toTimestampMs(actual), toTimestampMs(filter.value))
      : compare(actual, filter.value);
  }

  getFilterField(record: RecordVersion, path: string): unknown {
    const fields = {
      type: record.type,
      attributes: record.attributes,
      time: this.memoryServices.views.serializeTime(record),
    };
    const getOwnProperty = (value: unknown, key: string): unknown =>
      Object.getOwnPropertyDescriptor(value ?? {}, key)?.value;
    return path.split(".").reduce(getOwnProperty, fields);
  }
}
