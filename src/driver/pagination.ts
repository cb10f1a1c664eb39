/** Cursor pagination, for any listing. */

import { encodePath } from "../common/address.ts";
import type { Exchange } from "../traffic/exchange.ts";

export type Query = Record<string, string | number>;

interface PaginationOptions {
  getCursor(page: Exchange): string | undefined;
  fetchPage(cursor: string): Promise<Exchange>;
  maxPageCount: number;
  /** Whether the last of `pages` made progress. If so, a repeated cursor is followed again. */
  hasNewItems?(pages: readonly Exchange[]): boolean;
  shouldStop?(last: Exchange, pages: readonly Exchange[]): boolean;
}

export interface FetchedPages {
  pages: Exchange[];
  last: Exchange;
  stopReason: "cursor_loop" | "error_response" | "last_page" | "stop_condition" | "page_limit";
}

/** Returns `first` and the pages that follow it. */
export async function followCursors(first: Exchange, options: PaginationOptions): Promise<FetchedPages> {
  const { getCursor, fetchPage, maxPageCount, hasNewItems, shouldStop } = options;
  const pages = [first];
  const followedCursors = new Set<string>();
  for (let lastPage = first; ; pages.push(lastPage)) {
    const cursor = getCursor(lastPage);
    if (cursor && followedCursors.has(cursor) && !hasNewItems?.(pages))
      return { pages, last: lastPage, stopReason: "cursor_loop" };
    if (!lastPage.ok) return { pages, last: lastPage, stopReason: "error_response" };
    if (!cursor) return { pages, last: lastPage, stopReason: "last_page" };
    if (shouldStop?.(lastPage, pages)) return { pages, last: lastPage, stopReason: "stop_condition" };
    if (pages.length >= maxPageCount) return { pages, last: lastPage, stopReason: "page_limit" };
    followedCursors.add(cursor);
    lastPage = await fetchPage(cursor);
  }
}

/** Falls back to `cursor` if `next_cursor` is absent. If both are present, `cursor` may only echo the request. */
export function getSessionCursor(page: Exchange): string | undefined {
  const cursor = page.getField(page.getField("next_cursor").isPresent ? "next_cursor" : "cursor");
  return cursor.string || cursor.number?.toString();
}

export function appendQuery(path: string, query: Query): string {
  const parameters = Object.entries(query).map(([name, value]) => encodePath`${name}=${value}`);
  return parameters.length > 0 ? `${path}?${parameters.join("&")}` : path;
}
