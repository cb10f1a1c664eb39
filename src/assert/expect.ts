import { isDeepStrictEqual } from "node:util";
import { type SchemaName, validateAgainstSchema } from "../protocol/validate.ts";
import type { Version } from "../protocol/versions.ts";
import { Exchange } from "../traffic/exchange.ts";
import { type FieldPath, ObservedValue } from "../traffic/observed-value.ts";
import { containsText } from "../traffic/text-search.ts";
import { getAssertionContext } from "./assertion-context.ts";
import { type AssertionFailure, buildStatusFailure } from "./assertion-failure.ts";
import { getValueKind } from "./cause.ts";
import { addIndefiniteArticle, formatAlternatives, formatValue, hasType, isEmpty, type JsonType } from "./format.ts";

/** Starts assertions on an observed value. A failed assertion does not throw: it is recorded and evaluation continues. */
export function expect(observed: ObservedValue): Expectation {
  return new Expectation(observed);
}

/** A matcher that takes a value also takes an `ObservedValue`, whose exchange is then added to the evidence. */
class Expectation {
  private readonly observed: ObservedValue;
  private readonly fieldPath: FieldPath;

  constructor(observed: ObservedValue, fieldPath: FieldPath = []) {
    this.observed = observed;
    this.fieldPath = fieldPath;
  }

  atField(path: FieldPath): Expectation {
    return new Expectation(this.observed.getField(path), path);
  }

  atHeader(name: string): Expectation {
    return expect(this.observed.location.exchange.getHeader(name));
  }

  toHaveStatus(...statuses: number[]): this {
    return this.toHaveStatusMatching(`status ${formatAlternatives(statuses)}`, (status) => statuses.includes(status));
  }

  /** Any 2xx. */
  toHaveSuccessStatus(): this {
    return this.toHaveStatusMatching("a 2xx status", (status) => status >= 200 && status < 300);
  }

  /** Any 4xx. */
  toHaveClientErrorStatus(): this {
    return this.toHaveStatusMatching("a 4xx status", (status) => status >= 400 && status < 500);
  }

  /** One of these statuses, with one of these error codes. */
  toHaveError(status: number | number[], ...codes: string[]): this {
    const statuses = [status].flat();
    const { errorCode = "", status: actualStatus } = this.observed.location.exchange;
    const missingCodeSuffix = statuses.includes(actualStatus) && !errorCode ? " with no error code" : "";
    const expected = `status ${formatAlternatives(statuses)} ${formatAlternatives(codes)}`;
    return this.toHaveStatusMatching(
      expected,
      (actualStatusCode) => statuses.includes(actualStatusCode) && codes.includes(errorCode),
      missingCodeSuffix,
    );
  }

  /** Asserts that the HTTP status satisfies `predicate`. `expected` describes the condition. */
  toHaveStatusMatching(expected: string, predicate: (status: number) => boolean, actualSuffix = ""): this {
    const { exchange } = this.observed.location;
    const context = getAssertionContext();
    context.assertionCount++;
    if (predicate(exchange.status)) return this;
    const failure = buildStatusFailure(exchange, expected);
    context.failures.push({ ...failure, got: failure.got + actualSuffix });
    context.wrongStatusExchanges.add(exchange);
    return this;
  }

  /** Valid under the schema of the version under test, or of `version`. */
  toMatchSchema(schema: SchemaName, version: Version = getAssertionContext().version): this {
    const { exchange } = this.observed.location;
    const mismatches = validateAgainstSchema(schema, version, this.observed.value);
    const failures = mismatches
      .filter(({ got }) => !exchange.isMaskedValue(got))
      .map(({ pointer, expected, got, isAmendment }): AssertionFailure => {
        const keys = pointer.split("/").slice(1);
        return {
          location: this.observed.getField(keys).location,
          expected,
          got: formatValue(got),
          kind: getValueKind(got),
          isAmendment,
        };
      });
    return this.recordAssertion(failures);
  }

  toHaveType(...types: JsonType[]): this {
    const hasExpectedType = types.some((type) => hasType(this.observed.value, type));
    // Redaction preserves the type of a value.
    return this.recordAssertion(
      hasExpectedType ? [] : [this.buildFailure(formatAlternatives(types.map(addIndefiniteArticle)))],
      false,
    );
  }

  /** The field is present. It may be null. */
  toBeDefined(): this {
    return this.toSatisfy("a value", (value) => value !== undefined);
  }

  toBeUndefined(): this {
    return this.toSatisfy("nothing", (value) => value === undefined);
  }

  toBeNonEmpty(type: "string" | "array" | "object" = "string"): this {
    return this.toSatisfy(`a non-empty ${type}`, (value) => hasType(value, type) && !isEmpty(value));
  }

  /** Absent, null, or an empty string, array or object. */
  toBeEmptyOrAbsent(): this {
    return this.toSatisfy("nothing", (value) => value === undefined || value === null || isEmpty(value));
  }

  /** Deep equality. An undefined value equals no value, including undefined. */
  toEqual(other: unknown): this {
    return this.compareValue(other, formatValue, isDefinedAndEqual);
  }

  /** Equals the same field of `other`: `expect(replay).atField("id").toEqualSameField(first)`. */
  toEqualSameField(other: ObservedValue): this {
    return this.toEqual(other.getField(this.fieldPath));
  }

  /** Each of these fields equals its value. */
  toMatchFields(fields: Record<string, unknown>): this {
    for (const [path, value] of Object.entries(fields)) this.atField(path).toEqual(value);
    return this;
  }

  /** As `toMatchFields`, for optional fields: makes no assertion on an absent field. */
  toMatchFieldsIfPresent(fields: Record<string, unknown>): this {
    return this.toMatchFields(
      Object.fromEntries(Object.entries(fields).filter(([path]) => this.observed.getField(path).isPresent)),
    );
  }

  /** The value is present and differs from `other`. */
  notToEqual(other: unknown): this {
    return this.compareValue(
      other,
      (value) => `a value other than ${formatValue(value)}`,
      (actual, value) => actual !== undefined && !isDefinedAndEqual(actual, value),
    );
  }

  toBeOneOf(...choices: unknown[]): this {
    return this.toSatisfy(formatAlternatives(choices.map(formatValue)), (value) =>
      choices.some((choice) => isDefinedAndEqual(value, choice)),
    );
  }

  toStartWith(prefix: string): this {
    return this.toSatisfy(`a string starting with ${prefix}`, () => this.observed.string?.startsWith(prefix) === true);
  }

  toMatch(pattern: RegExp, expected: string): this {
    return this.toSatisfy(expected, (value) => typeof value === "string" && pattern.test(value));
  }

  toBeBetween(min: number, max: number): this {
    const expected = Number.isFinite(max) ? `a number from ${min} to ${max}` : `a number of at least ${min}`;
    return this.toSatisfy(expected, (value) => typeof value === "number" && value >= min && value <= max);
  }

  /** An array with this element, or a string with this substring. */
  toContain(part: unknown): this {
    return this.compareValue(part, (value) => `a value containing ${formatValue(value)}`, includesPart);
  }

  /** An array without this element, or a string without this substring. */
  notToContain(part: unknown): this {
    return this.compareValue(
      part,
      (value) => `a value not containing ${formatValue(value)}`,
      (actual, value) => (Array.isArray(actual) || typeof actual === "string") && !includesPart(actual, value),
    );
  }

  /** An array of exactly these elements, in any order. */
  toHaveSameMembers(elements: unknown[] | ObservedValue): this {
    const sortElements = (list: unknown): unknown =>
      Array.isArray(list) ? list.map((element) => JSON.stringify(element)).sort() : undefined;
    return this.compareValue(
      elements,
      (value) => `${formatValue(value)} in any order`,
      (actual, value) => isDefinedAndEqual(sortElements(actual), sortElements(value)),
    );
  }

  /** The text occurs somewhere in the value, at any depth. */
  toContainTextDeep(text: string): this {
    return this.toMeetCondition(
      containsText(this.observed, JSON.stringify(text).slice(1, -1)),
      `${formatValue(text)} at any depth`,
    );
  }

  /** The HTTP response body does not contain `text`. */
  notToLeakText(text: string, expected: string, got?: string): this {
    // An exchange merged from several pages has its own body, although its location is the first page.
    const exchange = this.observed instanceof Exchange ? this.observed : this.observed.location.exchange;
    return this.toMeetCondition(!exchange.text.includes(text), expected, got);
  }

  /** The HTTP response body equals `expected` byte for byte. */
  toHaveBodyBytes(expected: Uint8Array | string): this {
    const [expectedBytes, actualBytes] = [Buffer.from(expected), this.observed.location.exchange.bytes];
    const summarizeBytes = (bytes: Buffer): string =>
      `${bytes.length} bytes (hex ${bytes.subarray(0, 24).toString("hex")})`;
    return this.toMeetCondition(
      actualBytes.equals(expectedBytes),
      summarizeBytes(expectedBytes),
      summarizeBytes(actualBytes),
    );
  }

  toSatisfy(expected: string, predicate: (value: unknown) => boolean): this {
    return this.recordAssertion(predicate(this.observed.value) ? [] : [this.buildFailure(expected)]);
  }

  /** Asserts an arbitrary `condition`. `got` replaces the observed value in the failure message. */
  toMeetCondition(condition: boolean, expected: string, got?: string): this {
    return this.recordAssertion(condition ? [] : [{ ...this.buildFailure(expected), ...(got && { got }) }]);
  }

  private compareValue(
    other: unknown,
    expected: (value: unknown) => string,
    predicate: (actual: unknown, value: unknown) => boolean,
  ): this {
    const value = other instanceof ObservedValue ? other.value : other;
    if (predicate(this.observed.value, value)) return this.recordAssertion([]);
    const comparedWith = other instanceof ObservedValue ? [other.location.exchange] : [];
    const { exchange } = this.observed.location;
    if (exchange.missingEvidence && exchange.isMaskedValue(JSON.stringify(this.observed.value))) return this;
    const expectedText = value === undefined ? "a value in both this field and the compared field" : expected(value);
    return this.recordAssertion([{ ...this.buildFailure(expectedText), comparedWith }]);
  }

  private buildFailure(expected: string): AssertionFailure {
    const { value, location } = this.observed;
    const isBodyWithoutJson =
      value === undefined && this.observed === location.exchange && location.exchange.bytes.length > 0;
    const actualText = isBodyWithoutJson
      ? `a body that is not JSON: ${formatValue(location.exchange.text)}`
      : formatValue(value);
    return { location, expected, got: actualText, kind: getValueKind(value) };
  }

  /** In a masked capture, a value that redaction wrote is no evidence, whether it is the actual or the expected one. */
  private recordAssertion(failures: AssertionFailure[], dependsOnValue = true): this {
    const context = getAssertionContext();
    const { exchange } = this.observed.location;
    const isExpectedMasked = ({ expected, comparedWith = [] }: AssertionFailure): boolean =>
      [exchange, ...comparedWith].some((source) => source.isMaskedValue(expected));
    if (context.wrongStatusExchanges.has(exchange)) return this;
    if (dependsOnValue && (exchange.isMaskedValue(this.observed.value) || failures.some(isExpectedMasked))) return this;
    context.assertionCount++;
    for (const failure of failures) context.failures.push(failure);
    return this;
  }
}

function isDefinedAndEqual(actual: unknown, value: unknown): boolean {
  return actual !== undefined && isDeepStrictEqual(actual, value);
}

function includesPart(container: unknown, part: unknown): boolean {
  if (Array.isArray(container)) return container.some((element) => isDefinedAndEqual(element, part));
  return typeof container === "string" && typeof part === "string" && container.includes(part);
}
