import { defineCheck, type Exchange, expect, skipAssertion, throwInconclusive } from "../support/index.ts";
import { summarizeTranscript } from "../support/sessions/transcript.ts";
import { invalidAnswersProbe } from "../support/tasks/question-probes.ts";
import {
  branchFromImportProbe,
  branchSourceProbe,
  branchWithoutPreviousIdProbe,
  rejectedBranchesProbe,
} from "./branch-probes.ts";

function expectBranchInvalid(exchange: Exchange): void {
  expect(exchange).toHaveError(400, "invalid_input").atField("error.param").toEqual("branch");
}

function throwSourceEndedEarly(): never {
  return throwInconclusive(
    "the source task ended before the branch request was processed. Select a slower model with --model",
  );
}

export default [
  defineCheck({
    id: "B-04",
    title: "branch: true from a running response returns 409 branch_unavailable",
    uses: { source: branchSourceProbe },
    verifies: {
      "sessions.branch-running-point"({ source: { concurrentRequests } }) {
        // An accepted blocking branch returns only when its task ends, by which time the source may have ended.
        const conclusiveRequest = [concurrentRequests?.blocking, concurrentRequests?.background].find(
          (request) => request?.wasRunning || request?.exchange.errorCode === "branch_unavailable",
        );
        expect((conclusiveRequest ?? throwSourceEndedEarly()).exchange).toHaveError(409, "branch_unavailable");
      },
    },
  }),
  defineCheck({
    id: "B-05",
    title: "branch: true without previous_response_id returns 400 invalid_input, even with metadata.session_id",
    uses: { withoutPrevious: branchWithoutPreviousIdProbe },
    verifies: {
      "sessions.branch-needs-previous"({ withoutPrevious: { exchange, before, after } }) {
        expect(exchange).toHaveError(400, "invalid_input");
        if (before?.ok && after) expect(summarizeTranscript(after)).toEqual(summarizeTranscript(before));
        else skipAssertion("the transcript was not read both before and after the request");
      },
    },
  }),
  defineCheck({
    id: "B-110",
    title: "A non-boolean branch, or branch: true without previous_response_id, returns 400 with error.param branch",
    uses: { rejected: rejectedBranchesProbe, withoutPrevious: branchWithoutPreviousIdProbe },
    verifies: {
      "sessions.branch-invalid-value": ({ rejected }) => rejected.mistyped.forEach(expectBranchInvalid),
      "sessions.branch-needs-previous": ({ withoutPrevious: { exchange } }) =>
        exchange.status === 400 && expectBranchInvalid(exchange),
    },
  }),
  defineCheck({
    id: "B-111",
    title:
      "branch: true from an unknown response returns 404 response_not_found, even with a valid metadata.session_id",
    uses: { rejected: rejectedBranchesProbe },
    verifies: {
      "sessions.branch-not-found": ({ rejected }) => expect(rejected.unknown).toHaveError(404, "response_not_found"),
      "sessions.branch-point-beats-hint": ({ rejected: { unknown, withSessionHint } }) => {
        if (unknown.status === 404) expect(withSessionHint).toHaveStatus(404);
        else skipAssertion("the request with an unknown id did not return 404");
      },
    },
  }),
  defineCheck({
    id: "B-112",
    title:
      "POST /v1/responses with an invalid branch request returns the same HTTP error status whether it is blocking, streamed or background",
    uses: { source: branchSourceProbe, rejected: rejectedBranchesProbe },
    verifies: {
      "sessions.branch-errors-are-http"({
        source: { concurrentRequests },
        rejected: { unknown, unknownInOtherModes },
      }) {
        if (!unknown.ok) {
          for (const exchange of unknownInOtherModes) expect(exchange).toHaveStatus(unknown.status);
        } else skipAssertion("the request with an unknown id returned 2xx");
        if (!concurrentRequests || concurrentRequests.blocking.exchange.ok)
          return skipAssertion("the concurrent requests were not sent, or the blocking request returned 2xx");
        for (const { exchange, wasRunning } of [concurrentRequests.streamed, concurrentRequests.background]) {
          if (wasRunning) expect(exchange).toHaveStatus(concurrentRequests.blocking.exchange.status);
          else skipAssertion("the source task was no longer running");
        }
      },
    },
  }),
  defineCheck({
    id: "B-113",
    title:
      "POST /v1/responses with previous_response_id continues the same session if the `branch` field is false, null or absent",
    uses: { source: branchSourceProbe },
    verifies: {
      "sessions.branch-false-continues"({ source: { first, later, concurrentRequests } }) {
        expect(later).atField("metadata.session_id").toEqual(first.sessionId);
        // Sent while the session is busy, so they run no task: a continuation is then rejected only as session_busy.
        for (const { exchange } of concurrentRequests
          ? [concurrentRequests.withFalse, concurrentRequests.withNull]
          : throwSourceEndedEarly()) {
          const isBranchError =
            exchange.errorCode === "branch_unavailable" || exchange.getField("error.param").value === "branch";
          if (exchange.ok) expect(exchange).atField("metadata.session_id").toEqual(first.sessionId);
          else
            expect(exchange).toHaveStatusMatching(
              "the HTTP response of an ordinary continuation",
              () => !isBranchError,
            );
        }
      },
    },
  }),
  defineCheck({
    id: "B-114",
    title:
      "POST /v1/responses with branch: true from a turn imported from message history returns 409 branch_unavailable",
    uses: { exchange: branchFromImportProbe },
    verifies: {
      "sessions.branch-imported-point": ({ exchange }) => expect(exchange).toHaveError(409, "branch_unavailable"),
    },
  }),
  defineCheck({
    id: "B-115",
    title:
      'POST /v1/responses with branch: true and an input_response item returns 400 invalid_input with error.param "branch"',
    uses: { invalid: invalidAnswersProbe },
    verifies: {
      "sessions.branch-with-answer": ({ invalid }) => {
        if (invalid.branching) expectBranchInvalid(invalid.branching);
        else skipAssertion("the invalid branch request was not sent");
      },
    },
  }),
];
