import { expect, test } from "vitest";
import { LIMITS } from "../../src/common/limits.ts";
import { MemoryBudget } from "../../src/http/memory-budget.ts";

test("HTTP responses share one memory budget, and small ones still parse when it is nearly exhausted", () => {
  const run = { raw: 0, parsed: LIMITS.runJsonBytes - 5 * LIMITS.jsonBytes };
  const large = JSON.stringify("a".repeat(LIMITS.jsonBytes - 2));
  const budgets = [1, 2, 3].map(() => new MemoryBudget(run));
  expect(() => budgets.map((budget) => budget.parseWithinBudget(large))).toThrow(/memory .* exceeds the limit/);
  expect(new MemoryBudget(run).parseWithinBudget("{}")).toEqual({});
  for (const budget of budgets) budget.releaseAll();
  expect(new MemoryBudget(run).parseWithinBudget(large)).toHaveLength(LIMITS.jsonBytes - 2);
});

test("commas and escaped quotes within a string are no values", () => {
  const text = '\\",'.repeat(2 * LIMITS.jsonValues);
  expect(new MemoryBudget({ raw: 0, parsed: 0 }).parseWithinBudget(JSON.stringify(text))).toBe(text);
});
