import {
  createStatefulPatch,
  defineVariant,
  deleteField,
  interceptRequest,
  mutateSuccessResponse,
  overrideMethod,
  type ServerPatch,
  setField,
  updateField,
} from "../../patches/index.ts";
import { SESSION_ROUTES } from "../../patches/routes.ts";
import type { Services } from "../../server/services.ts";
import type { Session } from "../../server/sessions/types.ts";

/** Lists `count` sessions with the owner and harness of the newest one, as other users of the same key would. */
function addSessions({ sessions, listing }: Services, count: number): void {
  const templateSession = [...sessions.byId.values()].at(-1);
  if (!templateSession) return;
  const caller = {
    principal: templateSession.owner ?? "",
    version: "2026-08-11",
    origin: "",
    hasCapability: () => true,
  } as const;
  for (let addedCount = 0; addedCount < count; addedCount++)
    listing.addSession(sessions.buildSession(caller, templateSession.harness));
}

/** Adds `initialCount` sessions before the first list request, and `countPerRequest` more before every one. */
export function addUnrelatedSessions(initialCount: number, countPerRequest: number): ServerPatch {
  return createStatefulPatch(() => {
    let pendingCount = initialCount;
    return interceptRequest(SESSION_ROUTES.list, ({ request, next, services }) => {
      addSessions(services, pendingCount + countPerRequest);
      if (services.sessions.byId.size > 0) pendingCount = 0;
      return next(request);
    });
  });
}

/** The cursor is an offset into the result of `sortSessions`. */
function paginateByOffset(sortSessions: (newestFirst: Session[]) => Session[]): ServerPatch {
  return overrideMethod("listing", "getPage", (original, caller, { cursor = 0, limit, ...filter }) => {
    const sortedSessions = sortSessions(original(caller, { ...filter, limit: Number.POSITIVE_INFINITY }).sessions);
    return {
      sessions: sortedSessions.slice(cursor, cursor + limit),
      nextCursor: cursor + limit < sortedSessions.length ? String(cursor + limit) : null,
    };
  });
}

const INDEXED_AFTER_SECONDS = 3;

/** The session of a task is listed only once an index has caught up with it. */
const laggingIndexPatch = createStatefulPatch((_, clock) =>
  overrideMethod(
    "listing",
    "shouldListSession",
    (original, caller, session, query) =>
      original(caller, session, query) &&
      (session.turns.length === 0 || clock.now() / 1000 >= session.createdAt + INDEXED_AFTER_SECONDS),
  ),
);

export default [
  defineVariant("long-listing-that-lags", addUnrelatedSessions(150, 0), laggingIndexPatch),
  defineVariant("crowded-listing", addUnrelatedSessions(6000, 3)),
  defineVariant(
    "growing-listing-paged-by-offset",
    addUnrelatedSessions(0, 1),
    paginateByOffset((sessions) => sessions),
  ),
  defineVariant(
    "sessions-oldest-first",
    paginateByOffset((sessions) => sessions.toReversed()),
  ),
  defineVariant(
    "sessions-by-last-change",
    paginateByOffset((sessions) => sessions.toSorted((a, b) => b.updatedAt - a.updatedAt)),
  ),
  defineVariant(
    "short-pages-with-cursors",
    overrideMethod("listing", "getPage", (original, caller, query) =>
      original(caller, { ...query, limit: Math.min(query.limit, 7) }),
    ),
  ),
  defineVariant(
    "empty-page-after-a-full-one",
    overrideMethod("listing", "getPage", (original, caller, query) => {
      const { sessions } = original(caller, query);
      return { sessions, nextCursor: sessions.length === query.limit ? String(sessions.at(-1)?.serial) : null };
    }),
  ),
  defineVariant(
    "listing-echoes-cursor",
    mutateSuccessResponse(
      SESSION_ROUTES.list,
      updateField("", (page, { call }) => ({ ...page, cursor: call.url.searchParams.get("cursor") })),
    ),
  ),
  defineVariant(
    "sessions-with-id-only",
    mutateSuccessResponse(
      SESSION_ROUTES.list,
      updateField("sessions.*", ({ id }) => ({ id })),
    ),
  ),
  defineVariant(
    "session-status-in-own-words",
    mutateSuccessResponse(SESSION_ROUTES.read, setField("status", "done"), deleteField("title")),
  ),
];
