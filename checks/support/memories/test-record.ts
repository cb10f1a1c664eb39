import { type Exchange, encodePath, requireId, type TargetClient, TIMEOUTS_MS } from "../index.ts";
import type { Provider } from "./providers.ts";
import type { TestMemory } from "./test-memory.ts";

/** A record that this run wrote. */
export interface TestRecord {
  id: string;
  /** `/v1/memories/{id}/records/{rid}` */
  path: string;
  /** The two ids that identify the record in a reference. */
  address: { memory_id: string; record_id: string };
  written: Exchange;
}

/** Creates a record of type "fact", unless `fields` sets `type`. A rejection blocks on `requirementId`. */
export async function rememberRecord(
  server: TargetClient,
  memory: TestMemory,
  fields: object,
  requirementId = "memories.remember",
): Promise<TestRecord> {
  return parseCreatedRecord(memory, await tryCreateRecord(server, memory, fields), requirementId);
}

export function tryCreateRecord(server: TargetClient, memory: TestMemory, fields: object): Promise<Exchange> {
  return server.post(`${memory.path}/records`, { type: "fact", ...fields });
}

export function parseCreatedRecord(memory: TestMemory, written: Exchange, requirementId: string): TestRecord {
  const id = requireId(written, requirementId);
  return {
    id,
    path: memory.path + encodePath`/records/${id}`,
    address: { memory_id: memory.id, record_id: id },
    written,
  };
}

export function reviseRecord(server: TargetClient, record: TestRecord, fields: object): Promise<Exchange> {
  return server.send({ method: "PATCH", path: record.path, json: fields });
}

export function eraseRecords(server: TargetClient, memory: TestMemory, ...recordIds: unknown[]): Promise<Exchange> {
  return server.post(`${memory.path}/erase`, { record_ids: recordIds });
}

/** Returns undefined unless the provider declares history.content "versions". */
export async function fetchRecordHistory(
  server: TargetClient,
  provider: Provider,
  record: TestRecord,
): Promise<Exchange | undefined> {
  return provider.keepsVersions ? server.get(`${record.path}/history`) : undefined;
}

/** Waits until the server's clock is past the record's written_at. Some servers have one-second resolution. */
export function waitForNextTimestamp(server: TargetClient, { written }: TestRecord): Promise<void> {
  const hasFraction = Date.parse(written.getField("time.written_at").string ?? "") % 1000 > 0;
  return server.sleepFor(hasFraction ? TIMEOUTS_MS.clockTick : TIMEOUTS_MS.wholeSecondTick);
}

export function buildReference(rel: string, { address }: TestRecord): object {
  return { rel, ...address };
}
