import { expect, test } from "vitest";
import { defineCheck, expect as expectObserved, skipAssertion } from "../../checks/support/index.ts";
import { SecretRedactor } from "../../src/http/secrets.ts";
import { evaluateCheck } from "../../src/runner/evaluation/evaluate.ts";
import { buildCheckResult } from "../../src/runner/evaluation/result.ts";
import { DerivedValue } from "../../src/traffic/observed-value.ts";

const REASON = "the GET did not return 2xx";

function runClause(evaluate) {
  const check = defineCheck({ id: "test", title: "test", uses: {}, verifies: { "errors.envelope": evaluate } });
  const target = { class: "core", version: "2026-10-19" };
  const evaluation = evaluateCheck(check, { data: {}, optionalViolations: [] }, target);
  return buildCheckResult(evaluation, target.version, new SecretRedactor([]), []).result;
}

function passAssertion() {
  expectObserved(new DerivedValue(1, { exchange: { isMaskedValue: () => false }, path: [] })).toEqual(1);
}

test("a passing check lists each skip reason once", () => {
  const result = runClause(() => {
    skipAssertion(REASON);
    skipAssertion(REASON);
    passAssertion();
  });
  expect(result.outcome).toBe("pass");
  expect(result.skipped_assertions).toEqual([{ requirements: ["errors.envelope"], reason: REASON }]);
});

test("a check without assertions is inconclusive, with the skip reasons as its detail", () => {
  expect(runClause(() => skipAssertion(REASON))).toMatchObject({
    outcome: "skip",
    skip_kind: "inconclusive",
    detail: `Every assertion was skipped: ${REASON}`,
  });
});

test("skipped_assertions is absent when no assertion was skipped", () => {
  expect(runClause(passAssertion)).not.toHaveProperty("skipped_assertions");
});
