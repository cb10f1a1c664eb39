/** Finds records in the body of any memory endpoint, and reads their fields. */

import type { Exchange, ObservedValue } from "../index.ts";
import type { TestRecord } from "./test-record.ts";

/** A record id may be unique only within its memory, so `address` is compared wherever it is known. */
export type RecordIdentity = Pick<TestRecord, "id"> & Partial<Pick<TestRecord, "address">>;

/** The records of a listing, history, job, prime, recall or graph response. Undefined for any other body. */
function findRecordList(exchange: ObservedValue): ObservedValue[] | undefined {
  const listField = ["results", "nodes", "data", "records"].find((name) =>
    Array.isArray(exchange.getField(name).value),
  );
  if (!listField) return undefined;
  const items = exchange.getField(listField).getItems();
  return listField === "results" || listField === "nodes" ? items.map((item) => item.getField("record")) : items;
}

export function getRecords(exchange: ObservedValue): ObservedValue[] {
  return findRecordList(exchange) ?? [];
}

/** Whether a record, a reference or an edge endpoint may belong to the memory of `expected`. */
function isInMemoryOf(candidate: ObservedValue, { address }: RecordIdentity): boolean {
  const memoryId = candidate.getField("memory_id").string;
  return !memoryId || !address || memoryId === address.memory_id;
}

/** Whether `candidate` identifies `expected`, by `idField` and `memory_id`. */
export function isSameRecord(candidate: ObservedValue, expected: RecordIdentity, idField = "id"): boolean {
  return candidate.getField(idField).value === expected.id && isInMemoryOf(candidate, expected);
}

/** With `scope`, only the ids in the memory of that record. */
export function getRecordIds(exchange: ObservedValue, scope?: RecordIdentity): ObservedValue {
  const records = findRecordList(exchange)?.filter((record) => !scope || isInMemoryOf(record, scope));
  return exchange.deriveValue(
    "record ids",
    records?.map((record) => record.getField("id").value),
  );
}

/** The recall result or graph node that carries `record`; a missing value if there is none. */
export function findEntry(entries: ObservedValue, record: RecordIdentity): ObservedValue {
  const entry = entries.getItems().find((each) => isSameRecord(each.getField("record"), record));
  return entry ?? entries.deriveValue(`record ${record.id}`, undefined);
}

/** Returns an absent value if `exchange` does not contain `expected`. */
export function findRecord(exchange: ObservedValue, expected: RecordIdentity): ObservedValue {
  return (
    getRecords(exchange).find((record) => isSameRecord(record, expected)) ??
    exchange.deriveValue(`record ${expected.id}`, undefined)
  );
}

/** For `pollUntil`: the response contains all `records`, or is an error or truncated, which waiting will not change. */
export function buildHasRecordsPredicate(...records: RecordIdentity[]): (exchange: Exchange) => boolean {
  return (exchange) =>
    !exchange.ok ||
    exchange.getField("truncated").value === true ||
    records.every((record) => findRecord(exchange, record).isPresent);
}

/** For `pollUntil`: true if the response does not contain `record`. */
export function buildLacksRecordPredicate(record: RecordIdentity): (exchange: Exchange) => boolean {
  return (exchange) => !findRecord(exchange, record).isPresent;
}

export function findRecordsWithText(text: string, listing: ObservedValue): ObservedValue[] {
  return getRecords(listing).filter((record) =>
    JSON.stringify([record.getField("title").value, record.getField("content").value]).includes(text),
  );
}

/** For `pollUntil`: true if a record in the listing contains `text`. */
export function buildHasTextPredicate(text: string): (listing: ObservedValue) => boolean {
  return (listing) => findRecordsWithText(text, listing).length > 0;
}

export function getRecordText(record: ObservedValue): ObservedValue {
  const content = record.getField("content");
  const texts = content.getItems().flatMap((part) => part.getField("text").string ?? []);
  return content.deriveValue("its words", Array.isArray(content.value) ? texts.join("\n") : undefined);
}

/** The target record ids of the references with relation `rel`. */
export function getReferenceTargets(record: ObservedValue, rel: string): ObservedValue {
  const references = record.getField("references");
  const targets = references.filterItems("rel", rel).map((reference) => reference.getField("record_id").value);
  return references.deriveValue(`targets of ${rel}`, record.getField("id").isPresent ? targets : undefined);
}

export function hasReferenceTo(record: ObservedValue, rel: string, { id }: RecordIdentity): boolean {
  return getReferenceTargets(record, rel)
    .getItems()
    .some(({ value }) => value === id);
}

/** The principal of a record's writer. */
export function getWriterPrincipal(record: ObservedValue): string {
  return `${record.getField("written_by.kind").string}:${record.getField("written_by.id").string}`;
}

/** Whether a caller wrote `record`. A provider may add records and versions at any time. */
export function isStated(record: ObservedValue): boolean {
  return record.getField("written_by.kind").value !== "provider";
}

export function isEpisode(record: ObservedValue): boolean {
  return record.getField("type").value === "episode";
}
