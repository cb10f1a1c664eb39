import { textUploadProbe } from "../support/files/input-probes.ts";
import { expectNosniffHeader } from "../support/files/nosniff.ts";
import { writtenFilesProbe } from "../support/files/probes.ts";
import { defineGetProbe, defineTrafficAudit, type Exchange, expect } from "../support/index.ts";
import { firstTurnsProbe, sessionDetailProbe } from "../support/sessions/inspection-probes.ts";
import {
  DEFAULT_PAGE_SIZE,
  expectOnlyHarnessSessions,
  expectPageWithinLimit,
  expectSessionPage,
  expectTurnIds,
  expectTurnStatuses,
  expectValidSessions,
  isLastPage,
  MAX_PAGE_SIZE,
} from "../support/sessions/listing-assertions.ts";
import { filterSuccesses, getPathId } from "./selectors.ts";

const TURNS_ROUTE = "GET /v1/sessions/{session_id}/turns";

function buildPageAssertion(
  assertPage: (page: Exchange, query: URLSearchParams) => unknown,
): (exchanges: readonly Exchange[]) => void {
  return (exchanges) => {
    for (const page of filterSuccesses(exchanges, "GET /v1/sessions"))
      assertPage(page, new URLSearchParams(page.request.path.replace(/^[^?]*/, "")));
  };
}

export default [
  defineTrafficAudit({
    id: "X-401",
    title:
      "Every page of GET /v1/sessions obeys the limit and harness parameters, and has valid sessions and a next_cursor that is new or null",
    minimalProbes: [defineGetProbe("/v1/sessions")],
    verifies: {
      "sessions.list": buildPageAssertion(expectSessionPage),
      "sessions.session-object": buildPageAssertion(expectValidSessions),
      "sessions.list-limit": buildPageAssertion((page, query) => {
        const limits = query.getAll("limit").map(Number);
        const limit = limits.length > 0 ? Math.max(...limits) : DEFAULT_PAGE_SIZE;
        // A cursor may carry the limit of the first page.
        const isLimitKnown = limits.length > 0 || !query.get("cursor");
        if (isLimitKnown && Number.isInteger(limit) && limit >= 1 && limit <= MAX_PAGE_SIZE)
          expectPageWithinLimit(page, limit);
      }),
      "sessions.list-last-page-null": buildPageAssertion(
        (page) => isLastPage(page) && expect(page).atField("next_cursor").toEqual(null),
      ),
      "sessions.list-harness-filter": buildPageAssertion((page, query) => {
        const [harnessId, otherId] = query.getAll("harness");
        if (harnessId?.startsWith("chrn_") && !otherId) expectOnlyHarnessSessions(harnessId, [page]);
      }),
      "sessions.list-cursor": buildPageAssertion((page, query) => {
        const cursor = query.get("cursor");
        if (cursor && page.getField("next_cursor").string && page.getField("sessions").getItems().length > 0)
          expect(page)
            .atField("next_cursor")
            .toSatisfy("a cursor other than the requested one", (nextCursor) => nextCursor !== cursor);
      }),
    },
  }),
  defineTrafficAudit({
    id: "X-402",
    title: "Every GET /v1/sessions/{id} returns that session, and every turn has an id and a response status",
    minimalProbes: [sessionDetailProbe, firstTurnsProbe],
    verifies: {
      "sessions.get"(exchanges) {
        for (const readExchange of filterSuccesses(exchanges, "GET /v1/sessions/{session_id}"))
          expect(readExchange).atField("id").toEqual(getPathId(readExchange));
      },
      "sessions.turn-id": (exchanges) => filterSuccesses(exchanges, TURNS_ROUTE).forEach(expectTurnIds),
      "sessions.turn-status": (exchanges) => filterSuccesses(exchanges, TURNS_ROUTE).forEach(expectTurnStatuses),
    },
  }),
  defineTrafficAudit({
    id: "X-403",
    title:
      "Every file object matches the File schema, and every artifact download has the header X-Content-Type-Options: nosniff",
    minimalProbes: [textUploadProbe, writtenFilesProbe],
    verifies: {
      "files.upload-object"(exchanges) {
        for (const upload of filterSuccesses(exchanges, "POST /v1/files")) expect(upload).toMatchSchema("File");
      },
      "files.list-item"(exchanges) {
        for (const listing of filterSuccesses(exchanges, "GET /v1/sessions/{session_id}/files"))
          for (const file of listing.getField("files").getItems()) expect(file).toMatchSchema("File");
      },
      "files.download-nosniff": (exchanges) =>
        filterSuccesses(exchanges, "GET /v1/containers/{container_id}/files/{file_id}/content").forEach(
          expectNosniffHeader,
        ),
    },
  }),
];
