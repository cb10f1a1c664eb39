import { expect, test } from "vitest";
import { appendQuery, followCursors } from "../../src/driver/pagination.ts";

const createPage = (next, ok = true) => ({ ok, next });

test.each([
  ["last_page", 2, [createPage("a"), createPage()], {}],
  ["error_response", 2, [createPage("a"), createPage("b", false)], {}],
  ["cursor_loop", 2, [createPage("a"), createPage("a")], {}],
  ["last_page", 3, [createPage("a"), createPage("a"), createPage()], { hasNewItems: () => true }],
  ["stop_condition", 1, [createPage("a")], { shouldStop: () => true }],
  ["page_limit", 3, [createPage("a"), createPage("b"), createPage("c")], {}],
])("followCursors stops with %s after %i pages", async (stopReason, pageCount, [first, ...remaining], options) => {
  const result = await followCursors(first, {
    getCursor: (page) => page.next,
    fetchPage: async () => remaining.shift(),
    maxPageCount: 3,
    ...options,
  });
  expect([result.stopReason, result.pages.length]).toEqual([stopReason, pageCount]);
  expect(result.last).toBe(result.pages.at(-1));
});

test("appendQuery encodes each value, and adds nothing for an empty query", () => {
  expect(appendQuery("/v1/sessions", { limit: 2, cursor: "a&b" })).toBe("/v1/sessions?limit=2&cursor=a%26b");
  expect(appendQuery("/v1/sessions", {})).toBe("/v1/sessions");
});
