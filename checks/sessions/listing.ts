import { expectNoCursorLoop } from "../support/contracts/paging.ts";
import {
  defineCheck,
  expect,
  markOptional,
  requireSuccess,
  skipAssertion,
  throwInconclusive,
} from "../support/index.ts";
import {
  expectOnlyHarnessSessions,
  expectPageWithinLimit,
  expectSessionPage,
  expectValidSessions,
  isLastPage,
} from "../support/sessions/listing-assertions.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";
import {
  filteredListingsProbe,
  filteredPagingProbe,
  getPageSessionIds,
  type PaginationSample,
  pageLimitsProbe,
  paginationProbe,
  shortPageProbe,
  testSessionSearchProbe,
} from "./listing-probes.ts";

/** Returns the ids that pagination must return. They may belong to other users, so messages give only positions. */
function requireExpectedIds({ expectedIds, largePage }: PaginationSample): string[] {
  if (!expectedIds)
    return throwInconclusive(
      "the session listing kept changing during pagination. Run again when the server has less traffic",
      largePage,
    );
  if (expectedIds.length < 2)
    throwInconclusive("fewer than two sessions are listed, so pagination cannot be tested", largePage);
  return expectedIds;
}

function getObservedPositions({ observedIds, expectedIds = [] }: PaginationSample): number[] {
  return observedIds.map((id) => expectedIds.indexOf(id) + 1);
}

export default [
  defineCheck({
    id: "X-01",
    title: "GET /v1/sessions returns 200 with an array of sessions",
    uses: { page: shortPageProbe },
    verifies: {
      "sessions.list"({ page }) {
        const hasList = page.getEntries().some(([, member]) => Array.isArray(member.value));
        expect(page).toHaveStatus(200).atField("sessions").toMeetCondition(hasList, "an array");
      },
    },
  }),
  defineCheck({
    id: "X-02",
    title: "GET /v1/sessions indicates whether more pages follow, with next_cursor, cursor or has_more",
    uses: { page: shortPageProbe },
    verifies: {
      "sessions.list-end-explicit"({ page }) {
        const hasPaginationField = ["next_cursor", "cursor", "has_more"].some((name) => page.getField(name).isPresent);
        expect(requireSuccess(page, "sessions.list"))
          .atField("next_cursor")
          .toMeetCondition(hasPaginationField, "a cursor or null");
      },
    },
  }),
  defineCheck({
    id: "X-101",
    title: "GET /v1/sessions returns valid session objects, including the session of a task that just ran",
    uses: { search: testSessionSearchProbe },
    verifies: {
      "sessions.list"({ search: { pages } }) {
        pages.filter(({ ok }) => ok).forEach(expectSessionPage);
      },
      "sessions.session-object"({ search: { pages } }) {
        pages.forEach(expectValidSessions);
      },
      "sessions.list-includes-session"({ search: { ids, sessionId, reachedEnd, last } }) {
        const isListed = ids.includes(sessionId);
        if (!isListed && !reachedEnd) {
          throwInconclusive(
            `the test session is not among the first ${ids.length} sessions of GET /v1/sessions. Use an API key that has fewer sessions`,
            last,
          );
        }
        if (Array.isArray(last.getField("sessions").value))
          expect(last.deriveValue("listed", isListed)).toMeetCondition(
            isListed,
            `the session ${sessionId}`,
            `${ids.length} others`,
          );
        else skipAssertion("sessions is not an array");
      },
    },
  }),
  defineCheck({
    id: "X-102",
    title: "GET /v1/sessions returns at most limit sessions, and at most 20 by default",
    uses: { pages: pageLimitsProbe },
    verifies: {
      "sessions.list-limit"({ pages }) {
        for (const { limit, page } of pages.limited) expectPageWithinLimit(page, limit);
      },
    },
  }),
  defineCheck({
    id: "X-103",
    title: "Following next_cursor in GET /v1/sessions returns each session once, in order, until the last page",
    uses: { paging: paginationProbe, pages: pageLimitsProbe },
    verifies: {
      "sessions.list-empty-cursor": ({ pages }) => expect(pages.emptyCursor).toHaveStatus(200),
      "sessions.list-cursor"({ paging }) {
        if (paging.pages.length > 1) expect(paging.last).toHaveStatus(200);
        else skipAssertion("the listing has only one page");
        expectNoCursorLoop(paging.last, paging.hasCursorLoop);
        if (paging.hasCursorLoop || !paging.last.ok)
          return skipAssertion("the cursors form a loop, or the last page did not return 2xx");
        const expectedIds = requireExpectedIds(paging);
        const isInOrder = paging.observedIds.every((id, index) => id === expectedIds[index]);
        expect(paging.last.deriveValue("in step", isInOrder)).toMeetCondition(
          isInOrder,
          "each session once, in order",
          `sessions ${getObservedPositions(paging).join(", ")}`,
        );
        if (paging.observedIds.length < 2 && !paging.reachedEnd)
          throwInconclusive(
            "sessions are created faster than they can be paginated. Run again when the server has less traffic",
            paging.last,
          );
      },
      "sessions.list-end-explicit"({ paging }) {
        if (paging.hasCursorLoop || !paging.last.ok)
          return skipAssertion("the cursors form a loop, or the last page did not return 2xx");
        const endedEarly = paging.reachedEnd && paging.observedIds.at(-1) !== requireExpectedIds(paging).at(-1);
        expect(paging.last).atField("next_cursor").toMeetCondition(!endedEarly, "a cursor, since more sessions remain");
      },
    },
  }),
  defineCheck({
    id: "X-104",
    title: "The last page of GET /v1/sessions has next_cursor: null",
    uses: { search: testSessionSearchProbe, filtered: markOptional(filteredListingsProbe) },
    verifies: {
      "sessions.list-last-page-null"({ search, filtered }) {
        const lastPages = [search.last, filtered?.matching.last, filtered?.other].filter(
          (page) => page?.ok && isLastPage(page),
        );
        if (search.hasCursorLoop && getPageSessionIds(search.last).length === 0) lastPages.push(search.last);
        for (const page of lastPages)
          if (page) expect(page).atField("next_cursor").toEqual(null);
          else skipAssertion("no last page was read");
        if (lastPages.length === 0)
          throwInconclusive(
            "GET /v1/sessions has too many pages to reach the last one. Use an API key that has fewer sessions",
            search.last,
          );
      },
    },
  }),
  defineCheck({
    id: "X-105",
    title: "GET /v1/sessions?harness={id} returns that harness's sessions and no others",
    uses: {
      task: blockingTaskProbe,
      unfiltered: testSessionSearchProbe,
      filtered: filteredListingsProbe,
      paged: filteredPagingProbe,
    },
    verifies: {
      "sessions.list-harness-filter"({ task, unfiltered, paged, filtered: { harnessId, matching, other } }) {
        expect(matching.pages[0] ?? matching.last).toHaveStatus(200);
        for (const traversal of [matching, paged.matching]) expectOnlyHarnessSessions(harnessId, traversal.pages);
        if (matching.reachedEnd && unfiltered.ids.includes(task.sessionId)) {
          expect(matching.last.deriveValue("listed", false)).toMeetCondition(
            matching.ids.includes(task.sessionId),
            `the session ${task.sessionId}`,
            `${matching.ids.length} others`,
          );
        } else skipAssertion("the filtered listing was not read to its end, or the unfiltered one lacks the session");
        // The server may also reject an unknown harness id.
        if (other.ok)
          expect(other.deriveValue("number of sessions", other.getField("sessions").getItems().length)).toEqual(0);
        else skipAssertion("the listing for an unknown harness id did not return 2xx");
      },
      "sessions.list-end-explicit"({ paged: { singleSession } }) {
        if (singleSession?.reachedEnd)
          expect(singleSession.last)
            .atField("next_cursor")
            .toMeetCondition(singleSession.ids.length > 0, "a cursor, since a session of the harness remains");
        else skipAssertion("the single-session listing was not read to its end");
      },
    },
  }),
];
