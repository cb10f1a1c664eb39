import {
  CREATE_RESPONSE_ROUTE,
  collectResponseSnapshots,
  getStatus,
  type ResponseSnapshot,
} from "../../src/traffic/response-snapshots.ts";
import { type Exchange, expect, hasTerminalStatus, TIMEOUTS_MS } from "../support/index.ts";

/** Whether the run may have stopped the task: by a budget, a disconnect, or a write to it, its session or harness. */
function mayBeStoppedByRun({ id, response, exchange }: ResponseSnapshot, exchanges: readonly Exchange[]): boolean {
  const { requestJson, request } = exchange;
  if (
    requestJson.getField("timeout_seconds").number ||
    requestJson.getField("max_step").number ||
    request.headers["idempotency-key"]
  )
    return true;
  const ids = [id, response.getField("metadata.session_id").string, requestJson.getField("metadata.harness_id").string];
  return exchanges.some(
    ({ request: { method, path } }) =>
      method !== "GET" && ids.some((resourceId) => resourceId && path.split("/").includes(resourceId)),
  );
}

/** Asserts that cancelling a session did not cancel the first task of any other session. */
export function expectOtherTasksUnaffected(exchanges: readonly Exchange[]): void {
  const cancelExchanges = exchanges.filter(({ ok, route }) => ok && route === "POST /v1/sessions/{session_id}/cancel");
  for (const snapshot of collectResponseSnapshots(exchanges)) {
    const { exchange, response, observedAt } = snapshot;
    if (
      exchange.route !== CREATE_RESPONSE_ROUTE ||
      !hasTerminalStatus(response) ||
      exchange.requestJson.getField("previous_response_id").value
    )
      continue;
    const cancelExchange = cancelExchanges.findLast(
      ({ request, endedAt }) => request.sentAt <= observedAt && observedAt <= endedAt + TIMEOUTS_MS.cancelSideEffect,
    );
    if (!cancelExchange || mayBeStoppedByRun(snapshot, exchanges)) continue;
    expect(response.getField("status")).toMeetCondition(
      getStatus(response) !== "cancelled",
      `a task that keeps running when another session is cancelled (POST ${cancelExchange.request.path})`,
    );
  }
}
