/** The update round trip, for any object: a change shows in every view of the object, and other fields are unchanged. */

import { isDeepStrictEqual } from "node:util";
import { computeDigest, expectDigest } from "../boundary-values.ts";
import { type Exchange, expect, type ObservedValue, skipAssertion, type TargetClient } from "../index.ts";
import { expectUnchanged } from "./unchanged.ts";

/** A failure message shows only the start of a longer string, so its digest is compared. */
const MAX_DISPLAYED_LENGTH = 200;

/** A GET that shows the object. */
export interface ObjectView {
  path: string;
  /** Selects the object, such as an entry of a listing. By default it is the body. */
  select?(read: Exchange): ObservedValue;
  /** The view is a summary, which may omit any field. */
  isPartial?: boolean;
}

export interface Update {
  views: ObjectView[];
  /** The fields that the update changes, by their path in the object, with their new values. */
  changes: Record<string, unknown>;
  send(): Promise<Exchange>;
}

export interface UpdateRoundTrip {
  exchange: Exchange;
  changes: Update["changes"];
  reads: { before: ObservedValue; after: ObservedValue; isPartial: boolean }[];
}

/** Reads each view, sends the update, and polls each view until it shows `changes`. Call it in each state of the object. */
export async function runUpdateRoundTrip(server: TargetClient, update: Update): Promise<UpdateRoundTrip> {
  const { views, changes } = update;
  const pollView = async (view: ObjectView, predicate: (object: ObservedValue) => boolean): Promise<ObservedValue> => {
    const { path, select = (read: Exchange): ObservedValue => read } = view;
    return select(await server.pollUntil(path, (read) => read.ok && select(read).isPresent && predicate(select(read))));
  };
  const snapshots = await Promise.all(views.map(async (view) => ({ view, before: await pollView(view, () => true) })));
  const exchange = await update.send();
  const viewReads = snapshots.map(async ({ view, before }) => {
    const { isPartial = false } = view;
    const hasChanges = (object: ObservedValue): boolean =>
      Object.entries(changes).every(([field, expected]) => {
        const { value, isPresent } = object.getField(field);
        return isDeepStrictEqual(value, expected) || (isPartial && !isPresent);
      });
    return { before, isPartial, after: await pollView(view, (object) => !exchange.ok || hasChanges(object)) };
  });
  return { exchange, changes, reads: await Promise.all(viewReads) };
}

/** Asserts that the update succeeded, and that its HTTP response and every view show the changes. */
export function expectUpdateApplied(roundTrip: UpdateRoundTrip): void {
  const { exchange, changes } = roundTrip;
  expect(exchange).toHaveSuccessStatus();
  if (!exchange.ok) return;
  expectChanges(exchange, changes, true);
  for (const { after, isPartial } of getComparableReads(roundTrip)) {
    expect(after).toHaveSuccessStatus().toBeDefined();
    if (after.isPresent) expectChanges(after, changes, isPartial);
  }
}

function expectChanges(object: ObservedValue, changes: Update["changes"], isPartial: boolean): void {
  for (const [field, expected] of Object.entries(changes)) {
    const actual = object.getField(field);
    if (isPartial && !actual.isPresent) continue;
    if (typeof expected === "string" && expected.length > MAX_DISPLAYED_LENGTH)
      expectDigest(actual, computeDigest(expected));
    else expect(actual).toEqual(expected);
  }
}

/** Asserts that each of `fields` that the update does not change has its earlier value in every view. */
export function expectOtherFieldsUnchanged(roundTrip: UpdateRoundTrip, fields: readonly string[]): void {
  const untouchedFields = fields.filter((field) => !(roundTrip.exchange.ok && field in roundTrip.changes));
  for (const { before, after } of getComparableReads(roundTrip))
    if (after.location.exchange.ok && after.isPresent) expectUnchanged(before, after, untouchedFields);
    else skipAssertion("the object was not read after the update");
}

function getComparableReads({ reads }: UpdateRoundTrip): UpdateRoundTrip["reads"] {
  const comparableReads = reads.filter(({ before }) => before.location.exchange.ok && before.isPresent);
  if (comparableReads.length < reads.length) skipAssertion("a view did not show the object before the update");
  return comparableReads;
}
