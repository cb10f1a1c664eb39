import type { Exchange } from "./exchange.ts";
import { memoizeSelector } from "./memoize.ts";
import type { ObservedValue } from "./observed-value.ts";

export const CREATE_RESPONSE_ROUTE = "POST /v1/responses";
export const READ_RESPONSE_ROUTE = "GET /v1/responses/{response_id}";
export const CANCEL_RESPONSE_ROUTE = "POST /v1/responses/{response_id}/cancel";

/** One state of a response, as one body or one event showed it. */
export interface ResponseSnapshot {
  id: string;
  response: ObservedValue;
  exchange: Exchange;
  /** The arrival time. The server may have been in this state at any time since the request was sent. */
  observedAt: number;
}

/** The specification does not define the format of a replayed stream, so no audit evaluates one. */
export const excludeStreamedReplays = memoizeSelector((exchanges) => {
  const firstByKey = new Map<string, Exchange>();
  return exchanges.filter((exchange) => {
    const key = exchange.request.headers["idempotency-key"];
    if (!key) return true;
    const firstExchange = exchange.ok ? firstByKey.getOrInsert(key, exchange) : undefined;
    return firstExchange === exchange || !exchange.requestJson.getField("stream").value;
  });
});

/** Every state of a response in these exchanges, in the order of arrival. */
export const collectResponseSnapshots = memoizeSelector((exchanges): readonly ResponseSnapshot[] => {
  const taskExchanges = exchanges.filter(
    ({ ok, route }) =>
      ok && (route === CREATE_RESPONSE_ROUTE || route === READ_RESPONSE_ROUTE || route === CANCEL_RESPONSE_ROUTE),
  );
  return excludeStreamedReplays(taskExchanges)
    .flatMap((exchange) => [
      buildSnapshot(exchange, exchange, exchange.endedAt),
      ...exchange.responseEvents.map((event) => buildSnapshot(event.getField("response"), exchange, event.arrivedAt)),
    ])
    .filter(({ id }) => id)
    .sort((a, b) => a.observedAt - b.observedAt);
});

function buildSnapshot(response: ObservedValue, exchange: Exchange, observedAt: number): ResponseSnapshot {
  return { id: response.getField("id").string ?? "", response, exchange, observedAt };
}

export function collectResponseObjects(exchanges: readonly Exchange[]): ObservedValue[] {
  return collectResponseSnapshots(exchanges).map(({ response }) => response);
}

/** The response objects with a terminal status, or with exactly `status` if it is given. */
export function collectTerminalResponses(exchanges: readonly Exchange[], status?: string): ObservedValue[] {
  return collectResponseObjects(exchanges).filter((response) =>
    status ? response.getField("status").value === status : hasTerminalStatus(response),
  );
}

/** The snapshots of each response, in arrival order. */
export function collectResponseHistories(exchanges: readonly Exchange[]): ResponseSnapshot[][] {
  const histories = new Map<string, ResponseSnapshot[]>();
  for (const snapshot of collectResponseSnapshots(exchanges)) {
    const history = histories.get(snapshot.id) ?? [];
    history.push(snapshot);
    histories.set(snapshot.id, history);
  }
  return [...histories.values()];
}

export function getStatus(response: ObservedValue): string | undefined {
  return response.getField("status").string;
}

/** Lenient: a misspelled terminal status counts as terminal. Any other unknown status does not. */
export function hasTerminalStatus(response: ObservedValue): boolean {
  return /^(complete|fail|incomplete|cancel|done|succe|finish|error|abort|stop|time|interrupt)/i.test(
    response.getField("status").string ?? "",
  );
}
