import { expect, test } from "vitest";
import { createNonce, createRunTag, parseRunTag } from "../../src/driver/run-tag.ts";
import { TargetClient } from "../../src/driver/target-client.ts";

const SAMPLE_COUNT = 20_000;

const countDistinctValues = (generateValue) => new Set(Array.from({ length: SAMPLE_COUNT }, generateValue)).size;

// A repeated idempotency key would replay another probe's task, and the server would be blamed for it.
test("a run never repeats a name", () => {
  const server = new TargetClient({ target: { runTag: createRunTag(0) } });
  expect(countDistinctValues(() => server.createResourceName("key"))).toBe(SAMPLE_COUNT);
});

test("runs that one process starts in the same second have different run tags", () => {
  expect(countDistinctValues(() => createRunTag(0))).toBe(SAMPLE_COUNT);
});

test("only a nonce may precede the run tag in a name", () => {
  const runTag = createRunTag(Date.UTC(2027, 0));
  const parseTagAfterPrefix = (start) => parseRunTag({ string: `${start}-${runTag}-project` } as never)?.runTag;
  expect([parseTagAfterPrefix(createNonce()), parseTagAfterPrefix("notes")]).toEqual([runTag, undefined]);
});
