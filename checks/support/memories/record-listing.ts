/** Reads all pages of a memory's records. The server chooses the page size, regardless of `limit`. */

import { appendQuery, followCursors, type Query } from "../../../src/driver/pagination.ts";
import { Exchange } from "../../../src/traffic/exchange.ts";
import type { ValueLocation } from "../../../src/traffic/observed-value.ts";
import { type LagCause, LIMITS, type RequestOptions, type TargetClient, throwInconclusive } from "../index.ts";
import { getRecords } from "./record-lookup.ts";
import type { TestMemory } from "./test-memory.ts";

interface ListRecordsOptions extends Pick<RequestOptions, "key"> {
  query?: Query;
  /** The listing is polled until this returns true or the request is rejected. */
  until?: (listed: Exchange) => boolean;
  cause?: LagCause;
}

/** Several pages merged into one exchange. The first page is the reported evidence. */
class JoinedPages extends Exchange {
  override readonly location: ValueLocation;

  constructor(first: Exchange, pages: Exchange[]) {
    super(first.id, first.request, first.status, first.headers, first.headersReceivedAt);
    this.location = { exchange: first, within: `its ${pages.length} pages together`, path: [] };
    this.value = { data: pages.flatMap(getRecords).map(({ value }) => value) };
    this.bytes = Buffer.concat(pages.map(({ bytes }) => bytes));
  }
}

export function buildListingPath(memory: TestMemory, query: Query): string {
  return appendQuery(`${memory.path}/records`, query);
}

/** Returns `first` and the following pages. Stops at an error response or a repeated cursor. */
export async function fetchAllPages(
  server: TargetClient,
  first: Exchange,
  memory: TestMemory,
  { query, key }: ListRecordsOptions,
): Promise<Exchange[]> {
  const { pages, last, stopReason } = await followCursors(first, {
    getCursor: (page) => page.getField("next").string,
    fetchPage: (cursor) => server.get(buildListingPath(memory, { ...query, cursor }), { key }),
    maxPageCount: LIMITS.pages,
  });
  if (stopReason === "page_limit" && getRecords(last).length > 0)
    throwInconclusive(`the record listing has more than ${LIMITS.pages} pages. Raise the server's page size`, last);
  return pages;
}

/** Returns all pages as one exchange, or the first error response. */
export async function listRecords(
  server: TargetClient,
  memory: TestMemory,
  options: ListRecordsOptions = {},
): Promise<Exchange> {
  const { query = {}, key, until = () => true, cause } = options;
  let latest: Exchange | undefined;
  const isListingFinal = async (first: Exchange): Promise<boolean> => {
    const pages = await fetchAllPages(server, first, memory, options);
    latest = pages.find(({ ok }) => !ok) ?? (pages.length > 1 ? new JoinedPages(first, pages) : first);
    return !latest.ok || until(latest);
  };
  const first = await server.pollUntil(
    { method: "GET", path: buildListingPath(memory, query), key },
    isListingFinal,
    cause,
  );
  return latest ?? first;
}

/** Lists with a large page size and the indexing timeout, for records that the provider writes asynchronously. */
export function listRecordsAfterIndexing(
  server: TargetClient,
  memory: TestMemory,
  until?: ListRecordsOptions["until"],
  query: Query = {},
): Promise<Exchange> {
  return listRecords(server, memory, { query: { limit: 100, ...query }, until, cause: "derivation" });
}
