import { READ_RESPONSE_ROUTE } from "../../src/traffic/response-snapshots.ts";
import { defineTrafficAudit, type Exchange, expect } from "../support/index.ts";
import { deletedResponseProbe } from "../support/tasks/delete-probes.ts";
import { isBeyondReadLag } from "../support/tasks/read-lag.ts";
import { filterSuccesses, getPathId, indexTerminalSnapshots } from "./selectors.ts";

const DELETE_SESSION_ROUTE = "DELETE /v1/sessions/{session_id}";

/** A read after a successful delete returns 404. A replica may serve the object for a while, which proves nothing. */
function expectGone(exchanges: readonly Exchange[], deletes: Exchange[], readRoute: string): void {
  const deletesById = new Map(deletes.toReversed().map((exchange) => [getPathId(exchange), exchange]));
  if (deletesById.size === 0) return;
  for (const readExchange of exchanges.filter(({ route }) => route === readRoute)) {
    const deletedAt = deletesById.get(getPathId(readExchange))?.endedAt;
    if (deletedAt === undefined || readExchange.request.sentAt < deletedAt) continue;
    if (readExchange.status === 404 || (readExchange.ok && isBeyondReadLag(readExchange, deletedAt)))
      expect(readExchange).toHaveStatus(404);
  }
}

function buildDeletionAssertion(deleteRoute: string, readRoute: string): (exchanges: readonly Exchange[]) => void {
  return (exchanges) => expectGone(exchanges, filterSuccesses(exchanges, deleteRoute), readRoute);
}

export default [
  defineTrafficAudit({
    id: "F-401",
    title: "Every GET of a deleted response, session or harness returns 404",
    minimalProbes: [deletedResponseProbe],
    verifies: {
      "tasks.delete-removes"(exchanges) {
        // A task that is deleted while it runs may still store its result.
        const terminalSnapshots = indexTerminalSnapshots(exchanges);
        const deleteExchanges = filterSuccesses(exchanges, "DELETE /v1/responses/{response_id}").filter(
          (exchange) => (terminalSnapshots.get(getPathId(exchange))?.observedAt ?? Infinity) <= exchange.request.sentAt,
        );
        expectGone(exchanges, deleteExchanges, READ_RESPONSE_ROUTE);
      },
      "sessions.delete-then-404": buildDeletionAssertion(DELETE_SESSION_ROUTE, "GET /v1/sessions/{session_id}"),
      "sessions.delete-history-unreadable": buildDeletionAssertion(
        DELETE_SESSION_ROUTE,
        "GET /v1/sessions/{session_id}/turns",
      ),
      "harnesses.deleted-is-gone": buildDeletionAssertion(
        "DELETE /v1/harnesses/{harness_id}",
        "GET /v1/harnesses/{harness_id}",
      ),
    },
  }),
];
