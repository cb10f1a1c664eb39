import { expect, test } from "vitest";
import { runWithAssertionContext } from "../../src/assert/assertion-context.ts";
import { expect as expectObserved } from "../../src/assert/expect.ts";
import { DerivedValue } from "../../src/traffic/observed-value.ts";

const LONG_TEXT = "x".repeat(100_000);

function evaluateAssertions(value, assert) {
  const assertionContext = { version: "2026-10-19", assertionCount: 0, failures: [], wrongStatusExchanges: new Set() };
  runWithAssertionContext(assertionContext, () =>
    assert(expectObserved(new DerivedValue(value, { exchange: { isMaskedValue: () => false }, path: [] }))),
  );
  return {
    assertionCount: assertionContext.assertionCount,
    failurePaths: assertionContext.failures.map(({ location }) => location.path.join(".")),
  };
}

test.each([
  [[LONG_TEXT, { text: 'a "word"' }], 'a "word"', []],
  [[LONG_TEXT], "word", [""]],
  [undefined, "nothing", [""]],
])("the text search covers the whole value, regardless of length (%#)", (value, text, failurePaths) => {
  expect(evaluateAssertions(value, (matchers) => matchers.toContainTextDeep(text)).failurePaths).toEqual(failurePaths);
});

test("long elements of a set are compared to their end", () => {
  expect(
    evaluateAssertions([`${LONG_TEXT}a`, 1], (matchers) => matchers.toHaveSameMembers([1, `${LONG_TEXT}a`]))
      .failurePaths,
  ).toEqual([]);
  expect(
    evaluateAssertions([`${LONG_TEXT}a`], (matchers) => matchers.toHaveSameMembers([`${LONG_TEXT}b`])).failurePaths,
  ).toEqual([""]);
});

test("required fields are all asserted, and optional fields only if present", () => {
  const [value, fields] = [
    { a: { b: 1 }, c: null },
    { "a.b": 1, c: 2, d: 3 },
  ];
  expect(evaluateAssertions(value, (matchers) => matchers.toMatchFields(fields))).toEqual({
    assertionCount: 3,
    failurePaths: ["c", "d"],
  });
  expect(evaluateAssertions(value, (matchers) => matchers.toMatchFieldsIfPresent(fields))).toEqual({
    assertionCount: 2,
    failurePaths: ["c"],
  });
  expect(evaluateAssertions({}, (matchers) => matchers.toMatchFieldsIfPresent(fields))).toEqual({
    assertionCount: 0,
    failurePaths: [],
  });
});
