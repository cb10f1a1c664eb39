/** The session listing at the end of the run, when it is longest and holds a session of each kind of task. */

import { getSessionCursor, type Query } from "../../src/driver/pagination.ts";
import { collectLiveEntries } from "../support/contracts/live-objects.ts";
import { expectPagesMatchUnpaged, expectPagesWithinLimit, samplePaging } from "../support/contracts/paging.ts";
import { harnessTimeoutProbe } from "../support/harnesses/task-probes.ts";
import {
  defineCheck,
  defineProbe,
  encodePath,
  expect,
  markOptional,
  type TargetClient,
  throwNotApplicable,
} from "../support/index.ts";
import { DEFAULT_PAGE_SIZE, getListedSessionId } from "../support/sessions/listing-assertions.ts";
import { getPageSessionIds, pollFirstPage, populatedListingDependencies } from "./listing-probes.ts";

const MAX_PAGE_COUNT = 6;

function collectLiveSessionIds(server: TargetClient): string[] {
  return collectLiveEntries(server, "session")
    .filter(({ request }) => (request?.json as { store?: unknown } | undefined)?.store !== false)
    .map(({ id }) => id);
}

const finalListingProbe = defineProbe({
  reads: { ...populatedListingDependencies, other: markOptional(harnessTimeoutProbe) },
  runLast: true,
  async run(server, { other }) {
    const createdIds = collectLiveSessionIds(server);
    const collectUnlistedIds = (listedIds: string[]): string[] =>
      collectLiveSessionIds(server).filter((id) => createdIds.includes(id) && !listedIds.includes(id));
    let page = await pollFirstPage(server, () => true);
    const isComplete = page.ok && !getSessionCursor(page);
    // A session that cannot be read need not be listed.
    const readableIds: string[] = [];
    for (const id of isComplete ? collectUnlistedIds(getPageSessionIds(page)) : [])
      if ((await server.get(encodePath`/v1/sessions/${id}`)).ok) readableIds.push(id);
    const collectMissingIds = (): string[] =>
      collectUnlistedIds(getPageSessionIds(page)).filter((id) => readableIds.includes(id));
    if (readableIds.length > 0)
      await pollFirstPage(server, (latest) => {
        page = latest;
        return Boolean(getSessionCursor(page)) || collectMissingIds().length === 0;
      });
    // A listing with many sessions of other clients takes too many requests to read twice.
    const filters: Query[] = [
      ...(isComplete ? [{}] : []),
      ...(isComplete && server.target.harness ? [{ harness: server.target.harness.id }] : []),
      ...(other ? [{ harness: other.harness.id }] : []),
    ];
    const listing = {
      path: "/v1/sessions",
      itemsField: "sessions",
      getCursor: getSessionCursor,
      getKey: getListedSessionId,
      maxPageCount: MAX_PAGE_COUNT,
    };
    return {
      page,
      missingIds: isComplete && page.ok && !getSessionCursor(page) ? collectMissingIds() : undefined,
      defaultPage: await server.get("/v1/sessions"),
      samples: await samplePaging(server, listing, filters),
    };
  },
});

export default [
  defineCheck({
    id: "X-520",
    title:
      "For each value of the limit and harness parameters, the pages of GET /v1/sessions together list the same sessions as one large page",
    uses: { listing: finalListingProbe },
    verifies: {
      "sessions.list-cursor": ({ listing }) => expectPagesMatchUnpaged(listing.samples),
      "sessions.list-limit"({ listing: { samples, defaultPage } }) {
        expectPagesWithinLimit(samples);
        expect(defaultPage.deriveValue("number of sessions", getPageSessionIds(defaultPage).length)).toBeBetween(
          0,
          DEFAULT_PAGE_SIZE,
        );
      },
    },
  }),
  defineCheck({
    id: "X-521",
    title:
      "GET /v1/sessions lists the session of every blocking, streamed and background task, regardless of the task's status",
    uses: { listing: finalListingProbe },
    verifies: {
      "sessions.list-includes-session"({ listing: { page, missingIds } }) {
        if (!missingIds)
          throwNotApplicable("GET /v1/sessions?limit=100 has more than one page, so a session may be on a later page");
        expect(page.deriveValue("listed", missingIds.length === 0)).toMeetCondition(
          missingIds.length === 0,
          "each session that GET /v1/sessions/{id} returns",
          `a listing without ${missingIds.slice(0, 3).join(", ")}`,
        );
      },
    },
  }),
];
