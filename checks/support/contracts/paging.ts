/** The paging contract, for any cursor listing: at every `limit` and under every filter, the joined pages equal the unpaged result. */

import { appendQuery, type FetchedPages, followCursors, type Query } from "../../../src/driver/pagination.ts";
import {
  type Exchange,
  expect,
  LIMITS,
  type ObservedValue,
  type RequestOptions,
  skipAssertion,
  type TargetClient,
} from "../index.ts";

/** The `limit` of the unpaged read. The server may still split it into pages. */
const UNPAGED_LIMIT = 100;
const DEFAULT_MAX_PAGE_COUNT = 30;

export interface Listing {
  /** Without a query. */
  path: string;
  /** The field of a page that holds its items, such as `data`. */
  itemsField: string;
  getCursor(page: Exchange): string | undefined;
  /** Identifies an item; by default its `id`. Return undefined for an item of another client, which is then not compared. */
  getKey?(item: ObservedValue): string | undefined;
  options?: RequestOptions;
  /** Bounds the requests of one traversal. The items read by then are compared. */
  maxPageCount?: number;
}

export interface Traversal extends FetchedPages {
  limit: number;
  keys: string[];
}

export interface PagingSample {
  listing: Listing;
  filter: Query;
  unpaged: Traversal;
  /** Empty if the unpaged read failed, or the listing changed between the first and the last read. */
  paged: Traversal[];
}

/** Reads `listing` under each filter: unpaged, then with a `limit` of 1, a small one, the item count and one more. Wait for the items to be listed first. */
export function samplePaging(server: TargetClient, listing: Listing, filters: Query[] = [{}]): Promise<PagingSample[]> {
  return Promise.all(
    filters.map(async (filter) => {
      const sample = await sampleFilter(server, listing, filter);
      // An item that existed only between the two unpaged reads also causes a mismatch, but not twice.
      const doPagesMatch = sample.paged.every((traversal) => matchesUnpaged(traversal, sample.unpaged, false));
      return doPagesMatch ? sample : sampleFilter(server, listing, filter);
    }),
  );
}

async function sampleFilter(server: TargetClient, listing: Listing, filter: Query): Promise<PagingSample> {
  const { maxPageCount: pageBudget = DEFAULT_MAX_PAGE_COUNT } = listing;
  const traverseListing = async (limit: number, maxPageCount = pageBudget): Promise<Traversal> => {
    const fetchPage = (query: Query): Promise<Exchange> =>
      server.get(appendQuery(listing.path, { ...filter, limit, ...query }), listing.options);
    const fetchedPages = await followCursors(await fetchPage({}), {
      getCursor: listing.getCursor,
      fetchPage: (cursor) => fetchPage({ cursor }),
      maxPageCount,
      hasNewItems: (pages) =>
        new Set(collectKeys(listing, pages)).size > new Set(collectKeys(listing, pages.slice(0, -1))).size,
    });
    return { ...fetchedPages, limit, keys: collectKeys(listing, fetchedPages.pages) };
  };
  const unpagedTraversal = await traverseListing(UNPAGED_LIMIT, LIMITS.pages);
  if (unpagedTraversal.stopReason !== "last_page") return { listing, filter, unpaged: unpagedTraversal, paged: [] };
  const itemCount = unpagedTraversal.pages.flatMap((page) => getPageItems(listing, page)).length;
  // The smallest limit above 1 that reaches the last page.
  const smallLimit = Math.max(2, Math.ceil(itemCount / pageBudget));
  const limits = new Set([1, Math.min(smallLimit, itemCount), itemCount, itemCount + 1]);
  const pagedTraversals = await Promise.all(
    [...limits].filter((limit) => limit >= 1 && limit <= UNPAGED_LIMIT).map((limit) => traverseListing(limit)),
  );
  const isStable = (await traverseListing(UNPAGED_LIMIT, LIMITS.pages)).keys.join() === unpagedTraversal.keys.join();
  return { listing, filter, unpaged: unpagedTraversal, paged: isStable ? pagedTraversals : [] };
}

function getPageItems({ itemsField }: Listing, page: Exchange): ObservedValue[] {
  return page.getField(itemsField).getItems();
}

function collectKeys(listing: Listing, pages: readonly Exchange[]): string[] {
  const { getKey = (item: ObservedValue) => item.getField("id").string } = listing;
  return pages.flatMap((page) => getPageItems(listing, page)).flatMap((item) => getKey(item) ?? []);
}

/** A traversal that stopped before the last page is compared with as many items as it has. */
function matchesUnpaged({ keys, stopReason }: Traversal, unpaged: Traversal, isOrdered: boolean): boolean {
  return (
    (stopReason !== "last_page" || keys.length === unpaged.keys.length) &&
    new Set(keys).size === keys.length &&
    keys.every((key, index) => (isOrdered ? key === unpaged.keys[index] : unpaged.keys.includes(key)))
  );
}

/** Asserts that each traversal returns each item of the unpaged result once; with `isOrdered`, in the same order. */
export function expectPagesMatchUnpaged(samples: PagingSample[], { isOrdered = false } = {}): void {
  for (const { listing, unpaged, paged } of samples) {
    if (paged.length === 0) skipAssertion("the unpaged listing was not read to its end, or changed during pagination");
    for (const traversal of paged) {
      const { last, stopReason, keys, limit } = traversal;
      expect(last).toHaveSuccessStatus();
      const hasLoop = stopReason === "cursor_loop";
      expectNoCursorLoop(last, hasLoop);
      if (hasLoop) continue;
      // Positions, not keys: the message is short, and quotes no id.
      const positions = keys.map((key) => unpaged.keys.indexOf(key) + 1);
      const isTraversalConsistent = matchesUnpaged(traversal, unpaged, isOrdered);
      expect(last.getField(listing.itemsField).deriveValue("joined pages", isTraversalConsistent)).toMeetCondition(
        isTraversalConsistent,
        `with limit=${limit}, each of the ${unpaged.keys.length} items of the unpaged listing once${isOrdered ? ", in order" : ""}`,
        positions.length > 0 ? `items ${positions.join(", ")}` : "no items",
      );
    }
  }
}

/** Asserts that no page has more items than its `limit`. */
export function expectPagesWithinLimit(samples: PagingSample[]): void {
  for (const { listing, paged } of samples)
    for (const { pages, limit } of paged)
      for (const page of pages.filter(({ ok }) => ok))
        expect(page.deriveValue("page size", getPageItems(listing, page).length)).toBeBetween(0, limit);
}

export function expectNoCursorLoop(lastPage: Exchange, hasLoop: boolean): void {
  expect(lastPage.deriveValue("loops", hasLoop)).toMeetCondition(!hasLoop, "the next page", "an earlier page again");
}
