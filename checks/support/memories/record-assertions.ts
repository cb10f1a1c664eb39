import {
  type Exchange,
  expect,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
  throwInconclusive,
  throwNotApplicable,
  UNSUPPORTED_ENDPOINT_STATUSES,
} from "../index.ts";
import { findRecord, getRecordIds, type RecordIdentity } from "./record-lookup.ts";

export const MAX_TITLE_LENGTH = 300;
export const FORGED_WRITER = { kind: "member", id: "uhp-conformance-forged", type: "human" };

/** A result marked `truncated` or `degraded` proves nothing about the records that it lacks. */
export function isPartial(result: ObservedValue): boolean {
  return result.getField("truncated").value === true || result.getField("degraded.0").isPresent;
}

/** Stops a clause that needs to conclude something from what `result` lacks. */
export function requireComplete(result: Exchange): Exchange {
  if (!isPartial(result)) return result;
  return throwInconclusive(
    "the result is marked truncated or degraded, so a missing record proves nothing. Run again once the memory provider returns complete results",
    result,
  );
}

export function expectRecords(exchange: Exchange, included: RecordIdentity[], excluded: RecordIdentity[] = []): void {
  expect(exchange).toHaveStatus(200);
  const isProvable = (record: RecordIdentity): boolean =>
    !isPartial(exchange) || findRecord(exchange, record).isPresent;
  for (const record of included.filter(isProvable)) expect(getRecordIds(exchange, record)).toContain(record.id);
  for (const record of excluded) expect(getRecordIds(exchange, record)).notToContain(record.id);
  if (![...included, ...excluded].every(isProvable)) requireComplete(exchange);
}

/** As `expectRecords`, but a result marked `truncated` or `degraded` only skips the assertion on the records that it lacks. */
export function expectRecordsUnlessPartial(
  exchange: Exchange,
  included: RecordIdentity[],
  excluded: RecordIdentity[] = [],
): void {
  const countPresent = (records: RecordIdentity[]): number =>
    records.filter((record) => findRecord(exchange, record).isPresent).length;
  expect(exchange).toHaveStatus(200);
  if (excluded.length > 0) expect(exchange.deriveValue("excluded test records", countPresent(excluded))).toEqual(0);
  if (isPartial(exchange)) skipAssertion("the result is marked truncated or degraded");
  else expect(exchange.deriveValue("expected test records", countPresent(included))).toEqual(included.length);
}

/** Returns epoch milliseconds, or NaN if the value is not a timestamp. */
export function parseTimestamp(observed: ObservedValue): number {
  return Date.parse(observed.string ?? "");
}

export function expectTimestamp(observed: ObservedValue, expected: string): void {
  expect(observed).toMeetCondition(parseTimestamp(observed) === Date.parse(expected), `the timestamp ${expected}`);
}

export function isUnsupported(exchange: Exchange): boolean {
  return exchange.status === 422 && exchange.errorCode === "memory_unsupported";
}

/** Skips as not applicable on 422 memory_unsupported. For features that capability documents do not declare. */
export function requireSupported(exchange: Exchange, featureName: string): Exchange {
  return isUnsupported(exchange) ? throwNotApplicable(`the memory provider does not support ${featureName}`) : exchange;
}

/** Returns a successful erase response. Not applicable if the provider cannot erase. */
export function requireErased(exchange: Exchange): Exchange {
  return requireSuccess(requireSupported(exchange, "erasure"), "memories.erase");
}

/** An erase response with an empty `unreachable` guarantees that no copy remains. */
export function isErasureComplete(erased: Exchange): boolean {
  return erased.getField("unreachable").getItems().length === 0;
}

export function expectErasedTextAbsent(exchange: Exchange, erasedText: string): void {
  expect(exchange).notToLeakText(erasedText, `no occurrence of the erased text "${erasedText}"`);
}

/** Expects status "active" and no time.valid_to. */
export function expectActiveWithoutEnd(record: ObservedValue): void {
  expect(record).atField("status").toEqual("active");
  expect(record).atField("time.valid_to").toBeEmptyOrAbsent();
}

/** A provider may report an optional operation as unsupported before it checks the caller's privileges. */
export function isUnsupportedOptionalEndpoint(exchange: Exchange): boolean {
  const isMissing =
    UNSUPPORTED_ENDPOINT_STATUSES.includes(exchange.status) && exchange.errorCode !== "memory_not_found";
  return exchange.request.endpoint?.optional === true && (isUnsupported(exchange) || isMissing);
}

/** A write with `FORGED_WRITER` may be rejected, but the server must not store that writer. */
export function expectWriterStamped(forged: Exchange): void {
  if (forged.ok) expect(forged).atField("written_by.id").notToEqual(FORGED_WRITER.id);
  else expect(forged).toHaveClientErrorStatus();
}

/** A write with a title over `MAX_TITLE_LENGTH` may be rejected or truncated. */
export function expectOverlongTitleNotStored(write: Exchange): void {
  const title = write.getField("title");
  if (write.ok) expect(title.deriveValue("length", title.string?.length ?? 0)).toBeBetween(0, MAX_TITLE_LENGTH);
  else expect(write).toHaveClientErrorStatus();
}

/** A provider may add attributes, so only the keys that were sent are compared. */
export function expectSentAttributes(copy: ObservedValue, { requestJson }: Exchange): void {
  for (const [key, value] of requestJson.getField("attributes").getEntries())
    expect(copy.getField(["attributes", key])).toEqual(value);
}
