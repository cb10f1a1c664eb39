/** Reads one record through every endpoint that returns it. */

import { type Exchange, type ObservedValue, skipAssertion, type TargetClient } from "../support/index.ts";
import { isPrimeAvailable, type Provider } from "../support/memories/providers.ts";
import { isPartial } from "../support/memories/record-assertions.ts";
import { listRecords } from "../support/memories/record-listing.ts";
import { findRecord, getRecords } from "../support/memories/record-lookup.ts";
import type { TestMemory } from "../support/memories/test-memory.ts";
import type { TestRecord } from "../support/memories/test-record.ts";
import { buildRecallQuery, fetchGraph, findRecallSignal, recallRecords } from "./search.ts";

export interface RecordView {
  exchange: Exchange;
  /** An absent value if `exchange` does not have the record. */
  copy: ObservedValue;
  /** The specification's examples of recall and prime omit optional fields of a record. */
  mayOmitFields: boolean;
}

/** `record` must be standing and match `buildRecallQuery`. Each view is polled until its copy satisfies `isCurrent`. */
export async function readRecordViews(
  server: TargetClient,
  { provider, memory, record }: { provider: Provider; memory: TestMemory; record: TestRecord },
  isCurrent: (copy: ObservedValue) => boolean = () => true,
): Promise<RecordView[]> {
  const readView = async (
    read: (predicate: (exchange: Exchange) => boolean) => Promise<Exchange>,
    { select = (exchange: Exchange): ObservedValue => findRecord(exchange, record), mayOmitFields = false } = {},
  ): Promise<RecordView> => {
    const exchange = await read(
      (attempt) => !attempt.ok || (select(attempt).isPresent ? isCurrent(select(attempt)) : isPartial(attempt)),
    );
    return { exchange, copy: select(exchange), mayOmitFields };
  };
  const views = await Promise.all([
    readView((predicate) => server.pollUntil(record.path, predicate), { select: (exchange) => exchange }),
    readView((until) => listRecords(server, memory, { until })),
    readView((predicate) => fetchGraph(server, memory, {}, predicate)),
    provider.keepsVersions &&
      readView((predicate) => server.pollUntil(`${record.path}/history`, predicate), {
        select: (history) => getRecords(history).at(-1) ?? findRecord(history, record),
      }),
    findRecallSignal(provider, ["text", "filters"]) !== undefined &&
      readView((predicate) => recallRecords(server, memory, buildRecallQuery(provider), predicate), {
        mayOmitFields: true,
      }),
    isPrimeAvailable(provider, server.target) &&
      readView((predicate) => server.pollUntil(`${memory.path}/prime?budget=4000`, predicate), { mayOmitFields: true }),
  ]);
  return views.filter((view) => view !== false);
}

/** The copies of the record on which `field` can be asserted. */
export function getComparableCopies(views: RecordView[], field: string): ObservedValue[] {
  const comparableViews = views.filter(
    ({ exchange, copy, mayOmitFields }) =>
      exchange.ok && copy.isPresent && (!mayOmitFields || copy.getField(field).isPresent),
  );
  if (comparableViews.length < views.length) skipAssertion(`a read did not return the record's ${field}`);
  return comparableViews.map(({ copy }) => copy);
}
