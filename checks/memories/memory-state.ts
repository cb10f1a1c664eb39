/** Captures a memory's state, to verify that a rejected request changed nothing. */

import { expectUnchanged } from "../support/contracts/unchanged.ts";
import { type Exchange, expect, type TargetClient } from "../support/index.ts";
import { listRecords } from "../support/memories/record-listing.ts";
import type { TestMemory } from "../support/memories/test-memory.ts";
import type { TestRecord } from "../support/memories/test-record.ts";

/** The content of the second member's unauthorized writes. */
export const UNAUTHORIZED_WRITE_TEXT = "Intrusion";

export type MemoryState = Record<"memory" | "record" | "records" | "grants", Exchange>;

export async function readMemoryState(
  server: TargetClient,
  memory: TestMemory,
  record: TestRecord,
): Promise<MemoryState> {
  return {
    memory: await server.get(memory.path),
    record: await server.pollUntilFound(record.path),
    records: await listRecords(server, memory),
    grants: await server.get(`${memory.path}/grants`),
  };
}

export function expectStateUnchanged(before: MemoryState, after: MemoryState): void {
  const fields = { memory: ["name", "description", "restricted", "parent_id"], record: ["status", "content"] };
  for (const part of ["memory", "record"] as const) {
    if (fields[part].some((field) => before[part].getField(field).isPresent)) expect(after[part]).toHaveStatus(200);
    expectUnchanged(before[part], after[part], fields[part]);
  }
  expect(after.records).toMeetCondition(
    !after.records.text.includes(UNAUTHORIZED_WRITE_TEXT),
    "no record from a rejected write",
  );
  const getPrincipalPrivileges = ({ grants }: MemoryState): unknown[] =>
    grants
      .getField("data")
      .getItems()
      .map((entry) => [entry.getField("principal").value, entry.getField("privileges").value]);
  expect(after.grants.deriveValue("who holds what", getPrincipalPrivileges(after))).toHaveSameMembers(
    getPrincipalPrivileges(before),
  );
}
