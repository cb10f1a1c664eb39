import { requireDownloadedArtifacts } from "../support/files/session-artifacts.ts";
import {
  defineCheck,
  type Exchange,
  expect,
  hasTerminalStatus,
  skipAssertion,
  type Task,
  TIMEOUTS_MS,
  throwInconclusive,
  throwNotApplicable,
  UNSUPPORTED_ENDPOINT_STATUSES,
} from "../support/index.ts";
import { extractZipEntries } from "../support/unzip.ts";
import { busySessionProbe, legacyPathDeletionProbe, requireDeletion, sessionDeletionProbe } from "./deletion-probes.ts";
import { getPageSessionIds } from "./listing-probes.ts";
import { allPostDeletionReadsProbe, type PostDeletionReads, postDeletionWritesProbe } from "./post-deletion-probes.ts";

function expectUnreachable(exchange: Exchange): void {
  expect(exchange).toHaveStatusMatching("an error response, because the session was deleted", () => !exchange.ok);
}

function expectNoHistory({ sessionId, deletionDescription, session, turns, listing }: PostDeletionReads): void {
  for (const exchange of [session, turns])
    expect(exchange).toHaveStatusMatching(`status 404 after ${deletionDescription}`, (status) => status === 404);
  const isListed = getPageSessionIds(listing).includes(sessionId);
  if (listing.ok)
    expect(listing.deriveValue("listed", isListed)).toMeetCondition(
      !isListed,
      `no session ${sessionId}`,
      `that session after ${deletionDescription}`,
    );
  else skipAssertion("GET of the session listing did not return 2xx");
}

function expectNoArtifact({ files, archive, downloads }: PostDeletionReads): void {
  downloads.forEach(expectUnreachable);
  if (files.ok) expect(files).atField("files").toBeEmptyOrAbsent();
  else skipAssertion("GET of the session files did not return 2xx");
  if (extractZipEntries(archive.bytes)?.length !== 0) expectUnreachable(archive);
}

/** The response is no longer readable, so only its stream shows whether the task kept running. */
function expectStopped(task: Task, { endedAt: deletedAt, route }: Exchange, outlastedDeletion: boolean): void {
  const progressEvents = task.events.filter(({ type }) => !["error", "response.failed"].includes(type));
  const runTimeAfterDeleteMs = (progressEvents.at(-1)?.arrivedAt ?? deletedAt) - deletedAt;
  const keptRunning =
    task.status !== "cancelled" && outlastedDeletion && runTimeAfterDeleteMs > TIMEOUTS_MS.bufferingThreshold;
  const isStalled =
    !hasTerminalStatus(task) && !["closed", "reset"].includes(task.createExchange.stream?.closeReason ?? "");
  if (!keptRunning && (task.status === "completed" || isStalled)) {
    throwInconclusive(
      "the stream does not show whether the task stopped or kept running. Select a slower model with --model",
      task,
    );
  }
  expect(task)
    .atField("status")
    .toMeetCondition(
      !keptRunning,
      "cancelled",
      `a task still running ${Math.round(runTimeAfterDeleteMs / 1000)} s after ${route}`,
    );
}

export default [
  defineCheck({
    id: "F-08",
    title: "DELETE /v1/sessions/{id} succeeds, and GET then returns 404",
    uses: { deletion: sessionDeletionProbe },
    verifies: {
      "sessions.delete": ({ deletion }) => expect(deletion.exchange).toHaveSuccessStatus(),
      "sessions.delete-then-404"({ deletion }) {
        requireDeletion(deletion);
        expect(deletion.after).toHaveStatus(404);
      },
    },
  }),
  defineCheck({
    id: "F-201",
    title: "After a session is deleted, its turns and responses return 404 and it is not listed",
    uses: { reads: allPostDeletionReadsProbe },
    verifies: {
      "sessions.delete-history-unreadable": ({ reads }) => reads.forEach(expectNoHistory),
      "sessions.delete-responses-unreadable": ({ reads }) =>
        reads.flatMap(({ responses }) => responses).map((exchange) => expect(exchange).toHaveStatus(404)),
    },
  }),
  defineCheck({
    id: "F-202",
    title: "After a session is deleted, its artifacts cannot be listed or downloaded",
    uses: { deletion: sessionDeletionProbe, reads: allPostDeletionReadsProbe },
    verifies: {
      "files.deleted-session-unreachable"({ deletion, reads }) {
        requireDownloadedArtifacts(deletion.session);
        reads.forEach(expectNoArtifact);
      },
    },
  }),
  defineCheck({
    id: "F-203",
    title: "DELETE /v1/sessions/{id} cancels the session's running task",
    uses: { busy: busySessionProbe },
    verifies: {
      "sessions.delete-cancels-running"({ busy: { wasRunning, deletion, outlastedDeletion, task } }) {
        if (!wasRunning)
          throwInconclusive(
            "the task ended before its session could be deleted. Select a slower model with --model",
            task,
          );
        if (deletion.exchange.status === 409) expect(deletion.exchange).toHaveSuccessStatus();
        else expectStopped(task, requireDeletion(deletion), outlastedDeletion);
      },
    },
  }),
  defineCheck({
    id: "F-204",
    title: "DELETE /v1/traces/{id}, the legacy path, also deletes the session",
    uses: { legacy: legacyPathDeletionProbe, deletion: sessionDeletionProbe },
    verifies: {
      "sessions.delete-traces-alias"({ legacy: { exchange, after } }) {
        if (UNSUPPORTED_ENDPOINT_STATUSES.includes(exchange.status))
          throwNotApplicable("the server does not implement DELETE /v1/traces/{id}, which is optional");
        expect(exchange).toHaveSuccessStatus();
        if (after) expect(after).toHaveStatus(404);
        else skipAssertion("the session was not read after the deletion");
      },
      // An amendment made the legacy path optional, so it is required only if DELETE /v1/sessions/{id} fails.
      "sessions.delete-traces-path-required": ({ deletion: { legacyExchange } }) => {
        if (legacyExchange) expect(legacyExchange).toHaveSuccessStatus();
        else skipAssertion("the legacy DELETE route was not requested");
      },
    },
  }),
  defineCheck({
    id: "F-205",
    title:
      "After DELETE /v1/sessions/{id}, POST /v1/responses that continues the session returns 404, and POST /v1/sessions/{id}/share fails",
    uses: { deletion: sessionDeletionProbe, writes: postDeletionWritesProbe },
    verifies: {
      "sessions.continue-unknown-response"({ deletion, writes }) {
        const { continuation } =
          writes ?? throwInconclusive("the deleted session can still be read. Fix that first", deletion.exchange);
        if (!continuation)
          throwNotApplicable("the responses of the deleted session can still be read, which is only an advisory");
        // The error code is not checked, because the code of an expired session is also valid.
        expect(continuation).toHaveStatus(404);
      },
      "sessions.share-unknown-session": ({ writes }) => {
        if (writes?.share) expectUnreachable(writes.share);
        else skipAssertion("no share request was sent after the deletion");
      },
    },
  }),
];
