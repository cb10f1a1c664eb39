import { expect, test } from "vitest";
import { CursorAliases, restoreTextLengths } from "../../src/capture/har-masks.ts";

test("equal cursors get equal aliases, and an empty one stays empty", () => {
  const aliases = new CursorAliases();
  expect(["a", "b", "a", ""].map((cursor) => aliases.getAlias(cursor))).toEqual([
    "cursor-1",
    "cursor-2",
    "cursor-1",
    "",
  ]);
});

test("masked deltas keep their total length, but not the length of each", () => {
  const events = [{ delta: "a" }, { delta: "bcd" }, { delta: "ef" }, { part: { text: "abcdef" } }];
  const redactedEvents = [{ delta: "a" }, { delta: "…" }, { delta: "…" }, { part: { text: "…" } }];
  restoreTextLengths(
    events.map((value) => ({ value })),
    redactedEvents,
  );
  expect(redactedEvents).toEqual([{ delta: "…………" }, { delta: "…" }, { delta: "…" }, { part: { text: "………………" } }]);
});
