import { collectResponseSnapshots, getStatus } from "../../src/traffic/response-snapshots.ts";
import { defineTrafficAudit, type Exchange, expect, type ObservedValue } from "../support/index.ts";
import { cancelledTaskProbe, continuedTaskProbe } from "../support/sessions/probes.ts";
import { cancelledStreamProbe } from "../support/sessions/running-probes.ts";
import { lateCancelProbe } from "../support/sessions/terminal-task-probes.ts";
import { findTerminalEvent } from "../support/streaming/output.ts";
import { collectTaskResults, filterSuccesses, getPathId, indexTerminalSnapshots } from "./selectors.ts";

const CANCEL_ROUTE = "POST /v1/responses/{response_id}/cancel";
const SESSION_ID = "metadata.session_id";

interface Continuation {
  response: ObservedValue;
  previousId: string;
  /** Undefined if the traffic does not show the session of the previous response. */
  previous: ObservedValue | undefined;
}

function collectContinuations(exchanges: readonly Exchange[], isBranch: boolean): Continuation[] {
  const responsesById = new Map(
    collectResponseSnapshots(exchanges)
      .filter(({ response }) => response.getField(SESSION_ID).string)
      .map(({ id, response }) => [id, response]),
  );
  return collectTaskResults(exchanges).flatMap(({ exchange: { requestJson }, response }) => {
    const previousId = requestJson.getField("previous_response_id").string;
    const isSelected = (requestJson.getField("branch").value ?? false) === isBranch;
    return previousId && isSelected && response.getField(SESSION_ID).string
      ? { response, previousId, previous: responsesById.get(previousId) }
      : [];
  });
}

/** Each cancel request that was sent after its response was observed to be terminal, with that response. */
function collectLateCancels(exchanges: readonly Exchange[]): [cancel: Exchange, terminal: ObservedValue][] {
  const terminalSnapshots = indexTerminalSnapshots(exchanges);
  return exchanges
    .filter(({ route }) => route === CANCEL_ROUTE)
    .flatMap((cancel) => {
      const terminalSnapshot = terminalSnapshots.get(getPathId(cancel));
      return terminalSnapshot && terminalSnapshot.observedAt < cancel.request.sentAt
        ? [[cancel, terminalSnapshot.response] as [Exchange, ObservedValue]]
        : [];
    });
}

export default [
  defineTrafficAudit({
    id: "C-401",
    title:
      "POST /v1/responses with previous_response_id returns the same session_id, or a new session_id if branch is true",
    minimalProbes: [continuedTaskProbe],
    verifies: {
      "sessions.continue-same-session-id"(exchanges) {
        for (const { response, previous } of collectContinuations(exchanges, false))
          if (previous) expect(response).atField(SESSION_ID).toEqualSameField(previous);
      },
      "sessions.branch-new-session"(exchanges) {
        for (const { response, previous } of collectContinuations(exchanges, true))
          if (previous) expect(response).atField(SESSION_ID).notToEqual(previous.getField(SESSION_ID));
      },
      "sessions.branch-origin-on-response"(exchanges) {
        for (const { response, previousId } of collectContinuations(exchanges, true))
          expect(response).atField("metadata.branched_from").toEqual(previousId);
      },
    },
  }),
  defineTrafficAudit({
    id: "C-402",
    title:
      "Every cancel request returns the response object; a finished task is unchanged, and a cancelled stream ends with response.failed",
    minimalProbes: [cancelledTaskProbe, lateCancelProbe, cancelledStreamProbe],
    verifies: {
      "sessions.cancel-response"(exchanges) {
        for (const cancelExchange of filterSuccesses(exchanges, CANCEL_ROUTE))
          expect(cancelExchange).toHaveStatus(200).atField("id").toEqual(getPathId(cancelExchange));
      },
      "sessions.cancel-terminal-succeeds"(exchanges) {
        // Any other status may be due to a delete, a key or the server's load.
        for (const [cancel] of collectLateCancels(exchanges))
          if (
            cancel.ok ||
            ([400, 409, 422].includes(cancel.status) && cancel.errorCode !== "unsupported_protocol_version")
          )
            expect(cancel).toHaveStatus(200);
      },
      "sessions.cancel-terminal-no-change"(exchanges) {
        for (const [cancel, terminal] of collectLateCancels(exchanges))
          if (cancel.ok && getStatus(cancel)) expect(cancel).atField("status").toEqualSameField(terminal);
      },
      "streaming.cancelled-terminal"(exchanges) {
        for (const terminal of exchanges.flatMap((exchange) => findTerminalEvent(exchange) ?? []))
          if (getStatus(terminal.getField("response")) === "cancelled")
            expect(terminal).atField("type").toEqual("response.failed");
      },
    },
  }),
];
