import {
  applyIf,
  changeFieldType,
  defineDefect,
  deleteField,
  mutateSuccessResponse,
  overrideMethod,
  rejectRoute,
  renameField,
  replaceWithError,
  type ServerPatch,
  setField,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { SESSION_ROUTES } from "../../patches/routes.ts";

function ignoreListParameter(parameter: string): ServerPatch {
  return overrideMethod("listing", "parseQuery", (original, { [parameter]: _ignored, ...rest }) => original(rest));
}

function shiftCursor(offset: number): ServerPatch {
  return mutateSuccessResponse(
    SESSION_ROUTES.list,
    updateField("next_cursor", (cursor) => cursor && String(Number(cursor) + offset)),
  );
}

export default [
  defineDefect("session-listing-not-served", "sessions.list", rejectRoute(SESSION_ROUTES.list, 404, "not_found")),
  defineDefect(
    "session-listing-as-data",
    "sessions.list",
    mutateSuccessResponse(SESSION_ROUTES.list, renameField("sessions", "data")),
  ),
  defineDefect(
    "listed-session-without-id",
    "sessions.session-object",
    mutateSuccessResponse(SESSION_ROUTES.list, renameField("sessions.*.id", "session_id")),
  ),
  defineDefect(
    "listed-session-time-as-string",
    "sessions.session-object",
    mutateSuccessResponse(SESSION_ROUTES.list, changeFieldType("sessions.*.created_at")),
  ),
  defineDefect(
    "new-sessions-not-listed",
    "sessions.list-includes-session",
    overrideMethod("listing", "addSession", () => {}),
  ),
  defineDefect("listing-ignores-limit", "sessions.list-limit", ignoreListParameter("limit")),
  defineDefect("listing-ignores-cursor", "sessions.list-cursor", ignoreListParameter("cursor")),
  defineDefect("cursor-repeats-a-session", "sessions.list-cursor", shiftCursor(1)),
  defineDefect(
    "cursor-skips-a-session",
    "sessions.list-cursor",
    overrideMethod("listing", "getPage", (original, caller, query) => {
      const extendedPage = original(caller, { ...query, limit: query.limit + 1 });
      const cursor = extendedPage.sessions[query.limit]?.serial;
      return { sessions: extendedPage.sessions.slice(0, query.limit), nextCursor: cursor ? String(cursor) : null };
    }),
  ),
  defineDefect(
    "empty-cursor-refused",
    "sessions.list-empty-cursor",
    stubResponse(
      SESSION_ROUTES.list,
      ({ url }) => url.searchParams.get("cursor") === "",
      replaceWithError(400, "invalid_input"),
    ),
  ),
  defineDefect("listing-ignores-harness", "sessions.list-harness-filter", ignoreListParameter("harness")),
  defineDefect(
    "harness-filter-matches-nothing",
    "sessions.list-harness-filter",
    mutateSuccessResponse(
      SESSION_ROUTES.list,
      applyIf(({ call }) => call.url.searchParams.get("harness"), setField("sessions", [])),
    ),
  ),
  defineDefect(
    "last-cursor-empty-string",
    "sessions.list-last-page-null",
    mutateSuccessResponse(SESSION_ROUTES.list, applyIf({ next_cursor: null }, setField("next_cursor", ""))),
  ),
  defineDefect(
    "last-cursor-left-out",
    "sessions.list-last-page-null",
    mutateSuccessResponse(SESSION_ROUTES.list, applyIf({ next_cursor: null }, deleteField("next_cursor"))),
  ),
  defineDefect(
    "cursor-never-null",
    "sessions.list-last-page-null",
    mutateSuccessResponse(SESSION_ROUTES.list, applyIf({ next_cursor: null }, setField("next_cursor", "1"))),
  ),
  defineDefect(
    "cursor-always-null",
    "sessions.list-end-explicit",
    mutateSuccessResponse(SESSION_ROUTES.list, setField("next_cursor", null)),
  ),
  defineDefect(
    "listing-without-cursor",
    "sessions.list-end-explicit",
    mutateSuccessResponse(SESSION_ROUTES.list, deleteField("next_cursor")),
  ),
  defineDefect(
    "harness-filter-on-first-page-only",
    "sessions.list-harness-filter",
    overrideMethod("listing", "getPage", (original, caller, query) =>
      original(caller, query.cursor ? { ...query, harness: undefined } : query),
    ),
  ),
  defineDefect(
    "harness-filter-after-paging",
    "sessions.list-end-explicit",
    overrideMethod("listing", "getPage", (original, caller, { harness, ...query }) => {
      const unfilteredPage = original(caller, query);
      const sessions = unfilteredPage.sessions.filter((session) => !harness || session.harness.id === harness);
      return { sessions, nextCursor: sessions.length < query.limit ? null : unfilteredPage.nextCursor };
    }),
  ),
  defineDefect(
    "filtered-listing-ignores-limit",
    "sessions.list-limit",
    overrideMethod("listing", "getPage", (original, caller, query) =>
      original(caller, query.harness ? { ...query, limit: 100 } : query),
    ),
  ),
  defineDefect(
    "filtered-cursor-skips-a-session",
    "sessions.list-cursor",
    overrideMethod("listing", "getPage", (original, caller, query) => {
      if (!query.harness || !query.cursor) return original(caller, query);
      const page = original(caller, { ...query, limit: query.limit + 1 });
      return { ...page, sessions: page.sessions.slice(1) };
    }),
  ),
  defineDefect(
    "only-completed-sessions-listed",
    "sessions.list-includes-session",
    overrideMethod(
      "listing",
      "shouldListSession",
      (original, caller, session, query) =>
        original(caller, session, query) && session.turns.every(({ status }) => status !== "incomplete"),
    ),
  ),
];
