import { expect, test } from "vitest";
import { containsMemoryIdentifier } from "../../checks/support/memories/memory-id-search.ts";
import { DerivedValue } from "../../src/traffic/observed-value.ts";

const MEMORY_PATH_ID = "spaces/acme/nodes/101";

const containsMemoryId = (value, trace) =>
  containsMemoryIdentifier(new DerivedValue(value, { exchange: {}, path: [] }), trace);

test.each([
  [{ data: [{ id: "17", name: "Sales" }] }, "17"],
  [{ parent_id: "17" }, "17"],
  [{ ancestors: ["3", "17"] }, "17"],
  [{ edges: [{ to: { memory_id: "17", record_id: "4" } }] }, "17"],
  [{ error: { message: `It is below ${MEMORY_PATH_ID}.` } }, MEMORY_PATH_ID],
  [{ ancestors: [`${MEMORY_PATH_ID}0`, MEMORY_PATH_ID] }, MEMORY_PATH_ID],
])("a memory's id is found where it names that memory (%#)", (responseBody, id) => {
  expect(containsMemoryId(responseBody, id)).toBe(true);
});

test.each([
  [{ data: [{ id: "17", memory_id: "4" }], next: "17" }, "17"],
  [{ references: [{ record_id: "17", available: false }] }, "17"],
  [{ written_by: { kind: "member", id: "17", name: "Dana" } }, "17"],
  [{ id: `${MEMORY_PATH_ID}0`, name: "Sales" }, MEMORY_PATH_ID],
])("a record, a member, a cursor or a longer id is not matched (%#)", (responseBody, id) => {
  expect(containsMemoryId(responseBody, id)).toBe(false);
});
