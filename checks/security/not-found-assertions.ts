/** Assertions that a server responds as if an object did not exist. */

import { isRejectedForUnrelatedCause } from "../../src/traffic/exchange-filters.ts";
import { expectUnchanged } from "../support/contracts/unchanged.ts";
import { type Exchange, expect, skipAssertion, throwInconclusive } from "../support/index.ts";
import type { AccessAttempt, CrossPrincipalReads, CrossPrincipalWrites } from "./cross-principal-requests.ts";

/** A minimal body or a missing route may be rejected with these statuses before any id lookup. */
const PRE_LOOKUP_STATUSES = [400, 405, 415, 422, 501];

/** Fields that a write would change. Whole bodies are not compared: timestamps, titles and output change anyway. */
const MUTABLE_FIELDS = ["name", "enabled", "latestVersion", "version"];

const MIN_ID_LENGTH = 8;

function hasSameRejection({ real, nonexistent }: AccessAttempt): boolean {
  return !real.ok && real.status === nonexistent.status && real.errorCode === nonexistent.errorCode;
}

function isInconclusive(attempt: AccessAttempt): boolean {
  return (
    hasSameRejection(attempt) &&
    (PRE_LOOKUP_STATUSES.includes(attempt.real.status) || isRejectedForUnrelatedCause(attempt.real))
  );
}

export function expectNotFound(attempts: AccessAttempt[]): void {
  for (const attempt of attempts)
    if (!isInconclusive(attempt)) expect(attempt.real).toHaveStatus(404);
    else skipAssertion("the request was rejected for a reason unrelated to the resource id");
}

/** For a request that references the object in its body, and may therefore be rejected for another reason. */
export function expectNotFoundCode(code: string, ...attempts: AccessAttempt[]): void {
  const unrelatedRejections = attempts.filter(
    (attempt) => hasSameRejection(attempt) && attempt.real.errorCode !== code,
  );
  for (const attempt of attempts)
    if (!unrelatedRejections.includes(attempt)) expect(attempt.real).toHaveError(404, code);
    else skipAssertion("the request was rejected for a reason unrelated to the resource id");
  if (unrelatedRejections.length < attempts.length) return;
  throwInconclusive(
    "the request with --second-api-key was rejected for a reason other than ownership. Give that key's principal a harness and the same permissions as the first key",
    ...unrelatedRejections.map(({ real }) => real),
  );
}

export function expectUnlisted({ id, listings }: CrossPrincipalReads): void {
  for (const { list, containsResource } of listings)
    expect(list.deriveValue("listed", containsResource)).toMeetCondition(
      !containsResource,
      `a list without the first API key's ${id}`,
      "a list that contains it",
    );
}

export function expectResourceUnchanged({ ownerReads }: CrossPrincipalWrites): void {
  for (const { before, after } of ownerReads.filter((readPair) => readPair.before.ok)) {
    expect(after).toHaveStatusMatching("a 2xx status, as before the second API key's requests", () => after.ok);
    expectUnchanged(before, after, MUTABLE_FIELDS);
    if (/\{path\}$/.test(before.route ?? "")) expect(after).toHaveBodyBytes(before.bytes);
    if (/\/(records|grants)$/.test(before.route ?? "")) {
      const previousEntries = before.getField("data").getItems();
      for (const entry of previousEntries)
        expect(after.getField("data").pluckField("id")).toContain(entry.getField("id"));
    }
  }
}

/** Masks the ids, timestamps and counters: tokens with a digit or a value from the path or `error.detail`. */
function normalizeErrorMessage(exchange: Exchange): string | undefined {
  const details = exchange.getField("error.detail").getEntries();
  const quotableStrings = [
    ...exchange.request.path.split("/"),
    ...details.flatMap(([, detail]) => detail.string ?? []),
  ];
  const ids = quotableStrings.filter(({ length }) => length >= MIN_ID_LENGTH);
  const isVariableToken = (token: string): boolean => /\d/.test(token) || ids.some((id) => token.includes(id));
  return exchange
    .getField("error.message")
    .string?.replaceAll(/\S+/g, (token) => (isVariableToken(token) ? "…" : token));
}

export function expectIndistinguishable(attempt: AccessAttempt): void {
  const { real, nonexistent } = attempt;
  if (nonexistent.status !== 404) {
    skipAssertion("the request with an unknown id did not return 404");
    return;
  }
  expect(real).toHaveStatusMatching("status 404, as for an unknown id", (status) => status === 404);
  if (nonexistent.errorCode) expect(real).atField("error.code").toEqualSameField(nonexistent);
  else skipAssertion("the response for an unknown id has no error.code");
  // An id of a different length may be rejected as malformed, with a different message.
  const hasSameIdLength =
    real.request.path.length === nonexistent.request.path.length && real.request.path !== nonexistent.request.path;
  if (hasSameIdLength && hasSameRejection(attempt)) {
    expect(real.getField("error.message")).toMeetCondition(
      normalizeErrorMessage(real) === normalizeErrorMessage(nonexistent),
      "the same message as for an unknown id",
    );
  } else skipAssertion("the two ids differ in length, or the two rejections differ");
}
