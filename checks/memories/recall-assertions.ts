/** Accessors and assertions for the response to POST /recall. */

import { type Exchange, expect, type ObservedValue } from "../support/index.ts";
import type { Provider, Signal } from "../support/memories/providers.ts";
import { requireComplete } from "../support/memories/record-assertions.ts";
import { isSameRecord, type RecordIdentity } from "../support/memories/record-lookup.ts";

/** The recall results that contain `record`. */
export function findRecallResults(exchange: ObservedValue, record: RecordIdentity): ObservedValue[] {
  return exchange
    .getField("results")
    .getItems()
    .filter((result) => isSameRecord(result.getField("record"), record));
}

export function expectRecalledOnce(exchange: Exchange, record: RecordIdentity): void {
  if (findRecallResults(exchange, record).length === 0) requireComplete(exchange);
  expect(exchange.deriveValue("results with the record", findRecallResults(exchange, record).length))
    .toHaveStatus(200)
    .toEqual(1);
}

/** Whether `result` is included because it contradicts a ranked result, instead of being ranked itself. */
export function isContradictionResult(result: ObservedValue): boolean {
  return result.getField("why.0").value === "contradicts";
}

/** The entries of `degraded` that name `requestField`. */
export function findDegradedEntries(exchange: ObservedValue, requestField: string): ObservedValue[] {
  const entries = exchange.getField("degraded").getItems();
  return entries.filter((entry) => entry.string?.split(/\W/).includes(requestField));
}

export function isSubtreeCapped(exchange: Exchange): boolean {
  return findDegradedEntries(exchange, "subtree").length > 0;
}

export function isDegraded(exchange: Exchange): boolean {
  return exchange.getField("degraded.0").isPresent;
}

/** Expects `degraded` to name `signal` if the provider lacks it, and never to call a declared signal unsupported. */
export function expectMissingSignalReported(exchange: Exchange, provider: Provider, signal: Signal): void {
  const degradedExpectation = expect(exchange).toHaveStatus(200).atField("degraded");
  if (provider.signals.includes(signal)) degradedExpectation.notToContain(`${signal}:not_supported`);
  else
    degradedExpectation.toMeetCondition(
      findDegradedEntries(exchange, signal).length > 0,
      `an entry for ${signal}, which the provider lacks`,
    );
}

export function expectDegradedEntryFormat(exchange: Exchange, provider: Provider, signal: Signal): void {
  if (provider.signals.includes(signal) || findDegradedEntries(exchange, signal).length === 0) return;
  expect(exchange).atField("degraded").toContain(`${signal}:not_supported`);
}
