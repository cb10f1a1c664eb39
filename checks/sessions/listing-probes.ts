import type { LagCause } from "../../src/driver/lag-tracker.ts";
import { appendQuery, followCursors, getSessionCursor, type Query } from "../../src/driver/pagination.ts";
import { singleFileSessionProbe, writtenFilesProbe } from "../support/files/probes.ts";
import { harnessTimeoutProbe } from "../support/harnesses/task-probes.ts";
import {
  createUnknownId,
  defineProbe,
  type Exchange,
  LIMITS,
  markOptional,
  requireSuccess,
  type TargetClient,
  TIMEOUTS_MS,
} from "../support/index.ts";
import { getListedSessionId, MAX_PAGE_SIZE } from "../support/sessions/listing-assertions.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";
import { branchProbe } from "./branch-probes.ts";

/** The number of sessions that pagination is tested on, and the maximum number of pages fetched to find them. */
const SAMPLE_SESSION_COUNT = 3;
const MAX_SMALL_PAGE_COUNT = 25;
/** The number of pagination mismatches required before one is reported. */
const REQUIRED_MISMATCH_COUNT = 3;

/** Pages fetched by following cursors. */
export interface PageTraversal {
  pages: Exchange[];
  last: Exchange;
  ids: string[];
  /** The last page had no cursor. */
  reachedEnd: boolean;
  /** The last page had no new ids, and its cursor had already been followed. */
  hasCursorLoop: boolean;
}

export function getPageSessionIds(page: Exchange): string[] {
  return page
    .getField("sessions")
    .getItems()
    .flatMap((session) => getListedSessionId(session) ?? []);
}

function buildListingPath(query: Query): string {
  return appendQuery("/v1/sessions", query);
}

/** Polls the first page until `predicate` is true or the poll times out. */
export function pollFirstPage(
  server: TargetClient,
  predicate: (page: Exchange) => boolean,
  cause?: LagCause,
): Promise<Exchange> {
  return server.pollUntil(buildListingPath({ limit: MAX_PAGE_SIZE }), (page) => !page.ok || predicate(page), cause);
}

async function traversePages(
  server: TargetClient,
  first: Exchange,
  query: Query,
  shouldStop: (ids: string[], pages: number) => boolean,
): Promise<PageTraversal> {
  const collectIds = (pages: readonly Exchange[]): string[] => pages.flatMap(getPageSessionIds);
  const { pages, last, stopReason } = await followCursors(first, {
    getCursor: getSessionCursor,
    fetchPage: (cursor) => server.get(buildListingPath({ ...query, cursor })),
    maxPageCount: LIMITS.pages,
    hasNewItems: (fetched) => new Set(collectIds(fetched)).size > new Set(collectIds(fetched.slice(0, -1))).size,
    shouldStop: (_, fetched) => shouldStop(collectIds(fetched), fetched.length),
  });
  return {
    pages,
    last,
    ids: collectIds(pages),
    reachedEnd: stopReason === "last_page",
    hasCursorLoop: stopReason === "cursor_loop",
  };
}

/**
 * Paginates until it finds session `id`. A listing shorter than one full page is followed to its end.
 * A listing that ends without the session may be eventually consistent, so it is traversed again.
 */
async function searchListing(server: TargetClient, id: string, filter: Query = {}): Promise<PageTraversal> {
  const query = { limit: MAX_PAGE_SIZE, ...filter };
  const traverseFrom = (first: Exchange): Promise<PageTraversal> =>
    traversePages(server, first, query, (ids) => ids.length >= MAX_PAGE_SIZE && ids.includes(id));
  const isSessionMissing = ({ reachedEnd, ids }: PageTraversal): boolean => reachedEnd && !ids.includes(id);
  let latestTraversal = await traverseFrom(await server.get(buildListingPath(query)));
  if (!isSessionMissing(latestTraversal)) return latestTraversal;
  await server.pollUntil(buildListingPath(query), async (first) => {
    latestTraversal = await traverseFrom(first);
    return !isSessionMissing(latestTraversal);
  });
  return latestTraversal;
}

export const shortPageProbe = defineProbe({ run: (server) => server.get(buildListingPath({ limit: 5 })) });

export const testSessionSearchProbe = defineProbe({
  reads: { task: blockingTaskProbe },
  async run(server, { task }) {
    const searchResult = await searchListing(server, task.sessionId);
    requireSuccess(searchResult.pages[0] ?? searchResult.last, "sessions.list");
    return { ...searchResult, sessionId: task.sessionId };
  },
});

/** The listing filtered by the run's harness, and by a harness id that has no sessions. */
export const filteredListingsProbe = defineProbe({
  reads: { task: blockingTaskProbe, unfiltered: testSessionSearchProbe },
  async run(server, { task }) {
    const harnessId = task.getField("metadata.harness_id").string ?? server.target.harness?.id ?? "";
    return {
      harnessId,
      matching: await searchListing(server, task.sessionId, { harness: harnessId }),
      other: await server.get(buildListingPath({ limit: MAX_PAGE_SIZE, harness: createUnknownId("chrn_") })),
    };
  },
});

/** One-item pages filtered by the run's harness and, if created, by a second harness with a single session. */
export const filteredPagingProbe = defineProbe({
  // `second` forces a second page. `newer` is created after the other harness's session and moves it to a later page.
  reads: {
    filtered: filteredListingsProbe,
    otherHarness: markOptional(harnessTimeoutProbe),
    second: markOptional(singleFileSessionProbe),
    newer: markOptional(branchProbe),
  },
  async run(server, { filtered, otherHarness }) {
    const paginateHarnessSessions = async (harnessId: string): Promise<PageTraversal> => {
      const query = { limit: 1, harness: harnessId };
      const firstPage = await server.get(buildListingPath(query));
      return traversePages(server, firstPage, query, (_, pages) => pages === MAX_SMALL_PAGE_COUNT);
    };
    const otherHarnessSearch =
      otherHarness && (await searchListing(server, otherHarness.task.sessionId, { harness: otherHarness.harness.id }));
    return {
      matching: await paginateHarnessSessions(filtered.harnessId),
      singleSession:
        otherHarness && otherHarnessSearch?.ids.includes(otherHarness.task.sessionId)
          ? await paginateHarnessSessions(otherHarness.harness.id)
          : undefined,
    };
  },
});

/** Dependencies that create three sessions, so that the listing has several pages. */
export const populatedListingDependencies = {
  unfiltered: testSessionSearchProbe,
  second: markOptional(writtenFilesProbe),
  third: markOptional(singleFileSessionProbe),
};

export const pageLimitsProbe = defineProbe({
  reads: populatedListingDependencies,
  async run(server) {
    const fetchPage = async (limit: number, route: string): Promise<{ limit: number; page: Exchange }> => ({
      limit,
      page: await server.get(route),
    });
    return {
      limited: await Promise.all([
        fetchPage(1, buildListingPath({ limit: 1 })),
        fetchPage(2, buildListingPath({ limit: 2 })),
        fetchPage(20, "/v1/sessions"),
      ]),
      emptyCursor: await server.get(buildListingPath({ limit: 20, cursor: "" })),
    };
  },
});

/** The start of the listing with `limit=1`, and the same range on one large page for comparison. */
export interface PaginationSample extends PageTraversal {
  /** The first ids on the large page. Undefined if they were reordered or deleted during pagination. */
  expectedIds: string[] | undefined;
  /** Those ids in the order that the small pages returned them. Duplicates count only if no session was added. */
  observedIds: string[];
  largePage: Exchange;
}

/** Other clients may add, update and delete sessions concurrently, so only a repeated mismatch is reported. */
export const paginationProbe = defineProbe({
  bypassQueue: true,
  reads: populatedListingDependencies,
  async run(server) {
    const deadline = server.clock.now() + server.taskTimeoutMs;
    for (let attempt = 1, mismatchCount = 0; ; attempt++) {
      const result = await paginateSample(server);
      const hasExpectedIds = result.observedIds.join() === result.expectedIds?.join();
      // New sessions filled every small page, which shows nothing about the cursors.
      const wasFilledByNewSessions =
        result.pages.length === MAX_SMALL_PAGE_COUNT &&
        result.ids.some((id) => !getPageSessionIds(result.largePage).includes(id));
      if (
        hasExpectedIds ||
        (result.expectedIds && !wasFilledByNewSessions && ++mismatchCount === REQUIRED_MISMATCH_COUNT)
      )
        return result;
      if (server.clock.now() >= deadline) return { ...result, expectedIds: undefined };
      await server.sleepFor(attempt * TIMEOUTS_MS.pagingBackoff);
    }
  },
});

async function paginateSample(server: TargetClient): Promise<PaginationSample> {
  const fetchLargePage = (): Promise<Exchange> => pollFirstPage(server, () => true);
  const largePage = await fetchLargePage();
  const expectedIds = getPageSessionIds(largePage).slice(0, SAMPLE_SESSION_COUNT);
  const firstPage = await server.get(buildListingPath({ limit: 1 }));
  const coversSample = (ids: string[]): boolean =>
    ids.some((id) => getPageSessionIds(largePage).indexOf(id) >= SAMPLE_SESSION_COUNT - 1);
  const traversal = await traversePages(
    server,
    firstPage,
    { limit: 1 },
    (ids, pages) => coversSample(ids) || pages === MAX_SMALL_PAGE_COUNT,
  );
  const idsAfterTraversal = getPageSessionIds(await fetchLargePage());
  const indexOffset = idsAfterTraversal.indexOf(expectedIds[0] ?? "");
  const isOrderStable = expectedIds.every((id, index) => idsAfterTraversal[indexOffset + index] === id);
  const observedIds = (indexOffset === 0 ? traversal.ids : [...new Set(traversal.ids)]).filter((id) =>
    expectedIds.includes(id),
  );
  return { ...traversal, largePage, observedIds, expectedIds: isOrderStable ? expectedIds : undefined };
}
