/** Assertions on a page of sessions or turns, which a targeted check and an audit share. */
import { type Exchange, expect, type ObservedValue, skipAssertion, TERMINAL_STATUSES } from "../index.ts";

/** The default and the maximum `limit` of GET /v1/sessions. */
export const DEFAULT_PAGE_SIZE = 20;
export const MAX_PAGE_SIZE = 100;

export function getListedSessionId(session: ObservedValue): string | undefined {
  return session.getField("id").string ?? session.getField("session_id").string;
}

export function expectSessionPage(page: ObservedValue): void {
  expect(page).atField("sessions").toHaveType("array");
  if (page.getField("next_cursor").isPresent) expect(page).atField("next_cursor").toHaveType("string", "null");
  else skipAssertion("the page has no next_cursor field");
}

export function expectValidSessions(page: ObservedValue): void {
  for (const session of page.getField("sessions").getItems()) expect(session).toMatchSchema("Session");
}

export function expectPageWithinLimit(page: Exchange, limit: number): void {
  expect(page.deriveValue("number of sessions", page.getField("sessions").getItems().length))
    .toHaveStatus(200)
    .toBeBetween(0, limit);
}

export function isLastPage(page: ObservedValue): boolean {
  return page.getField("sessions").isPresent && !page.getField("next_cursor").value && !page.getField("cursor").value;
}

export function expectOnlyHarnessSessions(harnessId: string, pages: ObservedValue[]): void {
  for (const session of pages.flatMap((page) => page.getField("sessions").getItems()))
    if (session.getField("harness_id").string) expect(session).atField("harness_id").toEqual(harnessId);
    else skipAssertion("the session has no harness id");
}

export function expectTurnStatuses(listing: ObservedValue): void {
  for (const turn of listing.getField("turns").getItems())
    expect(turn)
      .atField("status")
      .toBeOneOf("in_progress", ...TERMINAL_STATUSES);
}

export function expectTurnIds(listing: ObservedValue): void {
  for (const turn of listing.getField("turns").getItems()) expect(turn).atField("id").toBeNonEmpty();
}
