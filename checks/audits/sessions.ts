import { CREATE_RESPONSE_ROUTE } from "../../src/traffic/response-snapshots.ts";
import { defineCheck, defineTrafficProbe, type Exchange, expect, type ObservedValue } from "../support/index.ts";
import { streamedTaskProbe } from "../support/streaming/probes.ts";
import { findFinalResponse } from "../support/streaming/streams.ts";
import { timeLimitedTaskProbe } from "../support/tasks/budget-probes.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";

/** Task requests without `previous_response_id`. Excludes idempotency keys: a replay returns an existing session. */
function collectFirstTaskRequests(exchanges: readonly Exchange[]): Exchange[] {
  return exchanges.filter(
    ({ route, requestJson, request }) =>
      route === CREATE_RESPONSE_ROUTE &&
      requestJson.isPresent &&
      !requestJson.getField("previous_response_id").value &&
      // A server may continue the session that this hint names.
      !requestJson.getField("metadata.session_id").value &&
      !request.headers["idempotency-key"],
  );
}

function getObservedSessionId(post: Exchange): ObservedValue {
  return (findFinalResponse(post) ?? post).getField("metadata.session_id");
}

/** The exchanges that were still open when the next one was sent. */
function filterConcurrent(exchanges: Exchange[]): Exchange[] {
  const exchangesBySendTime = exchanges.toSorted((a, b) => a.request.sentAt - b.request.sentAt);
  return exchangesBySendTime.filter(
    (exchange, index) => (exchangesBySendTime[index + 1]?.request.sentAt ?? Infinity) < exchange.endedAt,
  );
}

export default [
  defineCheck({
    id: "C-107",
    title: "A task without previous_response_id creates a new session, also while other tasks are running",
    uses: { exchanges: defineTrafficProbe(blockingTaskProbe, streamedTaskProbe, timeLimitedTaskProbe) },
    verifies: {
      "architecture.session-implicit"({ exchanges }) {
        const sessions = collectFirstTaskRequests(exchanges)
          .map(getObservedSessionId)
          .filter((session) => session.string);
        const sessionIds = new Set<unknown>();
        for (const session of sessions) {
          if (sessionIds.size > 0)
            expect(session).toMeetCondition(!sessionIds.has(session.value), "a session id that no earlier task had");
          sessionIds.add(session.value);
        }
      },
      "lifecycle.concurrent-sessions"({ exchanges }) {
        const taskRequests = collectFirstTaskRequests(exchanges);
        const acceptedRequests = taskRequests.filter((post) => getObservedSessionId(post).string);
        const concurrentPosts = filterConcurrent(acceptedRequests);
        const busyRejections = taskRequests.filter((post) => post.errorCode === "session_busy");
        for (const taskRequest of [...concurrentPosts, ...busyRejections]) expect(taskRequest).toHaveSuccessStatus();
      },
    },
  }),
];
